package optim_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

// counting is a rule from outside the package, whose nth step is n times that of SGD.
type counting struct{ rate float64 }

func (o counting) LearningRate() float64 { return o.rate }

func (counting) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) gorgonia.Nodes {
	before := b.State("steps")
	steps := b.Add(before, b.Const(1))
	b.Update(before, steps)
	return optim.SGD{}.Step(b, b.Mul(rate, steps), params, grads)
}

// The gradient is 1, so the first step of Adam is its rate, and that of a warm-up is a tenth of it.
func TestOptimisersOnOneStoreAreIndependent(t *testing.T) {
	adam, warm := optim.Adam{Rate: 0.1}, optim.WarmedUp{Optimizer: optim.SGD{Rate: 1}, Steps: 10}
	frozen := func(name string) optim.Optimizer {
		return optim.WarmedUp{Steps: 10, Optimizer: optim.Frozen{Optimizer: optim.Adam{Rate: 1}, Names: []string{name}}}
	}
	type job struct {
		optimizer optim.Optimizer
		params    []string
	}
	for name, jobs := range map[string][2]job{
		"Adams":                   {{adam, []string{"v"}}, {adam, []string{"w"}}},
		"warm-ups":                {{warm, []string{"v"}}, {warm, []string{"w"}}},
		"frozen in turn":          {{frozen("w"), []string{"v", "w"}}, {frozen("v"), []string{"v", "w"}}},
		"values of a user's type": {{counting{1}, []string{"w"}}, {counting{0.1}, []string{"w"}}},
		"pointers to it":          {{&counting{0.1}, []string{"w"}}, {&counting{0.1}, []string{"w"}}},
		"on the same param":       {{optim.Momentum{Beta: 0.5}, []string{"w"}}, {optim.Momentum{Rate: 0.1}, []string{"w"}}},
	} {
		params := graph.NewParams[float64](1)
		store := graph.NewStore[float64](params, 0)
		var steps []*graph.Function[float64]
		for _, j := range jobs {
			b := graph.NewBuilder(params, graph.Training)
			cost := b.Const(0)
			for _, param := range j.params {
				cost = b.Add(cost, b.Param(param, nil, 1))
			}
			optim.DeclareStep(b, j.optimizer, b.Const(j.optimizer.LearningRate()), cost)
			f, err := store.Compile(b, nil, nil)
			require.NoError(t, err)
			steps = append(steps, f)
		}
		for range 100 {
			require.NoError(t, steps[0].Run(nil))
		}
		before := store.Get("w")[0]
		require.NoError(t, steps[1].Run(nil))
		require.InDelta(t, 0.1, before-store.Get("w")[0], 1e-6, name)
	}
}

func TestTwoAdamsFitInOneGraph(t *testing.T) {
	params := graph.NewParams[float64](1)
	b, store := graph.NewBuilder(params, graph.Training), graph.NewStore[float64](params, 0)
	rates := map[string]float64{"v": 0.1, "w": 0.3}
	for name, rate := range rates {
		w, slope := b.Param(name, nil, 1), b.Table([]float64{1}, 1)
		b.Update(w, optim.Adam{}.Step(b, b.Const(rate), gorgonia.Nodes{w}, gorgonia.Nodes{slope})[0])
	}
	f, err := store.Compile(b, nil, nil)
	require.NoError(t, err)
	require.NoError(t, f.Run(nil))
	for name, rate := range rates {
		require.InDelta(t, -rate, store.Get(name)[0], 1e-6)
	}
}
