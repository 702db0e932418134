package train_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func noisy(hidden int) train.Network {
	n := classifier(hidden)
	n.Forward = func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return layers.Dense(b, "output", layers.Dropout(b, layers.ReLU(b, layers.Dense(b, "hidden", x, hidden)), 0.2), 3)
	}
	return n
}

type outcome struct {
	history *train.History
	weights []float64
	err     error
}

// fitUntil runs a fit whose context ends at the first report that satisfies stop.
func fitUntil(t *testing.T, hidden int, x, y data.Matrix[float32], s train.Settings, stop func(train.Progress) bool) outcome {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.OnProgress = func(p train.Progress) {
		if stop != nil && stop(p) {
			cancel()
		}
	}
	m, err := train.New[float32](noisy(hidden), x.Cols, 1)
	require.NoError(t, err)
	history, err := m.Fit(ctx, x, y, s)
	return outcome{history, append(m.Params().Values("hidden.weight"), m.Params().Values("output.bias")...), err}
}

func reopened(t *testing.T, path string) *train.Checkpoint {
	t.Helper()
	c, err := train.OpenCheckpoint(path, time.Hour)
	require.NoError(t, err)
	return c
}

// scikit-learn 6091 and 8713.
func TestAResumedFitEqualsTheUnbrokenOne(t *testing.T) {
	x, y := blobs(150, 5)
	falling := func(done []train.Epoch) float64 { return done[len(done)-1].Rate * 0.9 }
	for name, s := range map[string]train.Settings{
		"plain":      {},
		"validation": {Validation: []int{1, 2, 3, 50, 51, 52}, Schedule: falling, Optimizer: optim.Momentum{Rate: 0.3}, MinUpdate: 1e-9},
		"restarts":   {Search: optim.Restarts{Starts: 3}, Threads: 1},
		"annealing":  {Search: optim.Annealing{Steps: 20}},
	} {
		t.Run(name, func(t *testing.T) {
			s.Epochs = 10
			unbroken, path := fitUntil(t, 8, x, y, s, nil), filepath.Join(t.TempDir(), "c")
			require.NoError(t, unbroken.err)
			require.Len(t, unbroken.history.Epochs, 10)

			s.Checkpoint = train.NewCheckpoint(path, time.Hour)
			first := fitUntil(t, 8, x, y, s, func(p train.Progress) bool { return len(p.Epochs) == 5 && (name != "restarts" || p.Start == 2) })
			require.ErrorIs(t, first.err, context.Canceled)

			s.Checkpoint = reopened(t, path)
			require.Equal(t, unbroken, fitUntil(t, 8, x, y, s, func(p train.Progress) bool {
				require.True(t, p.Searching || p.Start == 3 || len(p.Epochs) > 5, "it began again")
				return false
			}))
		})
	}
}

func TestAFitResumesInsideAnEpochFromATimedCheckpoint(t *testing.T) {
	x, y := blobs(1500, 200)
	s := train.Settings{Epochs: 2, Batch: 500}
	unbroken, folder := fitUntil(t, 1000, x, y, s, nil), t.TempDir()

	// A copy that is taken while the fit runs is what a kill would leave.
	s.Checkpoint = train.NewCheckpoint(filepath.Join(folder, "c"), time.Nanosecond)
	var left []byte
	fitUntil(t, 1000, x, y, s, func(p train.Progress) bool {
		if p.Step == 5 {
			left, _ = os.ReadFile(filepath.Join(folder, "c"))
		}
		return p.Step == 5
	})
	require.NoError(t, os.WriteFile(filepath.Join(folder, "killed"), left, 0o600))
	for _, name := range []string{"killed", "c"} {
		s.Checkpoint = reopened(t, filepath.Join(folder, name))
		require.Equal(t, unbroken, fitUntil(t, 1000, x, y, s, nil), name)
	}
}

func TestACheckpointOfAnotherFitIsRefused(t *testing.T) {
	x, y := blobs(50, 5)
	path := filepath.Join(t.TempDir(), "c")
	fitUntil(t, 8, x, y, train.Settings{Checkpoint: train.NewCheckpoint(path, 0)}, func(train.Progress) bool { return true })
	for _, s := range []train.Settings{{Batch: 7}, {Seed: 1}, {Epochs: 3}, {Optimizer: optim.Adam{Rate: 0.5}}} {
		s.Checkpoint = reopened(t, path)
		require.ErrorIs(t, fitUntil(t, 8, x, y, s, nil).err, train.ErrOtherFit)
	}
	same := train.Settings{Checkpoint: reopened(t, path)}
	require.ErrorIs(t, fitUntil(t, 9, x, y, same, nil).err, train.ErrOtherFit)
	// A fit that has no state there must not add its own to another job's file.
	before, err := os.ReadFile(path)
	require.NoError(t, err)
	fitUntil(t, 8, x, y, train.Settings{Checkpoint: same.Checkpoint.Part("other")}, func(train.Progress) bool { return true })
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, before, after)

	m, err := train.New[float32](noisy(8), x.Cols, 2)
	require.NoError(t, err)
	_, err = m.Fit(t.Context(), x, y, same)
	require.ErrorIs(t, err, train.ErrOtherFit, "other starting weights")
	x.Values[77]++
	require.ErrorIs(t, fitUntil(t, 8, x, y, same, nil).err, train.ErrOtherFit)

	require.NoError(t, same.Checkpoint.Remove())
	_, err = train.OpenCheckpoint(path, 0)
	require.ErrorIs(t, err, os.ErrNotExist)
}

// The file stands for a checkpoint that a user has saved after four epochs. Once a release can have
// written its like, never regenerate it.
func TestASavedCheckpointStillResumes(t *testing.T) {
	x, y := data.NewMatrix[float32](60, 2), data.NewMatrix[float32](60, 3)
	for row := range x.Rows {
		x.Row(row)[0], x.Row(row)[1], y.Row(row)[row%3] = float32(row%3), float32(row%8)/8, 1
	}
	fit := func(y data.Matrix[float32], c *train.Checkpoint) (reports int, weights []float64) {
		params := graph.NewParams[float32](0) // set by hand, since drawn weights may round differently on another CPU
		require.NoError(t, params.Set("output.weight", []float64{1, 0, -1, 0.5, 0.25, 0}, 2, 3))
		require.NoError(t, params.Set("output.bias", []float64{0, 0, 0}, 3))
		m, err := train.NewFrom[float32](train.Network{Forward: layers.Named(layers.Dense, "output", 3), Loss: layers.SoftmaxCrossEntropy}, 2, params)
		require.NoError(t, err)
		_, err = m.Fit(t.Context(), x, y, train.Settings{Optimizer: optim.Adam{Rate: 0.05}, Epochs: 6, Batch: 16, Checkpoint: c, OnProgress: func(train.Progress) {
			reports++
		}})
		require.NoError(t, err)
		return reports, m.Params().Values("output.weight")
	}
	_, want := fit(y, nil)
	for _, targets := range []data.Matrix[float32]{y, classNumbers(y)} {
		path := filepath.Join(t.TempDir(), "checkpoint")
		require.NoError(t, os.WriteFile(path, testFile(t, "version1.checkpoint"), 0o600))
		epochs, got := fit(targets, reopened(t, path))
		require.Equal(t, 2, epochs)
		require.InDeltaSlice(t, want, got, 1e-5)
	}
}
