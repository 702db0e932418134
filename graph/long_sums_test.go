package graph_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
)

// In one chain of float32 additions, each of these is off by more than a part in 10,000.
func TestLongSumsStayAccurateInFloat32(t *testing.T) {
	const terms = 1_000_003
	gradientOf := func(b *graph.Builder, picked, w *G.Node) *G.Node {
		grads, err := graph.Grad(b.Sum(b.Scale(0.3, picked)), w)
		require.NoError(t, err)
		return b.Sum(grads[0])
	}
	for name, c := range map[string]struct {
		shape []int
		sum   func(b *graph.Builder, x *G.Node) *G.Node
	}{
		"down":   {[]int{terms, 1}, func(b *graph.Builder, x *G.Node) *G.Node { return b.Sum(x, 0) }},
		"across": {[]int{1, terms}, func(b *graph.Builder, x *G.Node) *G.Node { return b.Sum(x, 1) }},
		"gradient of a look-up": {[]int{terms}, func(b *graph.Builder, x *G.Node) *G.Node {
			w := b.Param("w", nil, 2, 1)
			return gradientOf(b, b.LookUp(w, b.AtLeast(x, b.Const(0))), w)
		}},
		"gradient of gathered rows": {[]int{1}, func(b *graph.Builder, _ *G.Node) *G.Node {
			w := b.Param("w", nil, 1, 1)
			return gradientOf(b, b.GatherRows(make([]int, terms), w), w)
		}},
	} {
		params := graph.NewParams[float32](1)
		b := graph.NewBuilder(params, graph.Predicting)
		x := b.Input("x", c.shape...)
		f, err := graph.NewStore[float32](params, 0).Compile(b, G.Nodes{x}, G.Nodes{c.sum(b, x)})
		require.NoError(t, err)
		for range 2 {
			require.NoError(t, f.Run(nil, slices.Repeat([]float32{0.3}, terms)))
			require.InEpsilon(t, 0.3*terms, f.Scalar(0), 5e-5, name)
		}
	}
}

func TestLookUpRefusesAnIndexThatFloat32HasRounded(t *testing.T) {
	params := graph.NewParams[float32](1)
	b := graph.NewBuilder(params, graph.Predicting)
	index := b.Input("index", 1)
	f, err := graph.NewStore[float32](params, 0).Compile(b, G.Nodes{index}, G.Nodes{b.LookUp(b.Param("w", nil, 2, 1), index)})
	require.NoError(t, err)
	require.ErrorContains(t, f.Run(nil, []float32{1<<24 + 1}), "index 16777216, at position 0, may have been rounded")
	require.ErrorContains(t, f.Run(nil, []float32{1<<24 - 1}), "out of range")
}
