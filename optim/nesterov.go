package optim

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Nesterov is [Momentum] that looks one step ahead, as in PyTorch: v ← Beta·v + g,
// w ← w − Rate·(g + Beta·v).
type Nesterov struct {
	Rate float64 // default 0.01
	Beta float64 // default 0.9
}

// LearningRate implements [Optimizer].
func (o Nesterov) LearningRate() float64 { return cmp.Or(o.Rate, 0.01) }

// Step implements [Optimizer].
func (o Nesterov) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) (next gorgonia.Nodes) {
	defer b.Scope(o, namesOf(params))()
	beta := setting(b, "Nesterov's Beta", o.Beta, 0.9, 1)
	for i, w := range params {
		velocity := accumulate(b, "nesterov/"+w.Name(), beta, grads[i])
		next = append(next, descend(b, w, rate, b.Add(grads[i], b.Scale(beta, velocity))))
	}
	return next
}
