package bench

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// BenchmarkNewSize times declaring and compiling the step for a batch size, around the usual one, that a trainer has no plan for.
func BenchmarkNewSize(b *testing.B) {
	for _, w := range slices.Concat(Workloads, DeepWorkloads) {
		b.Run(w.Name, func(b *testing.B) {
			const sizes = 30
			most := max(w.Batch+sizes/2, sizes+10)
			var trainer *train.Trainer[float32]
			for i := 0; b.Loop(); i++ {
				var err error
				if i%sizes == 0 {
					b.StopTimer()
					trainer, err = newTrainer[float32](w, most)
					require.NoError(b, err)
					_, err = trainer.Step(rowsBetween(0, most))
					require.NoError(b, err)
					b.StartTimer()
				}
				_, err = trainer.Step(rowsBetween(most, 2*most-1-i%sizes)) // which is compiled, and then refused
				require.ErrorContains(b, err, "there is no row")
			}
		})
	}
}

// BenchmarkLongSequence declares and compiles the step of the lstm workload for 1,000 steps. It reports the
// step's scratch memory over that of its activations: the input, and seven values for each unit and step.
func BenchmarkLongSequence(b *testing.B) {
	const batch, steps, features, units = 32, 1000, 16, 128
	network := train.Network{Loss: layers.SoftmaxCrossEntropy, Forward: layers.Sequential(
		layers.Shaped(steps, features), layers.Named(layers.LSTM, "lstm", layers.Recurrent{Units: units}), layers.Named(layers.Dense, "output", 10))}
	model, err := train.New[float32](network, steps*features, 1)
	require.NoError(b, err)
	x, y := examples[float32](deepWorkload("", steps*features, batch), batch)
	var trainer *train.Trainer[float32]
	for b.Loop() {
		trainer, err = train.NewTrainer(model, x, y, train.Settings{Batch: batch})
		require.NoError(b, err)
		_, err = trainer.Step(rowsBetween(batch, 2*batch))
		require.ErrorContains(b, err, "there is no row")
	}
	profile, err := trainer.Profile()
	require.NoError(b, err)
	b.ReportMetric(float64(profile.ArenaBytes)/(4*batch*steps*(features+7*units)), "of-activations")
}

// BenchmarkEmbedding times a step of the recommender for small and for large tables.
func BenchmarkEmbedding(b *testing.B) {
	const batch, batches = 256, 2000
	for _, optimizer := range []optim.Optimizer{optim.SGD{}, optim.AdaGrad{}, optim.SparseAdam{}} {
		for _, rows := range []int{10_000, users} {
			b.Run(fmt.Sprintf("%T/%d", optimizer, rows), func(b *testing.B) {
				model, err := train.New[float32](train.Network{Forward: recommender(rows), Loss: layers.BinaryCrossEntropy}, 2, 1)
				require.NoError(b, err)
				x, y := data.NewMatrix[float32](batch*batches, 2), data.NewMatrix[float32](batch*batches, 1)
				drawTokens(x.Values, rows)
				drawTokens(y.Values, 2)
				trainer, err := train.NewTrainer(model, x, y, train.Settings{Optimizer: optimizer})
				require.NoError(b, err)
				step := cycle(trainer, rowsBetween(0, x.Rows), batch)
				_, err = timeCalls(batches, step) // so that the system has handed over the pages of the optimiser's state
				repeat(b, step, err)
			})
		}
	}
}
