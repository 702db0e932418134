package optim

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Momentum is gradient descent with a velocity, as in PyTorch: v ← Beta·v + g, w ← w − Rate·v.
type Momentum struct {
	Rate float64 // default 0.01
	Beta float64 // default 0.9
}

// LearningRate implements [Optimizer].
func (o Momentum) LearningRate() float64 { return cmp.Or(o.Rate, 0.01) }

// Step implements [Optimizer].
func (o Momentum) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) (next gorgonia.Nodes) {
	defer b.Scope(o, namesOf(params))()
	beta := setting(b, "momentum's Beta", o.Beta, 0.9, 1)
	for i, w := range params {
		next = append(next, descend(b, w, rate, accumulate(b, "momentum/"+w.Name(), beta, grads[i])))
	}
	return next
}
