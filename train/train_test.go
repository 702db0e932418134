package train_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func classifier(hidden int) train.Network {
	return train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			return layers.Dense(b, "output", layers.ReLU(b, layers.Dense(b, "hidden", x, hidden)), 3)
		},
		Loss:     layers.SoftmaxCrossEntropy,
		Activate: layers.Softmax,
	}
}

// blobs labels each row by the largest of its first three inputs.
func blobs(rows, inputs int) (x, y data.Matrix[float32]) {
	random := rand.New(rand.NewPCG(1, 2))
	x, y = data.NewMatrix[float32](rows, inputs), data.NewMatrix[float32](rows, 3)
	for i := range x.Values {
		x.Values[i] = float32(random.NormFloat64())
	}
	for row := range rows {
		y.Row(row)[largest(x.Row(row)[:3])] = 1
	}
	return x, y
}

func largest(row []float32) int { return slices.Index(row, slices.Max(row)) }

func fitted(t *testing.T, hidden int, x, y data.Matrix[float32], settings train.Settings) *train.Model[float32] {
	t.Helper()
	m, err := train.New[float32](classifier(hidden), x.Cols, 1)
	assert.NoError(t, err)
	_, err = m.Fit(t.Context(), x, y, settings)
	assert.NoError(t, err)
	return m
}

func TestFitSaveLoadAndPredictAtAnyBatchSize(t *testing.T) {
	x, y := blobs(700, 5)
	m := fitted(t, 20, x, y, train.Settings{Optimizer: optim.Adam{Rate: 0.01}, Epochs: 30})
	m.Metadata["purpose"] = "test"
	all, err := m.Predict(x)
	require.NoError(t, err)
	right := 0
	for row := range x.Rows {
		right += int(y.Row(row)[largest(all.Row(row))])
	}
	require.Greater(t, right, 680)

	path := filepath.Join(t.TempDir(), "m.safetensors")
	require.NoError(t, m.Save(path))
	loaded, err := train.Load[float32](path, classifier(20))
	require.NoError(t, err)
	require.Equal(t, m.Metadata, loaded.Metadata)
	var group sync.WaitGroup
	for _, rows := range []int{0, 1, 2, 3, 31, 257, 700} {
		group.Go(func() {
			got := make([]float32, rows*3)
			assert.NoError(t, loaded.PredictInto(got, x.Values[:rows*5]))
			assert.InDeltaSlice(t, all.Values[:rows*3], got, 1e-6, "%d rows", rows)
		})
	}
	group.Wait()

	_, err = train.Load[float32](path, classifier(21))
	require.ErrorContains(t, err, `"hidden.weight" has shape (5, 20), but is now given shape (5, 21)`)
	for name, want := range map[string]string{"other": `no parameter "other.weight"`, "hidden": `does not declare their parameter "output.weight"`} {
		_, err = train.Load[float64](path, train.Network{Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			return layers.Dense(b, name, x, 20)
		}})
		require.ErrorContains(t, err, want)
	}
}

// offset is the network that predicts one number, c, whatever its input.
func offset(t *testing.T, loss train.Measure) *train.Model[float64] {
	m, err := train.New[float64](train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			return b.Add(b.Scale(0, x), b.Param("c", nil, 1))
		},
		Loss: loss,
	}, 1, 0)
	require.NoError(t, err)
	return m
}

func column(values ...float64) data.Matrix[float64] {
	return data.Matrix[float64]{Rows: len(values), Cols: 1, Values: values}
}

// scikit-learn 5670.
func TestTheLastBatchIsUsedAndAveragedOverItsOwnRows(t *testing.T) {
	y := column(make([]float64, 20)...)
	copy(y.Values[16:], []float64{1, 2, 3, 6})
	m := offset(t, layers.SquaredError)
	_, err := m.Fit(t.Context(), y, y, train.Settings{Optimizer: optim.SGD{Rate: 1}, Batch: 8, Epochs: 1, InOrder: true})
	require.NoError(t, err)
	require.Equal(t, []float64{3}, m.Params().Values("c"))
}

// scikit-learn 6512.
func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	// Training raises c by 1 each epoch, and the validation loss looks c up in a list.
	losses := []float64{1, .9, .95, .92, .8, .85, .86, .87, .5}
	m := offset(t, func(b *graph.Builder, c, _ *gorgonia.Node) *gorgonia.Node {
		if b.Mode() == graph.Training {
			return b.Scale(-1, b.Mean(c))
		}
		sum := b.Const(0)
		for i, loss := range losses {
			sum = b.Add(sum, b.Scale(loss, b.Do(gorgonia.Eq(b.Mean(c), b.Const(float64(i+1)), true))))
		}
		return sum
	})
	history, err := m.Fit(t.Context(), column(0, 0), column(0, 0), train.Settings{Optimizer: optim.SGD{Rate: 1}, Validation: []int{1}, Patience: 3})
	require.NoError(t, err)
	require.Len(t, history.Epochs, 8)
	require.Equal(t, 5, history.Kept)
	require.Equal(t, train.EarlyStop, history.Reason)
	require.Equal(t, []float64{5}, m.Params().Values("c"))
}

