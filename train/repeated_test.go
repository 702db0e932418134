package train_test

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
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

func untrained(t require.TestingT, n train.Network, inputs int) *train.Model[float32] {
	m, err := train.New[float32](n, inputs, 1)
	require.NoError(t, err)
	return m
}

func TestShortFitsEqualOneLongFit(t *testing.T) {
	x, y := blobs(40, 4)
	optimizers := []optim.Optimizer{nil, optim.SGD{}, &optim.Momentum{}, optim.WarmedUp{Optimizer: optim.Frozen{Names: []string{"output"}}}}
	rapid.Check(t, func(t *rapid.T) {
		s := train.Settings{Optimizer: rapid.SampledFrom(optimizers).Draw(t, "optimiser"), Batch: rapid.IntRange(8, 40).Draw(t, "batch")}
		parts, whole, total := untrained(t, noisy(6), x.Cols), untrained(t, noisy(6), x.Cols), 0
		for _, s.Epochs = range rapid.SliceOfN(rapid.IntRange(1, 3), 2, 3).Draw(t, "epochs") {
			_, err := parts.Fit(t.Context(), x, y, s)
			require.NoError(t, err)
			total += s.Epochs
		}
		s.Epochs = total
		_, err := whole.Fit(t.Context(), x, y, s)
		require.NoError(t, err)
		require.Equal(t, savedBytes(t, whole), savedBytes(t, parts))
	})
}

func savedBytes(t require.TestingT, m *train.Model[float32]) []byte {
	var file bytes.Buffer
	require.NoError(t, m.Write(&file))
	return file.Bytes()
}

func fitFurther(t *testing.T, m *train.Model[float32], s train.Settings) *train.History {
	x, y := blobs(40, 4)
	history, err := m.Fit(t.Context(), x, y, s)
	require.NoError(t, err)
	return history
}

func reloaded(t *testing.T, m *train.Model[float32]) *train.Model[float32] {
	saved, err := train.Read(bytes.NewReader(savedBytes(t, m)))
	require.NoError(t, err)
	m, err = train.Restore[float32](saved, m.Network())
	require.NoError(t, err)
	return m
}

func TestALoadedModelGoesOnWithNewMasks(t *testing.T) {
	parts := reloaded(t, untrained(t, noisy(6), 4))
	whole := reloaded(t, parts)
	for range 3 {
		fitFurther(t, parts, train.Settings{Optimizer: optim.SGD{}, Epochs: 1})
		parts = reloaded(t, parts)
	}
	fitFurther(t, whole, train.Settings{Optimizer: optim.SGD{}, Epochs: 3})
	require.Equal(t, savedBytes(t, whole), savedBytes(t, parts))
}

// A file has no optimiser's state, so a model that was loaded shows what a fresh start gives.
func TestAnOptimiserStartsAfreshOnOtherWeights(t *testing.T) {
	adam := optim.Adam{Rate: 0.5}
	for name, before := range map[string]func(m *train.Model[float32]){
		"another optimiser": func(m *train.Model[float32]) { fitFurther(t, m, train.Settings{Epochs: 1}) },
		"a search": func(m *train.Model[float32]) {
			fitFurther(t, m, train.Settings{Optimizer: adam, Epochs: 1, Search: optim.Restarts{Starts: 2}})
		},
		"new weights": func(m *train.Model[float32]) { require.NoError(t, m.SetParams(m.Params())) },
		"an earlier epoch kept": func(m *train.Model[float32]) {
			history := fitFurther(t, m, train.Settings{Optimizer: adam, Validation: []int{0, 1, 2}, Patience: 1})
			require.Equal(t, train.EarlyStop, history.Reason)
		},
	} {
		m, s := untrained(t, classifier(6), 4), train.Settings{Optimizer: adam, Epochs: 1}
		fitFurther(t, m, s)
		before(m)
		fresh := reloaded(t, m)
		fitFurther(t, m, s)
		fitFurther(t, fresh, s)
		require.Equal(t, savedBytes(t, fresh), savedBytes(t, m), name)
	}
}

func TestAFitGoesOnFromOneThatACheckpointHeld(t *testing.T) {
	unbroken, resumed, checkpoint := untrained(t, noisy(6), 4), untrained(t, noisy(6), 4), train.NewCheckpoint("", 0)
	for _, m := range []*train.Model[float32]{unbroken, resumed} {
		fitFurther(t, m, train.Settings{Epochs: 2, Checkpoint: checkpoint})
		fitFurther(t, m, train.Settings{Epochs: 2})
	}
	require.Equal(t, savedBytes(t, unbroken), savedBytes(t, resumed))
}

func TestShortFitsOnRanksEqualOneLongFit(t *testing.T) {
	x, y := blobs(40, 4)
	weightsAfter := func(fits, epochs int) [][]float64 {
		weights, failures := rankstest.Run(t.Context(), 2, func(ctx context.Context, rank int) (_ []float64, err error) {
			m, rows := untrained(t, noisy(6), x.Cols), []int{rank, rank + 2, rank + 4}
			for i := 0; i < fits && err == nil; i++ {
				_, err = m.Fit(ctx, x, y, train.Settings{Epochs: epochs, Rows: rows, Batch: 4})
			}
			return m.Params().Values("hidden.weight"), err
		})
		require.NoError(t, errors.Join(failures...))
		return weights
	}
	require.Equal(t, weightsAfter(1, 3), weightsAfter(3, 1))
}

