package compile

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
)

func TestAPlaceThatGetsManyTermsKeepsItsDigits(t *testing.T) {
	const terms = 300_001
	places := slices.Repeat([]int64{2}, terms)
	places[5] = 1
	g := &ir.Graph{}
	x := g.Leaf(ir.Input, 0, ir.Float32, ir.Shape{1, terms, 1})
	g.Outputs = []*ir.Node{
		g.Scatter(x, g.Literal(ir.Value{Ints: places}, terms), 1, ir.Shape{1, 4, 1}),
		g.Reduce(ir.Sum, g.Broadcast(x, ir.Shape{2, terms, 1}), 1),
	}
	got := compiled[float32](t, &sample{Graph: g, slots: []ir.Value{{Floats: slices.Repeat([]float64{0.3}, terms)}}}, 0)
	require.InDeltaSlice(t, []float64{0, 0.3, 90_000, 0}, got[0], 1)
	require.InDeltaSlice(t, []float64{90_000.3, 90_000.3}, got[1], 5)
}

// The gradient of a rectifier reads the sign of its zeros, also after they have been moved.
func TestAMoveKeepsTheSignOfZero(t *testing.T) {
	g := &ir.Graph{}
	rectified := g.Map(ir.Rectify, g.Leaf(ir.Input, 0, ir.Float32, ir.Shape{2, 2}))
	g.Outputs = []*ir.Node{g.Map(ir.Gate, g.Const(7), g.Flip(rectified, 0))}
	tiertest.Each(t, func(t *testing.T) {
		require.Equal(t, []float64{7, 0, 0, 7}, compiled[float32](t, &sample{Graph: g, slots: []ir.Value{{Floats: []float64{-1, 0, 1, -1}}}}, 0)[0])
	})
}
