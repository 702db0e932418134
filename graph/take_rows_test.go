package graph_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
)

func pairsOf[E graph.Element](values ...E) graph.Tensor { return graph.NewTensor(values, -1, 2) }

func TestTakeRowsKeepsEachType(t *testing.T) {
	taken, err := graph.TakeRows(graph.Tensors{
		"a": pairsOf[float32](1, 2, 3, 4), "b": pairsOf[float64](1, 2, 3, 4), "c": pairsOf(1, 2, 3, 4),
		"d": pairsOf[int64](1, 2, 3, 4), "e": pairsOf[int32](1, 2, 3, 4), "f": pairsOf[uint8](1, 2, 3, 4),
		"g": graph.NewTensor([]bool{false, true}),
	}, []int{1, 1, 0})
	require.NoError(t, err)
	require.Equal(t, graph.Tensors{
		"a": pairsOf[float32](3, 4, 3, 4, 1, 2), "b": pairsOf[float64](3, 4, 3, 4, 1, 2), "c": pairsOf(3, 4, 3, 4, 1, 2),
		"d": pairsOf[int64](3, 4, 3, 4, 1, 2), "e": pairsOf[int32](3, 4, 3, 4, 1, 2), "f": pairsOf[uint8](3, 4, 3, 4, 1, 2),
		"g": graph.NewTensor([]bool{true, true, false}),
	}, taken)
}

func TestTakeRowsNamesMistakes(t *testing.T) {
	for want, examples := range map[string]graph.Tensors{
		"there are no tensors":                  nil,
		`tensor "x": it has no elements`:        {"x": {}},
		`tensor "x": its 3 elements do not fit`: {"x": pairsOf(1, 2, 3)},
		`tensor "x" is a scalar`:                {"x": graph.NewScalar(1)},
		`tensor "y" has 2 rows, but "x" has 1`:  {"x": pairsOf(1, 2), "y": pairsOf(1, 2, 3, 4)},
		"row 2 is not among the 2 rows":         {"x": pairsOf(1, 2, 3, 4)},
		"row -1 is not among the 3 rows":        {"x": pairsOf(1, 2, 3, 4, 5, 6)},
	} {
		_, err := graph.TakeRows(examples, []int{2, -1})
		require.ErrorContains(t, err, want)
	}
}
