package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

type activation func(*G.Node) (*G.Node, error)

// stack is a network of dense layers with a softmax cross-entropy.
type stack struct {
	sizes    []int
	batch    int
	activate activation
	fill     func(random *rand.Rand, inputs int) float64
}

func spread(gain float64) func(*rand.Rand, int) float64 {
	return func(random *rand.Rand, inputs int) float64 {
		return gain * random.NormFloat64() / math.Sqrt(float64(inputs))
	}
}

// onGrid gives net inputs that are 0, or 0 but for rounding.
func onGrid(spacing float64) func(*rand.Rand, int) float64 {
	return func(random *rand.Rand, _ int) float64 { return spacing * float64(random.IntN(7)-3) }
}

func (s stack) declare(t testing.TB, params *graph.Params) (cost *G.Node, weights G.Nodes) {
	b := graph.NewBuilder(params, graph.Training)
	draw := func(inputs int) graph.Init {
		return func(values []float64, _ []int, random *rand.Rand) {
			for i := range values {
				values[i] = s.fill(random, inputs)
			}
		}
	}
	x := b.Param("x", draw(1), s.batch, s.sizes[0])
	for i, units := range s.sizes[1:] {
		if i > 0 {
			x = b.Apply(s.activate, x)
		}
		x = b.Add(b.MatMul(x, b.Param(fmt.Sprint("w", i), draw(s.sizes[i]), s.sizes[i], units)), b.Param(fmt.Sprint("b", i), draw(s.sizes[i]), units))
	}
	weights = b.Params()[1:]
	firstClass := b.Param("y", func(values []float64, _ []int, _ *rand.Rand) { values[0] = 1 }, s.sizes[len(s.sizes)-1])
	x = b.Sub(x, b.Apply(graph.StopGradient, b.Max(x, -1)))
	cost = b.Mean(b.Sub(b.Apply(G.Log, b.Sum(b.Apply(G.Exp, x), -1)), b.Sum(b.Mul(x, firstClass), -1)))
	require.NoError(t, b.Err())
	return cost, weights
}

func bothPrecisions(seed uint64) []*graph.Params {
	return []*graph.Params{graph.NewParams[float32](seed), graph.NewParams[float64](seed)}
}

func TestCheckPassesRightNetworks(t *testing.T) {
	for name, fill := range map[string]func(*rand.Rand, int) float64{
		"usual": spread(1), "saturated": spread(30), "tiny": spread(1e-3), "zeros": spread(0), "integers": onGrid(1), "tenths": onGrid(0.1),
	} {
		for seed := range uint64(8) {
			random := rand.New(rand.NewPCG(seed, 0))
			s := stack{batch: 1 + random.IntN(8), activate: []activation{G.Rectify, G.Tanh, G.Sigmoid, G.Abs}[seed%4], fill: fill}
			for range 3 + random.IntN(4) {
				s.sizes = append(s.sizes, 2+random.IntN(6))
			}
			for _, params := range bothPrecisions(seed) {
				cost, weights := s.declare(t, params)
				report, err := graph.Check(t.Context(), cost, weights...)
				require.NoError(t, err)
				require.True(t, report.OK(), "%s, seed %d, %v:\n%v", name, seed, cost.Dtype(), report)
			}
		}
	}
}

func TestCheckTakesEitherSideOfATieThatRoundingDecides(t *testing.T) {
	g := G.NewGraph() // 1 − 1e-9 − 1 is 0 in float32, and below 0 in float64
	x, y := variable(g, tensor.Float32, "x", []float64{-1e-9, 2}, 2), variable(g, tensor.Float32, "y", []float64{1, 1}, 2)
	report, err := graph.Check(t.Context(), sumOf(G.Rectify(G.Must(G.Sub(G.Must(G.Exp(x)), y)))))
	require.NoError(t, err)
	require.True(t, report.OK(), report)
}

