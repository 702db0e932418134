package translate

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

func size(s site, args []*ir.Node) *ir.Node {
	return s.Const(float64(args[0].Shape[s.op.Int("axis")]))
}

func transpose(s site, args []*ir.Node) *ir.Node {
	return s.Permute(args[0], s.op.Ints("pattern")...)
}

func diagonal(s site, args []*ir.Node) *ir.Node {
	length := args[0].Shape.Size()
	return s.Pad(s.Reshape(args[0], ir.Shape{length}), ir.Spans{{Count: length, Step: length + 1}}, ir.Shape{length * length}, 0)
}

func byIndices(s site, args []*ir.Node) *ir.Node {
	axis := s.op.Int("axis")
	return s.Gather(args[0], s.Index(args[1], ir.Bounds{Name: Describe(s.node), Shape: args[0].Shape, Axis: axis}), axis)
}

func byIndicesGradient(s site, args []*ir.Node) *ir.Node {
	return s.Pullback(args[0], args[1], func(x *ir.Node) *ir.Node { return byIndices(s, []*ir.Node{x, args[2]}) })
}

// repeat repeats each element along an axis.
func repeat(s site, args []*ir.Node) *ir.Node {
	x, axis := args[0], s.op.Int("along")
	length := x.Shape.Size() * s.shape[axis] / s.shape.Size()
	if length == 1 {
		return s.Broadcast(s.Reshape(x, s.shape.With(axis, 1)), s.shape)
	}
	once := slices.Concat(s.shape[:axis], ir.Shape{length, 1}, s.shape[axis+1:])
	return s.Broadcast(s.Reshape(x, once), once.With(axis+1, s.shape[axis]/length))
}

// repeatsSeveral reports whether n repeats an axis longer than 1. Gorgonia's derivative adds up the
// whole axis.
func repeatsSeveral(n *gorgonia.Node) bool {
	shape := ShapeOf(n)
	return ShapeOf(Children(n)[0]).Size()*shape[FieldsOf(n).Int("along")] > shape.Size()
}
