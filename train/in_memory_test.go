package train_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
)

var tenNumbers = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}

func tenExamples() graph.Tensors {
	return graph.Tensors{"number": graph.NewTensor(tenNumbers), "twin": graph.NewTensor(tenNumbers, 10, 1)}
}

func numbersIn(t *testing.T, batches train.Batches) (numbers [][]int) {
	for batch, err := range batches {
		require.NoError(t, err)
		require.Equal(t, batch["number"].Ints(), batch["twin"].Ints())
		numbers = append(numbers, batch["number"].Ints())
	}
	return numbers
}

func TestInOrderCutsTheExamples(t *testing.T) {
	require.Equal(t, [][]int{{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9}}, numbersIn(t, train.InOrder(tenExamples(), 4)))
}

func TestShuffledHasANewSeededOrderInEachRange(t *testing.T) {
	batches, again := train.Shuffled(tenExamples(), 4, 1), train.Shuffled(tenExamples(), 4, 1)
	first, second := numbersIn(t, batches), numbersIn(t, batches)
	require.ElementsMatch(t, tenNumbers, slices.Concat(first...))
	require.ElementsMatch(t, tenNumbers, slices.Concat(second...))
	require.NotEqual(t, first, second)
	require.NotEqual(t, first, numbersIn(t, train.Shuffled(tenExamples(), 4, 2)))
	for _, err := range again {
		require.NoError(t, err)
		break // a range that is cut short counts as one
	}
	require.Equal(t, second, numbersIn(t, again))
}

func TestHoldOutDividesTensors(t *testing.T) {
	kept, held, err := train.HoldOut(tenExamples(), 0.3, 1)
	require.NoError(t, err)
	require.Equal(t, []int{3, 1}, held["twin"].Shape)
	require.ElementsMatch(t, tenNumbers, slices.Concat(kept["number"].Ints(), held["twin"].Ints()))
	_, _, err = train.HoldOut(tenExamples(), 30, 1)
	require.ErrorContains(t, err, "30")
}

func TestBatchesInMemoryYieldMistakes(t *testing.T) {
	for want, batches := range map[string]train.Batches{
		"the size of a batch is 0": train.Shuffled(tenExamples(), 0, 1),
		"there are no tensors":     train.InOrder(nil, 4),
	} {
		var errs []error
		for _, err := range batches {
			errs = append(errs, err)
		}
		require.Len(t, errs, 1)
		require.ErrorContains(t, errs[0], want)
	}
}
