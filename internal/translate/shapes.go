package translate

import "github.com/xigua-nn/xigua/internal/ir"

func init() {
	first := func(_ site, args []*ir.Node) *ir.Node { return args[0] }
	register(map[string]rule{
		"Iop":       {forward: first},
		"reshapeOp": {forward: first, trusted: true},
		"repeatOp":  {forward: repeat, trusted: true},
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
