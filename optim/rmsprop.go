package optim

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// RMSProp divides each gradient by its recent size: v ← Beta·v + (1 − Beta)·g²,
// w ← w − Rate·g/(√v + Epsilon).
type RMSProp struct {
	Rate    float64 // default 0.01
	Beta    float64 // default 0.99; PyTorch calls it alpha
	Epsilon float64 // default 1e-8
}

// LearningRate implements [Optimizer].
func (o RMSProp) LearningRate() float64 { return cmp.Or(o.Rate, 0.01) }

// Step implements [Optimizer].
func (o RMSProp) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) (next gorgonia.Nodes) {
	defer b.Scope(o, namesOf(params))()
	beta := setting(b, "RMSProp's Beta", o.Beta, 0.99, 1)
	epsilon := b.Const(setting(b, "RMSProp's Epsilon", o.Epsilon, 1e-8, unlimited))
	for i, w := range params {
		squares := accumulate(b, "rmsprop/"+w.Name(), beta, b.Scale(1-beta, b.Apply(gorgonia.Square, grads[i])))
		next = append(next, descend(b, w, rate, overRoot(b, grads[i], squares, epsilon)))
	}
	return next
}
