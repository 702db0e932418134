package optim

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

const noParams = "there are no parameters: declare them with Param"

// DeclareStep declares the gradient of cost, and makes o update each of b's parameters by it.
// It returns their next values, or nil after a failure.
func DeclareStep(b *graph.Builder, o Optimizer, rate, cost *gorgonia.Node) gorgonia.Nodes {
	var next gorgonia.Nodes
	b.Try(func() *gorgonia.Node {
		params := b.Params()
		if len(params) == 0 {
			return b.Failf(noParams)
		}
		grads, err := graph.Grad(cost, params...)
		if err != nil {
			return b.Do(nil, err)
		}
		if next = o.Step(b, rate, params, grads); len(next) != len(params) {
			return b.Failf("the optimiser %T returned %d nodes for %d parameters", o, len(next), len(params))
		}
		for i, param := range params {
			if next[i] == nil {
				return b.Failf("the optimiser %T returned nil for parameter %q", o, param.Name())
			}
			b.Update(param, next[i])
		}
		return nil
	}, rate, cost)
	if b.Err() != nil {
		return nil
	}
	return next
}
