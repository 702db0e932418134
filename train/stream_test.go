package train_test

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks/rankstest"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func listed(batches ...graph.Tensors) train.Batches {
	return func(yield func(graph.Tensors, error) bool) {
		for _, batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// waves returns the rows from one up to another of an endless table.
func waves(from, to int) graph.Tensors {
	var x []float64
	for i := 2 * from; i < 2*to; i++ {
		x = append(x, math.Sin(float64(i)))
	}
	return graph.Tensors{"x": graph.NewTensor(x, -1, 2)}
}

func missOfOne(b *graph.Builder) *gorgonia.Node {
	miss := b.Sub(b.MatMul(b.Floats("x", "batch, 2"), b.Param("w", layers.Constant(1), 2, 1)), b.Const(1))
	b.AddMetric("miss", b.Mean(miss))
	return b.Mean(b.Mul(miss, miss))
}

// testdata/averaged.py prints the expected values. It takes each step on one batch of five rows.
func TestAFitAgreesWithPyTorch(t *testing.T) {
	for _, cuts := range [][]int{{0, 5}, {0, 1, 5}} {
		var batches []graph.Tensors
		for step := range 10 {
			for i := range cuts[1:] {
				batches = append(batches, waves(5*step+cuts[i], 5*step+cuts[i+1]))
			}
		}
		s := train.NewSession[float64](1)
		step := s.Step(optim.AdamW{}, missOfOne)
		averaged, err := step.Average(0.8)
		require.NoError(t, err)
		weights := averaged.Function(func(b *graph.Builder) *gorgonia.Node { return b.Scale(1, b.Param("w", layers.Constant(1), 2, 1)) })
		require.Equal(t, []float64{1, 1}, mustRun(t, weights.Run, nil).Float64s())
		_, err = step.Fit(t.Context(), listed(batches...), train.FitSettings{Accumulate: len(cuts) - 1, Rate: optim.WarmUpCosine(0.1, 0.01, 3, 10)})
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{0.3966172697334654, 0.39622722970471724}, s.Params().Values("w"), 1e-12)
		require.InDeltaSlice(t, []float64{0.5626714794789146, 0.5622479607539442}, averaged.Params().Values("w"), 1e-12)
		require.Equal(t, averaged.Params().Values("w"), mustRun(t, weights.Run, nil).Float64s())
	}
}

func TestAFitEndsAtItsLimitsAndReportsMeans(t *testing.T) {
	for _, c := range []struct {
		settings train.FitSettings
		losses   []float64 // of the epochs
		reported []int
		reason   train.Reason
	}{
		{train.FitSettings{}, []float64{4}, []int{3}, train.EpochLimit},
		{train.FitSettings{Steps: 2, ReportEvery: 2}, []float64{3}, []int{2}, train.StepLimit},
		{train.FitSettings{Epochs: 2, ReportEvery: 2}, []float64{4, 4}, []int{2, 3, 5, 6}, train.EpochLimit},
		{train.FitSettings{Steps: 4}, []float64{4, 1}, []int{3, 4}, train.StepLimit},
		{train.FitSettings{Epochs: 3, StepsPerEpoch: 2}, []float64{3, 4, 5}, []int{2, 4, 6}, train.EpochLimit},
		{train.FitSettings{Accumulate: 2, Epochs: 2}, []float64{4, 4}, []int{2, 4}, train.EpochLimit},
	} {
		var reported []int
		var last train.Progress
		c.settings.Rate = func(int) float64 { return 0 }
		c.settings.OnProgress = func(p train.Progress) { reported, last = append(reported, p.Step), p }
		c.settings.Validation = listed(xs(10), xs(1, 1))
		step := train.NewSession[float64](1).Step(optim.SGD{}, func(b *graph.Builder) *gorgonia.Node {
			b.AddMetric("twice", b.Scale(2, meanScaled(b)))
			return meanScaled(b)
		})
		history, err := step.Fit(t.Context(), listed(xs(1), xs(4, 4), xs(7)), c.settings)
		require.NoError(t, err)
		require.Equal(t, c.reason, history.Reason)
		require.Equal(t, c.reported, reported)
		require.Len(t, history.Epochs, len(c.losses))
		for i, loss := range c.losses {
			require.Equal(t, train.Epoch{Loss: loss, ValidationLoss: 4}, history.Epochs[i])
		}
		require.Equal(t, map[string]float64{"twice": 2 * last.Loss}, last.Terms)
		require.Equal(t, map[string]float64{"twice": 8}, last.ValidationTerms)
	}
}

