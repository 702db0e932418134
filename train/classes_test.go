package train_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

func classNumbers(oneHot data.Matrix[float32]) data.Matrix[float32] {
	numbers := data.NewMatrix[float32](oneHot.Rows, 1)
	for row := range oneHot.Rows {
		numbers.Values[row] = float32(largest(oneHot.Row(row)))
	}
	return numbers
}

func TestClassNumbersTrainAsOneHotRowsDo(t *testing.T) {
	x, y := blobs(8, 4)
	for name, c := range map[string]struct {
		settings train.Settings
		ends     []int
	}{
		"weights and validation": {train.Settings{Batch: 4, Validation: []int{0, 5}, Weights: []float64{1, 2, 0, 4, 1, 2, 3, 4}}, []int{8}},
		"ranks":                  {train.Settings{Batch: 4, Validation: []int{0, 5}}, []int{0, 3, 8}},
		"L-BFGS":                 {train.Settings{Optimizer: optim.LBFGS{}}, []int{8}},
		"annealing":              {train.Settings{Search: optim.Annealing{Steps: 10}}, []int{8}},
	} {
		c.settings.Epochs = 3
		want := fitOnRanks(t.Context(), smooth(0), x, y, c.ends, always(c.settings))[0]
		got := fitOnRanks(t.Context(), smooth(0), x, classNumbers(y), c.ends, always(c.settings))[0]
		require.NoError(t, got.err, name)
		require.InDeltaSlice(t, want.weights, got.weights, 1e-4, name)
		require.InDelta(t, want.history.Epochs[2].ValidationLoss, got.history.Epochs[2].ValidationLoss, 1e-5, name)
	}
}

func TestANumberThatIsNoClassEndsTheFit(t *testing.T) {
	x, y := blobs(20, 4)
	y = classNumbers(y)
	y.Values[11] = 3
	require.ErrorContains(t, fitUntil(t, 4, x, y, train.Settings{}, nil).err, "index 3")
}

func TestACheckpointOfOneHotRowsResumesWithTheirClassNumbersAlone(t *testing.T) {
	x, y := blobs(60, 4)
	s, path := train.Settings{Epochs: 6, Validation: []int{1, 40}}, filepath.Join(t.TempDir(), "c")
	unbroken := fitUntil(t, 8, x, y, s, nil)
	s.Checkpoint = train.NewCheckpoint(path, time.Hour)
	require.ErrorIs(t, fitUntil(t, 8, x, y, s, func(p train.Progress) bool { return len(p.Epochs) == 3 }).err, context.Canceled)

	for _, change := range []float32{1, -1, 0.5, 100} {
		other := classNumbers(y)
		other.Values[7] += change
		s.Checkpoint = reopened(t, path)
		require.ErrorIs(t, fitUntil(t, 8, x, other, s, nil).err, train.ErrOtherFit)
	}
	resumed := fitOnRanks(t.Context(), noisy(8), x, classNumbers(y), []int{25, 60}, func(int, func()) train.Settings {
		s := s
		s.Checkpoint, _ = train.OpenCheckpoint(path, time.Hour)
		return s
	})[0]
	require.NoError(t, resumed.err)
	require.Equal(t, unbroken.history.Epochs[:3], resumed.history.Epochs[:3])
	require.InDelta(t, unbroken.history.Epochs[5].Loss, resumed.history.Epochs[5].Loss, 1e-5)
}

// Either output alone as class numbers gives rows of targets of one width.
func TestEachOfSeveralOutputsTakesEitherFormOfClasses(t *testing.T) {
	x, y := blobs(30, 4)
	network := train.MultiNetwork{
		Inputs: []train.Input{{Name: "x", Shape: []int{4}}},
		Outputs: []train.Output{
			{Name: "p", Shape: []int{3}, Loss: layers.SoftmaxCrossEntropy},
			{Name: "q", Shape: []int{1, 3}, Loss: layers.WithLabelSmoothing(layers.SoftmaxCrossEntropy, 0.1)},
		},
		Forward: func(b *graph.Builder, in train.Nodes) train.Nodes {
			return train.Nodes{"p": layers.Dense(b, "p", in["x"], 3), "q": layers.Shaped(1, 3)(b, layers.Dense(b, "q", in["x"], 3))}
		},
	}
	fit := func(p, q data.Matrix[float32]) ([]float64, error) {
		m, err := train.NewMulti[float32](network, 1)
		require.NoError(t, err)
		settings := train.Settings{Optimizer: optim.SGD{}, Epochs: 3, Validation: []int{0, 1}, Search: optim.Annealing{Steps: 3}}
		_, err = m.Fit(t.Context(), train.Matrices[float32]{"x": x}, train.Matrices[float32]{"p": p, "q": q}, settings)
		return append(m.Params().Values("p.weight"), m.Params().Values("q.weight")...), err
	}
	want, err := fit(y, y)
	require.NoError(t, err)
	numbers := classNumbers(y)
	for _, targets := range [][2]data.Matrix[float32]{{numbers, y}, {y, numbers}, {numbers, numbers}} {
		got, err := fit(targets[0], targets[1])
		require.NoError(t, err)
		require.InDeltaSlice(t, want, got, 1e-5)
	}
	require.ErrorContains(t, second(fit(y, data.NewMatrix[float32](30, 2))), `target "q" has 2 columns`)
}
