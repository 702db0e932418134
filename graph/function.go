package graph

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/xigua-nn/xigua/internal/backend"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Function is a compiled graph with its own scratch memory, for one goroutine at a time.
type Function[T Float] struct {
	plan    backend.Plan[T]
	store   *Store[T]
	inputs  []port[T]
	outputs []port[T]
	results []backend.Buffer[T] // by output
	tables  []ir.Data[T]        // by input, during a run
	values  []gorgonia.Value    // that Call returns

	takesIntegers  bool
	updates, draws bool
	stream         translate.Stream // its own if it updates nothing, since it may then run beside others
}

// port is an input or an output. It does not keep the node, which would keep the whole graph.
type port[T Float] struct {
	name  string
	dtype tensor.Dtype
	shape ir.Shape
	room  ir.Data[T] // for elements that must be converted
}

func portsOf[T Float](nodes gorgonia.Nodes) (ports []port[T]) {
	for _, n := range nodes {
		ports = append(ports, port[T]{name: translate.GivenName(n), dtype: n.Dtype(), shape: translate.ShapeOf(n)})
	}
	return ports
}

// Run computes the outputs and makes the updates. It allocates nothing.
// It takes a row-major table for each input, and uses the given rows of each; nil means the first.
// A function with an input of integers needs [Function.Call].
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

var errIntegers = errors.New("the function has an input of integers: use Call, which takes tensors")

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

// Call is [Function.Run] for tensors, or gorgonia's scalars, of the types and shapes that were declared.
// It returns the outputs, which the next call overwrites. After the first, a call allocates nothing.
func (f *Function[T]) Call(inputs ...gorgonia.Value) ([]gorgonia.Value, error) {
	if len(inputs) != len(f.inputs) || slices.ContainsFunc(inputs, isNil) {
		return nil, fmt.Errorf("the function takes %d inputs, none of them nil, but was given %d", len(f.inputs), len(inputs))
	}
	defer clear(f.tables)
	for i, value := range inputs {
		var err error
		if f.tables[i], err = f.inputs[i].read(value); err != nil {
			return nil, fmt.Errorf("input %q: %w", f.inputs[i].name, err)
		}
	}
	if err := f.run(nil, f.tables); err != nil {
		return nil, err
	}
	for i := range f.outputs {
		out := &f.outputs[i]
		if len(f.values) == i {
			f.values = append(f.values, translate.Zeros(out.dtype, out.shape))
		}
		if err := readValue(f.results[i], f.values[i], &out.room); err != nil {
			return nil, err
		}
	}
	return f.values, nil
}

func isNil(v gorgonia.Value) bool {
	return v == nil || reflect.ValueOf(v).Kind() == reflect.Pointer && reflect.ValueOf(v).IsNil()
}

func (p *port[T]) read(value gorgonia.Value) (ir.Data[T], error) {
	if value.Dtype() != p.dtype || !translate.ShapeOfValue(value).Equal(p.shape) {
		return p.room, fmt.Errorf("it must be %v of shape %v, but is %v of shape %v", p.dtype, p.shape, value.Dtype(), translate.ShapeOfValue(value))
	}
	if p.dtype != DtypeOf[T]() && p.room.Len() == 0 {
		p.room = ir.NewData[T](translate.TypeOf(p.dtype), p.shape.Size())
	}
	return translate.DataOf(value, p.room)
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
