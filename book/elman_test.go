package book

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/derivation"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

type elmanSizes struct{ samples, steps, d, q, l int }

func TestDerivationOfElmanThroughTime(t *testing.T) {
	all, random := []elmanSizes{{1, 1, 1, 1, 1}, {3, 4, 2, 5, 2}}, rand.New(rand.NewPCG(5, 24))
	for range fewerIfShort(10, 0) {
		all = append(all, elmanSizes{width(random), 1 + random.IntN(12), width(random), width(random), width(random)})
	}
	eachTier(t, func(t *testing.T) {
		var machine, step float64
		for _, s := range all {
			ownMachine, ownStep := s.disagreements(t)
			require.LessOrEqual(t, max(ownMachine, ownStep), 1e-12, "%+v", s)
			machine, step = max(machine, ownMachine), max(step, ownStep)
		}
		t.Logf("%d graphs: graph.Machine %.1e, fused step %.1e", len(all), machine, step)
	})
}

// disagreements holds graph.Grad and one step of SGD against the derivation, and the gradient against
// central differences.
func (s elmanSizes) disagreements(t *testing.T) (machine, step float64) {
	network := train.Network{Loss: layers.SquaredError, Forward: layers.Sequential(
		layers.Shaped(s.steps, s.d), layers.Named(layers.Elman, "hidden", layers.Recurrent{Units: s.q}), layers.Named(layers.Dense, "output", s.l),
	)}
	params := graph.NewParams[float64](7)
	b := graph.NewBuilder(params, graph.Training)
	cost := network.Loss(b, network.Forward(b, b.Param("x", centred, s.samples, s.steps*s.d)), b.Param("y", centred, s.samples, s.l))
	require.NoError(t, b.Err())
	x := data.Matrix[float64]{Rows: s.samples, Cols: s.steps * s.d, Values: params.Values("x")}
	y := data.Matrix[float64]{Rows: s.samples, Cols: s.l, Values: params.Values("y")}

	var samples []derivation.Sample
	for row := range s.samples {
		samples = append(samples, derivation.Sample{X: x.Row(row), Y: y.Row(row)})
	}
	rows := func(name string, cols int) [][]float64 {
		return slices.Collect(slices.Chunk(params.Values(name), cols))
	}
	update, err := derivation.Accumulated(derivation.Elman{
		W: rows("hidden.cell.input", s.q), U: rows("hidden.cell.state", s.q), B: params.Values("hidden.cell.bias"),
		V: rows("output.weight", s.l), C: params.Values("output.bias"),
	}, samples, 1)
	require.NoError(t, err)
	delta := update.Delta
	want := map[string][]float64{
		"hidden.cell.input": slices.Concat(delta.W...), "hidden.cell.state": slices.Concat(delta.U...), "hidden.cell.bias": delta.B,
		"output.weight": slices.Concat(delta.V...), "output.bias": delta.C,
	}
	require.Greater(t, math.Abs(delta.W[0][0]), 1e-8, "%+v hardly moves", s)

	model, err := train.New[float64](network, x.Cols, 7) // the same seed and names give the same weights
	require.NoError(t, err)
	_, err = model.Fit(t.Context(), x, y, train.Settings{Optimizer: optim.SGD{Rate: 1}, Batch: s.samples, Epochs: 1})
	require.NoError(t, err)

	weights := slices.DeleteFunc(slices.Clone(b.Params()), func(n *gorgonia.Node) bool { return want[n.Name()] == nil })
	require.Len(t, weights, len(want))
	gradients, err := graph.Grad(cost, weights...)
	require.NoError(t, err)
	vm, err := graph.NewMachine(b.Graph())
	require.NoError(t, err)
	require.NoError(t, vm.RunAll())
	require.InDelta(t, update.Error, cost.Value().Data(), 1e-12)
	for k, weight := range weights {
		gradient, err := graph.Float64s(gradients[k].Value())
		require.NoError(t, err)
		before, after := params.Values(weight.Name()), model.Params().Values(weight.Name())
		for i, change := range want[weight.Name()] {
			machine, step = max(machine, math.Abs(change+gradient[i])), max(step, math.Abs(change-(after[i]-before[i])))
		}
	}
	report, err := graph.Check(t.Context(), cost, weights...)
	require.NoError(t, err)
	require.True(t, report.OK(), "%+v\n%s", s, report)
	return machine, step
}
