package graph_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func TestAReshapedValueFollowsItsOperandThroughARecompilation(t *testing.T) {
	x := variable(G.NewGraph(), tensor.Float64, "x", []float64{1, 2, 3, 4, 5, 6}, 2, 3)
	dropped := G.Must(graph.Dropout(x, 0.5))
	once := G.Must(G.Reshape(dropped, tensor.Shape{3, 2}))
	twice := G.Must(G.Reshape(once, tensor.Shape{6}))
	m, err := graph.NewMachine(x.Graph())
	require.NoError(t, err)
	for range 2 {
		require.NoError(t, m.RunAll())
		require.Equal(t, values(t, dropped.Value()), values(t, twice.Value()))
	}
	run(t, x.Graph(), graph.EvalMode())
	require.NoError(t, m.RunAll())
	for _, n := range []*G.Node{dropped, once, twice} {
		require.Equal(t, []int(n.Shape()), []int(n.Value().Shape()))
		require.Equal(t, []float64{1, 2, 3, 4, 5, 6}, values(t, n.Value()))
	}
}
