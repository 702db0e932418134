package translate

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Float is a precision that graphs are computed in.
type Float = ir.Float

// dtypes are the types that a node may have.
var dtypes = []tensor.Dtype{tensor.Float32, tensor.Float64, tensor.Int, tensor.Int64, tensor.Int32, tensor.Uint8, tensor.Bool}

var types = map[tensor.Dtype]ir.Type{
	tensor.Float32: ir.Float32, tensor.Float64: ir.Float64, tensor.Int: ir.Int64, tensor.Int64: ir.Int64,
	tensor.Int32: ir.Int32, tensor.Uint8: ir.Uint8, tensor.Bool: ir.Bool,
}

// CheckDtype returns an error unless a node may have the type.
func CheckDtype(dtype tensor.Dtype) error {
	if !slices.Contains(dtypes, dtype) {
		return fmt.Errorf("the type %v is not supported, only %v", dtype, dtypes)
	}
	return nil
}

// TypeOf returns the IR's type for a supported one.
func TypeOf(dtype tensor.Dtype) ir.Type { return types[dtype] }

// IsFloat reports whether dtype is float32 or float64.
func IsFloat(dtype tensor.Dtype) bool { return dtype == tensor.Float32 || dtype == tensor.Float64 }

// DtypeOf returns the tensor.Dtype for T.
func DtypeOf[T Float]() tensor.Dtype {
	if unsafe.Sizeof(T(0)) == 4 {
		return tensor.Float32
	}
	return tensor.Float64
}

// ShapeOf returns n's shape.
func ShapeOf(n *gorgonia.Node) ir.Shape { return ir.Shape(n.Shape()) }

// ShapeOfValue returns v's shape.
func ShapeOfValue(v gorgonia.Value) ir.Shape { return ir.Shape(v.Shape()) }

// ReadLeaf returns the elements of a leaf as [DataOf] does, after checking what gorgonia.Let does not.
func ReadLeaf[T Float](leaf Leaf, buffer ir.Data[T]) (ir.Data[T], error) {
	n := leaf.Node
	if n == nil {
		return DataOf(leaf.State, buffer)
	}
	switch v := n.Value(); {
	case v == nil:
		return buffer, fmt.Errorf("%s has no value: give it one with gorgonia.Let", Describe(n))
	case v.Dtype() != n.Dtype():
		return buffer, fmt.Errorf("%s is %v, but its value is %v", Describe(n), n.Dtype(), v.Dtype())
	case v.Shape().TotalSize() != leaf.Size:
		return buffer, fmt.Errorf("%s has a value of shape %v", Describe(n), ir.Shape(v.Shape()))
	}
	data, err := DataOf(n.Value(), buffer)
	if err != nil {
		return buffer, fmt.Errorf("%s: %w", Describe(n), err)
	}
	return data, nil
}

// LeafValues returns a copy of the elements of each leaf, from a slot onwards.
func (t *Translator) LeafValues(from int) (slots []ir.Value, err error) {
	for _, leaf := range t.Leaves[from:] {
		data, err := ReadLeaf(leaf, ir.Value{})
		if err != nil {
			return nil, err
		}
		slots = append(slots, ir.Value{Floats: slices.Clone(data.Floats), Ints: slices.Clone(data.Ints)})
	}
	return slots, nil
}

// DataOf is [Numbers], but integers stay integers.
func DataOf[T Float](v gorgonia.Value, buffer ir.Data[T]) (data ir.Data[T], err error) {
	if v == nil || !TypeOf(v.Dtype()).IsInteger() {
		data.Floats, err = Numbers(v, buffer.Floats)
	} else {
		data.Ints, err = converted(v, buffer.Ints)
	}
	return data, err
}

// Memory returns v's own numbers if they are Ts in row-major order, and otherwise nil.
func Memory[T Float](v gorgonia.Value) []T {
	if first := start(v); first != nil && v.Dtype() == DtypeOf[T]() {
		return unsafe.Slice((*T)(first), v.Shape().TotalSize())
	}
	return nil
}

// start points to v's elements if they follow each other in row-major order, and is nil otherwise.
func start(v gorgonia.Value) unsafe.Pointer {
	switch v := v.(type) {
	case gorgonia.Scalar:
		return reflect.ValueOf(v).UnsafePointer()
	case *tensor.Dense:
		if size := v.Shape().TotalSize(); size == 1 || !v.RequiresIterator() && v.DataOrder().IsRowMajor() && v.DataSize() == size {
			return unsafe.Pointer(unsafe.SliceData(v.Raw))
		}
	}
	return nil
}

// Numbers returns v's elements in row-major order: v's own memory if that will do, and otherwise a
// copy, in buffer if that has room.
func Numbers[T Float](v gorgonia.Value, buffer []T) ([]T, error) {
	if v == nil {
		return nil, errors.New("there is no value")
	}
	if packed, ok := v.(interface{ Dense() *tensor.Dense }); ok { // a model's weight, in the back end's layout
		v = packed.Dense()
	}
	if own := Memory[T](v); own != nil {
		return own, nil
	}
	return converted(v, buffer)
}

