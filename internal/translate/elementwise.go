package translate

import (
	"math"
	"strconv"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() {
	for kind, op := range map[string]ir.Op{
		"neg": ir.Neg, "abs": ir.Abs, "sqrt": ir.Sqrt, "exp": ir.Exp, "expm1": ir.Expm1, "log1p": ir.Log1p,
		"tanh": ir.Tanh, "sigmoid": ir.Sigmoid, "sin": ir.Sin, "cos": ir.Cos, "floor": ir.Floor, "ceil": ir.Ceil,
		"+": ir.Add, "-": ir.Sub, "⊙": ir.Mul, "÷": ir.Div, "^": ir.Pow,
		"<": ir.Less, "<=": ir.LessEq, "==": ir.Equal, "!=": ir.NotEqual,
	} {
		rules[kind] = rule{forward: same(op), trusted: true}
	}
	register(map[string]rule{
		">":        {trusted: true, forward: each(func(s site, x, y *ir.Node) *ir.Node { return s.Map(ir.Less, y, x) })},
		">=":       {trusted: true, forward: each(func(s site, x, y *ir.Node) *ir.Node { return s.Map(ir.LessEq, y, x) })},
		"ln":       {trusted: true, forward: logarithm},
		"square":   {trusted: true, forward: each(func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Mul, x, x) })},
		"cube":     {trusted: true, forward: each(func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Pow, x, s.Const(3)) })},
		"inv":      {trusted: true, forward: each(func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Div, s.Const(1), x) })},
		"sign":     {trusted: true, forward: each(func(s site, x, _ *ir.Node) *ir.Node { return s.Sign(x) })},
		"softplus": {trusted: true, forward: each(func(s site, x, _ *ir.Node) *ir.Node { return s.Softplus(x) })},
		"invSqrt":  {spoiled: true, forward: each(func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Div, s.Const(1), s.Map(ir.Sqrt, x)) })},
		"log2":     {spoiled: true, forward: each(func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Mul, s.Map(ir.Log, x), s.Const(math.Log2E)) })},

		// The first operand wins a tie.
		"maxBetween": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.Map(ir.Max, args[0], s.Reshape(args[1], s.shape))
		}},
		"minBetween": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.Map(ir.Neg, s.Map(ir.Max, s.Map(ir.Neg, args[0]), s.Map(ir.Neg, s.Reshape(args[1], s.shape))))
		}},

		// Gorgonia passes a gradient through whole numbers.
		"dtConvOp": {trusted: true, forward: convert, spoiledIf: func(n *gorgonia.Node) bool { return !IsFloat(n.Dtype()) }},

		"constantScalar": {forward: constant},
	})
}

func same(op ir.Op) func(site, []*ir.Node) *ir.Node {
	return func(s site, args []*ir.Node) *ir.Node {
		return each(func(s site, _, _ *ir.Node) *ir.Node { return s.Map(op, args...) })(s, args)
	}
}

// each makes a rule of a function of an element-wise op's first and last operand.
func each(f func(s site, x, y *ir.Node) *ir.Node) func(site, []*ir.Node) *ir.Node {
	return func(s site, args []*ir.Node) *ir.Node {
		if !IsFloat(s.node.Dtype()) && s.node.Dtype() != tensor.Bool {
			return throughDo(s, args) // whole numbers round and wrap
		}
		for i, arg := range args {
			if arg.Shape.Size() == s.shape.Size() { // gorgonia takes (n, 1) and (n) for the same shape
				args[i] = s.Reshape(arg, s.shape)
			}
		}
		return f(s, args[0], args[len(args)-1])
	}
}

func constant(s site, _ []*ir.Node) *ir.Node {
	value, err := Numbers[float64](s.node.Value(), nil)
	if err != nil {
		s.refuse("%v", err)
	}
	if s.node.Dtype() == tensor.Float32 {
		// Gorgonia merges constants that print alike, so this may stand for float64(0.1) too.
		printed, _ := strconv.ParseFloat(strconv.FormatFloat(value[0], 'g', -1, 32), 64)
		return s.Const(printed)
	}
	return s.Const(value[0])
}

// convert changes the type as Go does. Between floats it is the identity, since a graph is computed
// in one precision.
func convert(s site, args []*ir.Node) *ir.Node {
	switch n := s.node; {
	case IsFloat(n.Dtype()):
		return args[0]
	case n.Dtype() == tensor.Bool:
		return s.Map(ir.NotEqual, args[0], s.Const(0))
	default:
		return s.Call(&ir.Function{Name: Describe(n), Run: func(result []float64, args [][]float64) error {
			whole, err := Numbers[float64](NewDense(n.Dtype(), args[0], []int{len(result)}), nil)
			copy(result, whole)
			return err
		}}, s.shape, args...)
	}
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
