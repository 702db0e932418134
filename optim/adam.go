package optim

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Adam is Kingma and Ba's rule: w ← w − Rate·m̂/(√v̂ + Epsilon), where m̂ and v̂ are the weighted
// means of the gradients so far and of their squares.
type Adam struct {
	Rate         float64 // default 0.001
	Beta1, Beta2 float64 // default 0.9 and 0.999
	Epsilon      float64 // default 1e-8
}

// LearningRate implements [Optimizer].
func (o Adam) LearningRate() float64 { return cmp.Or(o.Rate, 0.001) }

// Step implements [Optimizer].
func (o Adam) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) gorgonia.Nodes {
	return o.stepFrom(b, rate, params, grads, params)
}

// stepFrom moves each of starts by the step for the matching parameter.
//
// The moments are kept as decaying sums. Dividing by the same sum of ones gives the weighted mean
// with the usual bias correction, and that division is done once, on the scalars.
func (o Adam) stepFrom(b *graph.Builder, rate *gorgonia.Node, params, grads, starts gorgonia.Nodes) (next gorgonia.Nodes) {
	defer b.Scope(o, namesOf(params))()
	beta1, beta2 := setting(b, "Adam's Beta1", o.Beta1, 0.9, 1), setting(b, "Adam's Beta2", o.Beta2, 0.999, 1)
	rate, root2 := correctedRate(b, "adam", rate, beta1, beta2)
	epsilon := b.Scale(setting(b, "Adam's Epsilon", o.Epsilon, 1e-8, unlimited), root2)
	for i, w := range params {
		sum := accumulate(b, "adam/sum/"+w.Name(), beta1, grads[i])
		squares := accumulate(b, "adam/squares/"+w.Name(), beta2, b.Apply(gorgonia.Square, grads[i]))
		next = append(next, descend(b, starts[i], rate, overRoot(b, sum, squares, epsilon)))
	}
	return next
}

// correctedRate returns the rate with the bias corrections of both moments, and the root of the second's.
func correctedRate(b *graph.Builder, prefix string, rate *gorgonia.Node, beta1, beta2 float64) (corrected, root2 *gorgonia.Node) {
	weight1 := accumulate(b, prefix+"/weight1", beta1, b.Const(1))
	root2 = b.Apply(gorgonia.Sqrt, accumulate(b, prefix+"/weight2", beta2, b.Const(1)))
	return b.Div(b.Mul(rate, root2), weight1), root2
}
