package optim_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func TestLBFGSOnKnownFunctions(t *testing.T) {
	type node = *gorgonia.Node
	for name, c := range map[string]struct {
		f    func(b *graph.Builder, x, y node) node
		want []float64
	}{
		"Rosenbrock's valley": {func(b *graph.Builder, x, y node) node {
			return b.Add(b.Apply(gorgonia.Square, b.Sub(b.Const(1), x)), b.Scale(100, b.Apply(gorgonia.Square, b.Sub(y, b.Mul(x, x)))))
		}, []float64{1, 1}},
		"NaN beyond the minimum": {func(b *graph.Builder, x, y node) node {
			return b.Sub(b.Scale(100, b.Sub(y, x)), b.Add(b.Apply(gorgonia.Log, b.Scale(-1, x)), b.Apply(gorgonia.Log, y)))
		}, []float64{-0.01, 0.01}},
		"a kink": {func(b *graph.Builder, x, y node) node {
			return b.Add(b.Apply(gorgonia.Abs, b.Sub(x, b.Const(2))), b.Apply(gorgonia.Abs, b.Sub(y, b.Const(3))))
		}, []float64{2, 3}},
	} {
		params := graph.NewParams[float64](0)
		_, err := optim.Minimize[float64](t.Context(), params, func(b *graph.Builder) node {
			return b.Sum(c.f(b, b.Param("x", layers.Constant(-1.2), 1), b.Param("y", layers.Constant(1), 1)))
		}, optim.Settings{Search: optim.Restarts{Starts: 1}, Optimizer: optim.LBFGS{}})
		require.NoError(t, err, name)
		require.InDeltaSlice(t, c.want, allWeights(params), 1e-6, name)
	}
}

func TestLBFGSStopsLikeAnyFit(t *testing.T) {
	x, y := numbers[float64](1, 12, 2), numbers[float64](2, 12, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	results := map[train.Reason][]float64{}
	for reason, s := range map[train.Reason]train.Settings{
		train.EpochLimit: {Epochs: 3},
		train.Interrupted: {OnProgress: func(p train.Progress) {
			if p.Step == 3 {
				cancel()
			}
		}},
		train.EarlyStop:    {Validation: []int{8, 9, 10, 11}, Patience: 3},
		train.SmallUpdates: {MinUpdate: 0.2},
		train.Converged:    {Optimizer: optim.LBFGS{Tolerance: 0.05}},
	} {
		m, own := smallModel[float64](t), t.Context()
		if s.Optimizer == nil {
			s.Optimizer = optim.LBFGS{}
		}
		if reason == train.Interrupted {
			own = ctx
		}
		history, err := m.Fit(own, x, y, s)
		require.Equal(t, own.Err(), err)
		require.Equal(t, reason, history.Reason)
		for i, e := range history.Epochs[1:] {
			require.Less(t, e.Loss, history.Epochs[i].Loss)
		}
		results[reason] = allWeights(m.Params())
	}
	require.Equal(t, results[train.EpochLimit], results[train.Interrupted])

	m := smallModel[float64](t)
	_, err := m.Fit(ctx, x, y, train.Settings{Optimizer: optim.LBFGS{}})
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, allWeights(smallModel[float64](t).Params()), allWeights(m.Params()))
}

func TestLBFGSRefusesWhatItCannotMinimise(t *testing.T) {
	for want, layer := range map[string]layers.Layer{
		"this one is random":                   layers.With(layers.Dropout, 0.3),
		`statistics such as "bn.running_mean"`: layers.Named(layers.BatchNorm, "bn", layers.Norm{}),
		"not finite at the starting weights":   func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Apply(gorgonia.Log, x) },
	} {
		m, err := train.New[float64](train.Network{Forward: layers.Sequential(layer, small.Forward), Loss: small.Loss}, 2, 0)
		require.NoError(t, err)
		_, err = m.Fit(t.Context(), numbers[float64](1, 12, 2), numbers[float64](2, 12, 1), train.Settings{Optimizer: optim.LBFGS{}})
		require.ErrorContains(t, err, want)
	}
}
