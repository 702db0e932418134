// Package optim has the rules that turn gradients into new weights. A rule is itself a graph, so
// the compiler fuses it into the training step. [Clipped], [Frozen] and [WarmedUp] wrap a rule,
// and a [Schedule] changes its rate. The package also has [LBFGS], and the searches that leave a local
// minimum: see [Search] and [Minimize]. Everywhere a field left at zero takes its default.
package optim

import (
	"cmp"
	"math"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Optimizer is a rule for one step of training.
type Optimizer interface {
	// LearningRate returns the rate that training starts with.
	LearningRate() float64

	// Step declares the next value of each parameter. rate is a scalar node. What the rule keeps
	// from step to step, it declares with b.State and advances with b.Update. In one graph.Store, two
	// steps share that only if their optimisers are equal values, or one pointer, and train the same parameters.
	Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) gorgonia.Nodes
}

// descend returns x − rate·direction.
func descend(b *graph.Builder, x, rate, direction *gorgonia.Node) *gorgonia.Node {
	return b.Add(x, b.Mul(b.Scale(-1, rate), direction))
}

// overRoot returns x/(√squares + epsilon).
func overRoot(b *graph.Builder, x, squares, epsilon *gorgonia.Node) *gorgonia.Node {
	return b.Div(x, b.Add(b.Apply(gorgonia.Sqrt, squares), epsilon))
}

// accumulate declares a state of term's shape, and returns its next value, decay·state + term.
func accumulate(b *graph.Builder, name string, decay float64, term *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		state := b.State(name, term.Shape()...)
		next := b.Add(b.Scale(decay, state), term)
		b.Update(state, next)
		return next
	}, term)
}

// setting returns value, or its default, and fails unless that lies in [0, limit).
func setting(b *graph.Builder, name string, value, standard, limit float64) float64 {
	if value = cmp.Or(value, standard); !(value >= 0 && value < limit) {
		b.Failf("%s is %v, but it must be at least 0 and below %v", name, value, limit)
	}
	return value
}

var unlimited = math.Inf(1)
