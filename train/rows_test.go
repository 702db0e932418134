package train_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func TestAWeightOfThreeEqualsThreeCopies(t *testing.T) {
	x, y := blobs(20, 5)
	thrice := func(m data.Matrix[float32]) data.Matrix[float32] {
		return data.Matrix[float32]{Rows: 22, Cols: m.Cols, Values: slices.Concat(m.Row(0), m.Row(0), m.Values)}
	}
	s := train.Settings{Optimizer: optim.SGD{}, Batch: 100, Epochs: 20}
	copied, plain := fitted(t, 4, thrice(x), thrice(y), s), fitted(t, 4, x, y, s)
	s.Weights = append([]float64{3}, slices.Repeat([]float64{1}, 19)...)
	weighted := fitted(t, 4, x, y, s).Params().Values("hidden.weight")
	require.InDeltaSlice(t, copied.Params().Values("hidden.weight"), weighted, 1e-6)
	require.NotEqual(t, plain.Params().Values("hidden.weight"), weighted)
}

func TestBadWeightsAreRefused(t *testing.T) {
	x, y := blobs(2, 5)
	deaf := classifier(4)
	deaf.Loss = func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
		return b.Mean(b.Mul(output, target))
	}
	m, err := train.New[float32](deaf, 5, 0)
	require.NoError(t, err)
	for want, weights := range map[string][]float64{
		"2 rows, but 1 weights": {1}, "row 2 is -1": {1, -1}, "a weight of 0": {0, 0}, "the loss ignores them": {1, 2},
	} {
		_, err := m.Fit(t.Context(), x, y, train.Settings{Weights: weights})
		require.ErrorContains(t, err, want)
	}
}
