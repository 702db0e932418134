package train_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

var normalisedClassifier = train.Network{
	Forward: layers.Sequential(layers.Named(layers.BatchNorm, "norm", layers.Norm{}), layers.Named(layers.Dense, "output", 3)),
	Loss:    layers.SoftmaxCrossEntropy,
}

func TestBatchNormTrainsWithAShortLastBatch(t *testing.T) {
	for _, ends := range [][]int{{64}, {65}, {66}, {67}, {71}, {72}, {30, 65}, {20, 40, 66}} {
		x, y := blobs(ends[len(ends)-1], 3)
		for i := range x.Values {
			x.Values[i] += 100
		}
		s := train.Settings{Optimizer: optim.SGD{Rate: 0.5}, Epochs: 20, Batch: 32}
		for _, o := range fitOnRanks(t.Context(), normalisedClassifier, x, y, ends, always(s)) {
			require.NoError(t, o.err)
			for _, epoch := range o.history.Epochs {
				require.Less(t, epoch.Loss, 2.0, "%v", ends)
			}
			require.Less(t, o.history.Epochs[19].Loss, 0.45, "%v", ends)
		}
	}
}

func TestALastRowJoinsTheBatchBefore(t *testing.T) {
	var last train.Progress
	m, _, err := fitNormalised(t.Context(), t, train.Settings{Epochs: 3, Batch: 4, OnProgress: func(p train.Progress) { last = p }})
	require.NoError(t, err)
	requireStatistics(t, m, 3)
	require.Equal(t, []int{3, 3}, []int{last.Step, last.Steps})
}

func TestBatchNormRefusesBatchesOfOneRowByName(t *testing.T) {
	m, _, err := fitNormalised(t.Context(), t, train.Settings{Batch: 1})
	require.ErrorContains(t, err, `Batch is 1 for 5 training rows, but both must be at least 2: BatchNorm layer "norm" cannot train`)
	trainer, err := train.NewTrainer(m, column(1), column(1), train.Settings{})
	require.NoError(t, err)
	_, err = trainer.Step([]int{0})
	require.ErrorIs(t, err, graph.ErrOneRow)
}