// converted copies v's elements, into buffer if that has room.
func converted[T Float | int64](v gorgonia.Value, buffer []T) ([]T, error) {
	if start(v) == nil {
		var err error
		if v, err = compact(v); err != nil {
			return nil, err
		}
	}
	size := v.Shape().TotalSize()
	numbers := slices.Grow(buffer[:0], size)[:size]
	switch from := start(v); v.Dtype() {
	case tensor.Float32:
		return numbers, widen(numbers, (*float32)(from), false)
	case tensor.Float64:
		return numbers, widen(numbers, (*float64)(from), false)
	case tensor.Int:
		return numbers, widen(numbers, (*int)(from), true)
	case tensor.Int64:
		return numbers, widen(numbers, (*int64)(from), true)
	case tensor.Int32:
		return numbers, widen(numbers, (*int32)(from), true)
	case tensor.Uint8, tensor.Bool:
		return numbers, widen(numbers, (*uint8)(from), true)
	}
	return nil, fmt.Errorf("values of type %v are not supported", v.Dtype())
}

type element interface {
	Float | int | int64 | int32 | uint8
}

func widen[T Float | int64, E element](to []T, first *E, exactly bool) error {
	for i, x := range unsafe.Slice(first, len(to)) {
		if to[i] = T(x); exactly && E(to[i]) != x {
			return fmt.Errorf("%v is too large to be held exactly in %T", x, to[i])
		}
	}
	return nil
}

// compact copies a view into row-major order.
func compact(v gorgonia.Value) (gorgonia.Value, error) {
	view, ok := v.(*tensor.Dense)
	if !ok {
		return nil, fmt.Errorf("values of type %T are not supported", v)
	}
	result, at := tensor.New(tensor.Of(v.Dtype()), tensor.WithShape(v.Shape()...)), make([]int, view.Dims())
	for i := range v.Shape().TotalSize() {
		for axis, rest := len(at)-1, i; axis >= 0; axis-- {
			at[axis], rest = rest%v.Shape()[axis], rest/v.Shape()[axis]
		}
		x, err := view.At(at...)
		if err != nil {
			return nil, err
		}
		result.Set(i, x)
	}
	return result, nil
}

// FillData is [Fill] for elements of v's kind.
func FillData[T Float](v gorgonia.Value, data ir.Data[T]) error {
	if data.Ints != nil {
		return Fill(v, data.Ints)
	}
	return Fill(v, data.Floats)
}

// Fill overwrites v, which is no view, with numbers.
func Fill[T Float | int64](v gorgonia.Value, numbers []T) error {
	to := start(v)
	if to == nil || v.Shape().TotalSize() != len(numbers) {
		return fmt.Errorf("cannot write %d numbers to a view or to shape %v", len(numbers), v.Shape())
	}
	switch v.Dtype() {
	case tensor.Float32:
		narrow((*float32)(to), numbers)
	case tensor.Float64:
		narrow((*float64)(to), numbers)
	case tensor.Int:
		narrow((*int)(to), numbers)
	case tensor.Int64:
		narrow((*int64)(to), numbers)
	case tensor.Int32:
		narrow((*int32)(to), numbers)
	case tensor.Uint8, tensor.Bool:
		narrow((*uint8)(to), numbers)
	default:
		return fmt.Errorf("values of type %v are not supported", v.Dtype())
	}
	return nil
}

func narrow[T Float | int64, E element](first *E, numbers []T) {
	to := unsafe.Slice(first, len(numbers))
	for i, x := range numbers {
		to[i] = E(x)
	}
}

// NewValue returns zeros of n's type and shape.
func NewValue(n *gorgonia.Node) gorgonia.Value {
	if n.IsScalar() {
		return Zeros(n.Dtype(), nil)
	}
	return tensor.New(tensor.Of(n.Dtype()), tensor.WithShape(n.Shape()...))
}

// Zeros is [NewValue] for a type and a shape.
func Zeros(dtype tensor.Dtype, shape ir.Shape) gorgonia.Value {
	if len(shape) > 0 {
		return tensor.New(tensor.Of(dtype), tensor.WithShape(shape...))
	}
	return map[tensor.Dtype]gorgonia.Value{
		tensor.Float32: new(gorgonia.F32), tensor.Float64: new(gorgonia.F64), tensor.Int: new(gorgonia.I), tensor.Int64: new(gorgonia.I64),
		tensor.Int32: new(gorgonia.I32), tensor.Uint8: new(gorgonia.U8), tensor.Bool: new(gorgonia.B),
	}[dtype]
}

// NewDense returns a tensor of a supported type that holds a copy of numbers, as many as shape has.
func NewDense(dtype tensor.Dtype, numbers []float64, shape []int) *tensor.Dense {
	t := tensor.New(tensor.Of(dtype), tensor.WithShape(shape...))
	_ = Fill(t, numbers) // it is no view
	return t
}
