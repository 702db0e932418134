package graph

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// indexed defines an op whose second operand is indices into an axis of the first.
func (b *Builder) indexed(name string, axis int, op func(g *ir.Graph, args []*ir.Node, axis int) *ir.Node, operands ...*gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		label := fmt.Sprintf("%s(%s, %s)", name, translate.Expression(operands[0], 1), translate.Expression(operands[1], 1))
		return b.define(name, func(g *ir.Graph, args []*ir.Node) *ir.Node {
			axis := axisOf(args[0], axis)
			args[1] = g.Index(args[1], ir.Bounds{Name: label, Shape: args[0].Shape, Axis: axis})
			return op(g, args, axis)
		}, operands...)
	}, operands...)
}

func gather(g *ir.Graph, args []*ir.Node, axis int) *ir.Node { return g.Gather(args[0], args[1], axis) }

// Gather returns the slices of x along an axis that the indices name, as NumPy's take does: their axes
// take the place of that axis.
//
// Here and in the other methods that take indices, those are integers or whole floats, counted from 0.
// One that is out of range is an error of the run. That run makes no update, unless
// the index is computed from a value that the run also assigns.
func (b *Builder) Gather(x, indices *gorgonia.Node, axis int) *gorgonia.Node {
	return b.indexed("gather", axis, gather, x, indices)
}

// LookUp is [Builder.Gather] for the rows of a matrix.
func (b *Builder) LookUp(matrix, indices *gorgonia.Node) *gorgonia.Node {
	if matrix != nil && matrix.Dims() != 2 {
		return b.Failf("cannot look rows up in %s, which is no matrix", translate.Describe(matrix))
	}
	return b.indexed("lookUp", 0, gather, matrix, indices)
}

// Scatter returns x with other slices along an axis where the indices say. The slices have the shape
// that [Builder.Gather] would give. Of equal indices the last counts.
//
// Updating a variable with a Scatter of itself writes only those slices.
func (b *Builder) Scatter(x, indices, slices *gorgonia.Node, axis int) *gorgonia.Node {
	return b.indexed("scatter", axis, func(g *ir.Graph, args []*ir.Node, axis int) *ir.Node {
		return g.Overwrite(args[0], args[1], args[2], axis)
	}, x, indices, slices)
}

// ScatterAdd is like [Builder.Scatter], but adds each slice to what is there.
func (b *Builder) ScatterAdd(x, indices, slices *gorgonia.Node, axis int) *gorgonia.Node {
	return b.indexed("scatterAdd", axis, func(g *ir.Graph, args []*ir.Node, axis int) *ir.Node {
		return g.Map(ir.Add, args[0], g.Scatter(args[2], args[1], axis, args[0].Shape))
	}, x, indices, slices)
}

// TakeAlong returns single elements of x, as NumPy's take_along_axis and PyTorch's gather do. The indices
// have the shape of x, but for the length of the axis along which they count.
func (b *Builder) TakeAlong(x, indices *gorgonia.Node, axis int) *gorgonia.Node {
	return b.indexed("takeAlong", axis, func(g *ir.Graph, args []*ir.Node, axis int) *ir.Node {
		if !matchesBut(axis, args[0], args[1]) {
			panic(fmt.Sprintf("the indices need as many axes, of the same lengths but for axis %d: add one with ExpandDims, or use Gather", axis))
		}
		return g.TakeAlong(args[0], args[1], axis)
	}, x, indices)
}

// OneHot adds a last axis of so many classes, which is 1 at each index and 0 elsewhere.
func (b *Builder) OneHot(indices *gorgonia.Node, classes int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		shape := translate.ShapeOf(indices)
		column := slices.Concat(shape, ir.Shape{1})
		bounds := ir.Bounds{Name: fmt.Sprintf("oneHot(%s)", translate.Expression(indices, 1)), Shape: column.With(len(shape), classes), Axis: len(shape)}
		return b.define("oneHot", func(g *ir.Graph, args []*ir.Node) *ir.Node {
			return g.ScatterAlong(g.Const(1, column...), g.Index(g.Reshape(args[0], column), bounds), len(shape), classes)
		}, indices)
	}, indices)
}

// RowsReached tells, for the gradient of an embedding table, which rows the step has used: it is a column
// with 1 for each row that was looked up, or whose gradient is not all zeros. An optimiser that changes
// only those rows, through [Builder.Where], costs no more for a larger table.
func (b *Builder) RowsReached(grad *gorgonia.Node) *gorgonia.Node {
	return b.define("rowsReached", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		if len(args[0].Shape) != 2 {
			panic("it is no matrix")
		}
		return g.Map(ir.Less, g.Const(0), countUses(g, args[0]))
	}, grad)
}

// countUses returns a column that is above 0 for the rows that a gradient has.
func countUses(g *ir.Graph, grad *ir.Node) *ir.Node {
	isWhole := func(i int) bool { return grad.Args[i].Shape.Equal(grad.Shape) }
	switch {
	case grad.Op == ir.Scatter && grad.Axis == 0:
		indices := grad.Args[1]
		return g.Scatter(g.Const(1, grad.Args[0].Shape.With(len(indices.Shape), 1)...), indices, 0, grad.Shape.With(1, 1))
	case grad.Op == ir.Add && isWhole(0) && isWhole(1):
		return g.Map(ir.Add, countUses(g, grad.Args[0]), countUses(g, grad.Args[1]))
	case grad.Op == ir.Mul && grad.Args[0].Shape.Size() == 1 && isWhole(1): // as in clipping
		return countUses(g, grad.Args[1])
	case grad.Op == ir.Mul && grad.Args[1].Shape.Size() == 1 && isWhole(0):
		return countUses(g, grad.Args[0])
	}
	return g.Reduce(ir.Sum, g.Map(ir.NotEqual, grad, g.Const(0)), 1)
}
