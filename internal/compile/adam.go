package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// adamStep is a part of a stage that has the form of kernel.Adam.
type adamStep struct {
	g, w, m, v                        *ir.Node
	beta1, beta2, epsilon, rate, keep *ir.Node
	nodes                             []*ir.Node // all that it stands for, the three Assigns included
}

// one stands for a constant that the graph does not have.
var one = &ir.Node{ID: -1, Op: ir.Const, Value: 1}

// findAdamStep returns the Adam step in a stage, if it has one whose steps nothing else uses.
func findAdamStep(s *stage, isStored func(*ir.Node) bool) *adamStep {
	for _, n := range s.nodes {
		if d := (&adamStep{}); n.Op == ir.Assign && d.match(n, s) && d.isClosed(s, isStored) {
			return d
		}
	}
	return nil
}

func (d *adamStep) match(assignW *ir.Node, s *stage) bool {
	// is records n if it is an op of this stage.
	is := func(n *ir.Node, op ir.Op) bool {
		d.nodes = append(d.nodes, n)
		return n.Op == op && slices.Contains(s.nodes, n)
	}
	// either tries both orders of the arguments of a sum or a product.
	either := func(n *ir.Node, op ir.Op, match func(x, y *ir.Node) bool) bool {
		before := len(d.nodes)
		for i := range 2 {
			if is(n, op) && match(n.Args[i], n.Args[1-i]) {
				return true
			}
			d.nodes = d.nodes[:before]
		}
		return false
	}
	take := func(n *ir.Node, scalar **ir.Node) bool {
		*scalar = n
		return isScalar(n) && !slices.Contains(s.nodes, n)
	}
	// variable matches the variable that next is assigned to.
	variable := func(n, next *ir.Node, found **ir.Node) bool {
		i := slices.IndexFunc(s.nodes, func(a *ir.Node) bool { return a.Op == ir.Assign && a.Args[0] == next && a.Slot == n.Slot })
		*found = n
		return n.Op == ir.Variable && i >= 0 && is(s.nodes[i], ir.Assign)
	}
	decayed := func(n, next *ir.Node, found, factor **ir.Node) bool {
		return either(n, ir.Mul, func(x, y *ir.Node) bool { return take(y, factor) && variable(x, next, found) })
	}
	sum := func(n *ir.Node) bool {
		return either(n, ir.Add, func(old, g *ir.Node) bool { d.g = g; return decayed(old, n, &d.m, &d.beta1) })
	}
	squares := func(n *ir.Node) bool {
		return either(n, ir.Add, func(old, square *ir.Node) bool {
			return is(square, ir.Mul) && square.Args[0] == d.g && square.Args[1] == d.g && decayed(old, n, &d.v, &d.beta2)
		})
	}
	direction := func(n *ir.Node) bool {
		return is(n, ir.Div) && sum(n.Args[0]) && either(n.Args[1], ir.Add, func(root, epsilon *ir.Node) bool {
			return take(epsilon, &d.epsilon) && is(root, ir.Sqrt) && squares(root.Args[0])
		})
	}
	next := assignW.Args[0]
	return either(next, ir.Add, func(old, step *ir.Node) bool {
		d.keep = one
		return (variable(old, next, &d.w) || decayed(old, next, &d.w, &d.keep)) &&
			either(step, ir.Mul, func(x, rate *ir.Node) bool { return take(rate, &d.rate) && direction(x) })
	})
}

// isClosed reports whether only the Adam step uses its nodes. It comes last in the stage, so the
// others may read its variables, but they must not have changed its scalars.
func (d *adamStep) isClosed(s *stage, isStored func(*ir.Node) bool) bool {
	isStep := func(n *ir.Node) bool { return slices.Contains(d.nodes, n) }
	for _, n := range s.nodes {
		switch {
		case isStep(n):
			if n.Op != ir.Assign && isStored(n) {
				return false
			}
		case n.Op == ir.Assign || slices.ContainsFunc(n.Args, isStep):
			return false
		}
	}
	return !isStep(d.g)
}

func (e *emitter[T]) emitAdamStep(d *adamStep) {
	scalar := func(n *ir.Node) *T { return &e.scalar(n).Data[0] }
	e.load(d.g)
	e.code = append(e.code, kernel.Instruction[T]{Op: kernel.AdamStep, A: e.follow(e.mem.of[d.w.ID]), Adam: &kernel.Adam[T]{
		M: e.mem.of[d.m.ID].data, V: e.mem.of[d.v.ID].data,
		Beta1: scalar(d.beta1), Beta2: scalar(d.beta2), Epsilon: scalar(d.epsilon), Rate: scalar(d.rate), Keep: scalar(d.keep),
	}})
}
