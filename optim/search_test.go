package optim_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	engine "github.com/xigua-nn/xigua/internal/search"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

var quickSearches = []optim.Search{optim.Restarts{Starts: 20}, optim.Annealing{Steps: 200}, optim.Genetic{Generations: 20}}

func of(size int, limit float64, f func(b *graph.Builder, w *gorgonia.Node) *gorgonia.Node) optim.Objective {
	return func(b *graph.Builder) *gorgonia.Node {
		return b.Sum(f(b, b.Param("w", layers.Uniform(-limit, limit), size)))
	}
}

// styblinskiTang has 2ⁿ minima. The lowest is −39.16617n, where each weight is −2.903534.
func styblinskiTang(n int) optim.Objective {
	return of(n, 5, func(b *graph.Builder, w *gorgonia.Node) *gorgonia.Node {
		square := b.Mul(w, w)
		return b.Scale(0.5, b.Add(b.Mul(square, b.Sub(square, b.Const(16))), b.Scale(5, w)))
	})
}

// rastrigin has a minimum near each point with whole coordinates. The lowest is 0, at the origin.
func rastrigin(n int) optim.Objective {
	return of(n, 5.12, func(b *graph.Builder, w *gorgonia.Node) *gorgonia.Node {
		wave := b.Apply(gorgonia.Cos, b.Scale(2*math.Pi, w))
		return b.Add(b.Mul(w, w), b.Scale(10, b.Sub(b.Const(1), wave)))
	})
}

// sixHumpCamel has six minima. The lowest two are −1.0316285, at ±(0.0898, −0.7126).
func sixHumpCamel(b *graph.Builder) *gorgonia.Node {
	x, y := b.Param("w", layers.Uniform(-2, 2), 1), b.Param("y", layers.Uniform(-1, 1), 1)
	xx, yy := b.Mul(x, x), b.Mul(y, y)
	inX := b.Mul(xx, b.Add(b.Const(4), b.Mul(xx, b.Sub(b.Scale(1.0/3, xx), b.Const(2.1)))))
	return b.Sum(b.Add(b.Add(inX, b.Mul(x, y)), b.Scale(4, b.Mul(yy, b.Sub(yy, b.Const(1))))))
}

func minimize[T graph.Float](t *testing.T, objective optim.Objective, s optim.Settings) (*optim.Result, []float64) {
	t.Helper()
	params := graph.NewParams[T](s.Seed)
	result, err := optim.Minimize[T](t.Context(), params, objective, s)
	require.NoError(t, err)
	return result, params.Values("w")
}

func TestKnownGlobalMinima(t *testing.T) {
	t.Run("float32", findKnownMinima[float32])
	t.Run("float64", findKnownMinima[float64])
}

func findKnownMinima[T graph.Float](t *testing.T) {
	all := []optim.Search{optim.Restarts{Starts: 80}, optim.Annealing{}, optim.Genetic{}}
	for name, c := range map[string]struct {
		objective        optim.Objective
		searches         []optim.Search
		rate, lowest, at float64
	}{
		"six-hump camel":     {sixHumpCamel, all, 0.02, -1.0316285, 0.0898},
		"Styblinski-Tang 3":  {styblinskiTang(3), all, 0.01, -39.16617 * 3, 2.903534},
		"Styblinski-Tang 10": {styblinskiTang(10), all[2:], 0.01, -39.16617 * 10, 2.903534},
		"Rastrigin 1":        {rastrigin(1), all, 0.002, 0, 0},
		"Rastrigin 5":        {rastrigin(5), all[1:], 0.002, 0, 0},
	} {
		for _, search := range c.searches {
			for seed := range uint64(5) {
				result, w := minimize[T](t, c.objective, optim.Settings{Search: search, Optimizer: optim.SGD{Rate: c.rate}, Seed: seed})
				require.InDelta(t, c.lowest, result.Cost, 1e-3, "%s, %T, seed %d", name, search, seed)
				require.InDelta(t, c.at, math.Abs(w[0]), 1e-3)
			}
		}
	}
}

