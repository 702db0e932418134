package ir

import (
	"errors"
	"math"
	"slices"
)

type gradientRule = func(g *Graph, n *Node, i int, grad *Node) *Node

// Map adds an element-wise op. Integers that meet floats become floats.
func (g *Graph) Map(op Op, args ...*Node) *Node {
	return g.Make(Node{Op: op, Args: g.promoted(args)})
}

// promoted returns nodes that are all integers or all not.
func (g *Graph) promoted(nodes []*Node) []*Node {
	common := greatestType(nodes)
	differs := func(n *Node) bool { return n.Type.IsInteger() != common.IsInteger() }
	if !slices.ContainsFunc(nodes, differs) {
		return nodes
	}
	nodes = slices.Clone(nodes)
	for i, n := range nodes {
		nodes[i] = g.Convert(n, common)
	}
	return nodes
}

// Convert gives x another type.
func (g *Graph) Convert(x *Node, t Type) *Node {
	switch {
	case x.Type == t:
		return x
	case t == Bool:
		return g.Map(NotEqual, x, g.Const(0))
	case !t.IsInteger() && !x.Type.IsInteger():
		return x
	case x.Op == Const && x.Value == math.Trunc(x.Value) && (t == Int64 || !t.IsInteger()):
		return g.ConstLike(&Node{Type: t}, x.Value, x.Shape)
	}
	return g.Make(Node{Op: Convert, Type: t, Args: []*Node{x}})
}

// Broadcast repeats x to fill shape.
func (g *Graph) Broadcast(x *Node, shape Shape) *Node {
	if x.Op == Const || x.Shape.Size() == shape.Size() {
		return g.Reshape(x, shape)
	}
	if x.Op == Broadcast {
		x = x.Args[0]
	}
	return g.Make(Node{Op: Broadcast, Args: []*Node{x}, Shape: shape})
}

// Scale adds factor·x.
func (g *Graph) Scale(factor float64, x *Node) *Node { return g.Map(Mul, x, g.Const(factor)) }

// Sign adds −1, 0 or 1 for the sign of x.
func (g *Graph) Sign(x *Node) *Node {
	return g.Map(Sub, g.Map(Less, g.Const(0), x), g.Map(Less, x, g.Const(0)))
}

// ZeroWhere adds x, with 0 wherever the condition, which is 0 or 1, is 1.
func (g *Graph) ZeroWhere(condition, x *Node) *Node {
	return g.Map(Gate, x, g.Map(Sub, g.Const(0), condition)) // unlike −0, 0 − 0 has no sign bit
}

// Where adds x where the condition is not 0, and y elsewhere. What it leaves out may be NaN.
func (g *Graph) Where(condition, x, y *Node) *Node {
	return g.Make(Node{Op: Where, Args: append([]*Node{g.Convert(condition, Bool)}, g.promoted([]*Node{x, y})...)})
}

// WithSlope adds y, an element-wise function of x that has the given slope.
func (g *Graph) WithSlope(x, y, slope *Node) *Node {
	return g.Make(Node{Op: WithSlope, Args: []*Node{x, y, slope}})
}

func (g *Graph) oneMinus(x *Node) *Node { return g.Map(Sub, g.Const(1), x) }

func unary(name string, f func(float64) float64, gradient gradientRule) opInfo {
	info := binaryOp(name, func(x, _ float64) float64 { return f(x) }, gradient)
	info.shape = elementwiseShape(1)
	return info
}

func binaryOp(name string, f func(x, y float64) float64, gradient gradientRule) opInfo {
	typeOf := func(n *Node) Type {
		if n.Op <= Broadcast { // which only passes its argument on
			return n.Args[0].Type
		}
		return max(Untyped, commonType(n))
	}
	return opInfo{name: name, shape: elementwiseShape(2), typeOf: typeOf, eval: evalElementwise, gradient: gradient, onFloats: f}
}

