package train

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
)

// Shuffled cuts tensors with one row for each example into batches of a size, as PyTorch's DataLoader does with
// a TensorDataset. Each range over it has every example once, in a new order that the seed decides. The last
// batch takes what is left, and each is a copy.
func Shuffled(examples graph.Tensors, size int, seed uint64) Batches {
	var ranges atomic.Uint64
	return batchesOf(examples, size, func(count int) []int {
		return rand.New(rand.NewPCG(seed, ranges.Add(1))).Perm(count)
	})
}

// InOrder is like [Shuffled] for the examples as they stand, as suits validation.
func InOrder(examples graph.Tensors, size int) Batches {
	return batchesOf(examples, size, func(count int) []int {
		rows := make([]int, count)
		for i := range rows {
			rows[i] = i
		}
		return rows
	})
}

func batchesOf(examples graph.Tensors, size int, order func(count int) []int) Batches {
	return func(yield func(graph.Tensors, error) bool) {
		if size < 1 {
			yield(nil, fmt.Errorf("the size of a batch is %d, but it must be at least 1", size))
			return
		}
		count, err := graph.CountRows(examples)
		if err != nil {
			yield(nil, err)
			return
		}
		for rows := range slices.Chunk(order(count), size) {
			if !yield(graph.TakeRows(examples, rows)) {
				return
			}
		}
	}
}

// HoldOut divides the examples at random, and holds out the given share of them. Both parts are copies.
// For equal shares of each class, or whole groups, give [graph.TakeRows] the rows from package data.
func HoldOut(examples graph.Tensors, share float64, seed uint64) (kept, held graph.Tensors, err error) {
	count, err := graph.CountRows(examples)
	if err != nil {
		return nil, nil, err
	}
	keptRows, heldRows, err := data.HoldOut(count, share, nil, seed)
	if err != nil {
		return nil, nil, err
	}
	if kept, err = graph.TakeRows(examples, keptRows); err != nil {
		return nil, nil, err
	}
	held, err = graph.TakeRows(examples, heldRows)
	return kept, held, err
}
