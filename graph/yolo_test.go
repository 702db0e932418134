package graph_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func yoloCase(masks ...int) opCase {
	return unary("yolo", func(x *G.Node) (*G.Node, error) {
		return G.YOLOv3(x, []float32{10, 13, 16, 30, 33, 23}, masks, 96, 2, 0.5)
	}, 1, 14, 3, 3)
}

func TestYOLORunsThroughItsOwnKernel(t *testing.T) {
	_, want := yoloCase(0, 1).build(t, tensor.Float32)
	require.NoError(t, G.NewTapeMachine(want.Graph()).RunAll())
	inputs, out := yoloCase(0, 1).build(t, tensor.Float32)
	run(t, out.Graph())
	require.Equal(t, values(t, want.Value()), values(t, out.Value()))

	_, err := graph.Grad(G.Must(G.Sum(out)), inputs...)
	require.ErrorContains(t, err, "yoloOp has no derivative rule")
	_, out = yoloCase(0, 1).build(t, tensor.Float64)
	_, err = graph.NewMachine(out.Graph())
	require.ErrorContains(t, err, "float32 only")
	_, out = yoloCase(1, 2).build(t, tensor.Float32)
	_, err = graph.NewMachine(out.Graph())
	require.ErrorContains(t, err, "whatever its masks say")
}
