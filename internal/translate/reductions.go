package translate

import "github.com/xigua-nn/xigua/internal/ir"

func reduction(op ir.Op) forward {
	return func(s site, args []*ir.Node) *ir.Node { return s.reduce(op, args[0], s.op.Ints("along")...) }
}

func softmax(s site, args []*ir.Node) *ir.Node {
	x, op := s.Reshape(s.asFloats(args[0]), args[0].Shape.Padded(1)), ir.Softmax
	if s.op.Bool("isLog") {
		op = ir.LogSoftmax
	}
	return s.Along(op, x, s.axisOf(x, s.op.Int("axis")))
}

// softmaxGradient is given the operand, the result and its gradient, and needs only the last two.
func softmaxGradient(s site, args []*ir.Node) *ir.Node {
	out, op := s.Reshape(args[1], args[1].Shape.Padded(1)), ir.Softmax
	if s.op.Bool("isLog") {
		op = ir.LogSoftmax
	}
	return s.SoftmaxGradient(op, out, s.Reshape(args[2], out.Shape), s.axisOf(out, s.op.Int("axis")))
}

// reduce reduces x along the axes, which stay.
func (s site) reduce(op ir.Op, x *ir.Node, axes ...int) *ir.Node {
	for _, axis := range axes {
		if axis = s.axisOf(x, axis); len(x.Shape) > 0 {
			x = s.Reduce(op, x, axis)
		}
	}
	return x
}

// axisOf counts a negative axis from the end. A scalar counts as a vector of one.
func (s site) axisOf(x *ir.Node, axis int) int {
	rank := max(len(x.Shape), 1)
	if axis < -rank || axis >= rank {
		s.refuse("its operand of shape %v has no axis %d", x.Shape, axis)
	}
	return (axis + rank) % rank
}
