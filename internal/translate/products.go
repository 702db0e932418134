package translate

import "github.com/xigua-nn/xigua/internal/ir"

func init() {
	register(map[string]rule{
		"matmul": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.MatMul(args[0], args[1], s.op.Bool("transA"), s.op.Bool("transB"))
		}},
		"matvec": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.MatMul(s.asRow(args[1]), args[0], false, !s.op.Bool("transA"))
		}},
		"dot": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.MatMul(s.asRow(args[0]), s.asRow(args[1]), false, true)
		}},
		"outer": {spoiled: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.MatMul(s.asRow(args[0]), s.asRow(args[1]), true, false)
		}},
	})
}

func (s site) asRow(x *ir.Node) *ir.Node { return s.Reshape(x, ir.Shape{1, x.Shape.Size()}) }
