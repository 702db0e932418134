package models

import (
	"fmt"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

const outputLayer = "output"

// MLPNetwork declares what [MLP] trains: dense layers named hidden1, hidden2, ... and output, the last
// of them linear, with the squared error. The biases start from biases, or at zero if that is nil.
func MLPNetwork(hidden []int, outputs int, activation Activation, biases graph.Init) (train.Network, error) {
	activate, known := activations[activation]
	if !known {
		return train.Network{}, fmt.Errorf("unknown activation %q: use %s, %s, %s or %s", activation, ReLU, GELU, Tanh, Sigmoid)
	}
	return train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			for i, units := range hidden {
				x = activate(b, layers.DenseFrom(b, fmt.Sprint("hidden", i+1), x, units, layers.Glorot, biases))
			}
			return layers.DenseFrom(b, outputLayer, x, outputs, layers.Glorot, biases)
		},
		Loss: layers.SquaredError,
	}, nil
}

// BPNetwork declares what [BP] trains: layers of sigmoid units that subtract a threshold, with the
// squared error. Every parameter starts from init. The layers are named hidden and output, or, with
// several hidden layers, hidden1, hidden2, ... and output.
func BPNetwork(hidden []int, outputs int, init graph.Init) train.Network {
	return train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			for i, units := range hidden {
				name := "hidden"
				if len(hidden) > 1 {
					name = fmt.Sprint(name, i+1)
				}
				x = layers.Sigmoid(b, layers.Threshold(b, name, x, units, init))
			}
			return layers.Sigmoid(b, layers.Threshold(b, outputLayer, x, outputs, init))
		},
		Loss: layers.SquaredError,
	}
}

// PerceptronNetwork declares what [Perceptron] trains: one layer, named output, that gives each
// unit's w·x − θ. Every parameter starts from init.
func PerceptronNetwork(units int, init graph.Init) train.Network {
	return train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			return layers.Threshold(b, outputLayer, x, units, init)
		},
		Loss: layers.PerceptronLoss,
	}
}

// Regularised returns λ·loss + (1 − λ) Σ w², where w runs over all parameters (the book's 5.17).
// Outside a training step it is the loss alone, so that held-out rows measure only the fit.
func Regularised(loss train.Measure, lambda float64) train.Measure {
	return func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
		if !(lambda >= 0 && lambda <= 1) {
			return b.Failf("λ is %v, but it must lie between 0 and 1", lambda)
		}
		cost := loss(b, output, target)
		if b.Mode() != graph.Training {
			return cost
		}
		cost = b.Scale(lambda, cost)
		for _, w := range b.Params() {
			cost = b.Add(cost, b.Scale(1-lambda, b.Sum(b.Apply(gorgonia.Square, w))))
		}
		return cost
	}
}
