package layers_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
)

// firstStep declares, compiles and runs a training step of two stacked recurrent layers over an
// embedding, so that every step of a sequence has a gradient. It returns the bytes that were allocated.
func firstStep(t testing.TB, steps int) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m, err := train.New[float32](train.Network{Loss: layers.SquaredError, Forward: layers.Sequential(
		layers.Named(layers.Embedding, "tokens", layers.Vocabulary{Size: 5, Width: 8}),
		layers.Named(layers.GRU, "first", layers.Recurrent{Units: 16, EveryStep: true}),
		layers.Named(layers.LSTM, "second", layers.Recurrent{Units: 16}),
	)}, steps, 1)
	require.NoError(t, err)
	trainer, err := train.NewTrainer(m, data.NewMatrix[float32](4, steps), data.NewMatrix[float32](4, 16), train.Settings{})
	require.NoError(t, err)
	rows := []int{0, 1, 2, 3}
	_, err = trainer.Step(rows)
	require.NoError(t, err)
	runtime.ReadMemStats(&after)
	require.Zero(t, testing.AllocsPerRun(1, func() { _, _ = trainer.Step(rows) }))
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestCompilingASequenceTakesMemoryInProportionToItsLength(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles long sequences")
	}
	require.Less(t, firstStep(t, 200)/firstStep(t, 50), 4.6)
}

func BenchmarkCompileASequence(b *testing.B) {
	for _, steps := range []int{250, 500, 1000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(firstStep(b, steps)/1e6, "MB-allocated")
			}
		})
	}
}
