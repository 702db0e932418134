package train_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/train"
)

// longFits are fits on four rows, where the loop around the step would show.
var longFits = map[string]train.Settings{
	"plain":     {},
	"validated": {Validation: []int{3}, MinUpdate: 1e-300, Schedule: func([]train.Epoch) float64 { return 1e-4 }, OnProgress: func(train.Progress) {}},
}

func longFit(tb testing.TB, settings train.Settings, epochs int) {
	x, y := blobs(4, 3)
	m, err := train.New[float32](classifier(2), 3, 1)
	require.NoError(tb, err)
	settings.Epochs = epochs
	history, err := m.Fit(tb.Context(), x, y, settings)
	require.NoError(tb, err)
	require.Len(tb, history.Epochs, epochs)
}

func TestAnEpochAllocatesNothingButItsRecord(t *testing.T) {
	for name, settings := range longFits {
		short := testing.AllocsPerRun(1, func() { longFit(t, settings, 10) })
		long := testing.AllocsPerRun(1, func() { longFit(t, settings, 100_000) })
		require.Less(t, long-short, 1000.0, name)
	}
}

// BenchmarkEpoch compares an epoch of one step with that step alone.
func BenchmarkEpoch(b *testing.B) {
	for name, settings := range longFits {
		b.Run(name, func(b *testing.B) { longFit(b, settings, b.N) })
	}
	b.Run("step alone", func(b *testing.B) {
		x, y := blobs(4, 3)
		m, err := train.New[float32](classifier(2), 3, 1)
		require.NoError(b, err)
		trainer, err := train.NewTrainer(m, x, y, train.Settings{})
		for rows := []int{0, 1, 2, 3}; b.Loop() && err == nil; {
			_, err = trainer.Step(rows)
		}
		require.NoError(b, err)
	})
}
