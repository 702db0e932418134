package translate

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

func init() {
	first := func(_ site, args []*ir.Node) *ir.Node { return args[0] }
	register(map[string]rule{
		"Iop":       {forward: first},
		"reshapeOp": {forward: first, trusted: true},
		"repeatOp":  {forward: repeat, trusted: true, spoiledIf: repeatsSeveral},
		"diagFlatOp": {forward: func(s site, args []*ir.Node) *ir.Node {
			length := args[0].Shape.Size()
			return s.Put(args[0], ir.NewTable(ir.Walk(0, ir.Shape{length}, []int{length + 1})), s.shape)
		}},
		"sizeOp": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.Const(float64(args[0].Shape[s.op.Int("axis")]))
		}},
		"transposeOp": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.Permute(args[0], s.op.Ints("pattern")...)
		}},
	})
}

// repeat repeats each element along an axis.
func repeat(s site, args []*ir.Node) *ir.Node {
	x, axis := args[0], s.op.Int("along")
	length := x.Shape.Size() * s.shape[axis] / s.shape.Size()
	if length == 1 {
		return s.Broadcast(s.Reshape(x, s.shape.With(axis, 1)), s.shape)
	}
	after := s.shape[axis+1:].Size()
	return s.Gather(x, ir.Shape{x.Shape.Size() / after, s.shape[axis] / length, after}, []int{after, 0, 1}, s.shape)
}

// repeatsSeveral reports whether n repeats an axis longer than 1. Gorgonia's derivative adds up the
// whole axis.
func repeatsSeveral(n *gorgonia.Node) bool {
	shape := ShapeOf(n)
	return ShapeOf(Children(n)[0]).Size()*shape[FieldsOf(n).Int("along")] > shape.Size()
}
