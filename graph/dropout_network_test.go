package graph_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	G "gorgonia.org/gorgonia"
)

func meanSquaredMiss(b *graph.Builder, output, target *G.Node) *G.Node {
	return b.Mean(b.Apply(G.Square, b.Sub(output, target)))
}

func tableOfOnes(rows, cols int) data.Matrix[float32] {
	return data.Matrix[float32]{Rows: rows, Cols: cols, Values: slices.Repeat([]float32{1}, rows*cols)}
}

func TestANetworkDropsOutAnewInEachStepAndNotWhenPredicting(t *testing.T) {
	for name, dropout := range eitherDropout {
		model, err := train.New[float32](train.Network{Loss: meanSquaredMiss, Forward: func(b *graph.Builder, x *G.Node) *G.Node {
			// The parameter has no gradient, so that only the mask can change the loss.
			return b.Add(b.Do(dropout(x, 0.2)), b.Do(graph.StopGradient(b.Param("idle", nil, 1, 5000))))
		}}, 5000, 1)
		require.NoError(t, err, name)
		ones := tableOfOnes(1, 5000)
		trainer, err := train.NewTrainer(model, ones, ones, train.Settings{})
		require.NoError(t, err)
		losses := map[float32]bool{}
		for range 4 {
			loss, err := trainer.Step([]int{0})
			require.NoError(t, err)
			require.InDelta(t, 0.25, loss, 0.03, "the variance of the mask")
			losses[loss] = true
		}
		require.Len(t, losses, 4)

		predicted := make([]float32, 5000)
		require.NoError(t, model.PredictInto(predicted, ones.Values))
		require.Equal(t, ones.Values, predicted)
	}
}

// GoMLX 197.
func TestANoisyNetworkLearnsTheSameWeightsOnAnyThreads(t *testing.T) {
	network := train.Network{Loss: meanSquaredMiss, Forward: func(b *graph.Builder, x *G.Node) *G.Node {
		if b.Mode() == graph.Training {
			x = b.Add(x, b.Do(graph.GaussianRandomNode(b.Graph(), x.Dtype(), 0, 0.1, x.Shape()...)))
		}
		return layers.Dense(b, "output", b.Do(graph.Dropout(layers.Dense(b, "hidden", x, 256), 0.5)), 1)
	}}
	weights := func(threads, epochs int) []float64 {
		model, err := train.New[float32](network, 64, 1)
		require.NoError(t, err)
		settings := train.Settings{Optimizer: optim.Adam{Rate: 0.01}, Epochs: epochs, Batch: 256, Threads: threads}
		_, err = model.Fit(t.Context(), tableOfOnes(600, 64), tableOfOnes(600, 1), settings)
		require.NoError(t, err)
		return model.Params().Values(model.Params().Names()[0])
	}
	require.Equal(t, weights(1, 3), weights(4, 3))
	require.NotEqual(t, weights(1, 3), weights(1, 1))
}
