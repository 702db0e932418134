package graph

import (
	"fmt"
	"unsafe"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Float is the type of a graph's numbers.
type Float interface{ float32 | float64 }

// DtypeOf returns the tensor.Dtype for T.
func DtypeOf[T Float]() tensor.Dtype {
	if unsafe.Sizeof(T(0)) == 4 {
		return tensor.Float32
	}
	return tensor.Float64
}

func shapeOf(n *gorgonia.Node) ir.Shape { return ir.Shape(n.Shape()) }

// valueOf returns the elements of a leaf's value in row-major order.
func valueOf[T Float](n *gorgonia.Node, size int) ([]T, error) {
	if err := checkValue(n, DtypeOf[T](), size); err != nil {
		return nil, err
	}
	return elements[T](n.Value())
}

// checkValue checks what gorgonia.Let does not.
func checkValue(n *gorgonia.Node, dtype tensor.Dtype, size int) error {
	switch v := n.Value(); {
	case v == nil:
		return fmt.Errorf("%s has no value: give it one with gorgonia.Let", describe(n))
	case v.Dtype() != dtype:
		return fmt.Errorf("%s is %v, but its value is %v", describe(n), dtype, v.Dtype())
	case v.Shape().TotalSize() != size:
		return fmt.Errorf("%s has a value of shape %v", describe(n), ir.Shape(v.Shape()))
	}
	return nil
}

// elements returns v's numbers in row-major order. Unless v is a view, it is v's own memory.
func elements[T Float](v gorgonia.Value) ([]T, error) {
	switch v := v.(type) {
	case *gorgonia.F32:
		return unsafe.Slice((*T)(unsafe.Pointer(v)), 1), nil
	case *gorgonia.F64:
		return unsafe.Slice((*T)(unsafe.Pointer(v)), 1), nil
	case *tensor.Dense:
		size := v.Shape().TotalSize()
		if !v.RequiresIterator() && v.DataOrder().IsRowMajor() && v.DataSize() == size || size == 1 {
			return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Raw))), size), nil
		}
		values := make([]T, size)
		at := make([]int, v.Dims())
		for i := range values {
			for axis, rest := len(at)-1, i; axis >= 0; axis-- {
				at[axis], rest = rest%v.Shape()[axis], rest/v.Shape()[axis]
			}
			element, err := v.At(at...)
			if err != nil {
				return nil, err
			}
			values[i] = element.(T)
		}
		return values, nil
	}
	return nil, fmt.Errorf("values of type %T are not supported", v)
}

// Float64s returns a copy of a float32 or float64 value's numbers, in row-major order.
func Float64s(v gorgonia.Value) ([]float64, error) {
	switch {
	case v == nil:
		return nil, fmt.Errorf("there is no value")
	case v.Dtype() == tensor.Float32:
		values, err := elements[float32](v)
		return convert[float64](values), err
	case v.Dtype() == tensor.Float64:
		values, err := elements[float64](v)
		return convert[float64](values), err
	}
	return nil, fmt.Errorf("values of type %v are not supported", v.Dtype())
}

func convert[To, From Float](values []From) []To {
	result := make([]To, len(values))
	for i, x := range values {
		result[i] = To(x)
	}
	return result
}

// newValue returns zeros of n's shape, and their memory.
func newValue[T Float](n *gorgonia.Node) (gorgonia.Value, []T) {
	values := make([]T, shapeOf(n).Size())
	switch {
	case !n.IsScalar():
		return tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(values)), values
	case DtypeOf[T]() == tensor.Float32:
		return (*gorgonia.F32)(unsafe.Pointer(&values[0])), values
	}
	return (*gorgonia.F64)(unsafe.Pointer(&values[0])), values
}

// newDense returns a tensor of the given precision that holds a copy of values.
func newDense(dtype tensor.Dtype, values []float64, shape []int) *tensor.Dense {
	if dtype == tensor.Float32 {
		return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(convert[float32](values)))
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(convert[float64](values)))
}
