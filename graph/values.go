package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Float is a precision that graphs are computed in.
type Float = translate.Float

// Float64s returns a copy of a value's elements, in row-major order. True is 1.
func Float64s(v gorgonia.Value) ([]float64, error) {
	numbers, err := translate.Numbers[float64](v, nil)
	return slices.Clone(numbers), err
}

// DtypeOf returns the tensor.Dtype for T.
func DtypeOf[T Float]() tensor.Dtype { return translate.DtypeOf[T]() }
