package train_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// scaledBy returns the input x times a parameter that starts at 1.
func scaledBy(b *graph.Builder, name string) *gorgonia.Node {
	return b.Mul(b.Floats("x", "batch"), b.Param(name, layers.Constant(1), 1))
}

// meanScaled has the mean of x as its gradient.
func meanScaled(b *graph.Builder) *gorgonia.Node { return b.Mean(scaledBy(b, "w")) }

func xs(values ...float64) graph.Tensors { return graph.Tensors{"x": graph.NewTensor(values)} }

func mustRun[R any](t *testing.T, run func(graph.Tensors) (R, error), batch graph.Tensors) R {
	t.Helper()
	result, err := run(batch)
	require.NoError(t, err)
	return result
}

func TestAStepTrainsWhatAFunctionPredictsWith(t *testing.T) {
	s := train.NewSession[float64](1)
	step := s.Step(optim.SGD{Rate: 0.25}, meanScaled)
	predict := s.Function(func(b *graph.Builder) *gorgonia.Node { return scaledBy(b, "w") })
	before := mustRun(t, predict.Run, xs(1, 2))
	require.Equal(t, 2.0, mustRun(t, step.Run, xs(1, 3)))
	require.Equal(t, []float64{0.5, 1}, mustRun(t, predict.Run, xs(1, 2)).Float64s())
	require.Equal(t, []float64{1, 2}, before.Float64s(), "a result is the caller's")

	require.NoError(t, step.SetRate(1))
	require.Equal(t, 1.0, mustRun(t, step.Run, xs(1, 2, 3)))
	require.Equal(t, []float64{-1.5}, s.Params().Values("w"))

	params := s.Params()
	require.NoError(t, params.Set("w", []float64{7}, 1))
	require.NoError(t, s.SetParams(params))
	require.Equal(t, []float64{7, 14}, mustRun(t, predict.Run, xs(1, 2)).Float64s())
	require.NoError(t, params.Set("v", []float64{7}, 1))
	require.ErrorContains(t, s.SetParams(params), `no parameter "v"`)

	batch, output := xs(1, 2), graph.Tensor{}
	require.Zero(t, testing.AllocsPerRun(5, func() {
		_ = step.SetRate(0.1)
		_, _ = step.Run(batch)
		_ = predict.RunInto(&output, batch)
	}))
}

func TestEachStepHasItsOwnParametersAndOptimiserState(t *testing.T) {
	s := train.NewSession[float64](1)
	loss := func(b *graph.Builder) *gorgonia.Node { return b.Mean(b.Add(scaledBy(b, "a.w"), scaledBy(b, "ab.w"))) }
	first, second := s.Step(optim.Momentum{Rate: 1, Beta: 0.5}, loss, "a"), s.Step(optim.Momentum{Rate: 1, Beta: 0.5}, loss, "a")
	mustRun(t, first.Run, xs(2))    // the velocity is 2
	mustRun(t, second.Run, xs(4))   // and this one's 4
	mustRun(t, first.Run, xs(2, 2)) // and now 3
	require.Equal(t, []float64{1 - 2 - 4 - 3}, s.Params().Values("a.w"))
	require.Equal(t, []float64{1}, s.Params().Values("ab.w"))
	_, err := s.Step(nil, loss, "b").Run(xs(1))
	require.ErrorContains(t, err, `cannot train "b"`)
}

func TestAddedLossesAreTrainedAndMetricsAreNot(t *testing.T) {
	s := train.NewSession[float64](1)
	step := s.Step(optim.SGD{Rate: 1}, func(b *graph.Builder) *gorgonia.Node {
		b.AddLoss("penalty", b.Param("w", layers.Constant(1), 1))
		b.AddLoss("penalty", b.Scale(2, b.Param("w", nil, 1)))
		b.AddMetric("total", b.Sum(scaledBy(b, "w")))
		return meanScaled(b)
	})
	require.Equal(t, 5.0+3, mustRun(t, step.Run, xs(4, 6)))
	require.Equal(t, map[string]float64{"penalty": 3, "total": 10}, step.Terms())
	require.Equal(t, []float64{1 - 5 - 3}, s.Params().Values("w"))
}

func TestATargetNetworkFollowsByCopiesAndBlends(t *testing.T) {
	s := train.NewSession[float32](1)
	network := func(b *graph.Builder, name string) *gorgonia.Node {
		return layers.Dense(b, name+".out", b.Floats("x", "1, 3"), 100)
	}
	step := s.Step(optim.SGD{}, func(b *graph.Builder) *gorgonia.Node {
		return b.Mean(b.Add(network(b, "online"), network(b, "target")))
	}, "online")
	both := s.MultiFunction(func(b *graph.Builder) train.Nodes {
		return train.Nodes{"online": network(b, "online"), "target": network(b, "target")}
	})
	batch := graph.Tensors{"x": graph.NewTensor([]uint8{1, 2, 3}, 1, 3)}
	require.NoError(t, s.Copy("online", "target"))
	start := mustRun(t, both.Run, batch)
	require.Equal(t, start["online"], start["target"], "neither had been declared")

	mustRun(t, step.Run, batch)
	require.NoError(t, s.Blend("online", "target", 0.25))
	blended := mustRun(t, both.Run, batch)
	for i, x := range start["online"].Float64s() { // a step lowers each output by 0.1·(1 + 4 + 9 + 1)/100
		require.InDelta(t, x-0.015, blended["online"].Float64s()[i], 1e-6)
		require.InDelta(t, x-0.015/4, blended["target"].Float64s()[i], 1e-6)
	}
	require.NoError(t, s.Copy("online", "target"))
	require.Equal(t, blended["online"], mustRun(t, both.Run, batch)["target"])
	require.Zero(t, testing.AllocsPerRun(5, func() { _ = s.Blend("online", "target", 0.5) }))

	require.ErrorContains(t, s.Copy("onlin", "target"), `there is no "onlin"`)
	require.ErrorContains(t, s.Copy("online", "targt"), `there is no "targt"`)
	require.ErrorContains(t, s.Copy("online", "online.out"), "two networks")
	require.ErrorContains(t, s.Blend("online", "target", math.NaN()), "from 0 to 1")
}

