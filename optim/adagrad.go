package optim

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// AdaGrad slows each weight down by all its gradients so far: v ← v + g², w ← w − Rate·g/(√v + Epsilon).
type AdaGrad struct {
	Rate    float64 // default 0.01
	Epsilon float64 // default 1e-10
}

// LearningRate implements [Optimizer].
func (o AdaGrad) LearningRate() float64 { return cmp.Or(o.Rate, 0.01) }

// Step implements [Optimizer].
func (o AdaGrad) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) (next gorgonia.Nodes) {
	defer b.Scope(o, namesOf(params))()
	epsilon := b.Const(setting(b, "AdaGrad's Epsilon", o.Epsilon, 1e-10, unlimited))
	for i, w := range params {
		squares := accumulate(b, "adagrad/"+w.Name(), 1, b.Apply(gorgonia.Square, grads[i]))
		next = append(next, descend(b, w, rate, overRoot(b, grads[i], squares, epsilon)))
	}
	return next
}
