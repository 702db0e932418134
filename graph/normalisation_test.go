package graph_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

const normEpsilon = 0.01

// normalised standardises the elements of each set, then scales them and adds a bias.
func normalised(setOf func(element int) int) func(...[]float64) []float64 {
	return func(inputs ...[]float64) (out []float64) {
		sets := map[int][]float64{}
		for i, x := range inputs[0] {
			sets[setOf(i)] = append(sets[setOf(i)], x)
		}
		for i, x := range inputs[0] {
			set := sets[setOf(i)]
			mean, variance := meanOfNumbers(set), 0.0
			for _, y := range set {
				variance += (y - mean) * (y - mean) / float64(len(set))
			}
			out = append(out, (x-mean)/math.Sqrt(variance+normEpsilon)*inputs[1][i]+inputs[2][i])
		}
		return out
	}
}

func TestBatchNormInTraining(t *testing.T) {
	for _, shape := range []tensor.Shape{{5, 3}, {1, 4}, {17, 1}, {3, 2, 5}, {2, 3, 4, 5}, {1, 2, 3, 3}, {4, 1, 2, 1}, {3, 2, 1, 1}} {
		c := opCase{fmt.Sprint(shape), [][]int{shape, shape, shape}, func(x G.Nodes) (*G.Node, error) {
			out, _, _, _, err := G.BatchNorm(x[0], x[1], x[2], 0.1, normEpsilon)
			return out, err
		}}
		area := shape.TotalSize() / shape[0] / shape[1]
		requireValues(t, c, normalised(func(i int) int { return i / area % shape[1] }))
		requireTwoOrders(t, c, eitherGrad)
	}
}

func TestGroupNorm(t *testing.T) {
	for _, s := range []struct {
		groups int
		shape  tensor.Shape
	}{{2, []int{3, 6}}, {3, []int{2, 6, 2, 3}}, {1, []int{1, 1, 4, 1}}, {4, []int{1, 4, 3}}, {1, []int{1, 2, 13, 13}}} {
		c := opCase{fmt.Sprint(s), [][]int{s.shape, s.shape, s.shape}, func(x G.Nodes) (*G.Node, error) {
			return G.GroupNorm(x[0], x[1], x[2], s.groups, s.shape[1], normEpsilon)
		}}
		requireValues(t, c, normalised(func(i int) int { return i / (s.shape[1:].TotalSize() / s.groups) }))
		requireTwoOrders(t, c, eitherGrad)
	}

	x := variable(G.NewGraph(), tensor.Float64, "x", make([]float64, 10), 2, 5)
	_, err := graph.NewMachine(G.Must(G.GroupNorm(x, x, x, 2, 5, normEpsilon)).Graph())
	require.ErrorContains(t, err, "cannot be split into 2 equal groups")
}

// plainBatchNorm has a momentum of 0.25, and neither epsilon, scale nor bias.
func plainBatchNorm(t *testing.T, x *G.Node) (*G.Node, *G.BatchNormOp) {
	filled := func(name string, value float64) *G.Node {
		return variable(x.Graph(), x.Dtype(), name, slices.Repeat([]float64{value}, x.DataSize()), x.Shape()...)
	}
	out, _, _, op, err := G.BatchNorm(x, filled("scale", 1), filled("bias", 0), 0.25, 0)
	require.NoError(t, err)
	return out, op
}

func requireStats(t *testing.T, op *G.BatchNormOp, means, variances []float64) {
	t.Helper()
	mean, variance := op.Stats()
	require.InDeltaSlice(t, means, values(t, mean), 1e-6)
	require.InDeltaSlice(t, variances, values(t, variance), 1e-6)
}

func TestBatchNormKeepsRunningStatistics(t *testing.T) {
	for dtype := range imageTolerances {
		for _, grad := range eitherGrad {
			// The channels have means 2 and 8, and unbiased variances 2 and 32.
			x := variable(G.NewGraph(), dtype, "x", []float64{1, 4, 3, 12}, 2, 2, 1, 1)
			out, op := plainBatchNorm(t, x)
			cost := G.Must(G.Sum(G.Must(G.Square(out))))
			_, err := grad(cost, x)
			require.NoError(t, err)
			m, err := graph.NewMachine(x.Graph())
			require.NoError(t, err)
			require.NoError(t, m.RunAll())
			requireStats(t, op, []float64{0.5, 2}, []float64{1.25, 8.75})
			require.NoError(t, m.RunAll())
			_, err = graph.Check(t.Context(), cost, x)
			require.NoError(t, err)
			requireStats(t, op, []float64{0.875, 3.5}, []float64{1.4375, 14.5625})

			stat := func(numbers ...float64) tensor.Tensor {
				return variable(G.NewGraph(), dtype, "stat", numbers, 2).Value().(tensor.Tensor)
			}
			require.NoError(t, op.SetTraining(false))
			require.NoError(t, op.SetStats(stat(1, 8), stat(4, 16)))
			require.NoError(t, m.RunAll())
			require.Equal(t, []float64{0, -1, 1, 1}, values(t, out.Value()))
			require.Equal(t, []float64{0, -0.5, 1, 0.5}, gradient(t, x))
			requireStats(t, op, []float64{1, 8}, []float64{4, 16})
			report, err := graph.Check(t.Context(), G.Must(G.Sum(G.Must(G.Square(x.Deriv())))), x)
			require.NoError(t, err)
			require.True(t, report.OK(), "%v", report)

			require.NoError(t, op.Reset())
			require.NoError(t, m.RunAll())
			require.Equal(t, []float64{1, 4, 3, 12}, values(t, out.Value()))

			require.NoError(t, op.SetTraining(true))
			require.NoError(t, m.RunAll())
			require.Equal(t, []float64{-1, -1, 1, 1}, values(t, out.Value()))
			requireStats(t, op, []float64{0.5, 2}, []float64{1.25, 8.75})
		}
	}
}

func TestBatchNormOfOneNumberLeavesTheRunningVariance(t *testing.T) {
	x := variable(G.NewGraph(), tensor.Float64, "x", []float64{8}, 1, 1)
	_, op := plainBatchNorm(t, x)
	run(t, x.Graph())
	requireStats(t, op, []float64{2}, []float64{1})
}
