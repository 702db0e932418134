package translate

import "github.com/xigua-nn/xigua/internal/ir"

func init() {
	register(map[string]rule{
		"sumOp": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node { return s.reduce(ir.Sum, args[0], s.op.Ints("along")...) }},
		"maxOp": {forward: func(s site, args []*ir.Node) *ir.Node { return s.reduce(ir.Greatest, args[0], s.op.Ints("along")...) }},
		"softmaxOp": {forward: softmax, gradient: func(s site, args []*ir.Node, _ int, grad *ir.Node) *ir.Node {
			return softmaxGradient(s, softmax(s, args), grad)
		}},
		"softmaxDiffOp": {flows: func(i int) bool { return i > 0 }, forward: func(s site, args []*ir.Node) *ir.Node {
			return softmaxGradient(s, args[1], s.Reshape(args[2], args[1].Shape))
		}},
	})
}

func softmax(s site, args []*ir.Node) *ir.Node {
	x, axis := args[0], s.op.Int("axis")
	shifted := s.Map(ir.Sub, x, s.reduce(ir.Greatest, x, axis))
	powers := s.Map(ir.Exp, shifted)
	total := s.reduce(ir.Sum, powers, axis)
	if s.op.Bool("isLog") {
		return s.Map(ir.Sub, shifted, s.Map(ir.Log, total))
	}
	return s.Map(ir.Div, powers, total)
}

// softmaxGradient has the form in which the compiler can cancel a division by the probabilities.
func softmaxGradient(s site, out, grad *ir.Node) *ir.Node {
	axis := s.op.Int("axis")
	if s.op.Bool("isLog") {
		return s.Map(ir.Sub, grad, s.Map(ir.Mul, s.Map(ir.Exp, out), s.reduce(ir.Sum, grad, axis)))
	}
	return s.Map(ir.Mul, out, s.Map(ir.Sub, grad, s.reduce(ir.Sum, s.Map(ir.Mul, grad, out), axis)))
}
