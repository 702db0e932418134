package optim_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// golden is a line that testdata/goldens.py wrote.
type golden struct {
	Name                   string
	Rates, Losses, Weights []float64
}

func goldenFor(t *testing.T, name string) (g golden) {
	t.Helper()
	text, err := os.ReadFile("testdata/goldens.jsonl")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		g = golden{}
		require.NoError(t, json.Unmarshal([]byte(line), &g))
		if g.Name == name {
			return g
		}
	}
	require.FailNow(t, "no golden", name)
	return g
}

func numbers[T graph.Float](seed, rows, cols int) data.Matrix[T] {
	m := data.NewMatrix[T](rows, cols)
	for i := range m.Values {
		m.Values[i] = T(math.Sin(float64(seed + i*(i+1)/2)))
	}
	return m
}

var small = train.Network{
	Forward: layers.Sequential(layers.Named(layers.Dense, "hidden", 3), layers.Tanh, layers.Named(layers.Dense, "output", 1)),
	Loss:    layers.SquaredError,
}

func smallModel[T graph.Float](t *testing.T) *train.Model[T] {
	t.Helper()
	m, err := train.New[T](small, 2, 0)
	require.NoError(t, err)
	params := m.Params()
	for i, name := range params.Names() {
		w := params.Tensor(name)
		require.NoError(t, params.Set(name, numbers[float64](3+i, w.Size(), 1).Values, w.Shape()...))
	}
	require.NoError(t, m.SetParams(params))
	return m
}

func allWeights(params *graph.Params) (weights []float64) {
	for _, name := range params.Names() {
		weights = append(weights, params.Values(name)...)
	}
	return weights
}

const goldenEpochs = 24

// trajectories are keyed by the name of their golden, which ends at any slash.
var trajectories = map[string]train.Settings{
	"sgd":                       {Optimizer: optim.SGD{}},
	"momentum":                  {Optimizer: optim.Momentum{}},
	"nesterov":                  {Optimizer: optim.Nesterov{}},
	"nesterov, set":             {Optimizer: optim.Nesterov{Rate: 0.1, Beta: 0.5}},
	"rmsprop":                   {Optimizer: optim.RMSProp{}},
	"rmsprop, set":              {Optimizer: optim.RMSProp{Rate: 0.02, Beta: 0.8, Epsilon: 0.01}},
	"adagrad":                   {Optimizer: optim.AdaGrad{}},
	"adagrad, set":              {Optimizer: optim.AdaGrad{Rate: 0.2, Epsilon: 0.01}},
	"adam":                      {Optimizer: optim.Adam{}},
	"adam/never clipped":        {Optimizer: optim.Clipped{Norm: 100}},
	"adamw":                     {Optimizer: optim.AdamW{}},
	"clipped":                   {Optimizer: optim.Clipped{Optimizer: optim.SGD{}, Norm: 0.3}},
	"frozen":                    {Optimizer: optim.Frozen{Optimizer: optim.AdamW{Rate: 0.05, Decay: 0.5}, Names: []string{"hidden"}}},
	"clipped and frozen":        {Optimizer: optim.Clipped{Optimizer: &optim.Frozen{Optimizer: optim.SGD{}, Names: []string{"output.weight"}}, Norm: 0.2}},
	"clipped and frozen/turned": {Optimizer: optim.Frozen{Optimizer: optim.Clipped{Optimizer: optim.SGD{}, Norm: 0.2}, Names: []string{"output.weight"}}},
	"warmed up":                 {Optimizer: optim.WarmedUp{Optimizer: optim.Adam{Rate: 0.05}, Steps: 7}},
	"warmed up, cosine":         {Optimizer: optim.WarmedUp{Optimizer: optim.SGD{}, Steps: 7}, Schedule: optim.Cosine(goldenEpochs)},
	"step":                      {Optimizer: optim.SGD{}, Schedule: optim.StepDecay(5, 0.5)},
	"cosine":                    {Optimizer: optim.SGD{}, Schedule: optim.Cosine(goldenEpochs)},
	"warm-up":                   {Optimizer: optim.SGD{Rate: 0.01}, Schedule: optim.WarmUp(5, 0.1, nil)},
	"warm-up, cosine":           {Optimizer: optim.SGD{Rate: 0.01}, Schedule: optim.WarmUp(5, 0.1, optim.Cosine(goldenEpochs-5))},
	"plateau":                   {Optimizer: optim.Adam{Rate: 0.5}, Schedule: optim.Plateau(1, 0.5)},
	"plateau, validated":        {Optimizer: optim.SGD{}, Schedule: optim.Plateau(1, 0.5), Validation: []int{8, 9, 10, 11}},
}

