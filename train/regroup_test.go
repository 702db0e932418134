package train_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"pgregory.net/rapid"
)

func TestBatchNormLearnsWhenEachRankHoldsOneClass(t *testing.T) {
	const rows = 192
	x, y := data.NewMatrix[float32](rows, 2), data.NewMatrix[float32](rows, 3)
	for row := range rows {
		class := row / (rows / 2)
		copy(x.Row(row), []float32{float32(5*class + row%3), float32(5*class + row%2)})
		y.Row(row)[class] = 1
	}
	overSteps := normalisedClassifier // which could train on one row
	overSteps.Forward = layers.Sequential(layers.Shaped(2, 1), layers.Named(layers.BatchNorm, "norm", layers.Norm{}), layers.Flatten, layers.Named(layers.Dense, "output", 3))
	s := train.Settings{Optimizer: optim.Adam{Rate: 0.05}, Epochs: 20, Validation: []int{0, 1, rows - 2, rows - 1}}
	for _, network := range []train.Network{normalisedClassifier, overSteps} {
		for _, ends := range [][]int{{rows / 2, rows}, {0, rows / 2, rows}} {
			outcomes := fitOnRanks(t.Context(), network, x, y, ends, always(s))
			require.NoError(t, outcomes[0].err)
			require.Less(t, outcomes[0].history.Epochs[19].ValidationLoss, 0.05, "a guess has 0.69")
			require.Equal(t, outcomes[0], outcomes[len(ends)-1])
		}
	}
}

func TestBatchNormOfSmallBatchesOnRanksMatchesOneProcess(t *testing.T) {
	n := smooth(0.3)
	n.Forward = layers.Sequential(layers.Named(layers.BatchNorm, "norm", layers.Norm{}), n.Forward)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(2, 70).Draw(t, "rows")
		ends := append(slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(0, rows), 1, 2).Draw(t, "ends"))), rows)
		s := train.Settings{Optimizer: optim.SGD{}, Epochs: 2, Batch: rapid.IntRange(2, 24).Draw(t, "batch")}
		if rapid.Bool().Draw(t, "weighted") {
			s.Weights = rapid.SliceOfN(rapid.Float64Range(0.5, 2), rows, rows).Draw(t, "weights")
		}
		x, y := blobs(rows, 4)
		alone, together := fitOnRanks(t.Context(), n, x, y, []int{rows}, always(s))[0], fitOnRanks(t.Context(), n, x, y, ends, always(s))[0]
		require.NoError(t, errors.Join(alone.err, together.err))
		require.InDeltaSlice(t, alone.weights, together.weights, 1e-4)
	})
}

func TestARankWithoutRowsAlsoReportsDivergence(t *testing.T) {
	x, y := blobs(40, 3)
	for _, o := range fitOnRanks(t.Context(), classifier(4), x, y, []int{0, 40}, always(train.Settings{Optimizer: optim.SGD{Rate: 1e38}})) {
		require.ErrorIs(t, o.err, train.ErrDiverged)
	}
}
