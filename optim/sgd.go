package optim

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// SGD is plain gradient descent: w ← w − Rate·g.
type SGD struct {
	Rate float64 // default 0.1
}

// LearningRate implements [Optimizer].
func (o SGD) LearningRate() float64 { return cmp.Or(o.Rate, 0.1) }

// Step implements [Optimizer].
func (SGD) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) (next gorgonia.Nodes) {
	for i, w := range params {
		next = append(next, descend(b, w, rate, grads[i]))
	}
	return next
}