func comparison(name string, onFloats func(x, y float64) bool, onInts func(x, y int64) bool) opInfo {
	info := binaryOp(name, func(x, y float64) float64 { return truth(onFloats(x, y)) }, flat)
	info.typeOf = func(*Node) Type { return Bool }
	return info.forInts(func(x, y int64) int64 { return int64(truth(onInts(x, y))) })
}

func (info opInfo) forInts(f func(x, y int64) int64) opInfo {
	info.onInts = f
	return info
}

func (info opInfo) shaped(shape func(*Node) (Shape, bool)) opInfo {
	info.shape = shape
	return info
}

func (info opInfo) expanded(expand func(*Graph, *Node) *Node) opInfo {
	info.expand = expand
	return info
}

func elementwiseShape(arity int) func(*Node) (Shape, bool) {
	return func(n *Node) (Shape, bool) {
		if len(n.Args) != arity {
			return nil, false
		}
		onInts := n.Args[0].Type.IsInteger()
		if onInts != n.Args[arity-1].Type.IsInteger() || onInts && !n.Op.TakesIntegers() {
			return nil, false
		}
		return joinedShape(n)
	}
}

func joinedShape(n *Node) (shape Shape, ok bool) {
	shape = n.Args[0].Shape
	for _, arg := range n.Args[1:] {
		if shape, ok = Join(shape, arg.Shape); !ok {
			return nil, false
		}
	}
	return shape, true
}

func broadcastShape(n *Node) (Shape, bool) {
	joined, ok := Join(n.Args[0].Shape, n.Shape)
	return n.Shape, ok && joined.Equal(n.Shape)
}

func whereType(n *Node) Type { return greatestType(n.Args[1:]) }

// broadcastWalks says where each element of n reads each of its arguments.
func broadcastWalks(n *Node) (walks []Walk) {
	for _, arg := range n.Args {
		walks = append(walks, Walk{Dims: n.Shape, Strides: arg.Shape.Padded(len(n.Shape)).Strides()}.Merged())
	}
	return walks
}

func evalElementwise(n *Node) Evaluator {
	info, walks, last := &ops[n.Op], broadcastWalks(n), len(n.Args)-1
	return func(result Value, args []Value) error {
		x, y := args[0], args[last]
		if x.Ints == nil {
			for i := range result.Floats {
				result.Floats[i] = info.onFloats(x.Floats[walks[0].At(i)], y.Floats[walks[last].At(i)])
			}
			return nil
		}
		if n.Op == Div && slices.Contains(y.Ints, 0) {
			return errors.New("an integer is divided by zero")
		}
		for i := range result.Len() {
			z := info.onInts(x.Ints[walks[0].At(i)], y.Ints[walks[last].At(i)])
			if result.Ints != nil {
				result.Ints[i] = z
			} else {
				result.Floats[i] = float64(z)
			}
		}
		return nil
	}
}

func evalConvert(*Node) Evaluator {
	return func(result Value, args []Value) error {
		copy(result.Floats, args[0].Floats)
		for i := range min(len(result.Floats), len(args[0].Ints)) {
			result.Floats[i] = float64(args[0].Ints[i])
		}
		copy(result.Ints, args[0].Ints)
		for i := range min(len(result.Ints), len(args[0].Floats)) {
			result.Ints[i] = int64(args[0].Floats[i])
		}
		return nil
	}
}

func evalWhere(n *Node) Evaluator {
	walks := broadcastWalks(n)
	return func(result Value, args []Value) error {
		for i := range result.Len() {
			chosen := 1
			if args[0].Floats[walks[0].At(i)] == 0 {
				chosen = 2
			}
			result.set(i, args[chosen], walks[chosen].At(i))
		}
		return nil
	}
}

func expandWhere(g *Graph, n *Node) *Node {
	condition := n.Args[0]
	return g.Map(Add, g.Map(Gate, n.Args[1], g.Map(Sub, condition, g.Const(1))), g.ZeroWhere(condition, n.Args[2]))
}

func whereGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	if i == 1 {
		return g.Where(n.Args[0], grad, g.Const(0))
	}
	return g.Where(n.Args[0], g.Const(0), grad)
}

func evalWithSlope(*Node) Evaluator {
	return func(result Value, args []Value) error {
		CopyData(result, args[1])
		return nil
	}
}

func withSlopeGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	if i > 0 {
		return nil
	}
	return g.Map(Mul, grad, n.Args[2])
}

// expandSoftplus has a form that does not overflow.
func expandSoftplus(g *Graph, n *Node) *Node {
	x := n.Args[0]
	small := g.Map(Exp, g.Map(Neg, g.Map(Abs, x)))
	return g.Map(Add, g.Map(Max, x, g.Const(0)), g.Map(Log1p, small))
}

// slope makes the gradient of y = f(x) from its slope.
func slope(of func(g *Graph, x, y *Node) *Node) gradientRule {
	return func(g *Graph, n *Node, _ int, grad *Node) *Node { return g.Map(Mul, grad, of(g, n.Args[0], n)) }
}

// over is slope for the slope's reciprocal.
func over(of func(g *Graph, x, y *Node) *Node) gradientRule {
	return func(g *Graph, n *Node, _ int, grad *Node) *Node { return g.Map(Div, grad, of(g, n.Args[0], n)) }
}

func negGradient(g *Graph, _ *Node, _ int, grad *Node) *Node { return g.Map(Neg, grad) }

func subGradient(g *Graph, _ *Node, i int, grad *Node) *Node {
	if i == 0 {
		return grad
	}
	return g.Map(Neg, grad)
}

func mulGradient(g *Graph, n *Node, i int, grad *Node) *Node { return g.Map(Mul, grad, n.Args[1-i]) }

func divGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	if i == 0 {
		return g.Map(Div, grad, n.Args[1])
	}
	return g.Map(Neg, g.Map(Mul, grad, g.Map(Div, n, n.Args[1])))
}

func powGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	base, exponent := n.Args[0], n.Args[1]
	if i == 0 {
		return g.Map(Mul, grad, g.Map(Mul, exponent, g.Map(Pow, base, g.Map(Sub, exponent, g.Const(1)))))
	}
	isFlat := g.Map(Equal, base, g.Const(0)) // 0ᵖ does not change with p
	return g.ZeroWhere(isFlat, g.Map(Mul, grad, g.Map(Mul, n, g.Map(Log, base))))
}

// maxGradient gives a tie to the first argument. Both use one mask, so that only one is stored.
func maxGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	firstWins := g.Map(LessEq, n.Args[1], n.Args[0])
	if i == 0 {
		return g.Map(Mul, grad, firstWins)
	}
	return g.Map(Mul, grad, g.oneMinus(firstWins))
}

func gateGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	if i == 1 {
		return nil
	}
	return g.Map(Gate, grad, n.Args[1])
}

type number interface{ float64 | int64 }

func add[E number](x, y E) E         { return x + y }
func subtract[E number](x, y E) E    { return x - y }
func multiply[E number](x, y E) E    { return x * y }
func divide[E number](x, y E) E      { return x / y }
func greater[E number](x, y E) E     { return max(x, y) }
func less[E number](x, y E) bool     { return x < y }
func lessEq[E number](x, y E) bool   { return x <= y }
func equal[E number](x, y E) bool    { return x == y }
func notEqual[E number](x, y E) bool { return x != y }

func identity(x float64) float64 { return x }
func sameInt(x, _ int64) int64   { return x }
func sigmoid(x float64) float64  { return 1 / (1 + math.Exp(-x)) }
func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

func rectify(x float64) float64 {
	if x < 0 {
		return math.Copysign(0, -1)
	}
	return math.Abs(x)
}

func gate(x, y float64) float64 {
	if math.Signbit(y) {
		return 0
	}
	return x
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
