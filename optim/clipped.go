package optim

import (
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Clipped scales all gradients down by one factor, so that together they are no longer than Norm,
// as PyTorch's clip_grad_norm_ does. Those of [Frozen] parameters do not count, whichever of the two
// wraps the other.
type Clipped struct {
	Optimizer Optimizer // default Adam
	Norm      float64   // default 1
}

func (o Clipped) inner() Optimizer { return orAdam(o.Optimizer) }

// LearningRate implements [Optimizer].
func (o Clipped) LearningRate() float64 { return o.inner().LearningRate() }

// MarshalJSON includes the type of the optimiser within.
func (o Clipped) MarshalJSON() ([]byte, error) { return marshalWrapper(o, "Norm", o.Norm) }

// Step implements [Optimizer].
func (o Clipped) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) gorgonia.Nodes {
	squares := b.Const(0)
	for _, w := range trainable(b, o, params) {
		squares = b.Add(squares, b.Sum(b.Apply(gorgonia.Square, grads[slices.Index(params, w)])))
	}
	factor := overRoot(b, b.Const(setting(b, "the Norm to clip at", o.Norm, 1, unlimited)), squares, b.Const(1e-6))
	isShort := b.AtLeast(factor, b.Const(1))
	factor = b.Add(isShort, b.Mul(b.Sub(b.Const(1), isShort), factor)) // at most 1
	clipped := make(gorgonia.Nodes, len(grads))
	for i, grad := range grads {
		clipped[i] = b.Mul(factor, grad)
	}
	return nextValues(b, o.inner(), rate, params, clipped)
}
