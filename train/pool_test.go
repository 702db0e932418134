package train_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks/rankstest"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
	"pgregory.net/rapid"
)

// fitOnRanks gives each rank the rows up to its end, with their weights and their part of the validation.
func fitOnRanks(ctx context.Context, n train.Network, x, y data.Matrix[float32], ends []int, settings func(rank int, cancel func()) train.Settings) []outcome {
	outcomes, _ := rankstest.Run(ctx, len(ends), func(ctx context.Context, rank int) (outcome, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		from, to, s := append([]int{0}, ends...)[rank], ends[rank], settings(rank, cancel)
		cut := func(m data.Matrix[float32]) data.Matrix[float32] {
			return data.Matrix[float32]{Rows: to - from, Cols: m.Cols, Values: m.Values[from*m.Cols : to*m.Cols]}
		}
		if s.Weights != nil {
			s.Weights = s.Weights[from:to]
		}
		var held []int
		for _, row := range s.Validation {
			if row >= from && row < to {
				held = append(held, row-from)
			}
		}
		s.Validation = held
		m, err := train.New[float32](n, x.Cols, 1)
		if err != nil {
			return outcome{err: err}, nil
		}
		o := outcome{}
		o.history, o.err = m.Fit(ctx, cut(x), cut(y), s)
		for _, name := range slices.Sorted(slices.Values(m.Params().Names())) {
			o.weights = append(o.weights, m.Params().Values(name)...)
		}
		return o, nil
	})
	return outcomes
}

func always(s train.Settings) func(int, func()) train.Settings {
	return func(int, func()) train.Settings { return s }
}

func smooth(dropout float64) train.Network {
	return train.Network{Loss: layers.SoftmaxCrossEntropy, Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return layers.Dense(b, "output", layers.Dropout(b, layers.Tanh(b, layers.Dense(b, "hidden", x, 7)), dropout), 3)
	}}
}

func TestRanksWithAnySharesMatchOneProcess(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rows := rapid.IntRange(8, 70).Draw(r, "rows")
		ends := append(slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(0, rows), 1, 3).Draw(r, "ends"))), rows)
		s := train.Settings{
			Epochs: 3, Batch: rapid.IntRange(1, 80).Draw(r, "batch"), Seed: rapid.Uint64().Draw(r, "seed"), InOrder: rapid.Bool().Draw(r, "in order"),
			Optimizer: rapid.SampledFrom([]optim.Optimizer{
				optim.SGD{}, optim.Adam{Epsilon: 1e-3}, optim.Clipped{Optimizer: optim.Momentum{}, Norm: 0.1}, optim.Frozen{Optimizer: optim.SGD{}, Names: []string{"hidden"}},
			}).Draw(r, "optimiser"),
			Validation: rapid.SampledFrom([][]int{nil, {0, 5}}).Draw(r, "validation"),
		}
		if rapid.Bool().Draw(r, "more") {
			s.Weights, s.Schedule, s.MinUpdate = rapid.SliceOfN(rapid.Float64Range(0.5, 2), rows, rows).Draw(r, "weights"), optim.Cosine(3), 1e-12
		}
		x, y := blobs(rows, 4)
		n := smooth(rapid.SampledFrom([]float64{0, 0.3}).Draw(r, "dropout"))
		alone, together := fitOnRanks(t.Context(), n, x, y, []int{rows}, always(s))[0], fitOnRanks(t.Context(), n, x, y, ends, always(s))
		require.NoError(r, errors.Join(alone.err, together[0].err))
		require.InDeltaSlice(r, alone.weights, together[0].weights, 1e-4)
		for i, want := range alone.history.Epochs {
			got := together[0].history.Epochs[i]
			require.InDeltaSlice(r, []float64{want.Loss, want.ValidationLoss, want.LargestUpdate}, []float64{got.Loss, got.ValidationLoss, got.LargestUpdate}, 1e-4)
		}
		for _, other := range together[1:] {
			require.Equal(r, together[0], other)
		}
	})
}

