package compile

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/ir"
)

func TestAPlaceThatGetsManyTermsKeepsItsDigits(t *testing.T) {
	const terms = 300_001
	places := slices.Repeat([]int32{2}, terms)
	places[5] = 1
	g := &ir.Graph{}
	g.Outputs = []*ir.Node{g.Put(g.Leaf(ir.Input, 0, ir.Shape{1, terms}), ir.NewTable(places), ir.Shape{2, 2})}
	plan, err := Compile[float32](g, nil, 0)
	require.NoError(t, err)
	require.NoError(t, plan.Run(nil, slices.Repeat([]float32{0.3}, terms)))
	sums := make([]float32, 4)
	plan.Output(0).Read(sums)
	require.InDeltaSlice(t, []float32{0, 0.3, 90_000, 0}, sums, 0.01)
}
