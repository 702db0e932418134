package optim_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func freezing(o optim.Optimizer, names ...string) optim.Frozen {
	return optim.Frozen{Optimizer: o, Names: names}
}

func TestAFrozenLayerHasNoStateAndNoGradient(t *testing.T) {
	compiled := func(o optim.Optimizer) (variables map[string][]float64, products int) {
		store := graph.NewStore[float64](smallModel[float64](t).Params(), 1)
		b := graph.NewBuilder(store.Params, graph.Training)
		x, y := b.Input("x", 5, 2), b.Input("y", 5, 1)
		optim.DeclareStep(b, o, b.Const(0.1), small.Loss(b, small.Forward(b, x), y))
		step, err := store.Compile(b, gorgonia.Nodes{x, y}, nil)
		require.NoError(t, err)
		profile, err := step.Profile(nil, make([]float64, 10), make([]float64, 5))
		require.NoError(t, err)
		for _, stage := range profile.Stages {
			if stage.Depth == 5 { // a sum over the batch, as each parameter's gradient is
				products++
			}
		}
		return store.Snapshot().Variables, products
	}
	variables, products := compiled(optim.Clipped{Optimizer: optim.Momentum{}})
	require.Contains(t, variables, "momentum/hidden.weight")
	require.Equal(t, 4, products)
	variables, products = compiled(optim.Clipped{Optimizer: freezing(optim.Momentum{}, "hidden")})
	require.NotContains(t, variables, "momentum/hidden.weight")
	require.Equal(t, 2, products)
}

func TestFrozenWeightsOutlastAnyFit(t *testing.T) {
	for _, search := range []optim.Search{nil, optim.Restarts{Starts: 3}, optim.Annealing{Steps: 30}, optim.Genetic{Generations: 3}} {
		for _, o := range []optim.Optimizer{optim.AdamW{}, optim.LBFGS{}} {
			m := smallModel[float64](t)
			before := allWeights(m.Params())
			s := train.Settings{Optimizer: freezing(o, "hidden."), Search: search, Epochs: 3, MinUpdate: 1e-30}
			_, err := m.Fit(t.Context(), numbers[float64](1, 12, 2), numbers[float64](2, 12, 1), s)
			require.NoError(t, err)
			require.Equal(t, before[:9], allWeights(m.Params())[:9], "%T %T", search, o)
			require.NotEqual(t, before[9:], allWeights(m.Params())[9:])
		}
	}
}

func TestBadWrappersAndSchedulesAreRefused(t *testing.T) {
	for want, s := range map[string]train.Settings{
		`cannot freeze "hid"`:       {Optimizer: freezing(nil, "hid")},
		`cannot freeze ""`:          {Optimizer: freezing(optim.LBFGS{}, "")},
		`cannot freeze "conv"`:      {Optimizer: optim.WarmedUp{Optimizer: freezing(nil, "conv")}, Search: optim.Restarts{}},
		"every parameter is frozen": {Optimizer: freezing(nil, "hidden", "output")},
		"clip at is -1":             {Optimizer: optim.Clipped{Norm: -1}},
		"warm-up steps is -1":       {Optimizer: optim.WarmedUp{Steps: -1}},
		"Nesterov's Beta is 1":      {Optimizer: optim.Clipped{Optimizer: optim.Nesterov{Beta: 1}}},
		"RMSProp's Beta is 2":       {Optimizer: optim.RMSProp{Beta: 2}},
		"AdaGrad's Epsilon is -1":   {Optimizer: optim.AdaGrad{Epsilon: -1}},
		"no wrapper but Frozen":     {Optimizer: optim.Clipped{Optimizer: optim.LBFGS{}}},
		"Memory is -1":              {Optimizer: &optim.LBFGS{Memory: -1}},
		"Tolerance is -1":           {Optimizer: optim.LBFGS{Tolerance: -1}},
		"takes no Schedule":         {Optimizer: optim.LBFGS{}, Schedule: optim.Cosine(3)},
		"takes no Checkpoint":       {Optimizer: optim.LBFGS{}, Checkpoint: train.NewCheckpoint(t.TempDir()+"/c", 0)},
		"the schedule or its":       {Schedule: optim.Cosine(0)},
		"arguments are wrong":       {Schedule: optim.StepDecay(0, 0.5)},
		"for epoch 2":               {Schedule: optim.Plateau(3, 1)},
		"for epoch 4":               {Schedule: optim.WarmUp(2, 0.1, optim.Cosine(-1))},
	} {
		_, err := smallModel[float64](t).Fit(t.Context(), numbers[float64](1, 4, 2), numbers[float64](2, 4, 1), s)
		require.ErrorContains(t, err, want)
	}
}

// A checkpoint knows its optimiser by its JSON.
func TestWrappersThatDifferHaveDifferentJSON(t *testing.T) {
	seen := map[string]bool{}
	for _, inner := range []optim.Optimizer{nil, optim.Momentum{}, optim.Nesterov{}, optim.Nesterov{Rate: 1}, optim.Clipped{Optimizer: optim.SGD{}}} {
		for _, o := range []optim.Optimizer{
			optim.Clipped{Optimizer: inner}, optim.Clipped{Optimizer: inner, Norm: 2}, freezing(inner, "a"), freezing(inner, "b"),
			optim.WarmedUp{Optimizer: inner}, optim.WarmedUp{Optimizer: inner, Steps: 2},
		} {
			text, err := json.Marshal(o)
			require.NoError(t, err)
			require.NotContains(t, seen, string(text))
			seen[string(text)] = true
		}
	}
}

func TestWrappedStepsAndSchedulesAllocateNothing(t *testing.T) {
	o := optim.WarmedUp{Optimizer: optim.Clipped{Optimizer: freezing(optim.RMSProp{}, "hidden.bias")}}
	trainer, err := train.NewTrainer(smallModel[float32](t), numbers[float32](1, 4, 2), numbers[float32](2, 4, 1), train.Settings{Optimizer: o})
	require.NoError(t, err)
	rows, done, schedule := []int{0, 2}, make([]optim.Epoch, 9), optim.WarmUp(2, 1, optim.Plateau(1, 0.5))
	require.Zero(t, testing.AllocsPerRun(10, func() {
		_, err = trainer.Step(rows)
		schedule(done)
	}))
	require.NoError(t, err)
}

func TestSchedulesStayAboveZeroInLongFits(t *testing.T) {
	done := make([]optim.Epoch, 1000)
	done[0].Rate = 1
	require.Equal(t, 0.5, optim.Cosine(2)(done))
	require.Positive(t, optim.StepDecay(1, 0.1)(done))
	require.InEpsilon(t, 1e-8, optim.Plateau(0, 0.1)(done), 1e-9)
}