// At rate ½ the gap to the target halves in each epoch.
func TestOtherReasonsToStop(t *testing.T) {
	farOff := func(b *graph.Builder, c, y *gorgonia.Node) *gorgonia.Node {
		return b.Mean(b.AtLeast(b.Sub(y, c), b.Const(0.2)))
	}
	for reason, c := range map[train.Reason]struct {
		settings train.Settings
		want     float64
	}{
		train.EpochLimit:   {train.Settings{Epochs: 2, Schedule: func(e []train.Epoch) float64 { return e[0].Rate / 2 }}, 0.625},
		train.LowErrorRate: {train.Settings{ErrorRate: farOff}, 0.875},
		train.SmallUpdates: {train.Settings{MinUpdate: 0.1}, 0.9375},
	} {
		m := offset(t, layers.SquaredError)
		c.settings.Optimizer = optim.SGD{Rate: 0.5}
		history, err := m.Fit(t.Context(), column(0), column(1), c.settings)
		require.NoError(t, err)
		require.Equal(t, reason, history.Reason)
		require.Equal(t, []float64{c.want}, m.Params().Values("c"), reason)
	}
}

func TestInterruptedFitKeepsWhatItLearned(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m := offset(t, layers.SquaredError)
	history, err := m.Fit(ctx, column(0), column(1), train.Settings{Optimizer: optim.SGD{Rate: 0.5}, OnProgress: func(train.Progress) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, train.Interrupted, history.Reason)
	require.Equal(t, []float64{0.5}, m.Params().Values("c"))
}

func TestBadFitsAreRefusedAndLeaveTheModelAlone(t *testing.T) {
	one := column(1)
	for want, c := range map[string]struct {
		x, y     data.Matrix[float64]
		settings train.Settings
	}{
		"training diverged":                    {one, one, train.Settings{Optimizer: optim.SGD{Rate: 1e30}}},
		"the learning rate is -1":              {one, one, train.Settings{Optimizer: optim.SGD{Rate: -1}}},
		"the batch size is -1":                 {one, one, train.Settings{Batch: -1}},
		"all 1 rows are held out":              {one, one, train.Settings{Validation: []int{0}}},
		"no row 7":                             {one, one, train.Settings{Validation: []int{7}}},
		"early stopping needs validation rows": {one, one, train.Settings{Patience: 1}},
		"1 rows of inputs and 2 of targets":    {one, column(1, 2), train.Settings{}},
		"the input in row 2, column 1 is NaN":  {column(1, math.NaN()), column(1, 2), train.Settings{}},
		"the inputs have 2":                    {data.NewMatrix[float64](1, 2), one, train.Settings{}},
		"(target) has shape (1, 2)":            {one, data.NewMatrix[float64](1, 2), train.Settings{}},
	} {
		m := offset(t, layers.SquaredError)
		_, err := m.Fit(t.Context(), c.x, c.y, c.settings)
		require.ErrorContains(t, err, want)
		require.Equal(t, []float64{0}, m.Params().Values("c"))
	}
	_, err := train.New[float32](train.Network{Forward: func(_ *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return gorgonia.Must(gorgonia.Mul(x, x))
	}}, 3, 0)
	require.ErrorContains(t, err, "Inner dimensions do not match")
}

func TestFitsAreIdenticalOnAnyThreadsAndLeaveNoGoroutine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	before := runtime.NumGoroutine()
	x, y := blobs(200, 150)
	original := slices.Clone(x.Values)
	weights := make([][]float64, 4)
	var group sync.WaitGroup
	for i := range weights {
		group.Go(func() {
			weights[i] = fitted(t, 200, x, y, train.Settings{Epochs: 2, Batch: 64, Threads: i + 1}).Params().Values("hidden.weight")
		})
	}
	group.Wait()
	for _, w := range weights[1:] {
		require.True(t, slices.Equal(weights[0], w))
	}
	require.True(t, slices.Equal(original, x.Values))
	for start := time.Now(); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		require.Less(t, time.Since(start), time.Minute, "a goroutine is left")
	}
}

func TestStepsAndPredictionsAllocateNothing(t *testing.T) {
	x, y := blobs(4, 5)
	m, err := train.New[float32](classifier(8), 5, 1)
	require.NoError(t, err)
	trainer, err := train.NewTrainer(m, x, y, train.Settings{})
	require.NoError(t, err)
	rows, out := []int{3, 1, 2}, make([]float32, 9)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		_, err = trainer.Step(rows)
		err = errors.Join(err, m.PredictInto(out, x.Values[:15]))
	}))
	require.NoError(t, err)
}

func TestDivergenceNamesTheFirstNode(t *testing.T) {
	// Each step lowers c by 1, so the logarithm of c + 2.5 fails in the fourth.
	m := offset(t, func(b *graph.Builder, c, _ *gorgonia.Node) *gorgonia.Node {
		room := b.Apply(gorgonia.Log, b.Name("room", b.Add(c, b.Const(2.5))))
		return b.Add(b.Mean(c), b.Mean(b.Apply(graph.StopGradient, room)))
	})
	_, err := m.Fit(t.Context(), column(0), column(0), train.Settings{Optimizer: optim.SGD{Rate: 1}})
	require.ErrorIs(t, err, train.ErrDiverged)
	require.ErrorContains(t, err, "in epoch 4")
	require.ErrorContains(t, err, "the first such node is ln(room) of shape (1, 1), with NaN")
}

func TestANetworkThatMixesRowsIsRefused(t *testing.T) {
	_, err := train.New[float32](train.Network{Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return layers.Dense(b, "output", b.Sub(x, b.Mean(x, 0)), 1)
	}}, 3, 0)
	require.ErrorContains(t, err, "depends on the other rows")
}

func TestANetworkWithAStateIsRefused(t *testing.T) {
	_, err := train.New[float32](train.Network{Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return b.Sub(x, b.State("mean", 3))
	}}, 3, 0)
	require.ErrorContains(t, err, "cannot use State")
}
