package graph

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// sameOps are the element-wise ops that the IR has too, by the names of kindOf.
var sameOps = map[string]ir.Op{
	"neg": ir.Neg, "abs": ir.Abs, "sqrt": ir.Sqrt, "exp": ir.Exp, "expm1": ir.Expm1, "ln": ir.Log, "log1p": ir.Log1p,
	"tanh": ir.Tanh, "sigmoid": ir.Sigmoid, "sin": ir.Sin, "cos": ir.Cos, "floor": ir.Floor, "ceil": ir.Ceil,
	"+": ir.Add, "-": ir.Sub, "⊙": ir.Mul, "÷": ir.Div, "^": ir.Pow,
	"<": ir.Less, "<=": ir.LessEq, "==": ir.Equal, "!=": ir.NotEqual,
	"graph.stopOp": ir.Copy,
}

// translateOp returns the IR for n, in any shape of the right size, or nil if it has none.
func translateOp(g *ir.Graph, kind string, n *gorgonia.Node, args []*ir.Node) *ir.Node {
	if result := translateElementwise(g, kind, shapeOf(n), slices.Clone(args)); result != nil {
		return result
	}
	switch fields := fieldsOf(n); kind {
	case "constantScalar":
		value, _ := Float64s(n.Value())
		return g.Const(value[0])
	case "sizeOp":
		return g.Const(float64(args[0].Shape[fields.int("axis")]))
	case "reshapeOp", "Iop":
		return args[0]
	case "transposeOp":
		return g.Permute(args[0], fields.ints("pattern")...)
	case "repeatOp":
		return repeat(g, args[0], fields.int("along"), shapeOf(n))
	case "sumOp":
		return reduce(g, ir.Sum, args[0], fields.ints("along")...)
	case "maxOp":
		return reduce(g, ir.Greatest, args[0], fields.ints("along")...)
	case "matmul":
		return g.MatMul(args[0], args[1], fields.bool("transA"), fields.bool("transB"))
	case "matvec":
		return g.MatMul(asRow(g, args[1]), args[0], false, !fields.bool("transA"))
	case "dot":
		return g.MatMul(asRow(g, args[0]), asRow(g, args[1]), false, true)
	case "outer":
		return g.MatMul(asRow(g, args[0]), asRow(g, args[1]), true, false)
	case "softmaxOp":
		return softmax(g, args[0], fields.int("axis"), fields.bool("isLog"))
	case "softmaxDiffOp":
		return softmaxGradient(g, args[1], g.Reshape(args[2], args[1].Shape), fields.int("axis"), fields.bool("isLog"))
	}
	return nil
}

func translateElementwise(g *ir.Graph, kind string, shape ir.Shape, args []*ir.Node) *ir.Node {
	if len(args) == 0 {
		return nil
	}
	for i, arg := range args {
		if arg.Shape.Size() == shape.Size() { // gorgonia takes (n, 1) and (n) for the same shape
			args[i] = g.Reshape(arg, shape)
		}
	}
	if op, ok := sameOps[kind]; ok {
		return g.Map(op, args...)
	}
	switch x, y := args[0], args[len(args)-1]; kind {
	case ">":
		return g.Map(ir.Less, y, x)
	case ">=":
		return g.Map(ir.LessEq, y, x)
	case "square":
		return g.Map(ir.Mul, x, x)
	case "cube":
		return g.Map(ir.Pow, x, g.Const(3))
	case "inv":
		return g.Map(ir.Div, g.Const(1), x)
	case "invSqrt":
		return g.Map(ir.Div, g.Const(1), g.Map(ir.Sqrt, x))
	case "log2":
		return g.Map(ir.Mul, g.Map(ir.Log, x), g.Const(math.Log2E))
	case "sign":
		return g.Map(ir.Sub, g.Map(ir.Less, g.Const(0), x), g.Map(ir.Less, x, g.Const(0)))
	case "softplus":
		return g.Softplus(x)
	}
	return nil
}

func asRow(g *ir.Graph, x *ir.Node) *ir.Node { return g.Reshape(x, ir.Shape{1, x.Shape.Size()}) }

// repeat repeats each element of x along an axis, to fill shape.
func repeat(g *ir.Graph, x *ir.Node, axis int, shape ir.Shape) *ir.Node {
	length := x.Shape.Size() * shape[axis] / shape.Size()
	if length == 1 {
		return g.Broadcast(g.Reshape(x, shape.With(axis, 1)), shape)
	}
	after := shape[axis+1:].Size()
	return g.Gather(x, ir.Shape{x.Shape.Size() / after, shape[axis] / length, after}, []int{after, 0, 1}, shape)
}

// reduce reduces x along the axes, which stay. A negative axis counts from the end.
func reduce(g *ir.Graph, op ir.Op, x *ir.Node, axes ...int) *ir.Node {
	for _, axis := range axes {
		if axis < 0 {
			axis += len(x.Shape)
		}
		x = g.Reduce(op, x, axis)
	}
	return x
}

func softmax(g *ir.Graph, x *ir.Node, axis int, isLog bool) *ir.Node {
	shifted := g.Map(ir.Sub, x, reduce(g, ir.Greatest, x, axis))
	powers := g.Map(ir.Exp, shifted)
	total := reduce(g, ir.Sum, powers, axis)
	if isLog {
		return g.Map(ir.Sub, shifted, g.Map(ir.Log, total))
	}
	return g.Map(ir.Div, powers, total)
}

// softmaxGradient is the op that gorgonia.Grad declares for a softmax with result out.
func softmaxGradient(g *ir.Graph, out, grad *ir.Node, axis int, isLog bool) *ir.Node {
	if isLog {
		return g.Map(ir.Sub, grad, g.Map(ir.Mul, g.Map(ir.Exp, out), reduce(g, ir.Sum, grad, axis)))
	}
	return g.Map(ir.Mul, out, g.Map(ir.Sub, grad, reduce(g, ir.Sum, g.Map(ir.Mul, grad, out), axis)))
}