func TestAFunctionKeepsItsStateUntilItIsReset(t *testing.T) {
	total := train.NewSession[float32](1).Function(func(b *graph.Builder) *gorgonia.Node {
		x := b.Floats("x", "batch")
		sum := b.State("sum", x.Shape()...)
		b.Update(sum, b.Add(sum, x))
		return b.Add(sum, x)
	})
	mustRun(t, total.Run, xs(1, 2))
	require.Equal(t, []float32{4, 6}, mustRun(t, total.Run, xs(3, 4)).Float32s())
	_, err := total.Run(xs(1, 2, 3))
	require.ErrorIs(t, err, graph.ErrStateShape)
	for _, batch := range [][]float64{{3, 4}, {1, 2, 3}, {5, 6}} {
		total.Reset()
		require.Equal(t, batch, mustRun(t, total.Run, xs(batch...)).Float64s())
	}
}

func randomlyScaled(b *graph.Builder) *gorgonia.Node {
	return b.Mean(b.Mul(scaledBy(b, "w"), b.Do(graph.UniformRandomNode(b.Graph(), graph.DtypeOf[float64](), 0, 1, 2))))
}

func TestPredictingDoesNotChangeWhatTrainingDraws(t *testing.T) {
	losses := func(predicts bool) (losses []float64) {
		s := train.NewSession[float64](1)
		sample, first, second := s.Function(randomlyScaled), s.Step(nil, randomlyScaled), s.Step(nil, randomlyScaled)
		require.NoError(t, first.SetRate(0))
		require.NoError(t, second.SetRate(0))
		var samples []float64
		for range 3 {
			if predicts {
				sample.Reset()
				samples = append(samples, mustRun(t, sample.Run, xs(1, 1)).Float64s()...)
			}
			losses = append(losses, mustRun(t, first.Run, xs(1, 1)), mustRun(t, second.Run, xs(1, 1)))
		}
		all := slices.Sorted(slices.Values(slices.Concat(losses, samples)))
		require.Len(t, slices.Compact(all), len(losses)+len(samples), "every run draws anew")
		return losses
	}
	require.Equal(t, losses(false), losses(true))
}

func TestFunctionsMayCompileAndRunAtOnce(t *testing.T) {
	s := train.NewSession[float64](1)
	var group sync.WaitGroup
	for range 4 {
		f := s.Function(func(b *graph.Builder) *gorgonia.Node { return b.Sum(scaledBy(b, "w")) })
		group.Go(func() {
			for n := 2; n < 10; n++ {
				sum, err := f.Run(xs(slices.Repeat([]float64{3}, n)...))
				assert.NoError(t, err)
				assert.Equal(t, []int{3 * n}, sum.Ints())
			}
		})
	}
	group.Wait()
}

func TestMistakesWithASessionAreErrors(t *testing.T) {
	s := train.NewSession[float64](1)
	for words, step := range map[string]*train.Step[float64]{
		"session is nil":  new(train.Session[float64]).Step(nil, meanScaled),
		"step is nil":     nil,
		"function is nil": s.Step(nil, nil),
		"learning rate":   s.Step(optim.SGD{Rate: -1}, meanScaled),
		"no single steps": s.Step(optim.LBFGS{}, meanScaled),
		"loss is nil":     s.Step(nil, func(*graph.Builder) *gorgonia.Node { return nil }),
		"one number":      s.Step(nil, func(b *graph.Builder) *gorgonia.Node { return scaledBy(b, "w") }),
		"no parameters":   s.Step(nil, func(b *graph.Builder) *gorgonia.Node { return b.Mean(b.Floats("x", "n")) }),
		"oops":            s.Step(nil, func(*graph.Builder) *gorgonia.Node { panic("oops") }),
	} {
		_, err := step.Run(xs(1, 2))
		require.ErrorContains(t, err, words)
	}
	for _, f := range []*train.Function[float64]{nil, {}, s.Function(nil), s.Function(func(*graph.Builder) *gorgonia.Node { return nil })} {
		_, err := f.Run(xs(1))
		require.Error(t, err)
	}
	step := s.Step(nil, meanScaled)
	require.ErrorContains(t, step.SetRate(math.NaN()), "learning rate")
	_, err := step.Run(xs(math.Inf(1)))
	require.ErrorIs(t, err, train.ErrDiverged)
}

func TestASessionHoldsWeightsAndMomentsOnce(t *testing.T) {
	const rows, width = 20_000, 64
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before, s := heap(), train.NewSession[float32](1)
	step := s.Step(optim.SparseAdam{}, func(b *graph.Builder) *gorgonia.Node {
		return b.Mean(b.LookUp(b.Param("table", func([]float64, []int, *rand.Rand) {}, rows, width), b.Ints("ids", "batch")))
	})
	mustRun(t, step.Run, graph.Tensors{"ids": graph.NewTensor([]int{1, 2})})
	const spare = 5 << 20 // the moments start on huge pages
	require.Less(t, heap()-before, float64(3*rows*width*4+spare))
	runtime.KeepAlive(step)
}