func TestTheNextBatchIsPreparedWhileThisOneTrains(t *testing.T) {
	asked, hasReturned := make(chan int, 100), false
	reusing := func(yield func(graph.Tensors, error) bool) {
		defer func() { hasReturned = true }()
		x := []float64{0}
		for batch := xs(x...); ; x[0]++ {
			asked <- int(x[0])
			if !yield(batch, nil) {
				return
			}
		}
	}
	history, err := train.NewSession[float64](1).Step(nil, meanScaled).Fit(t.Context(), reusing, train.FitSettings{Steps: 9, Rate: func(step int) float64 {
		for latest := 0; step < 8 && latest <= step; { // until the iterator has overwritten this step's batch
			latest = <-asked
		}
		return 0
	}})
	require.NoError(t, err)
	require.Equal(t, 4.0, history.Epochs[0].Loss)
	require.True(t, hasReturned)
	require.Empty(t, asked, "no batch is asked for beyond the limit")
}

func TestWhatGoesWrongInAFitComesBackToTheCaller(t *testing.T) {
	fit := func(batches train.Batches, settings train.FitSettings) error {
		_, err := train.NewSession[float32](1).Step(optim.SGD{}, meanScaled).Fit(t.Context(), batches, settings)
		return err
	}
	failing := func(yield func(graph.Tensors, error) bool) { _ = yield(xs(1), nil) && yield(nil, fs.ErrClosed) }
	panicking := func(func(graph.Tensors, error) bool) { panic("oops") }
	isUsed := false
	once := func(yield func(graph.Tensors, error) bool) {
		if !isUsed {
			isUsed = true
			yield(xs(1), nil)
		}
	}
	one := listed(xs(1))
	require.ErrorIs(t, fit(failing, train.FitSettings{}), fs.ErrClosed)
	require.ErrorIs(t, fit(one, train.FitSettings{Validation: failing}), fs.ErrClosed)
	require.PanicsWithValue(t, "oops", func() { _ = fit(panicking, train.FitSettings{}) })
	require.PanicsWithValue(t, "oops", func() { _ = fit(one, train.FitSettings{Validation: panicking}) })
	require.ErrorIs(t, fit(listed(xs(math.NaN())), train.FitSettings{}), train.ErrDiverged)
	require.ErrorIs(t, fit(listed(xs(1e30)), train.FitSettings{Rate: func(int) float64 { return 1e30 }}), train.ErrDiverged)
	require.ErrorContains(t, fit(listed(xs(1), graph.Tensors{}), train.FitSettings{}), `in step 2: input "x" is missing`)
	require.ErrorContains(t, fit(listed(), train.FitSettings{Steps: 5}), "no batches")
	require.ErrorContains(t, fit(one, train.FitSettings{Validation: listed()}), "no validation batches")
	require.ErrorContains(t, fit(once, train.FitSettings{Steps: 5}), "ranging over them again gave none")
	require.ErrorContains(t, fit(nil, train.FitSettings{}), "nil")
	require.ErrorContains(t, fit(one, train.FitSettings{Accumulate: -1}), "negative")
	require.ErrorContains(t, fit(one, train.FitSettings{Rate: optim.WarmUpCosine(1, 0, 5, 2)}), "schedule")
}

