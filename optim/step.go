package optim

import (
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

const noParams = "there are no parameters: declare them with Param"

// DeclareStep declares the gradient of cost, and makes o update each of params by it; none means all of b's.
// It returns their next values, or nil after a failure.
func DeclareStep(b *graph.Builder, o Optimizer, rate, cost *gorgonia.Node, params ...*gorgonia.Node) gorgonia.Nodes {
	if len(params) == 0 {
		params = b.Params()
	}
	var grads gorgonia.Nodes
	b.Try(func() *gorgonia.Node {
		if len(params) == 0 {
			return b.Failf(noParams)
		}
		var err error
		grads, err = graph.Grad(cost, params...)
		return b.Do(nil, err)
	}, rate, cost)
	return DeclareUpdate(b, o, rate, grads, params...)
}

// DeclareUpdate is [DeclareStep] for gradients that come from elsewhere, one for each parameter.
func DeclareUpdate(b *graph.Builder, o Optimizer, rate *gorgonia.Node, grads gorgonia.Nodes, params ...*gorgonia.Node) gorgonia.Nodes {
	if len(params) == 0 {
		params = b.Params()
	}
	next := nextValues(b, o, rate, params, grads)
	for i := range next {
		if next[i] != params[i] { // or it is frozen, and the compiler drops its gradient
			b.Update(params[i], next[i])
		}
	}
	if b.Err() != nil {
		return nil
	}
	return next
}

// nextValues is o.Step, checked. It returns nil after a failure.
func nextValues(b *graph.Builder, o Optimizer, rate *gorgonia.Node, params, grads gorgonia.Nodes) (next gorgonia.Nodes) {
	b.Try(func() *gorgonia.Node {
		defer b.Scope(o, namesOf(params))() // for a rule that has no scope of its own
		if next = o.Step(b, rate, params, grads); len(next) != len(params) {
			return b.Failf("the optimiser %T returned %d nodes for %d parameters", o, len(next), len(params))
		}
		if i := slices.Index(next, nil); i >= 0 {
			return b.Failf("the optimiser %T returned nil for parameter %q", o, params[i].Name())
		}
		return nil
	})
	if b.Err() != nil {
		return nil
	}
	return next
}
