package passes

import "github.com/xigua-nn/xigua/internal/ir"

// Stabilise rewrites expressions that lose their digits, or give NaN, where the mathematics is
// well defined: logarithms of probabilities, and the gradients of those logarithms.
func Stabilise(g *ir.Graph) *ir.Graph {
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		if n.Type.IsInteger() {
			return to.Add(n)
		}
		var stable *ir.Node
		switch n.Op {
		case ir.Log:
			stable = stableLog(to, n.Args[0])
		case ir.Log1p:
			stable = stableLog1p(to, n.Args[0])
		case ir.Div:
			stable = without(to, n.Args[0], n.Args[1])
		case ir.Sub:
			if n.Args[0].Op == ir.Exp && n.Args[1].Is(1) {
				stable = to.Map(ir.Expm1, n.Args[0].Args[0])
			}
		case ir.Mul:
			if stable = cancel(to, n.Args[0], n.Args[1], maxCancelDepth); stable == nil {
				stable = cancel(to, n.Args[1], n.Args[0], maxCancelDepth)
			}
		}
		if stable == nil {
			return to.Add(n)
		}
		return to.Broadcast(stable, n.Shape)
	})
}

// stableLog returns a better form of log x, or nil.
func stableLog(g *ir.Graph, x *ir.Node) *ir.Node {
	switch {
	case x.Op == ir.Exp:
		return x.Args[0]
	case x.Op == ir.Sigmoid:
		return g.Map(ir.Neg, g.Map(ir.Softplus, g.Map(ir.Neg, x.Args[0])))
	case x.Op == ir.Softmax:
		return g.Along(ir.LogSoftmax, x.Args[0], x.Axis)
	case isSoftmax(x):
		return g.Map(ir.Sub, x.Args[0].Args[0], g.Map(ir.Log, x.Args[1]))
	case isComplement(x) && x.Args[1].Op == ir.Sigmoid:
		return g.Map(ir.Neg, g.Map(ir.Softplus, x.Args[1].Args[0]))
	case isComplement(x):
		return g.Map(ir.Log1p, g.Map(ir.Neg, x.Args[1]))
	case x.Op == ir.Add && x.Args[1].Is(1) && x.Args[0].Op == ir.Exp:
		return g.Map(ir.Softplus, x.Args[0].Args[0])
	case x.Op == ir.Add && x.Args[1].Is(1):
		return g.Map(ir.Log1p, x.Args[0])
	}
	return nil
}

// stableLog1p returns a better form of log(1 + x), or nil.
func stableLog1p(g *ir.Graph, x *ir.Node) *ir.Node {
	switch {
	case x.Op == ir.Exp:
		return g.Map(ir.Softplus, x.Args[0])
	case x.Op == ir.Neg && x.Args[0].Op == ir.Sigmoid:
		return g.Map(ir.Neg, g.Map(ir.Softplus, x.Args[0].Args[0]))
	}
	return nil
}

// isSoftmax reports whether x is one that is written out.
func isSoftmax(x *ir.Node) bool { return x.Op == ir.Div && x.Args[0].Op == ir.Exp }

func isComplement(x *ir.Node) bool { return x.Op == ir.Sub && x.Args[0].Is(1) }

// isPositive reports whether x is above 0 and finite in exact arithmetic, though it may round to 0
// or overflow.
func isPositive(x *ir.Node) bool {
	return x.Op == ir.Sigmoid || x.Op == ir.Exp || x.Op == ir.Softmax || isSoftmax(x) || isComplement(x) && x.Args[1].Op == ir.Sigmoid
}

// maxCancelDepth bounds the search, so that it is linear in the size of the graph.
const maxCancelDepth = 4

// cancel returns factor·x with a positive term in factor cancelled against a division by it in x,
// or nil if there is none.
func cancel(g *ir.Graph, factor, x *ir.Node, depth int) *ir.Node {
	if depth == 0 || !isPositive(factor) && factor.Op != ir.Mul {
		return nil
	}
	switch x.Op {
	case ir.Div:
		if below := x.Args[1]; factor.Op == ir.Exp && below.Op == ir.Add && below.Args[0] == factor && below.Args[1].Is(1) {
			return g.Map(ir.Mul, g.Map(ir.Sigmoid, factor.Args[0]), x.Args[0])
		}
		if rest := without(g, factor, x.Args[1]); rest != nil {
			return g.Map(ir.Mul, rest, x.Args[0])
		}
	case ir.Neg:
		if inner := cancel(g, factor, x.Args[0], depth-1); inner != nil {
			return g.Map(ir.Neg, inner)
		}
	case ir.Add, ir.Sub:
		left, right := cancel(g, factor, x.Args[0], depth-1), cancel(g, factor, x.Args[1], depth-1)
		if left == nil && right == nil {
			return nil
		}
		if left == nil {
			left = g.Map(ir.Mul, factor, x.Args[0])
		} else if right == nil {
			right = g.Map(ir.Mul, factor, x.Args[1])
		}
		return g.Map(x.Op, left, right)
	}
	return nil
}

// without returns product ÷ p if p is positive, and is product or a factor of it.
func without(g *ir.Graph, product, p *ir.Node) *ir.Node {
	switch {
	case !isPositive(p):
	case product == p:
		return g.Const(1)
	case product.Op == ir.Mul && product.Args[0] == p:
		return product.Args[1]
	case product.Op == ir.Mul && product.Args[1] == p:
		return product.Args[0]
	}
	return nil
}