func TestOneRankInterruptsAllAndAnyNumberResumes(t *testing.T) {
	x, y := blobs(150, 5)
	s, path := train.Settings{Epochs: 20, Batch: 16}, filepath.Join(t.TempDir(), "c")
	unbroken := fitOnRanks(t.Context(), smooth(0.2), x, y, []int{40, 150}, always(s))[0]
	for _, o := range fitOnRanks(t.Context(), smooth(0.2), x, y, []int{40, 150}, func(rank int, cancel func()) train.Settings {
		s := s
		s.Checkpoint = train.NewCheckpoint([]string{path, "/no/such/folder"}[rank], time.Hour)
		s.OnProgress = func(p train.Progress) {
			if rank == 1 && len(p.Epochs) == 5 {
				cancel()
			}
		}
		return s
	}) {
		require.ErrorIs(t, o.err, context.Canceled)
		require.Len(t, o.history.Epochs, 5)
	}
	for _, ends := range [][]int{{40, 150}, {150}, {1, 70, 150}} {
		resumed := fitOnRanks(t.Context(), smooth(0.2), x, y, ends, func(rank int, _ func()) train.Settings {
			s := s
			if s.Checkpoint = train.NewCheckpoint("/no/such/folder", time.Hour); rank == 0 {
				s.Checkpoint, _ = train.OpenCheckpoint(path, time.Hour)
			}
			s.OnProgress = func(p train.Progress) {
				if len(p.Epochs) < 5 {
					t.Error("it began again")
				}
			}
			return s
		})[0]
		require.NoError(t, resumed.err)
		require.InDeltaSlice(t, unbroken.weights, resumed.weights, 1e-5)
		if len(ends) == 2 {
			require.Equal(t, unbroken, resumed)
		}
	}
}

func TestRanksEndWithTheSameRunningStatistics(t *testing.T) {
	n := train.Network{Loss: layers.SoftmaxCrossEntropy, Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return layers.Dense(b, "output", layers.BatchNorm(b, "a", x, layers.Norm{}), 3)
	}}
	x, y := blobs(90, 3)
	s := always(train.Settings{Epochs: 100, Batch: 90})
	alone, together := fitOnRanks(t.Context(), n, x, y, []int{90}, s)[0], fitOnRanks(t.Context(), n, x, y, []int{30, 90}, s)
	require.NoError(t, together[0].err)
	require.Equal(t, together[0], together[1])
	require.InDeltaSlice(t, alone.weights[3:6], together[0].weights[3:6], 1e-4, "the running means are those of all rows")
}

func TestRanksThatDifferAreRefused(t *testing.T) {
	x, y := blobs(40, 3)
	for want, settings := range map[string]func(int, func()) train.Settings{
		"rank 1 and rank 0 differ in their settings": func(rank int, _ func()) train.Settings { return train.Settings{Seed: uint64(rank)} },
		"a search needs every row on every rank":     always(train.Settings{Search: optim.Restarts{}}),
		"L-BFGS cannot share its rows":               always(train.Settings{Optimizer: optim.LBFGS{}}),
		"training diverged":                          always(train.Settings{Optimizer: optim.SGD{Rate: 1e38}}),
	} {
		for _, o := range fitOnRanks(t.Context(), classifier(4), x, y, []int{20, 40}, settings) {
			require.ErrorContains(t, o.err, want)
		}
	}
}

func TestRestartsOnRanksEqualOneProcess(t *testing.T) {
	x, y := blobs(60, 4)
	for _, s := range []train.Settings{{Search: optim.Restarts{Starts: 7}}, {Search: optim.Restarts{}, Optimizer: optim.LBFGS{}}, {Search: optim.Annealing{Steps: 20}}} {
		s.Epochs = 5
		fit := func(ctx context.Context, _ int) (outcome, error) {
			m, err := train.New[float32](smooth(0), x.Cols, 1)
			if err != nil {
				return outcome{}, err
			}
			history, err := m.Fit(ctx, x, y, s)
			return outcome{history: history, weights: m.Params().Values("hidden.weight")}, err
		}
		alone, err := fit(t.Context(), 0)
		together, failures := rankstest.Run(t.Context(), 3, fit)
		require.NoError(t, errors.Join(append(failures, err)...))
		require.Equal(t, []outcome{alone, alone, alone}, together)
	}
}

func TestEachDoesEveryJobOnceAndKeepsTheFinishedOnes(t *testing.T) {
	const jobs = 200
	path, lost := filepath.Join(t.TempDir(), "c"), errors.New("lost")
	var computed [jobs]atomic.Int32
	run := func(failAt int, open func() *train.Checkpoint) ([][]int, []error) {
		return rankstest.Run(t.Context(), 3, func(ctx context.Context, _ int) ([]int, error) {
			squares := make([]int, jobs)
			return squares, train.Each(ctx, open(), jobs, 2, func(_ context.Context, c *train.Checkpoint, job int) (err error) {
				squares[job], err = train.Once(c.Part(string(rune('a'+job))), func() (int, error) {
					if job == failAt {
						return 0, lost
					}
					computed[job].Add(1)
					return job * job, nil
				})
				return err
			})
		})
	}
	_, failures := run(120, func() *train.Checkpoint { return train.NewCheckpoint(path, time.Hour) })
	for _, err := range failures {
		require.ErrorIs(t, err, lost)
	}
	results, failures := run(-1, func() *train.Checkpoint { return reopened(t, path) })
	require.NoError(t, errors.Join(failures...))
	for job := range jobs {
		require.EqualValues(t, 1, computed[job].Load(), "job %d", job)
		require.Equal(t, []int{job * job, job * job, job * job}, []int{results[0][job], results[1][job], results[2][job]})
	}
}
