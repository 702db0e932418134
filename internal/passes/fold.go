package passes

import (
	"math"
	"sync"

	"github.com/xigua-nn/xigua/internal/ir"
)

// Fold computes constants, drops identities, and moves broadcasts and reshapes past element-wise
// ops, where they meet and cancel. It drops what marks gradients too, so it comes after differentiation.
func Fold(g *ir.Graph) *ir.Graph {
	users := sync.OnceValue(g.Users)
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		switch n.Op {
		case ir.Broadcast:
			return to.Broadcast(n.Args[0], n.Shape)
		case ir.Reshape:
			return foldReshape(to, n.Args[0], n.Shape)
		case ir.Transpose:
			if x := n.Args[0]; x.Op == ir.Const || x.Shape.IsVector() {
				return foldReshape(to, x, n.Shape)
			}
			// The gradient of a weight that is used transposed: (aᵀ·b)ᵀ is bᵀ·a, which needs no copy.
			if x, old := n.Args[0], g.Nodes[n.ID].Args[0]; x.Op == ir.MatMul && x.TransA && !x.TransB && len(users()[old.ID]) == 1 {
				return to.MatMul(x.Args[1], x.Args[0], true, false)
			}
			return to.Transpose(n.Args[0])
		case ir.Permute:
			return to.Permute(n.Args[0], n.Order()...)
		case ir.Slice:
			return to.Slice(n.Args[0], n.Attr.(ir.Spans))
		case ir.MatMul:
			a, transA := Untransposed(n.Args[0], n.TransA)
			b, transB := Untransposed(n.Args[1], n.TransB)
			return to.MatMul(a, b, transA, transB)
		case ir.Call: // it sees only the order of the elements
			for i, arg := range n.Args {
				if arg.Op == ir.Reshape {
					n.Args[i] = arg.Args[0]
				}
			}
		case ir.Export:
			if x := n.Args[0]; x.Op == ir.Reshape && n.Attr == nil {
				return to.Export(n.Slot, x.Args[0])
			}
		case ir.Copy, ir.Stop:
			return n.Args[0]
		case ir.WithSlope:
			return to.Reshape(n.Args[1], n.Shape)
		case ir.Assign:
		default:
			if n.Op.IsElementwise() && !n.TouchesIntegers() {
				return foldMap(to, n.Op, n.Args...)
			}
		}
		return to.Add(n)
	})
}

func foldReshape(g *ir.Graph, x *ir.Node, shape ir.Shape) *ir.Node {
	if x.Op == ir.Broadcast && x.Args[0].Shape.Size() == 1 {
		return g.Broadcast(g.Reshape(x.Args[0], ones(len(shape))), shape)
	}
	return g.Reshape(x, shape)
}

func ones(rank int) ir.Shape { return ir.Shape{}.Padded(rank) }

// Untransposed returns an operand of a product, and whether it is transposed, without a Transpose of its own.
func Untransposed(x *ir.Node, transposed bool) (*ir.Node, bool) {
	turnsVector := x.Op == ir.Reshape && x.Shape.IsVector() && x.Args[0].Shape.Equal(ir.Shape{x.Shape[1], x.Shape[0]})
	if x.Op == ir.Transpose || turnsVector {
		return x.Args[0], !transposed
	}
	return x, transposed
}

// foldMap adds an element-wise op, computed on the fewest elements and then given its shape.
func foldMap(g *ir.Graph, op ir.Op, args ...*ir.Node) *ir.Node {
	shape, _ := ir.Join(args[0].Shape, args[len(args)-1].Shape)
	bare := make([]*ir.Node, len(args))
	for i, arg := range args {
		switch bare[i] = arg; arg.Op {
		case ir.Const:
			bare[i] = g.Const(arg.Value)
		case ir.Broadcast:
			bare[i] = arg.Args[0]
		}
	}
	if source, ok := commonSource(bare); ok {
		result, _ := ir.Join(bare[0].Shape, bare[len(bare)-1].Shape)
		for i, arg := range bare {
			if arg.Shape.Size() > 1 {
				bare[i] = arg.Args[0]
			} else {
				bare[i] = g.Reshape(arg, ones(len(source)))
			}
		}
		return g.Broadcast(g.Reshape(foldMap(g, op, bare...), result), shape)
	}
	if len(bare) == 1 {
		return g.Broadcast(simplifyUnary(g, op, bare[0]), shape)
	}
	return g.Broadcast(simplifyBinary(g, op, bare[0], bare[1]), shape)
}

