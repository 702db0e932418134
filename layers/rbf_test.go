package layers_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
)

func TestRBFGivesAGaussianOfEachDistance(t *testing.T) {
	params := graph.NewParams[float64](0)
	require.NoError(t, params.Set("rbf.centres", []float64{0, 1, 3, 0, 2, -1}, 2, 3)) // (0, 0), (1, 2) and (3, −1)
	b := graph.NewBuilder(params, graph.Predicting)
	y := layers.RBF(b, "rbf", b.Table([]float64{1, 2, 0, -1}, 2, 2), layers.Gaussians{Units: 3, Beta: 0.25})
	require.NoError(t, b.Err())
	m, err := graph.NewMachine(b.Graph())
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
	got, err := graph.Float64s(y.Value())
	require.NoError(t, err)
	for i, squaredDistance := range []float64{5, 0, 13, 1, 10, 9} {
		require.InDelta(t, math.Exp(-0.25*squaredDistance), got[i], 1e-12)
	}
}

func TestRBFGradients(t *testing.T) {
	for _, c := range []struct {
		shape []int
		units int
	}{{[]int{5, 3}, 4}, {[]int{1, 1}, 1}, {[]int{1, 2}, 3}, {[]int{4, 2}, 1}, {[]int{2, 3, 17}, 9}} {
		b := graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
		y := layers.RBF(b, "rbf", b.Param("x", layers.Uniform(-1, 1), c.shape...), layers.Gaussians{Units: c.units})
		require.NoError(t, b.Err())
		cost := layers.SquaredError(b, y, b.Param("y", layers.Uniform(-1, 1), y.Shape()...))
		report, err := graph.Check(t.Context(), cost)
		require.NoError(t, err)
		require.True(t, report.OK(), "%v\n%s", c, report)
	}
}

func TestRBFRefusesANegativeBeta(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float64](0), graph.Training)
	layers.RBF(b, "rbf", b.Input("x", 2, 2), layers.Gaussians{Units: 2, Beta: -1})
	require.ErrorContains(t, b.Err(), "β of -1")
}
