package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Grad adds the gradient of cost with respect to each node in wrt to the graph, using gorgonia's
// derivative rules. Unlike gorgonia.Grad it may be called again, and on its own results.
// A node's Grad method gives the gradient from the latest call that named it.
// The gradient is zero for a node that cost does not depend on.
func Grad(cost *gorgonia.Node, wrt ...*gorgonia.Node) (gorgonia.Nodes, error) {
	grads, err := differentiate(cost, wrt)
	if len(grads) > 0 {
		translate.AddToGroup(cost, costGroup)
		setGradients(wrt, grads)
	}
	return grads, err
}

// Grad returns the gradient of cost, which is one number, with respect to each node in wrt. The gradients
// are nodes like any other, so a loss may use them. For the slope of each example's output u by its own
// input x, take b.Grad(b.Sum(u), x)[0].
//
// Unlike the function [Grad], it leaves the nodes' Grad methods alone, and it fails if the gradient reaches
// none of wrt.
func (b *Builder) Grad(cost *gorgonia.Node, wrt ...*gorgonia.Node) gorgonia.Nodes {
	grads := b.gradients(cost, wrt...)
	if b.err == nil && len(wrt) > 0 && !HasGradient(cost, wrt...) {
		b.Failf("no gradient reaches %s from %s: give the very node that the cost was computed from, not a slice or a copy of it",
			translate.Describe(wrt[0]), translate.Describe(cost))
		return b.placeholders(len(wrt))[:len(wrt)]
	}
	return grads
}

// HasGradient reports whether a gradient flows from cost to any node in wrt. None flows through a comparison,
// an integer or [StopGradient].
func HasGradient(cost *gorgonia.Node, wrt ...*gorgonia.Node) bool {
	return cost != nil && dependents(translate.OperandsFirst(cost), wrt)[cost]
}

// gradients is [Builder.Grad], but gives zeros where no gradient flows.
func (b *Builder) gradients(cost *gorgonia.Node, wrt ...*gorgonia.Node) (grads gorgonia.Nodes) {
	b.Try(func() *gorgonia.Node {
		var err error
		grads, err = differentiate(cost, wrt)
		return b.Do(cost, err)
	})
	if b.err != nil {
		return b.placeholders(len(wrt))[:len(wrt)]
	}
	return grads
}

// StopGradient returns a node with the value of x that gradients treat as a constant.
func (b *Builder) StopGradient(x *gorgonia.Node) *gorgonia.Node {
	return b.Apply(StopGradient, b.adopt(x))
}

// wrtGroup marks a node whose gradient is one that this package declared.
const wrtGroup = "wrt"

func setGradients(wrt, grads gorgonia.Nodes) {
	for i, n := range wrt {
		translate.AddToGroup(n, wrtGroup)
		gorgonia.SetDerivOf(grads[i], n)
	}
}

func checkCost(cost *gorgonia.Node, wrt gorgonia.Nodes) error {
	if cost == nil || slices.Contains(wrt, nil) {
		return errors.New("cannot differentiate a nil node, or with respect to one")
	}
	if err := translate.FindFailure(translate.OperandsFirst(append(gorgonia.Nodes{cost}, wrt...)...)...); err != nil {
		return err
	}
	if translate.ShapeOf(cost).Size() != 1 || cost.Graph() == nil {
		return fmt.Errorf("the cost must be one number in a graph, but it is %s", translate.Describe(cost))
	}
	for _, n := range wrt {
		if n.Graph() != cost.Graph() {
			return fmt.Errorf("%s is not in the same graph as the cost", translate.Describe(n))
		}
	}
	if !translate.IsFloat(cost.Dtype()) {
		return fmt.Errorf("the cost must be float32 or float64, but %s is %v", translate.Describe(cost), cost.Dtype())
	}
	return nil
}

// differentiate is one reverse sweep. It keeps no record in the nodes.
func differentiate(cost *gorgonia.Node, wrt gorgonia.Nodes) (grads gorgonia.Nodes, err error) {
	defer translate.Recover(&err)
	if err := checkCost(cost, wrt); err != nil {
		return nil, err
	}
	b := &Builder{graph: cost.Graph(), dtype: cost.Dtype()}
	order := translate.OperandsFirst(cost)
	varies := dependents(order, wrt)
	sums := map[*gorgonia.Node]*gorgonia.Node{cost: b.Reshape(b.Const(1), cost.Shape()...)}
	for _, n := range slices.Backward(order) {
		var flows []int
		for i, child := range translate.Children(n) {
			if sums[n] != nil && varies[child] && translate.FlowsThrough(n, i) {
				flows = append(flows, i)
			}
		}
		if flows == nil {
			continue
		}
		terms, err := translate.Gradients(n, sums[n], flows)
		b.Do(nil, err)
		for _, i := range flows {
			// Gorgonia's rules may drop or add axes of length 1.
			child := translate.Children(n)[i]
			term := b.Try(func() *gorgonia.Node { return b.Reshape(terms[i], child.Shape()...) })
			if sums[child] != nil {
				term = b.Add(sums[child], term)
			}
			sums[child] = term
		}
		if b.Err() != nil {
			return nil, fmt.Errorf("cannot differentiate %s: %w", translate.Describe(n), b.Err())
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

// dependents marks wrt and the nodes through which a gradient can reach them.
func dependents(order, wrt gorgonia.Nodes) map[*gorgonia.Node]bool {
	varies := map[*gorgonia.Node]bool{}
	for _, n := range wrt {
		varies[n] = true
	}
	for _, n := range order {
		for i, child := range translate.Children(n) {
			if varies[child] && translate.FlowsThrough(n, i) {
				varies[n] = true
			}
		}
	}
	return varies
}

// StopGradient returns a node with the value of x that gradients treat as a constant.
func StopGradient(x *gorgonia.Node) (n *gorgonia.Node, err error) {
	defer translate.Recover(&err)
	return translate.StopGradient(x)
}
