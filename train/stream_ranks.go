package train

import (
	"context"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
)

// vote has the answer from the last poll.
func (f *stream[T]) vote(bool) bool { return f.mustStop }

// poll counts the ranks that have batches, and notes whether any is to stop.
func (f *stream[T]) poll(ctx context.Context, hasBatches bool) (workers int, err error) {
	f.tallies = [2]float64{}
	if hasBatches {
		f.tallies[0] = 1
	}
	if ctx.Err() != nil {
		f.tallies[1] = 1
	}
	err = ranks.Sum(f.ranks, f.tallies[:])
	f.mustStop = f.tallies[1] > 0
	return int(f.tallies[0]), err
}

// compareRanks has every rank declare the step, once, and checks that they start from the same parameters.
// A rank with no batch goes by the shapes of another's.
func (f *stream[T]) compareRanks(group []graph.Tensors) error {
	if f.hasCompared || f.ranks == nil {
		return nil
	}
	f.hasCompared = true
	var batch graph.Tensors
	var shapes map[string][]int
	if group != nil {
		batch, shapes = group[0], map[string][]int{}
	}
	for name, t := range batch {
		shapes[name] = t.Shape
	}
	all, err := ranks.Gather(f.ranks, shapes)
	if err != nil {
		return err
	}
	if group == nil {
		batch = zerosOf(all[slices.IndexFunc(all, func(shapes map[string][]int) bool { return shapes != nil })])
	}
	if _, err := f.owner.parts.For(batch); err != nil {
		return err
	}
	var sum uint32
	for _, name := range f.owner.learned {
		for _, values := range f.owner.session.param(name).Chunks {
			sum = checksum(sum, values)
		}
	}
	return f.ranks.Agree("their networks or starting weights", f.owner.learned, f.owner.terms, f.owner.count, f.owner.rate, sum)
}

// zerosOf returns a batch that suits inputs of any type.
func zerosOf(shapes map[string][]int) graph.Tensors {
	batch := graph.Tensors{}
	for name, shape := range shapes {
		size := 1
		for _, length := range shape {
			size *= max(length, 0)
		}
		batch[name] = graph.NewTensor(make([]uint8, size), shape...)
	}
	return batch
}