func TestANewTrainerGoesOnWithNewMasks(t *testing.T) {
	x, y := blobs(4, 4)
	weightsAfter := func(trainers, steps int) []float64 {
		m := untrained(t, noisy(6), x.Cols)
		for range trainers {
			trainer, err := train.NewTrainer(m, x, y, train.Settings{Optimizer: optim.SGD{}})
			require.NoError(t, err)
			for range steps {
				_, err := trainer.Step([]int{0, 1, 2, 3})
				require.NoError(t, err)
			}
			require.NoError(t, trainer.Commit())
		}
		return m.Params().Values("hidden.weight")
	}
	require.Equal(t, weightsAfter(1, 6), weightsAfter(3, 2))
}

// withNoise adds a random number to each output, also when predicting.
func withNoise(n train.Network) train.Network {
	n.Activate, n.Forward = nil, layers.Sequential(n.Forward, func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return b.Add(x, b.Do(graph.GaussianRandomNode(b.Graph(), x.Dtype(), 0, 1, x.Shape()...)))
	})
	return n
}

func TestALaterFitWithRandomValidationResumes(t *testing.T) {
	x, y := blobs(40, 4)
	secondFit := func(ctx context.Context, s train.Settings) (*train.History, error) {
		m := untrained(t, withNoise(noisy(6)), x.Cols)
		_, err := m.Fit(t.Context(), x, y, train.Settings{Epochs: 2})
		require.NoError(t, err)
		s.Epochs, s.Batch, s.Validation = 6, 8, []int{0, 1, 2}
		return m.Fit(ctx, x, y, s)
	}
	want, err := secondFit(t.Context(), train.Settings{})
	require.NoError(t, err)

	path := filepath.Join(t.TempDir(), "c")
	ctx, cancel := context.WithCancel(t.Context())
	_, err = secondFit(ctx, train.Settings{Checkpoint: train.NewCheckpoint(path, 0), OnProgress: func(train.Progress) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	got, err := secondFit(t.Context(), train.Settings{Checkpoint: reopened(t, path)})
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestRandomNodesAreFreshForEachPrediction(t *testing.T) {
	const rows, callers = 1024, 4
	x := data.NewMatrix[float64](rows, 1)
	newModel := func() *train.Model[float64] {
		m, err := train.New[float64](withNoise(train.Network{Forward: layers.Named(layers.Dense, "output", 1)}), 1, 1)
		require.NoError(t, err)
		return m
	}
	predict := func(m *train.Model[float64]) []float64 {
		y, err := m.Predict(x)
		assert.NoError(t, err)
		return y.Values
	}
	m, samples := newModel(), make([][]float64, callers+2)
	samples[callers] = predict(m)
	require.Equal(t, samples[callers], predict(newModel()), "one seed gives the same numbers")
	var group sync.WaitGroup
	for i := range callers {
		group.Go(func() { samples[i] = predict(m) })
	}
	group.Wait()
	require.NoError(t, m.SetParams(m.Params()))
	samples[callers+1] = predict(m)
	require.Equal(t, rows*len(samples), len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(samples...))))))
}

func TestNothingElseChangesAModelDuringItsFit(t *testing.T) {
	x, y := blobs(8, 3)
	m := untrained(t, classifier(2), x.Cols)
	trainer, err := train.NewTrainer(m, x, y, train.Settings{})
	require.NoError(t, err)
	var fitErr, setErr, commitErr error
	_, err = m.Fit(t.Context(), x, y, train.Settings{Epochs: 1, OnProgress: func(train.Progress) {
		_, fitErr = m.Fit(t.Context(), x, y, train.Settings{})
		setErr = m.SetParams(m.Params())
		commitErr = trainer.Commit()
	}})
	require.NoError(t, err)
	require.ErrorContains(t, fitErr, "is being fitted")
	require.ErrorContains(t, setErr, "is being fitted")
	require.ErrorContains(t, commitErr, "is being fitted")
	_, err = m.Fit(t.Context(), x, y, train.Settings{Epochs: 1})
	require.NoError(t, err)
}

func TestStepsOfManySizesHoldBoundedMemory(t *testing.T) {
	const sizes = 200
	x, y := blobs(sizes, 3)
	trainer, err := train.NewTrainer(untrained(t, classifier(1024), x.Cols), x, y, train.Settings{Batch: sizes})
	require.NoError(t, err)
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	var rows []int
	step := func(rows []int) {
		_, err := trainer.Step(rows)
		require.NoError(t, err)
	}
	for row := range sizes {
		rows = append(rows, row)
		step(rows)
	}
	held := heap() - before
	largest, err := trainer.Profile()
	require.NoError(t, err)
	require.Less(t, held, 30*largest.ArenaBytes, "all the plans would take 100 times the largest")
	require.Zero(t, testing.AllocsPerRun(1, func() {
		for size := sizes - 15; size <= sizes; size++ {
			step(rows[:size])
		}
	}))
}
