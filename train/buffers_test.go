package train_test

import (
	"context"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// Its statistics are those of the inputs, so they can be worked out by hand.
var normalised = train.Network{
	Forward: layers.Sequential(layers.Named(layers.BatchNorm, "norm", layers.Norm{Momentum: 0.5}), layers.Named(layers.Dense, "output", 1)),
	Loss:    layers.SquaredError,
}

// fitNormalised trains on inputs with a mean of 4 and a variance of 5, and validates on a far one.
func fitNormalised(ctx context.Context, t *testing.T, s train.Settings) (*train.Model[float64], *train.History, error) {
	t.Helper()
	m, err := train.New[float64](normalised, 1, 1)
	require.NoError(t, err)
	s.Rows = []int{0, 1, 2, 3, 4}
	history, err := m.Fit(ctx, column(1, 3, 4, 5, 7, 50), column(1, 2, 3, 4, 5, 3), s)
	return m, history, err
}

// requireStatistics expects so many steps, each of which halves the gap from the starting 0 and 1.
func requireStatistics(t *testing.T, m *train.Model[float64], steps int) {
	t.Helper()
	gap := math.Pow(0.5, float64(steps))
	require.InDelta(t, 4-4*gap, m.Params().Values("norm.running_mean")[0], 1e-12)
	require.InDelta(t, 5-4*gap, m.Params().Values("norm.running_var")[0], 1e-12)
}

func TestBuffersChangeInTrainingOnlyAndAreSaved(t *testing.T) {
	m, _, err := fitNormalised(t.Context(), t, train.Settings{Optimizer: optim.AdamW{Decay: 100}, Epochs: 3})
	require.NoError(t, err)
	before, err := m.Predict(column(100, -7))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "m")
	require.NoError(t, m.Save(path))
	loaded, err := train.Load[float64](path, normalised)
	require.NoError(t, err)
	for _, m := range []*train.Model[float64]{m, loaded} {
		after, err := m.Predict(column(100, -7))
		require.NoError(t, err)
		require.Equal(t, before, after)
		requireStatistics(t, m, 3)
	}
}

func TestBuffersAreThoseOfTheEpochAndStartThatWereKept(t *testing.T) {
	for _, search := range []optim.Search{nil, optim.Restarts{Starts: 4}, optim.Annealing{Steps: 20}, optim.Genetic{Generations: 2}} {
		var histories []*train.History
		for _, threads := range []int{1, 4} {
			s := train.Settings{Optimizer: optim.Adam{Rate: 0.1}, Epochs: 12, Validation: []int{5}, Search: search, Threads: threads}
			m, history, err := fitNormalised(t.Context(), t, s)
			require.NoError(t, err)
			require.Less(t, history.Kept, 12, "%T", search)
			requireStatistics(t, m, history.Kept)
			histories = append(histories, history)
		}
		require.Equal(t, histories[0], histories[1])
	}
}

func TestBuffersAndWrappedOptimisersResumeWithTheSameBits(t *testing.T) {
	wrapped := optim.WarmedUp{Steps: 15, Optimizer: optim.Clipped{Optimizer: optim.Frozen{Optimizer: optim.RMSProp{}, Names: []string{"norm"}}}}
	for _, s := range []train.Settings{
		{Optimizer: optim.Nesterov{}},
		{Optimizer: wrapped, Schedule: optim.WarmUp(2, 0.1, optim.Plateau(0, 0.5)), Validation: []int{5}},
		{Optimizer: optim.AdaGrad{}, Search: optim.Restarts{Starts: 2}, Threads: 1},
	} {
		s.Epochs, s.Batch = 10, 2 // which leaves a last batch of one row
		unbroken, want, err := fitNormalised(t.Context(), t, s)
		require.NoError(t, err)

		path := filepath.Join(t.TempDir(), "c")
		ctx, cancel := context.WithCancel(t.Context())
		s.Checkpoint, s.OnProgress = train.NewCheckpoint(path, 0), func(p train.Progress) {
			if len(p.Epochs) == 4 && p.Start != 1 {
				cancel()
			}
		}
		_, _, err = fitNormalised(ctx, t, s)
		cancel()
		require.ErrorIs(t, err, context.Canceled)

		s.Checkpoint, s.OnProgress = reopened(t, path), func(p train.Progress) { require.Greater(t, len(p.Epochs), 4, "it began again") }
		resumed, got, err := fitNormalised(t.Context(), t, s)
		require.NoError(t, err)
		require.Equal(t, want, got)
		for _, name := range unbroken.Params().Names() {
			require.Equal(t, unbroken.Params().Values(name), resumed.Params().Values(name), name)
		}
	}
}
