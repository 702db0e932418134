package graph

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/plancache"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// InputSpec describes an input of a [SymbolicFunction].
type InputSpec struct {
	Name string

	// Shape lists the lengths of the axes, each a number or a symbol: "batch, steps, 64". Axes with the same
	// symbol must be equally long, in all the inputs. A scalar has none.
	Shape string

	// Dtype defaults to the store's precision.
	Dtype tensor.Dtype
}

// mostSymbols is how many different symbols the inputs may have.
const mostSymbols = 8

// sizes holds the length that each symbol stands for.
type sizes [mostSymbols]int

// axis is a fixed length, or else a symbol by its number.
type axis struct{ length, symbol int }

// SymbolicFunction is a [Function] for inputs of any size that its symbols allow. It compiles a plan for each
// size that it meets, and keeps the last 64 to 256. It is for one goroutine at a time.
type SymbolicFunction[T Float] struct {
	store   *Store[T]
	mode    Mode
	specs   []InputSpec
	declare func(b *Builder, inputs gorgonia.Nodes) gorgonia.Nodes

	symbols []string
	axes    [][]axis // by input
	plans   plancache.Cache[sizes, Function[T]]
	arena   compile.SharedArena[T]
}

// Symbolic returns a function that maps the inputs to the outputs that declare returns, and makes its updates.
// declare is called for each new size, with nodes of that size, so it may compute with their shapes as with any
// numbers. It must declare the same parameters and states, of the same shapes, each time, and compile nothing
// in the store itself.
func (s *Store[T]) Symbolic(mode Mode, inputs []InputSpec, declare func(b *Builder, inputs gorgonia.Nodes) gorgonia.Nodes) (*SymbolicFunction[T], error) {
	if declare == nil {
		return nil, errors.New("the function that declares the graph is nil")
	}
	f := &SymbolicFunction[T]{store: s, mode: mode, specs: slices.Clone(inputs), declare: declare}
	for i := range f.specs {
		spec := &f.specs[i]
		spec.Dtype = cmp.Or(spec.Dtype, DtypeOf[T]())
		axes, err := f.parseShape(spec.Shape)
		if err = cmp.Or(err, translate.CheckDtype(spec.Dtype)); err != nil {
			return nil, fmt.Errorf("input %q: %w", spec.Name, err)
		}
		f.axes = append(f.axes, axes)
	}
	return f, nil
}

func (f *SymbolicFunction[T]) parseShape(shape string) (axes []axis, err error) {
	for _, word := range strings.Fields(strings.ReplaceAll(shape, ",", " ")) {
		if length, err := strconv.Atoi(word); err == nil && length > 0 {
			axes = append(axes, axis{length: length})
			continue
		}
		if !token.IsIdentifier(word) && !token.IsKeyword(word) {
			return nil, fmt.Errorf("%q in the shape %q is neither a length from 1 up nor a name such as batch", word, shape)
		}
		if !slices.Contains(f.symbols, word) {
			f.symbols = append(f.symbols, word)
		}
		if len(f.symbols) > mostSymbols {
			return nil, fmt.Errorf("the inputs may have at most %d symbols, but they have %q", mostSymbols, f.symbols)
		}
		axes = append(axes, axis{symbol: slices.Index(f.symbols, word)})
	}
	return axes, nil
}

// Call is [Function.Call]. For sizes whose plan it still has, it allocates nothing.
func (f *SymbolicFunction[T]) Call(inputs ...gorgonia.Value) ([]gorgonia.Value, error) {
	lengths, err := f.measure(inputs)
	if err != nil {
		return nil, err
	}
	plan := f.plans.Get(lengths)
	if plan == nil {
		if plan, err = f.compile(inputs); err != nil {
			return nil, err
		}
		size := 1
		for _, length := range lengths[:len(f.symbols)] {
			size *= length
		}
		f.plans.Put(lengths, plan, size)
	}
	return plan.Call(inputs...)
}

// measure returns the lengths that the inputs give the symbols.
func (f *SymbolicFunction[T]) measure(inputs []gorgonia.Value) (lengths sizes, err error) {
	if len(inputs) != len(f.specs) {
		return lengths, fmt.Errorf("the function takes %d inputs, but was given %d", len(f.specs), len(inputs))
	}
	fits := func(length int, a axis) bool { return length > 0 && (a.length == 0 || a.length == length) }
	for i, value := range inputs {
		spec := &f.specs[i]
		switch {
		case isNil(value):
			return lengths, fmt.Errorf("input %q is nil", spec.Name)
		case value.Dtype() != spec.Dtype:
			return lengths, fmt.Errorf("input %q must be %v, but is %v", spec.Name, spec.Dtype, value.Dtype())
		case !slices.EqualFunc(value.Shape(), f.axes[i], fits):
			return lengths, fmt.Errorf("input %q must have shape (%s), but has %v", spec.Name, spec.Shape, translate.ShapeOfValue(value))
		}
		shape := value.Shape()
		for k, a := range f.axes[i] {
			switch {
			case a.length > 0:
			case lengths[a.symbol] == 0:
				lengths[a.symbol] = shape[k]
			case lengths[a.symbol] != shape[k]:
				return lengths, fmt.Errorf("input %q of shape (%s) has %v, but an earlier axis has made %s %d",
					spec.Name, spec.Shape, translate.ShapeOfValue(value), f.symbols[a.symbol], lengths[a.symbol])
			}
		}
	}
	return lengths, nil
}

func (f *SymbolicFunction[T]) compile(values []gorgonia.Value) (*Function[T], error) {
	f.store.compiling.Lock()
	defer f.store.compiling.Unlock()
	b := NewBuilder(f.store.Params, f.mode)
	var inputs, outputs gorgonia.Nodes
	for i, spec := range f.specs {
		inputs = append(inputs, b.InputOf(spec.Dtype, spec.Name, values[i].Shape()...))
	}
	b.Try(func() *gorgonia.Node {
		outputs = f.declare(b, slices.Clone(inputs))
		return nil
	})
	return f.store.compile(b, inputs, outputs, &f.arena)
}
