package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// GatherRows returns a matrix of the given rows of the operands, which are counted end to end.
// A row is all of a last axis, and −1 gives zeros.
func (b *Builder) GatherRows(rows []int, operands ...*gorgonia.Node) *gorgonia.Node {
	if len(operands) == 0 {
		return b.Failf("there is nothing to gather rows from")
	}
	return b.declare(func() (*gorgonia.Node, error) { return translate.GatherRows(rows, operands...) }, operands...)
}

// LookUp returns the rows of a matrix whose numbers are the values of indices, along a new last axis.
// An index that is no row's number is an error of the run.
func (b *Builder) LookUp(matrix, indices *gorgonia.Node) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return translate.LookUp(matrix, indices) }, matrix, indices)
}

// Slice is [Slice] in the builder's style.
func (b *Builder) Slice(x *gorgonia.Node, ranges ...tensor.Slice) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return translate.Slice(x, ranges) }, x)
}

// Transpose reorders the axes of x: axis i of the result is axis order[i] of x.
func (b *Builder) Transpose(x *gorgonia.Node, order ...int) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return gorgonia.Transpose(x, slices.Clone(order)...) }, x)
}
