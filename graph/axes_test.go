package graph_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func TestSoftmaxOfAScalarIsOne(t *testing.T) {
	g := G.NewGraph()
	x := variable(g, tensor.Float64, "x", []float64{3})
	p := G.Must(G.SoftMax(x))
	_, err := graph.Grad(p, x)
	require.NoError(t, err)
	run(t, g)
	require.Equal(t, []float64{1}, values(t, p.Value()))
	require.Equal(t, []float64{0}, gradient(t, x))
}

func TestSoftmaxAlongAMissingAxisIsRefused(t *testing.T) {
	g := G.NewGraph()
	G.Must(G.SoftMax(vector(g, "x", 1, 2), 1))
	_, err := graph.NewMachine(g)
	require.ErrorContains(t, err, "has no axis 1")
}
