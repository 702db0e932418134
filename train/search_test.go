package train_test

import (
	"context"
	"encoding/json"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

var searches = []optim.Search{optim.Restarts{Starts: 12}, optim.Annealing{Steps: 300}, optim.Genetic{Generations: 20}}

// The slope of (c² − 1)² + 0.3c is 4c³ − 4c + 0.3, whose outer roots these are.
const lowWell, highWell = -1.0355787, 0.9601496

// wells is a model that predicts c, starts at c = 1, and has the loss (c² − 1)² + target·c.
func wells(t *testing.T) *train.Model[float64] {
	m, err := train.New[float64](train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			return b.Add(b.Scale(0, x), b.Param("c", layers.Uniform(-2, 2), 1))
		},
		Loss: func(b *graph.Builder, c, y *gorgonia.Node) *gorgonia.Node {
			return b.Mean(b.Add(b.Apply(gorgonia.Square, b.Sub(b.Mul(c, c), b.Const(1))), b.Mul(y, c)))
		},
	}, 1, 0)
	require.NoError(t, err)
	params := m.Params()
	require.NoError(t, params.Set("c", []float64{1}, 1))
	require.NoError(t, m.SetParams(params))
	return m
}

func fitWells(t *testing.T, settings train.Settings, tilts ...float64) (c float64, history *train.History) {
	m := wells(t)
	if settings.Optimizer == nil {
		settings.Optimizer = optim.SGD{Rate: 0.02}
	}
	history, err := m.Fit(t.Context(), column(tilts...), column(tilts...), settings)
	require.NoError(t, err)
	_, err = json.Marshal(history)
	require.NoError(t, err)
	return m.Params().Values("c")[0], history
}

func TestSearchesLeaveTheWellThatDescentStaysIn(t *testing.T) {
	c, history := fitWells(t, train.Settings{}, 0.3)
	require.InDelta(t, highWell, c, 1e-6)
	require.Nil(t, history.Search)
	for _, search := range searches {
		c, history := fitWells(t, train.Settings{Search: search}, 0.3)
		require.InDelta(t, lowWell, c, 1e-6, "%T", search)
		plan, err := search.Plan()
		require.NoError(t, err)
		did := history.Search
		require.Equal(t, []any{plan.Method, plan.Evaluations, plan.Descents}, []any{did.Method, did.Evaluations, len(did.Starts)})
		require.InDelta(t, (c*c-1)*(c*c-1)+0.3*c, did.Starts[did.Kept-1].Loss, 1e-12)
		require.Len(t, history.Epochs, 100)
		if plan.Evaluations > 0 {
			require.InDelta(t, did.Handover, history.Epochs[0].Loss, 1e-12)
		}
	}
}

func TestOnlyRestartsChooseByTheValidationRows(t *testing.T) {
	for i, wantsHigh := range []bool{true, false, false} {
		c, _ := fitWells(t, train.Settings{Search: searches[i], Validation: []int{1}}, 0.3, -0.9)
		require.Equal(t, wantsHigh, c > 0, "%T", searches[i])
	}
}

func TestRestartsPreferFewerErrorsToALowerLoss(t *testing.T) {
	negative := func(b *graph.Builder, c, _ *gorgonia.Node) *gorgonia.Node { return b.Mean(b.AtLeast(b.Const(0), c)) }
	c, history := fitWells(t, train.Settings{Search: searches[0], ErrorRate: negative}, 0.3)
	require.Positive(t, c)
	require.Equal(t, train.LowErrorRate, history.Reason)
}

func TestADivergedStartLoses(t *testing.T) {
	// At this rate a start beyond about ±1.7 is thrown ever further out.
	c, history := fitWells(t, train.Settings{Search: optim.Restarts{Starts: 100}, Optimizer: optim.SGD{Rate: 0.205}, Epochs: 300}, 0.3)
	require.InDelta(t, lowWell, c, 1e-6)
	diverged := 0
	for _, start := range history.Search.Starts {
		if start.Reason == train.Diverged {
			diverged++
		}
	}
	require.Positive(t, diverged)

	m := wells(t)
	_, err := m.Fit(t.Context(), column(1), column(1), train.Settings{Search: searches[0], Optimizer: optim.SGD{Rate: 1e30}})
	require.ErrorIs(t, err, train.ErrDiverged)
	require.Equal(t, []float64{1}, m.Params().Values("c"))
}

// One thread serves every start with the same functions, so this also shows that no moment, rate
// or order of rows is left over from the start before.
func TestSearchesAreIdenticalOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	x, y := blobs(50, 5)
	run := func(search optim.Search, threads int) (*train.History, []float64) {
		m, err := train.New[float32](classifier(6), 5, 1)
		require.NoError(t, err)
		history, err := m.Fit(t.Context(), x, y, train.Settings{
			Search: search, Threads: threads, Seed: 3, Epochs: 4, Batch: 16, Validation: []int{1, 7, 9},
			Schedule: func(e []train.Epoch) float64 { return e[len(e)-1].Rate * 2 },
		})
		require.NoError(t, err)
		return history, m.Params().Values("hidden.weight")
	}
	for _, search := range searches {
		history, weights := run(search, 1)
		for _, threads := range []int{3, 12} {
			otherHistory, otherWeights := run(search, threads)
			require.Equal(t, history, otherHistory)
			require.Equal(t, weights, otherWeights)
		}
	}
	plain, weights := run(nil, 1)
	first, firstWeights := run(optim.Restarts{Starts: 1}, 1)
	require.Equal(t, plain.Epochs, first.Epochs)
	require.Equal(t, weights, firstWeights)
}

func TestProgressOfASearchIsSerialAndRisesToTheTotal(t *testing.T) {
	for _, search := range searches {
		var inside atomic.Bool
		var last train.Progress
		fitWells(t, train.Settings{Search: search, Threads: 4, OnProgress: func(p train.Progress) {
			assert.False(t, inside.Swap(true))
			runtime.Gosched()
			assert.Equal(t, last.Step+1, p.Step)
			assert.True(t, last.Steps == 0 || last.Steps == p.Steps)
			assert.Equal(t, p.Searching, p.Start == 0 && len(p.Epochs) == 0)
			last = p
			inside.Store(false)
		}}, 0.3)
		require.Positive(t, last.Step)
		require.Equal(t, last.Steps, last.Step)
	}
}

func TestInterruptedSearchKeepsTheBestSoFar(t *testing.T) {
	for _, search := range []optim.Search{optim.Restarts{Starts: 1e5}, optim.Annealing{Steps: 1e9}, optim.Genetic{Generations: 1e7}} {
		ctx, cancel := context.WithCancel(t.Context())
		m := wells(t)
		history, err := m.Fit(ctx, column(0), column(0.3), train.Settings{Search: search, Optimizer: optim.SGD{Rate: 0.02}, OnProgress: func(p train.Progress) {
			if p.Step > 5000 {
				cancel()
			}
		}})
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, train.Interrupted, history.Reason)
		require.InDelta(t, lowWell, m.Params().Values("c")[0], 0.1, "%T", search)
	}
}