func TestASearchAloneReportsTheCostOfItsWeightsAndDoesItsPlan(t *testing.T) {
	for _, search := range append(quickSearches, nil) {
		result, w := minimize[float64](t, rastrigin(1), optim.Settings{Search: search})
		require.InDelta(t, w[0]*w[0]+10-10*math.Cos(2*math.Pi*w[0]), result.Cost, 1e-9)
		require.Equal(t, slices.Min(result.Costs), result.Costs[result.Start])
		if search != nil {
			plan, err := search.Plan()
			require.NoError(t, err)
			require.Equal(t, plan.Evaluations, result.Evaluations)
			require.Len(t, result.Costs, plan.Descents)
		}
	}
}

// Small moves cannot jump the ridge of (w² − 1)² + 0.3w, so only steps uphill lead over it.
func TestAnnealingClimbsWhenHotAndNotWhenCold(t *testing.T) {
	objective := func(b *graph.Builder) *gorgonia.Node {
		w := b.Param("w", layers.Uniform(1, 1), 1)
		return b.Sum(b.Add(b.Apply(gorgonia.Square, b.Sub(b.Mul(w, w), b.Const(1))), b.Scale(0.3, w)))
	}
	for temperature, want := range map[float64]float64{1e-6: 0.960, 5: -1.036} {
		_, w := minimize[float64](t, objective, optim.Settings{Search: optim.Annealing{Temperature: temperature, MoveSize: 0.2}})
		require.InDelta(t, want, w[0], 0.01)
	}
}

func TestInputsAreFedAndOtherParametersLeftAlone(t *testing.T) {
	params := graph.NewParams[float32](0)
	require.NoError(t, params.Set("other", []float64{7}, 1))
	_, err := optim.Minimize[float32](t.Context(), params, of(2, 1, func(b *graph.Builder, w *gorgonia.Node) *gorgonia.Node {
		return b.Apply(gorgonia.Square, b.Sub(w, b.Input("goal", 2)))
	}), optim.Settings{Optimizer: optim.SGD{}, Inputs: map[string][]float64{"goal": {3, -4}}})
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{3, -4}, params.Values("w"), 1e-5)
	require.Equal(t, []float64{7}, params.Values("other"))
}

func TestResultsDependOnTheSeedButNotOnThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	before := runtime.NumGoroutine()
	for _, search := range quickSearches {
		s := optim.Settings{Search: search, Optimizer: optim.Adam{}, Steps: 10, Threads: 1}
		want, weights := minimize[float32](t, rastrigin(6), s)
		for _, s.Threads = range []int{2, 3, 64} {
			got, gotWeights := minimize[float32](t, rastrigin(6), s)
			require.Equal(t, want, got)
			require.Equal(t, weights, gotWeights)
		}
		s.Seed++
		_, other := minimize[float32](t, rastrigin(6), s)
		require.NotEqual(t, weights, other)
	}
	for start := time.Now(); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		require.Less(t, time.Since(start), time.Minute, "a goroutine is left")
	}
}

// w − log w is NaN below 0, and lowest at 1.
func TestNaNIsTheWorstCost(t *testing.T) {
	partly := func(b *graph.Builder, w *gorgonia.Node) *gorgonia.Node { return b.Sub(w, b.Apply(gorgonia.Log, w)) }
	never := func(b *graph.Builder, w *gorgonia.Node) *gorgonia.Node { return b.Apply(gorgonia.Log, b.Scale(0, w)) }
	for _, search := range quickSearches {
		params, s := graph.NewParams[float64](0), optim.Settings{Search: search, Optimizer: optim.SGD{}}
		require.NoError(t, params.Set("w", []float64{-2}, 1))
		_, err := optim.Minimize[float64](t.Context(), params, of(1, 3, never), s)
		require.ErrorIs(t, err, optim.ErrDiverged)
		require.Equal(t, []float64{-2}, params.Values("w"))

		_, err = optim.Minimize[float64](t.Context(), params, of(1, 3, partly), s)
		require.NoError(t, err)
		require.InDelta(t, 1, params.Values("w")[0], 1e-6)
	}
}

