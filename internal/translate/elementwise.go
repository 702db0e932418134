package translate

import (
	"slices"
	"strconv"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func same(op ir.Op) forward {
	return func(s site, args []*ir.Node) *ir.Node {
		return each(op, func(s site, _, _ *ir.Node) *ir.Node { return s.Map(op, args...) })(s, args)
	}
}

// each makes a rule of a function of an element-wise op's first and last operand. If the IR has the op
// that it mainly uses for floats alone, integers go through gorgonia's own code.
func each(main ir.Op, f func(s site, x, y *ir.Node) *ir.Node) forward {
	return func(s site, args []*ir.Node) *ir.Node {
		if args[0].Type.IsInteger() && !main.TakesIntegers() {
			return throughDo(s, args)
		}
		for i, arg := range args {
			if arg.Shape.Size() == s.shape.Size() { // gorgonia takes (n, 1) and (n) for the same shape
				args[i] = s.Reshape(arg, s.shape)
			}
		}
		return f(s, args[0], args[len(args)-1])
	}
}

// lesser lets the first operand win a tie, as Max does.
func lesser(s site, x, y *ir.Node) *ir.Node {
	if x.Type.IsInteger() {
		return s.Where(s.Map(ir.LessEq, x, y), x, y)
	}
	return s.Map(ir.Neg, s.Map(ir.Max, s.Map(ir.Neg, x), s.Map(ir.Neg, y)))
}

func constant(s site, _ []*ir.Node) *ir.Node {
	data, err := DataOf(s.node.Value(), ir.Value{})
	if err != nil {
		s.refuse("%v", err)
	}
	if data.Ints != nil {
		return s.Literal(ir.Value{Ints: slices.Clone(data.Ints)})
	}
	value := data.Floats
	if s.node.Dtype() == tensor.Float32 {
		// Gorgonia merges constants that print alike, so this may stand for float64(0.1) too.
		printed, _ := strconv.ParseFloat(strconv.FormatFloat(value[0], 'g', -1, 32), 64)
		return s.Const(printed)
	}
	return s.Const(value[0])
}

func logarithm(s site, args []*ir.Node) *ir.Node {
	if isWrongLogSumExp(s.node) {
		s.refuse("gorgonia.LogSumExp adds the maximum before it takes the logarithm, not after: use graph.LogSumExp")
	}
	return same(ir.Log)(s, args)
}

// isWrongLogSumExp reports whether n is log(Σ exp(x − max x) + max x).
func isWrongLogSumExp(log *gorgonia.Node) bool {
	n := log
	for _, kind := range []string{"+", "sumOp", "exp", "-"} {
		if n = Children(n)[0]; KindOf(n) != kind {
			return false
		}
	}
	x, greatest := Children(n)[0], Children(n)[1]
	return KindOf(greatest) == "maxOp" && Children(greatest)[0] == x && Children(Children(log)[0])[1] == greatest
}
