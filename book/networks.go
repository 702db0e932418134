package book

import (
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// Network is the book's network with q hidden and l output units, all sigmoid, and the error 5.16.
// Its parameters, which all start from init, are hidden.weight (υ), hidden.threshold (γ),
// output.weight (ω) and output.threshold (θ).
func Network(q, l int, init graph.Init) train.Network {
	return train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			hidden := layers.Sigmoid(b, layers.Threshold(b, "hidden", x, q, init))
			return layers.Sigmoid(b, layers.Threshold(b, "output", hidden, l, init))
		},
		Loss: layers.SquaredError,
	}
}

// Perceptron is l of the book's perceptrons side by side. Its parameters are output.weight (w) and
// output.threshold (θ).
func Perceptron(l int, init graph.Init) train.Network {
	return train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			return layers.Threshold(b, "output", x, l, init)
		},
		Loss:     layers.PerceptronLoss,
		Activate: layers.Step,
	}
}

// Regularised returns λ·loss + (1 − λ) Σ w², where w runs over all parameters (5.17).
func Regularised(loss train.Measure, lambda float64) train.Measure {
	return func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
		if !(lambda >= 0 && lambda <= 1) {
			return b.Failf("λ is %v, but it must lie between 0 and 1", lambda)
		}
		cost := b.Scale(lambda, loss(b, output, target))
		for _, w := range b.Params() {
			cost = b.Add(cost, b.Scale(1-lambda, b.Sum(b.Apply(gorgonia.Square, w))))
		}
		return cost
	}
}
