package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/backend"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Function is a compiled graph with its own scratch memory, for one goroutine at a time.
type Function[T Float] struct {
	plan    backend.Plan[T]
	store   *Store[T]
	inputs  []port[T]
	outputs []port[T]
	results []backend.Buffer[T] // by output
	tables  []ir.Data[T]        // by input, during a run

	takesIntegers  bool
	updates, draws bool
	stream         translate.Stream // its own if it updates nothing, since it may then run beside others
}

// port is an input or an output. It does not keep the node, which would keep the whole graph.
type port[T Float] struct {
	name      string
	isInteger bool
	shape     ir.Shape
	room      ir.Data[T] // for elements that must be converted
}

func portsOf[T Float](nodes gorgonia.Nodes) (ports []port[T]) {
	for _, n := range nodes {
		ports = append(ports, port[T]{name: translate.GivenName(n), isInteger: translate.TypeOf(n.Dtype()).IsInteger(), shape: translate.ShapeOf(n)})
	}
	return ports
}

// Run computes the outputs and makes the updates. It allocates nothing.
// It takes a row-major table for each input, and uses the given rows of each; nil means the first.
// A function with an input of integers needs [Function.RunOn].
func (f *Function[T]) Run(rows []int, tables ...[]T) error {
	given, err := f.point(tables)
	if err == nil {
		err = f.run(rows, given)
	}
	for i := range given {
		given[i].Floats = nil
	}
	return err
}

func (f *Function[T]) point(tables [][]T) ([]ir.Data[T], error) {
	if f.takesIntegers {
		return nil, errIntegers
	}
	given := f.tables[:min(len(tables), len(f.tables))]
	for i := range given {
		given[i].Floats = tables[i]
	}
	return given, nil
}

var errIntegers = errors.New("the function has an input of integers: use RunOn, which takes tensors")

func (f *Function[T]) run(rows []int, tables []ir.Data[T]) error {
	switch {
	case f.updates:
		f.store.stream.Run++
	case f.draws:
		f.stream.Run, f.stream.Sample = f.store.stream.Run, f.store.samples.Add(1)
	}
	err := f.plan.Run(rows, tables)
	if err != nil && f.updates { // so that skipping a bad batch changes no later mask
		f.store.stream.Run--
	}
	return err
}

// RunOn is [Function.Run] for tensors, which it finds by the names of the inputs, and converts. After the
// first time it allocates nothing.
func (f *Function[T]) RunOn(batch Tensors) error {
	defer clear(f.tables)
	for i := range f.inputs {
		var err error
		if f.tables[i], err = f.inputs[i].read(batch); err != nil {
			return err
		}
	}
	return f.run(nil, f.tables)
}

func (p *port[T]) read(batch Tensors) (ir.Data[T], error) {
	t, err := inputOf(batch, p.name, p.isInteger)
	switch {
	case err != nil:
		return ir.Data[T]{}, err
	case !p.shape.Equal(t.Shape) && (len(p.shape) > 0 || t.Len() > 1):
		return ir.Data[T]{}, fmt.Errorf("input %q must have shape %v, but has %v", p.name, p.shape, ir.Shape(t.Shape))
	case p.isInteger:
		return ir.Data[T]{Ints: elements(t, &p.room.Ints)}, nil
	}
	return ir.Data[T]{Floats: elements(t, &p.room.Floats)}, nil
}

// ReadTensor is [Function.Read] into a tensor of ints, or else of Ts. It uses the tensor's memory if that has the
// right type and size, and otherwise replaces it.
func (f *Function[T]) ReadTensor(output int, into *Tensor) {
	p, size := &f.outputs[output], f.results[output].Size()
	into.setShape(p.shape)
	if !p.isInteger {
		f.results[output].Read(resized[T](into, size))
		return
	}
	p.room.Ints = slices.Grow(p.room.Ints[:0], size)[:size]
	f.results[output].ReadInts(p.room.Ints)
	convertAll(resized[int](into, size), p.room.Ints)
}

// readValue copies a buffer into a value, through room if its elements must be converted.
func readValue[T Float](from backend.Buffer[T], into gorgonia.Value, room *ir.Data[T]) error {
	if own := translate.Memory[T](into); len(own) == from.Size() {
		from.Read(own)
		return nil
	}
	if room.Len() != from.Size() {
		*room = ir.NewData[T](translate.TypeOf(into.Dtype()), from.Size())
	}
	backend.Read(from, *room)
	return translate.FillData(into, *room)
}

// Profile times each stage of a run, and leaves the variables as they were.
func (f *Function[T]) Profile(rows []int, tables ...[]T) (Profile, error) {
	defer clear(f.tables)
	given, err := f.point(tables)
	if err != nil {
		return Profile{}, err
	}
	return profile(f.plan, rows, given)
}

// Outputs is the number of outputs.
func (f *Function[T]) Outputs() int { return len(f.outputs) }

// Read copies an output into values, in row-major order; integers are converted. Like indexing a slice, it and
// [Function.Scalar] panic if there is no such output or no room.
func (f *Function[T]) Read(output int, values []T) { f.results[output].Read(values) }

// Scalar returns an output that is one number.
func (f *Function[T]) Scalar(output int) T { return f.results[output].First() }
