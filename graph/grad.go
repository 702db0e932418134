package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"
)

// Grad adds the gradient of cost with respect to each node in wrt to the graph, using gorgonia's
// derivative rules. Unlike gorgonia.Grad it may be called again, and on its own results.
// A node's Grad method gives the gradient from the latest call that named it.
// The gradient is zero for a node that cost does not depend on.
func Grad(cost *gorgonia.Node, wrt ...*gorgonia.Node) (gorgonia.Nodes, error) {
	grads, err := differentiate(cost, wrt)
	for i, grad := range grads {
		gorgonia.SetDerivOf(grad, wrt[i])
	}
	return grads, err
}

func checkCost(cost *gorgonia.Node, wrt gorgonia.Nodes) error {
	switch {
	case cost == nil || slices.Contains(wrt, nil):
		return errors.New("cannot differentiate a nil node, or with respect to one")
	case shapeOf(cost).Size() != 1 || cost.Graph() == nil:
		return fmt.Errorf("the cost must be one number in a graph, but it is %s", describe(cost))
	}
	for _, n := range wrt {
		if n.Graph() != cost.Graph() {
			return fmt.Errorf("%s is not in the same graph as the cost", describe(n))
		}
	}
	return checkPrecision(cost, cost.Dtype())
}

// differentiate is one reverse sweep. It keeps no record in the nodes.
func differentiate(cost *gorgonia.Node, wrt gorgonia.Nodes) (grads gorgonia.Nodes, err error) {
	defer recovered(&err)
	if err := checkCost(cost, wrt); err != nil {
		return nil, err
	}
	b := &Builder{graph: cost.Graph(), dtype: cost.Dtype()}
	order := operandsFirst(cost)
	varies := dependents(order, wrt)
	sums := map[*gorgonia.Node]*gorgonia.Node{cost: b.Reshape(b.Const(1), cost.Shape()...)}
	for _, n := range slices.Backward(order) {
		var flows []int
		for i, child := range children(n) {
			if sums[n] != nil && varies[child] && flowsThrough(n, i) {
				flows = append(flows, i)
			}
		}
		if flows == nil {
			continue
		}
		terms := derivative(b, n, sums[n])
		for _, i := range flows {
			// Gorgonia's rules may drop or add axes of length 1.
			child := children(n)[i]
			term := b.Try(func() *gorgonia.Node { return b.Reshape(terms[i], child.Shape()...) })
			if sums[child] != nil {
				term = b.Add(sums[child], term)
			}
			sums[child] = term
		}
		if b.Err() != nil {
			return nil, fmt.Errorf("cannot differentiate %s: %w", describe(n), b.Err())
		}
	}
	for _, n := range wrt {
		if sums[n] == nil {
			sums[n] = b.Do(gorgonia.Lt(n, n, true)) // zeros of n's shape, whatever n holds
		}
		grads = append(grads, sums[n])
	}
	if b.Err() != nil {
		return nil, b.Err()
	}
	return grads, nil
}

// operandsFirst lists the roots and all that they are computed from, each after its operands.
func operandsFirst(roots ...*gorgonia.Node) gorgonia.Nodes {
	var order gorgonia.Nodes
	seen := map[*gorgonia.Node]bool{}
	var visit func(nodes gorgonia.Nodes)
	visit = func(nodes gorgonia.Nodes) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				visit(children(n))
				order = append(order, n)
			}
		}
	}
	visit(roots)
	return order
}

// dependents marks wrt and the nodes through which a gradient can reach them.
func dependents(order, wrt gorgonia.Nodes) map[*gorgonia.Node]bool {
	varies := map[*gorgonia.Node]bool{}
	for _, n := range wrt {
		varies[n] = true
	}
	for _, n := range order {
		for i, child := range children(n) {
			if varies[child] && flowsThrough(n, i) {
				varies[n] = true
			}
		}
	}
	return varies
}

// flowsThrough reports whether n has a gradient for its i'th operand. An op without rules is taken
// to have one, so that it is refused rather than skipped.
func flowsThrough(n *gorgonia.Node, i int) bool {
	op, ok := n.Op().(gorgonia.SDOp)
	return !ok || op.DiffWRT(len(children(n)))[i]
}

// derivative returns the gradient for each operand of n, given that for n.
func derivative(b *Builder, n, grad *gorgonia.Node) (terms gorgonia.Nodes) {
	b.Try(func() *gorgonia.Node {
		if rule, ok := ownRules[kindOf(n)]; ok {
			terms = rule(b, children(n), n, grad)
			return nil
		}
		op, ok := n.Op().(gorgonia.SDOp)
		if !ok {
			return b.Failf("the op %s has no derivative rule", kindOf(n))
		}
		var err error
		terms, err = op.SymDiff(children(n), n, grad)
		return b.Do(nil, err)
	})
	return terms
}

// wrongInGorgonia holds the ops for which gorgonia's own rule gives wrong numbers.
var wrongInGorgonia = map[string]bool{"log2": true, "invSqrt": true, "outer": true}

// ownRules replace those of gorgonia's rules that are wrong or cannot be differentiated again.
var ownRules = map[string]func(b *Builder, in gorgonia.Nodes, out, grad *gorgonia.Node) gorgonia.Nodes{
	"log2": func(b *Builder, in gorgonia.Nodes, _, grad *gorgonia.Node) gorgonia.Nodes {
		return gorgonia.Nodes{b.Div(grad, b.Scale(math.Ln2, in[0]))}
	},
	"invSqrt": func(b *Builder, in gorgonia.Nodes, out, grad *gorgonia.Node) gorgonia.Nodes {
		return gorgonia.Nodes{b.Mul(grad, b.Scale(-0.5, b.Div(out, in[0])))}
	},
	"outer": func(b *Builder, in gorgonia.Nodes, _, grad *gorgonia.Node) gorgonia.Nodes {
		column, row := b.Reshape(in[0], in[0].DataSize(), 1), b.Reshape(in[1], 1, in[1].DataSize())
		return gorgonia.Nodes{b.Sum(b.Mul(grad, row), 1), b.Sum(b.Mul(grad, column), 0)}
	},
	"softmaxOp": func(b *Builder, _ gorgonia.Nodes, out, grad *gorgonia.Node) gorgonia.Nodes {
		axis := fieldsOf(out).int("axis")
		if fieldsOf(out).bool("isLog") {
			return gorgonia.Nodes{b.Sub(grad, b.Mul(b.Apply(gorgonia.Exp, out), b.Sum(grad, axis)))}
		}
		return gorgonia.Nodes{b.Mul(out, b.Sub(grad, b.Sum(b.Mul(grad, out), axis)))}
	},
}
