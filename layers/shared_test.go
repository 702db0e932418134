package layers_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

func TestALayerOnTwoInputsSharesItsWeights(t *testing.T) {
	params := graph.NewParams[float64](1)
	b := graph.NewBuilder(params, graph.Training)
	left, right, tower := b.Input("left", 1, 2), b.Input("right", 1, 2), layers.Named(layers.Dense, "tower", 1)
	grads, err := graph.Grad(b.Sum(b.Add(tower(b, left), tower(b, right))), b.Params()...)
	require.NoError(t, err)
	require.Equal(t, 3, b.Summary().Weights)
	f, err := graph.NewStore[float64](params, 0).Compile(b, gorgonia.Nodes{left, right}, grads)
	require.NoError(t, err)
	require.NoError(t, f.Run(nil, []float64{1, 2}, []float64{10, 20}))
	slopes := make([]float64, 2)
	f.Read(0, slopes)
	require.Equal(t, []float64{11, 22}, slopes)
	require.Equal(t, 2.0, f.Scalar(1))

	tower(b, b.Input("wider", 1, 3))
	require.ErrorContains(t, b.Err(), `"tower.weight" is declared with shape (2, 1) and then with shape (3, 1)`)
}

// As in PyTorch, each use moves the statistics in turn: the means are 2, 12 and 5, and the variances 2, 8 and 0.
func TestBatchNormOnSeveralInputsFollowsEach(t *testing.T) {
	params := graph.NewParams[float64](1)
	b, store := graph.NewBuilder(params, graph.Training), graph.NewStore[float64](params, 0)
	inputs := gorgonia.Nodes{b.Input("a", 2, 1), b.Input("b", 2, 1), b.Input("c", 2, 1)}
	for _, x := range inputs {
		layers.BatchNorm(b, "norm", x, layers.Norm{Momentum: 0.5})
	}
	f, err := store.Compile(b, inputs, nil)
	require.NoError(t, err)
	require.NoError(t, f.Run(nil, []float64{1, 3}, []float64{10, 14}, []float64{5, 5}))
	require.Equal(t, []float64{5.75}, store.Get("norm.running_mean"))
	require.Equal(t, []float64{2.375}, store.Get("norm.running_var"))
}
