package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Slice is [Slice] in the builder's style.
func (b *Builder) Slice(x *gorgonia.Node, ranges ...tensor.Slice) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return translate.Slice(x, ranges) }, x)
}

// Transpose reorders the axes of x: axis i of the result is axis order[i] of x.
func (b *Builder) Transpose(x *gorgonia.Node, order ...int) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return gorgonia.Transpose(x, slices.Clone(order)...) }, x)
}

// Concat joins the parts along an axis; −1 is the last.
func (b *Builder) Concat(axis int, parts ...*gorgonia.Node) *gorgonia.Node {
	if len(parts) == 0 {
		return b.Failf("there is nothing to concatenate")
	}
	return b.define("concat", func(g *ir.Graph, args []*ir.Node) *ir.Node { return g.Concat(axisOf(args[0], axis), args...) }, slices.Clone(parts)...)
}

// GatherRows returns a matrix of the given rows of the operands, which are counted end to end.
// A row is all of a last axis, and −1 gives zeros.
func (b *Builder) GatherRows(rows []int, operands ...*gorgonia.Node) *gorgonia.Node {
	if len(operands) == 0 {
		return b.Failf("there is nothing to gather rows from")
	}
	matrices := make(gorgonia.Nodes, len(operands))
	for i, n := range operands {
		matrices[i] = b.Try(func() *gorgonia.Node {
			shape := translate.ShapeOf(n)
			if len(shape) == 0 || shape.Cols() != translate.ShapeOf(operands[0]).Cols() {
				return b.Failf("cannot take rows from both %s and %s", translate.Describe(operands[0]), translate.Describe(n))
			}
			return b.Reshape(n, shape.Rows(), shape.Cols())
		}, n)
	}
	all := matrices[0]
	if len(matrices) > 1 {
		all = b.Concat(0, matrices...)
	}
	if total := all.Shape()[0]; len(rows) == 0 || slices.Min(rows) < -1 || slices.Max(rows) >= total {
		return b.Failf("cannot take %d rows from %d: there must be some, each from −1 to %d", len(rows), total, total-1)
	}
	numbers := ir.NewData[float64](ir.Int64, len(rows))
	for i, row := range rows {
		numbers.Ints[i] = int64(row)
	}
	return b.define("rows", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		return g.Gather(args[0], g.Literal(numbers, numbers.Len()), 0)
	}, all)
}
