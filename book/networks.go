package book

import (
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

// These are the models' own declarations, so that the cross-check covers what the models train.

// Network is the book's network with q hidden and l output units, all sigmoid, and the error 5.16.
// Its parameters, which all start from init, are hidden.weight (υ), hidden.threshold (γ),
// output.weight (ω) and output.threshold (θ). [models.BPNetwork] declares it at any depth.
func Network(q, l int, init graph.Init) train.Network {
	return models.BPNetwork([]int{q}, l, init)
}

// Perceptron is l of the book's perceptrons side by side. Its parameters are output.weight (w) and
// output.threshold (θ).
func Perceptron(l int, init graph.Init) train.Network {
	network := models.PerceptronNetwork(l, init)
	network.Activate = layers.Step
	return network
}
