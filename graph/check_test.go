package graph_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func TestCheckFindsGorgoniasWrongRule(t *testing.T) {
	g := G.NewGraph()
	x, y := vector(g, "x", 1, 2), vector(g, "y", 3, 4)
	cost := sumOf(G.HadamardProd(y, G.Must(G.Log2(G.Must(G.Exp(x))))))
	_, err := G.Grad(cost, x, y)
	require.NoError(t, err)
	report, err := graph.Check(t.Context(), cost)
	require.NoError(t, err)
	require.False(t, report.OK())
	require.Regexp(t, `y: .* ok\nx: .* WRONG`, report.String())
	require.Equal(t, "exp(x) of shape (2), which it gets from log2(…)", report.Culprit)
}

func TestCheckRaisesNoFalseAlarm(t *testing.T) {
	for name, c := range map[string]struct {
		f  func(*G.Node) (*G.Node, error)
		at []float64
	}{
		"relu at 0":     {G.Rectify, []float64{0, 1e-9, -1e-9}},
		"abs at 0":      {G.Abs, []float64{0, 1e-7, -1e-7}},
		"a tie":         {func(x *G.Node) (*G.Node, error) { return G.Max(x) }, []float64{1, 1, 0}},
		"a steep curve": {G.Log, []float64{1e-4, 1e-6, 1}},
		"a large cost":  {G.Square, []float64{1e4, 1e-3, 1}},
	} {
		report, err := graph.Check(t.Context(), sumOf(c.f(vector(G.NewGraph(), "x", c.at...))))
		require.NoError(t, err)
		require.True(t, report.OK(), "%s: %v", name, report)
	}
}

func TestCheckLeavesValuesAloneAndStops(t *testing.T) {
	x := variable(G.NewGraph(), tensor.Float32, "x", make([]float64, 1000), 1000)
	cost := sumOf(G.Exp(x))
	report, err := graph.Check(t.Context(), cost, x)
	require.NoError(t, err)
	require.Equal(t, 64, report.Params[0].Checked)
	require.Equal(t, make([]float64, 1000), values(t, x.Value()))
	require.Nil(t, x.Deriv())

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = graph.Check(ctx, cost, x)
	require.ErrorIs(t, err, context.Canceled)
}
