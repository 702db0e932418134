package graph_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func TestCopyReplacesNodesAndKeepsOtherInputsAsConstants(t *testing.T) {
	g := gorgonia.NewGraph()
	vector := func(name string, values ...float64) *gorgonia.Node {
		return gorgonia.NodeFromAny(g, tensor.New(tensor.WithBacking(values)), gorgonia.WithName(name))
	}
	w := vector("w", 1, 1)
	dot := gorgonia.Must(gorgonia.Mul(w, vector("x", 3, 4)))
	long, other := make([]float64, 1000), make([]float64, 1000)
	other[500] = 1
	lookalikes := gorgonia.Must(gorgonia.Add(vector("long", long...), vector("other", other...)))
	before := slices.Clone(g.AllNodes())

	var params *graph.Params
	copyWith := func(n *gorgonia.Node, values ...float64) (*graph.Builder, *gorgonia.Node) {
		params = graph.NewParams[float64](0)
		require.NoError(t, params.Set("v", values, len(values)))
		b := graph.NewBuilder(params, graph.Training)
		v := b.Param("v", nil, len(values))
		return b, b.Copy(n, func(n *gorgonia.Node) *gorgonia.Node { return map[*gorgonia.Node]*gorgonia.Node{w: v}[n] })
	}
	b, copied := copyWith(dot, 10, 100)
	f, err := graph.NewStore[float64](params, 1).Compile(b, nil, gorgonia.Nodes{copied})
	require.NoError(t, err)
	require.NoError(t, f.Run(nil))
	assert.Equal(t, 430.0, f.Scalar(0))
	assert.Equal(t, before, g.AllNodes())

	for want, gradient := range map[float64][]float64{0: {3, 4}, 0.25: {3, 5}} {
		report, err := graph.CheckGradient(t.Context(), dot, w, gradient, 1e-6)
		require.NoError(t, err)
		assert.InDelta(t, want, report.Error, 1e-6)
	}
	_, err = graph.CheckGradient(t.Context(), dot, w, []float64{3}, 1e-6)
	assert.ErrorContains(t, err, "cannot be the gradient of w")

	b, _ = copyWith(dot, 1, 2, 3)
	assert.ErrorContains(t, b.Err(), "v of shape (3) cannot stand for w of shape (2)")
	b, _ = copyWith(lookalikes, 1)
	assert.ErrorContains(t, b.Err(), "cannot copy other")
}
