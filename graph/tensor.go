package graph

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// Element is a type that a [Tensor] may hold.
type Element interface {
	float32 | float64 | int | int64 | int32 | uint8 | bool
}

// Tensor is plain data: elements in row-major order, and the lengths of the axes. A scalar has no axes.
// Like a slice, it shares its elements with its copies.
type Tensor struct {
	Shape  []int
	values any // a slice of an Element
}

// Tensors holds tensors by name, such as the inputs and the targets of one batch.
type Tensors = map[string]Tensor

// NewTensor gives values a shape, without copying them. One length may be −1, for whatever fits. With no shape
// the tensor has one axis. A shape that does not fit is an error of the call that is given the tensor.
func NewTensor[E Element](values []E, shape ...int) Tensor {
	if len(shape) == 0 {
		return Tensor{[]int{len(values)}, values}
	}
	shape = slices.Clone(shape)
	others := -ir.Shape(shape).Size()
	if free := slices.Index(shape, -1); free >= 0 && others > 0 && len(values)%others == 0 {
		shape[free] = len(values) / others
	}
	return Tensor{shape, values}
}

// NewScalar returns a tensor with no axes.
func NewScalar[E Element](value E) Tensor { return Tensor{values: []E{value}} }

// Len is the number of elements.
func (t Tensor) Len() int {
	if t.values == nil {
		return 0
	}
	return reflect.ValueOf(t.values).Len()
}

// Float32s returns the tensor's own elements if they are of that type, and otherwise a converted copy. True is 1.
func (t Tensor) Float32s() []float32 { return elements(t, new([]float32)) }

// Float64s is like [Tensor.Float32s].
func (t Tensor) Float64s() []float64 { return elements(t, new([]float64)) }

// Ints is like [Tensor.Float32s]. It rounds floats towards 0.
func (t Tensor) Ints() []int { return elements(t, new([]int)) }

// String gives the shape and the elements.
func (t Tensor) String() string { return fmt.Sprint(ir.Shape(t.Shape), " ", t.values) }

// CopyFrom makes t a copy of another tensor, in t's own memory if that has the same type and size.
func (t *Tensor) CopyFrom(other Tensor) {
	t.setShape(other.Shape)
	if other.values == nil {
		t.values = nil
		return
	}
	from := reflect.ValueOf(other.values)
	if reflect.TypeOf(t.values) != from.Type() || t.Len() != from.Len() {
		t.values = reflect.MakeSlice(from.Type(), from.Len(), from.Len()).Interface()
	}
	reflect.Copy(reflect.ValueOf(t.values), from)
}

func (t *Tensor) setShape(shape []int) {
	if !slices.Equal(t.Shape, shape) {
		t.Shape = slices.Clone(shape)
	}
}

// check fails unless the shape fits the elements, and there are some.
func (t Tensor) check() error {
	if t.Len() == 0 {
		return errors.New("it has no elements")
	}
	rest := t.Len()
	for _, length := range t.Shape { // dividing cannot overflow
		if length < 1 || rest%length != 0 {
			rest = 0
			break
		}
		rest /= length
	}
	if rest != 1 {
		return fmt.Errorf("its %d elements do not fit its shape %v", t.Len(), ir.Shape(t.Shape))
	}
	return nil
}

func (t Tensor) holdsFloats() bool {
	switch t.values.(type) {
	case []float32, []float64:
		return true
	}
	return false
}

type number interface {
	Float | int | int64 | int32 | uint8
}

// elements returns t's own elements, or else converts them into room, which grows as needed.
func elements[To number](t Tensor, room *[]To) []To {
	if own, ok := t.values.([]To); ok {
		return own
	}
	to := slices.Grow((*room)[:0], t.Len())[:t.Len()]
	*room = to
	switch from := t.values.(type) {
	case []float32:
		convertAll(to, from)
	case []float64:
		convertAll(to, from)
	case []int:
		convertAll(to, from)
	case []int64:
		convertAll(to, from)
	case []int32:
		convertAll(to, from)
	case []uint8:
		convertAll(to, from)
	case []bool:
		clear(to)
		for i, isTrue := range from {
			if isTrue {
				to[i] = 1
			}
		}
	}
	return to
}

func convertAll[To, From number](to []To, from []From) {
	for i, x := range from {
		to[i] = To(x)
	}
}

// resized returns t's elements, after replacing them unless they are so many of that type.
func resized[E number](t *Tensor, size int) []E {
	own, ok := t.values.([]E)
	if !ok || len(own) != size {
		own = make([]E, size)
		t.values = own
	}
	return own
}