func TestFitsFollowPyTorch(t *testing.T) {
	t.Run("float64", func(t *testing.T) { followPyTorch[float64](t, 1e-12) })
	t.Run("float32", func(t *testing.T) { followPyTorch[float32](t, 2e-5) })
}

func followPyTorch[T graph.Float](t *testing.T, tolerance float64) {
	worst := 0.0
	for name, s := range trajectories {
		want, m := goldenFor(t, strings.Split(name, "/")[0]), smallModel[T](t)
		s.Epochs, s.Batch, s.InOrder, s.Rows = goldenEpochs, 4, true, []int{0, 1, 2, 3, 4, 5, 6, 7}
		history, err := m.Fit(t.Context(), numbers[T](1, 12, 2), numbers[T](2, 12, 1), s)
		require.NoError(t, err, name)
		got := golden{Weights: allWeights(m.Params())}
		for _, e := range history.Epochs {
			got.Rates, got.Losses = append(got.Rates, e.Rate), append(got.Losses, e.Loss)
		}
		if s.Validation != nil { // the fit keeps its best weights, and PyTorch its last
			got.Weights, want.Weights = nil, nil
		}
		require.InDeltaSlice(t, want.Rates, got.Rates[:len(want.Rates)], 1e-15, name)
		ours, theirs := slices.Concat(got.Losses, got.Weights), slices.Concat(want.Losses, want.Weights)
		require.InDeltaSlice(t, theirs, ours, tolerance, name)
		worst = max(worst, floats.Distance(ours, theirs, math.Inf(1)))
	}
	t.Log("largest difference:", worst)
}

func TestSolversFollowPyTorch(t *testing.T) {
	x, y := numbers[float64](1, 12, 2), numbers[float64](2, 12, 1)
	for name, s := range trajectories {
		if s.Schedule != nil {
			continue
		}
		params := smallModel[float64](t).Params()
		b := graph.NewBuilder(params, graph.Training)
		input, target := b.Input("x", 4, 2), b.Input("y", 4, 1)
		_, err := graph.Grad(small.Loss(b, small.Forward(b, input), target), b.Params()...)
		require.NoError(t, err)
		machine, err := graph.NewMachine(b.Graph())
		require.NoError(t, err)
		solver := optim.NewSolver(s.Optimizer)
		for step := range 2 * goldenEpochs {
			require.NoError(t, gorgonia.Let(input, tensor.New(tensor.WithShape(4, 2), tensor.WithBacking(x.Values[step%2*8:][:8]))))
			require.NoError(t, gorgonia.Let(target, tensor.New(tensor.WithShape(4, 1), tensor.WithBacking(y.Values[step%2*4:][:4]))))
			require.NoError(t, machine.RunAll())
			require.NoError(t, solver.Step(gorgonia.NodesToValueGrads(b.Params())), name)
		}
		require.InDeltaSlice(t, goldenFor(t, strings.Split(name, "/")[0]).Weights, allWeights(params), 1e-12, name)
	}
}

func TestLBFGSReachesNewtonsMinimum(t *testing.T) {
	t.Run("float64", func(t *testing.T) { reachMinimum[float64](t, 1e-12, 1e-5) })
	t.Run("float32", func(t *testing.T) { reachMinimum[float32](t, 1e-6, 2e-3) })
}

func reachMinimum[T graph.Float](t *testing.T, forLoss, forWeights float64) {
	x, y, weights := numbers[T](1, 600, 3), numbers[T](2, 600, 1), numbers[float64](3, 600, 1).Values
	for row := range x.Rows {
		isAbove := x.Row(row)[0]-x.Row(row)[1]+y.Values[row] > 0.2
		if y.Values[row], weights[row] = 0, weights[row]+1; isAbove {
			y.Values[row] = 1
		}
	}
	m, err := train.New[T](train.Network{Forward: layers.Named(layers.Dense, "output", 1), Loss: layers.BinaryCrossEntropy}, 3, 0)
	require.NoError(t, err)
	history, err := m.Fit(t.Context(), x, y, train.Settings{Optimizer: optim.LBFGS{}, Weights: weights})
	require.NoError(t, err)
	want, loss := goldenFor(t, "minimum"), history.Epochs[len(history.Epochs)-1].Loss
	require.Contains(t, []train.Reason{train.Converged, train.Stalled}, history.Reason)
	require.InDelta(t, want.Losses[0], loss, forLoss)
	require.InDeltaSlice(t, want.Weights, allWeights(m.Params()), forWeights)
	t.Log(history.Reason, "after", len(history.Epochs), "iterations; differences:", loss-want.Losses[0], floats.Distance(want.Weights, allWeights(m.Params()), math.Inf(1)))
}