// counter is a worker whose cost falls at each call, and which ends the context at the hundredth.
type counter struct {
	calls  *atomic.Int64
	cancel func()
}

func (c counter) Cost() (float64, error) {
	calls := c.calls.Add(1)
	if calls == 100 {
		c.cancel()
	}
	return -float64(calls), nil
}

func (c counter) Descend(context.Context, int) (engine.Outcome, error) {
	cost, err := c.Cost()
	return engine.Outcome{Cost: cost}, err
}

func TestCancellingStopsAtOnceAndWorkersAreReused(t *testing.T) {
	for _, search := range []optim.Search{optim.Restarts{Starts: 1e6}, optim.Annealing{Steps: 1e9}, optim.Genetic{Generations: 1e7}} {
		ctx, cancel := context.WithCancel(t.Context())
		plan, err := search.Plan()
		require.NoError(t, err)
		c, workers := counter{new(atomic.Int64), cancel}, 0
		result, err := engine.Solve(ctx, plan, engine.Problem[float64]{
			Params: graph.NewParams[float64](0), Objective: engine.Objective(rastrigin(2)), Trainable: optim.Trainable(nil), Threads: 1,
			NewWorker: func(*graph.Store[float64]) (engine.Worker, error) { workers++; return c, nil },
		})
		require.ErrorIs(t, err, context.Canceled)
		require.InDelta(t, -100, result.Cost, 1)
		require.LessOrEqual(t, workers, 2)

		found, err := optim.Minimize[float64](ctx, graph.NewParams[float64](0), rastrigin(2), optim.Settings{Search: search, Optimizer: optim.SGD{}, Steps: 1e9})
		require.ErrorIs(t, err, context.Canceled)
		require.LessOrEqual(t, found.Evaluations, 1)
		cancel()
	}
}

func TestBadSearchesAreRefused(t *testing.T) {
	refused := func(want string, params *graph.Params, objective optim.Objective, s optim.Settings) {
		t.Helper()
		_, err := optim.Minimize[float64](t.Context(), params, objective, s)
		require.ErrorContains(t, err, want)
	}
	params := graph.NewParams[float64](0)
	for want, s := range map[string]optim.Settings{
		"starts is -1":                 {Search: optim.Restarts{Starts: -1}},
		"over the limit of 1000000":    {Search: optim.Restarts{Starts: math.MaxInt}},
		"annealing steps is -1":        {Search: optim.Annealing{Steps: -1}},
		"chains is -1":                 {Search: optim.Annealing{Chains: -1}},
		"temperature is NaN":           {Search: optim.Annealing{Temperature: math.NaN()}},
		"move size is -1":              {Search: optim.Genetic{MoveSize: -1}},
		"generations is -1":            {Search: optim.Genetic{Generations: -1}},
		"population is 1":              {Search: optim.Genetic{Population: 1}},
		"100000 with 3000 weights":     {Search: optim.Genetic{Population: 1e5}},
		"threads is -1":                {Threads: -1},
		"descent steps is -1":          {Steps: -1},
		"learning rate is -1":          {Optimizer: optim.SGD{Rate: -1}},
		`no input "x" of 1 numbers`:    {Inputs: map[string][]float64{"x": {1}}},
		`no input "w" of 3000 numbers`: {Inputs: map[string][]float64{"w": make([]float64, 3000)}},
	} {
		refused(want, params, rastrigin(3000), s)
	}
	for want, objective := range map[string]optim.Objective{
		"is nil":             nil,
		"must be one number": func(b *graph.Builder) *gorgonia.Node { return b.Param("w", nil, 2) },
		"no parameters":      func(b *graph.Builder) *gorgonia.Node { return b.Const(1) },
		"neither an input":   of(1, 1, func(b *graph.Builder, w *gorgonia.Node) *gorgonia.Node { return b.Mul(w, b.Input("x", 1)) }),
	} {
		refused(want, params, objective, optim.Settings{})
	}
	refused("is nil", nil, rastrigin(1), optim.Settings{})
	refused(`parameter "w" is float32`, graph.NewParams[float32](0), rastrigin(1), optim.Settings{})
	require.Empty(t, params.Names())
}
