package graph_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// requireNumbers allows for rounding in float32, but not in an infinity or a NaN.
func requireNumbers(t *testing.T, want, got []float64) {
	t.Helper()
	require.True(t, slices.EqualFunc(want, got, func(a, b float64) bool {
		return a == b || math.Abs(a-b) < 1e-5 || math.IsNaN(a) && math.IsNaN(b)
	}), "want %v, got %v", want, got)
}

// The slopes are those of the result's sum by x, worked by hand.
func TestAnInfiniteSlopeTimesZeroIsZeroOnEveryTier(t *testing.T) {
	type list = []float64
	of, cubeRoot := G.Must, math.Cbrt(91)
	for name, c := range map[string]struct {
		f           func(x, y *G.Node) *G.Node
		x, y, slope list
	}{
		"norm":      {func(x, _ *G.Node) *G.Node { return of(G.Norm(x, 1, 2)) }, list{0, 0, 3, 4}, nil, list{0, 0, 0.6, 0.8}},
		"3-norm":    {func(x, _ *G.Node) *G.Node { return of(G.Norm(x, 1, 3)) }, list{0, 0, 3, 4}, nil, list{0, 0, 9 * cubeRoot / 91, 16 * cubeRoot / 91}},
		"distance":  {func(x, y *G.Node) *G.Node { return of(G.Norm(of(G.Sub(x, y)), 1, 2)) }, list{1, 2, 4, 6}, list{1, 2, 1, 2}, list{0, 0, 0.6, 0.8}},
		"exponent":  {func(x, y *G.Node) *G.Node { return of(G.Pow(y, x)) }, list{2, 0.5, 0, 3}, list{0, 0, 0, 2}, list{0, 0, 0, 8 * math.Ln2}},
		"base":      {func(x, y *G.Node) *G.Node { return of(G.Pow(x, y)) }, list{0, 0, 0, 2}, list{0, 1, 0.5, 3}, list{0, 1, math.Inf(1), 12}},
		"max first": {func(x, y *G.Node) *G.Node { return of(G.Sqrt(of(G.MaxBetween(x, y)))) }, list{-1, -2, 1, 4}, nil, list{0, 0, 0.5, 0.25}},
		"max last":  {func(x, y *G.Node) *G.Node { return of(G.Sqrt(of(G.MaxBetween(y, x)))) }, list{-1, -2, 1, 4}, nil, list{0, 0, 0.5, 0.25}},
		"rectified": {func(x, _ *G.Node) *G.Node { return of(G.Sqrt(of(G.Rectify(x)))) }, list{-1, -2, 1, 4}, nil, list{0, 0, 0.5, 0.25}},
		"absolute":  {func(x, _ *G.Node) *G.Node { return of(G.Sqrt(of(G.Abs(x)))) }, list{0, -4, 1, 4}, nil, list{0, -0.25, 0.5, 0.25}},
		"masked":    {func(x, y *G.Node) *G.Node { return of(G.HadamardProd(of(G.Sqrt(x)), y)) }, list{0, 0, 1, 4}, list{0, 1, 0, 1}, list{0, math.Inf(1), 0, 0.25}},
		"greatest":  {func(x, _ *G.Node) *G.Node { return of(G.Sqrt(of(G.Max(x, 1)))) }, list{-1, 0, 1, 4}, nil, list{0, math.Inf(1), 0, 0.25}},
		"NaN stays": {func(x, _ *G.Node) *G.Node { return of(G.Sqrt(x)) }, list{-1, 0, 1, 4}, nil, list{math.NaN(), math.Inf(1), 0.5, 0.25}},
	} {
		for by, grad := range map[string]differentiator{"graph.Grad": graph.Grad, "gorgonia.Grad": gorgoniaGrad} {
			for _, dtype := range []tensor.Dtype{tensor.Float64, tensor.Float32} {
				t.Run(name+" "+by+" "+dtype.String(), func(t *testing.T) {
					g := G.NewGraph()
					x, y := variable(g, dtype, "x", c.x, 2, 2), variable(g, dtype, "y", append(c.y, 0, 0, 0, 0)[:4], 2, 2)
					_, err := grad(of(G.Sum(c.f(x, y))), x)
					require.NoError(t, err)
					tiertest.Each(t, func(t *testing.T) {
						run(t, g)
						requireNumbers(t, c.slope, gradient(t, x))
					})
				})
			}
		}
	}
}

func TestAClampedRootHasNoCurvatureBelowZero(t *testing.T) {
	g := G.NewGraph()
	x, zeros := variable(g, tensor.Float64, "x", []float64{-1, 4}, 2), variable(g, tensor.Float64, "zeros", []float64{0, 0}, 2)
	derivative := G.Must(G.Sqrt(G.Must(G.MaxBetween(x, zeros))))
	for range 2 {
		grads, err := graph.Grad(G.Must(G.Sum(derivative)), x)
		require.NoError(t, err)
		derivative = grads[0]
	}
	run(t, g)
	requireNumbers(t, []float64{0, -1.0 / 32}, values(t, derivative.Value()))
}

func TestLogSumExpOfInfinitiesOnEveryTier(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, dtype := range []tensor.Dtype{tensor.Float64, tensor.Float32} {
		x := variable(G.NewGraph(), dtype, "x", []float64{-inf, -inf, inf, 1, -inf, 2, inf, -inf, nan, 1}, 5, 2)
		y := G.Must(graph.LogSumExp(x, 1))
		_, err := graph.Grad(G.Must(G.Sum(y)), x)
		require.NoError(t, err)
		tiertest.Each(t, func(t *testing.T) {
			run(t, x.Graph())
			requireNumbers(t, []float64{-inf, inf, 2, inf, nan}, values(t, y.Value()))
			requireNumbers(t, []float64{0.5, 0.5, 1, 0, 0, 1, 1, 0, nan, nan}, gradient(t, x))
		})
	}
}