// restless has all that a checkpoint must hold: dropout and a buffer.
func restless(b *graph.Builder) *gorgonia.Node {
	hidden := layers.Dropout(b, layers.Dense(b, "hidden", b.Floats("x", "batch, 2"), 4), 0.3)
	level := b.Buffer("level", nil, 1)
	if b.Mode() == graph.Training {
		b.Update(level, b.Add(b.Scale(0.5, level), b.Mean(hidden)))
	}
	return b.Mean(b.Mul(hidden, hidden))
}

// shuffled gives other batches in each range. It cancels, and stops short, at its n'th batch.
func shuffled(seed uint64, perRange, n int, cancel func()) train.Batches {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(yield func(graph.Tensors, error) bool) {
		for range perRange {
			n--
			if n == 0 {
				cancel()
				return
			}
			from := random.IntN(100)
			if !yield(waves(from, from+3), nil) {
				return
			}
		}
	}
}

func valuesOf(params *graph.Params) map[string][]float64 {
	values := map[string][]float64{}
	for _, name := range params.Names() {
		values[name] = params.Values(name)
	}
	return values
}

func TestAResumedFitOnBatchesEndsWithTheSameBits(t *testing.T) {
	for _, c := range []struct{ ranks, accumulate, perEpoch int }{{1, 1, 0}, {1, 2, 2}, {2, 1, 0}} {
		path := filepath.Join(t.TempDir(), "fit.checkpoint")
		fit := func(checkpoint func() *train.Checkpoint, stopAt int) ([][]any, []error) {
			return rankstest.Run(t.Context(), c.ranks, func(ctx context.Context, rank int) ([]any, error) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				s := train.NewSession[float32](1)
				step := s.Step(optim.Adam{}, restless)
				averaged, _ := step.Average(0.5)
				history, err := step.Fit(ctx, shuffled(uint64(rank), 5+2*rank, stopAt*(rank+2-c.ranks), cancel), train.FitSettings{
					Steps: 16, Accumulate: c.accumulate, StepsPerEpoch: c.perEpoch, Rate: optim.WarmUpCosine(0.1, 0, 2, 16),
					Validation: listed(waves(0, 3)), Checkpoint: checkpoint(),
				})
				return []any{history, valuesOf(s.Params()), valuesOf(averaged.Params())}, err
			})
		}
		opened := func() *train.Checkpoint {
			checkpoint, err := train.OpenCheckpoint(path, time.Hour)
			if err != nil {
				return train.NewCheckpoint(path, time.Hour)
			}
			return checkpoint
		}
		want, errs := fit(func() *train.Checkpoint { return nil }, 0)
		require.NoError(t, errors.Join(errs...))
		for _, stopAt := range []int{6, 13} {
			_, errs = fit(opened, stopAt)
			for _, err := range errs {
				require.ErrorIs(t, err, context.Canceled)
			}
			require.FileExists(t, path)
		}
		for range 2 { // the second finds the fit ended
			got, errs := fit(opened, 0)
			require.NoError(t, errors.Join(errs...))
			require.Equal(t, want, got)
		}
		_, err := train.NewSession[float32](1).Step(nil, restless).Fit(t.Context(), listed(), train.FitSettings{Checkpoint: opened()})
		require.ErrorIs(t, err, train.ErrOtherFit)
	}
}

