package graph

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Concat joins the parts along an axis; −1 is the last.
func (b *Builder) Concat(axis int, parts ...*gorgonia.Node) *gorgonia.Node {
	if len(parts) == 0 {
		return b.Failf("there is nothing to concatenate")
	}
	return b.define("concat", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		axis := axisOf(args[0], axis)
		for _, part := range args {
			if !matchesBut(axis, part, args[0]) {
				panic(fmt.Sprintf("only the lengths of axis %d may differ, and the others must be equal", axis))
			}
		}
		return g.Concat(axis, args...)
	}, slices.Clone(parts)...)
}

// Stack joins parts of one shape along a new axis; −1 is a new last one.
func (b *Builder) Stack(axis int, parts ...*gorgonia.Node) *gorgonia.Node {
	expanded := make(gorgonia.Nodes, len(parts))
	for i, part := range parts {
		expanded[i] = b.ExpandDims(part, axis)
	}
	return b.Concat(axis, expanded...)
}

// Pad adds so many zeros before and after x along an axis.
func (b *Builder) Pad(x *gorgonia.Node, axis, before, after int) *gorgonia.Node {
	return b.define("pad", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		axis, shape := axisOf(args[0], axis), args[0].Shape
		if min(before, after) < 0 || max(before, after) > ir.MaxSize {
			panic(fmt.Sprintf("it cannot add %d zeros before and %d after", before, after))
		}
		own := ir.SpansOf(shape).With(axis, ir.Span{Start: before, Count: shape[axis], Step: 1})
		return g.Pad(args[0], own, shape.With(axis, before+shape[axis]+after), 0)
	}, x)
}

// Flip reverses x along an axis.
func (b *Builder) Flip(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.define("flip", func(g *ir.Graph, args []*ir.Node) *ir.Node { return g.Flip(args[0], axisOf(args[0], axis)) }, x)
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
