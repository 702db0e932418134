package graph

import (
	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/translate"
)

// Function is a compiled graph with its own scratch memory, for one goroutine at a time.
type Function[T Float] struct {
	plan    *compile.Plan[T]
	outputs int
	store   *Store[T]

	updates, draws bool
	stream         translate.Stream // its own if it updates nothing, since it may then run beside others
}

// Run computes the outputs and makes the updates. It allocates nothing.
// It takes a row-major table for each input, and uses the given rows of each; nil means the first.
func (f *Function[T]) Run(rows []int, tables ...[]T) error {
	switch {
	case f.updates:
		f.store.stream.Run++
	case f.draws:
		f.stream.Run, f.stream.Sample = f.store.stream.Run, f.store.samples.Add(1)
	}
	return f.plan.Run(rows, tables...)
}

// Profile times each stage of a run, and leaves the variables as they were.
func (f *Function[T]) Profile(rows []int, tables ...[]T) (Profile, error) {
	return f.plan.Profile(rows, tables...)
}

// Outputs is the number of outputs.
func (f *Function[T]) Outputs() int { return f.outputs }

// Read copies an output into values, in row-major order. Like indexing a slice, it and
// [Function.Scalar] panic if there is no such output or no room.
func (f *Function[T]) Read(output int, values []T) { f.plan.Output(output).Read(values) }

// Scalar returns an output that is one number.
func (f *Function[T]) Scalar(output int) T { return f.plan.Output(output).First() }
