package optim

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// WarmedUp multiplies the rate by 1/Steps in the first step, by 2/Steps in the second, and so on up
// to 1. It applies on top of any [Schedule], and the rates in a fit's history do not include it.
// [WarmUp] counts epochs instead.
type WarmedUp struct {
	Optimizer Optimizer // default Adam
	Steps     int       // default 100; at most 10,000,000
}

func (o WarmedUp) inner() Optimizer { return orAdam(o.Optimizer) }

// LearningRate implements [Optimizer].
func (o WarmedUp) LearningRate() float64 { return o.inner().LearningRate() }

// MarshalJSON includes the type of the optimiser within.
func (o WarmedUp) MarshalJSON() ([]byte, error) { return marshalWrapper(o, "Steps", o.Steps) }

// Step implements [Optimizer].
func (o WarmedUp) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) gorgonia.Nodes {
	defer b.Scope(o, namesOf(trainable(b, o, params)))()
	b.Do(nil, checkCount("the number of warm-up steps", o.Steps, 1e7)) // float32 counts exactly that far
	steps, before := b.Const(float64(cmp.Or(o.Steps, 100))), b.State("warm-up/steps")
	count := b.Add(before, b.Sub(b.Const(1), b.AtLeast(before, steps)))
	b.Update(before, count)
	return nextValues(b, o.inner(), b.Mul(rate, b.Div(count, steps)), params, grads)
}