func TestCheckFindsAWrongGradientHoweverSmall(t *testing.T) {
	for _, dtype := range []tensor.Dtype{tensor.Float32, tensor.Float64} {
		for _, size := range []float64{1e4, 1, 1e-4, 1e-8} {
			g := G.NewGraph()
			x := variable(g, dtype, "x", []float64{2, 3, 4}, 3)
			small := G.Must(G.HadamardProd(variable(g, dtype, "size", []float64{size, size, size}, 3), G.Must(G.Log2(G.Must(G.Exp(x))))))
			cost := sumOf(G.Add(small, variable(g, dtype, "one", []float64{1, 1, 1}, 3)))
			_, err := G.Grad(cost, x) // its rule for log2 is wrong
			require.NoError(t, err)
			report, err := graph.Check(t.Context(), cost, x)
			require.NoError(t, err)
			require.False(t, report.OK(), "%v, %v: %v", dtype, size, report)
			require.Contains(t, report.Culprit, "log2")
		}
	}
}

func TestCheckGradientFindsOneWrongElementAmongMany(t *testing.T) {
	cost, weights := stack{[]int{100, 80, 3}, 4, G.Rectify, spread(1)}.declare(t, graph.NewParams[float64](1))
	_, err := graph.Grad(cost, weights[0])
	require.NoError(t, err)
	run(t, cost.Graph())
	right := gradient(t, weights[0])
	for _, index := range []int{1, 1234, 7998} {
		wrong := slices.Clone(right)
		wrong[index] += 1e-5
		report, err := graph.CheckGradient(t.Context(), cost, weights[0], wrong, 1e-6)
		require.NoError(t, err)
		require.Greater(t, report.Error, 1e-6)
		require.Equal(t, index, report.Index)
		require.InDelta(t, right[index], report.Numeric, 1e-8)
	}
}

func TestCheckGradientFindsOnePercentOfASmallFloat32Gradient(t *testing.T) {
	cost, weights := stack{slices.Repeat([]int{6}, 8), 2, G.Sigmoid, spread(1)}.declare(t, graph.NewParams[float32](1))
	_, err := graph.Grad(cost, weights[0])
	require.NoError(t, err)
	run(t, cost.Graph())
	wrong := slices.Clone(gradient(t, weights[0]))
	require.Less(t, slices.Max(wrong), 1e-3)
	wrong[3] += slices.Max(wrong) / 100
	report, err := graph.CheckGradient(t.Context(), cost, weights[0], wrong, 1e-3)
	require.NoError(t, err)
	require.Greater(t, report.Error, 1e-3)
}

func TestCheckOnAVanishingGradient(t *testing.T) {
	cost, weights := stack{slices.Repeat([]int{3}, 30), 2, G.Sigmoid, spread(1)}.declare(t, graph.NewParams[float64](1))
	report, err := graph.Check(t.Context(), cost, weights...)
	require.NoError(t, err)
	require.True(t, report.OK(), report)
	require.True(t, report.Params[0].TooSmall)
	require.Contains(t, report.String(), "too small to tell")

	small := slices.IndexFunc(report.Params, func(p graph.ParamReport) bool { return p.Largest > 1e-8 })
	require.Less(t, report.Params[small].Largest, 1e-6)
	require.False(t, report.Params[small].TooSmall)
	zeros, err := graph.CheckGradient(t.Context(), cost, weights[small], make([]float64, weights[small].DataSize()), 1e-6)
	require.NoError(t, err)
	require.Greater(t, zeros.Error, 1e-6)
}

func TestCheckFailsACostThatIsNotFinite(t *testing.T) {
	report, err := graph.Check(t.Context(), sumOf(G.Log(vector(G.NewGraph(), "x", -1, 2))))
	require.NoError(t, err)
	require.False(t, report.OK())
	require.Contains(t, report.Culprit, "not finite")
}

func BenchmarkCheck(b *testing.B) {
	for name, s := range map[string]stack{
		"784-256-128-10":  {[]int{784, 256, 128, 10}, 64, G.Rectify, spread(1)},
		"50 layers of 32": {slices.Repeat([]int{32}, 51), 8, G.Rectify, spread(1.4)},
	} {
		b.Run(name, func(b *testing.B) {
			cost, weights := s.declare(b, graph.NewParams[float32](1))
			for b.Loop() {
				report, err := graph.Check(b.Context(), cost, weights...)
				require.NoError(b, err)
				require.True(b, report.OK(), report)
			}
		})
	}
}
