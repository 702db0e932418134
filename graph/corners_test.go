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

func TestGradientOfSingleElementsOfDifferentRanks(t *testing.T) {
	g := G.NewGraph()
	a, b := variable(g, tensor.Float64, "a", []float64{3}, 1, 1), vector(g, "b", 5)
	_, err := graph.Grad(sumOf(G.HadamardProd(a, b)), a, b)
	require.NoError(t, err)
	run(t, g)
	require.Equal(t, []float64{5}, gradient(t, a))
	require.Equal(t, []float64{3}, gradient(t, b))
}

func TestGradientsOfBothPrecisionsInOneGraph(t *testing.T) {
	g := G.NewGraph()
	a, b := variable(g, tensor.Float64, "a", []float64{3, 4}, 2), variable(g, tensor.Float32, "b", []float64{5, 6}, 2)
	for _, x := range (G.Nodes{a, b}) {
		_, err := graph.Grad(sumOf(G.Square(x)), x)
		require.NoError(t, err)
	}
	run(t, g)
	require.Equal(t, []float64{6, 8}, gradient(t, a))
	require.Equal(t, []float64{10, 12}, gradient(t, b))
}

func TestAnElementThatGorgoniaGradSkipsIsRefusedOnlyInsideTheCost(t *testing.T) {
	for _, inside := range []bool{false, true} {
		g := G.NewGraph()
		x := vector(g, "x", 3, 4)
		cost, element := sumOf(G.Square(x)), G.Must(G.At(x, 1))
		if inside {
			cost = G.Must(G.Add(cost, G.Must(G.Square(element))))
		}
		_, err := G.Grad(cost, x)
		require.NoError(t, err)
		if _, err = graph.NewMachine(g); inside {
			require.ErrorContains(t, err, "takes at(x)")
		} else {
			require.NoError(t, err)
		}
	}
}

// The cost is constant, so the second derivative is a product of two rounding errors.
func TestCheckAllowsForRoundingOfSecondOrder(t *testing.T) {
	for start := range 40 {
		x := variable(G.NewGraph(), tensor.Float32, "x", goldenNumbers(1+24*start, 24), 4, 6)
		ones := G.Must(G.Sum(G.Must(G.SoftMax(x, 0)), 0))
		grads, err := graph.Grad(G.Must(G.Sin(G.Must(G.Mean(G.Must(G.LogSoftMax(ones)))))), x)
		require.NoError(t, err)
		report, err := graph.Check(t.Context(), sumOf(G.Sin(grads[0])), x)
		require.NoError(t, err)
		require.True(t, report.OK(), "%v", report)
	}
}