func TestRanksWithUnevenBatchesEqualOneProcessWithThemAll(t *testing.T) {
	fit := func(ctx context.Context, validation train.Batches, batches ...graph.Tensors) ([]float64, error) {
		s := train.NewSession[float64](1)
		var last train.Progress
		settings := train.FitSettings{Epochs: 2, Validation: validation, OnProgress: func(p train.Progress) { last = p }}
		if _, err := s.Step(optim.Clipped{}, missOfOne).Fit(ctx, listed(batches...), settings); err != nil {
			return nil, err
		}
		return append(s.Params().Values("w"), last.Loss, last.Terms["miss"], last.ValidationTerms["miss"], last.Epochs[1].ValidationLoss), nil
	}
	want, err := fit(t.Context(), listed(waves(20, 24)), waves(0, 5), waves(5, 8), waves(8, 11))
	require.NoError(t, err)
	own := [][]graph.Tensors{{}, {waves(0, 2)}, {waves(2, 5), waves(5, 8), waves(8, 11)}}
	held := []train.Batches{listed(), listed(waves(20, 21)), listed(waves(21, 24))}
	got, errs := rankstest.Run(t.Context(), 3, func(ctx context.Context, rank int) ([]float64, error) {
		return fit(ctx, held[rank], own[rank]...)
	})
	require.NoError(t, errors.Join(errs...))
	for _, values := range got {
		require.InDeltaSlice(t, want, values, 1e-12)
	}

	_, errs = rankstest.Run(t.Context(), 2, func(ctx context.Context, rank int) (*train.History, error) {
		return train.NewSession[float32](uint64(rank)).Step(nil, restless).Fit(ctx, listed(waves(0, 2)), train.FitSettings{})
	})
	require.ErrorContains(t, errs[1], "starting weights")
}

func TestASessionGoesOnFromItsCheckpointWithTheSameBits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "session.checkpoint")
	type loop struct {
		*train.Session[float32]
		steps []*train.Step[float32]
	}
	start := func() loop {
		s := train.NewSession[float32](1)
		return loop{s, []*train.Step[float32]{s.Step(optim.Adam{}, restless), s.Step(optim.Adam{}, restless)}}
	}
	run := func(l loop, order ...int) map[string][]float64 {
		for _, i := range order {
			mustRun(t, l.steps[i].Run, waves(l.steps[i].Count(), l.steps[i].Count()+3))
		}
		return valuesOf(l.Params())
	}
	first := start()
	require.ErrorIs(t, first.LoadCheckpoint(path), fs.ErrNotExist)
	require.NoError(t, first.steps[1].SetRate(0.3))
	run(first, 0, 1, 1)
	require.NoError(t, first.SaveCheckpoint(path))
	want := run(first, 1, 0, 1)

	idle := start()
	require.NoError(t, idle.LoadCheckpoint(path))
	require.NoError(t, idle.SaveCheckpoint(path), "before any step has compiled")
	for _, l := range []loop{start(), first} {
		require.NoError(t, l.LoadCheckpoint(path))
		require.Equal(t, want, run(l, 1, 0, 1))
	}

	other := train.NewSession[float32](1)
	for _, o := range []optim.Optimizer{optim.Adam{}, optim.SGD{}} {
		other.Step(o, restless)
		require.ErrorIs(t, other.LoadCheckpoint(path), train.ErrOtherFit)
	}
	require.Empty(t, other.Params().Names())
	require.Error(t, first.SaveCheckpoint(filepath.Join(path, "below a file")))
}

func TestAModelTrainsOnAddedLosses(t *testing.T) {
	network := train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			b.AddLoss("penalty", b.Scale(3, b.Param("w", layers.Constant(1), 1)))
			return b.Scale(0, x)
		},
		Loss: func(b *graph.Builder, output, _ *gorgonia.Node) *gorgonia.Node {
			return b.Add(b.Mean(output), b.Const(10))
		},
	}
	x, y := blobs(4, 3)
	for _, ranks := range []int{1, 2} {
		reports, errs := rankstest.Run(t.Context(), ranks, func(ctx context.Context, _ int) (last train.Progress, err error) {
			m, err := train.New[float32](network, x.Cols, 1)
			if err == nil {
				_, err = m.Fit(ctx, x, y, train.Settings{Optimizer: optim.SGD{Rate: 1}, Epochs: 2, Validation: []int{0}, OnProgress: func(p train.Progress) { last = p }})
			}
			return last, err
		})
		require.NoError(t, errors.Join(errs...))
		require.Equal(t, map[string]float64{"penalty": 3 * (1 - 3)}, reports[0].Terms)
		require.Equal(t, []train.Epoch{{Rate: 1, Loss: 13, ValidationLoss: 4}, {Rate: 1, Loss: 4, ValidationLoss: -5}}, reports[0].Epochs)
	}
}