// commonSource returns the shape that all args but single numbers were reshaped from, if they
// were reshaped alike.
func commonSource(args []*ir.Node) (source ir.Shape, ok bool) {
	var first *ir.Node
	for _, arg := range args {
		switch {
		case arg.Shape.Size() == 1:
		case arg.Op != ir.Reshape:
			return nil, false
		case first == nil:
			first = arg
		case !first.Shape.Equal(arg.Shape) || !first.Args[0].Shape.Equal(arg.Args[0].Shape):
			return nil, false
		}
	}
	if first == nil {
		return nil, false
	}
	return first.Args[0].Shape, true
}

func simplifyUnary(g *ir.Graph, op ir.Op, x *ir.Node) *ir.Node {
	switch {
	case x.Op == ir.Const:
		return g.Const(op.Apply(x.Value, 0))
	case op == ir.Neg && x.Op == ir.Neg:
		return x.Args[0]
	case op == ir.Neg && isScaled(x):
		return foldMap(g, ir.Mul, x, g.Const(-1))
	}
	return g.Map(op, x)
}

func simplifyBinary(g *ir.Graph, op ir.Op, x, y *ir.Node) *ir.Node {
	commutes := op == ir.Add || op == ir.Mul || op == ir.Max
	switch {
	case x.Op == ir.Const && y.Op == ir.Const:
		return g.Const(op.Apply(x.Value, y.Value))
	case commutes && (x.Op == ir.Const || y.Op != ir.Const && y.ID < x.ID):
		return simplifyBinary(g, op, y, x) // one order, so that a·b and b·a are shared
	case y.Is(0) && (op == ir.Add && math.Signbit(y.Value) || op == ir.Sub && !math.Signbit(y.Value)), // −0 + 0 is +0
		(op == ir.Mul || op == ir.Div || op == ir.Pow) && y.Is(1):
		return x
	case op == ir.Add && y.Op == ir.Neg:
		return foldMap(g, ir.Sub, x, y.Args[0])
	case op == ir.Add && x.Op == ir.Neg:
		return foldMap(g, ir.Sub, y, x.Args[0])
	case op == ir.Sub && (y.Op == ir.Neg || isScaled(y)): // a sum with a product is one instruction
		return foldMap(g, ir.Add, x, foldMap(g, ir.Neg, y))
	case op == ir.Mul:
		return simplifyProduct(g, x, y)
	case op == ir.Pow && y.Is(2):
		return g.Map(ir.Mul, x, x)
	case op == ir.Pow && y.Is(3):
		return g.Map(ir.Mul, x, g.Map(ir.Mul, x, x))
	}
	return g.Map(op, x, y)
}

func simplifyProduct(g *ir.Graph, x, y *ir.Node) *ir.Node {
	switch {
	case y.Op == ir.Const && x.Op == ir.Neg:
		return foldMap(g, ir.Mul, x.Args[0], g.Const(-y.Value))
	case y.Op == ir.Const && isScaled(x) && isModerate(y.Value*x.Args[1].Value):
		return foldMap(g, ir.Mul, x.Args[0], g.Const(y.Value*x.Args[1].Value))
	case isStep(y) && y.Args[1] == x: // gorgonia's Rectify
		return g.Map(ir.Rectify, x)
	}
	// The gradient of a rectifier can do with its result, and then the step need not be stored.
	for _, pair := range [][2]*ir.Node{{x, y}, {y, x}} {
		if grad, step := pair[0], pair[1]; isStep(step) {
			if result := g.Find(ir.Node{Op: ir.Rectify, Args: step.Args[1:], Shape: step.Shape}); result != nil {
				return g.Map(ir.Gate, grad, result)
			}
		}
	}
	return g.Map(ir.Mul, x, y)
}

func isStep(x *ir.Node) bool { return x.Op == ir.LessEq && x.Args[0].Is(0) }

func isScaled(x *ir.Node) bool { return x.Op == ir.Mul && x.Args[1].Op == ir.Const }

// isModerate reports whether a product of two factors is safely inside the range of float32.
func isModerate(x float64) bool { return math.Abs(x) > 1e-30 && math.Abs(x) < 1e30 }
