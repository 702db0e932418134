package models

import (
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
)

// Kind names a kind of model.
type Kind string

// The kinds of model.
const (
	KindMLP        Kind = "mlp"
	KindBP         Kind = "bp"
	KindPerceptron Kind = "perceptron"
)

// Architecture is what it takes, with the encoders, to declare a model's network again.
type Architecture struct {
	Kind       Kind       `json:"kind"`
	Hidden     []int      `json:"hidden,omitempty"`
	Activation Activation `json:"activation,omitempty"`
}

// kinds is all that loading and predicting know of each kind.
var kinds = map[Kind]struct {
	declare       func(Architecture, *data.TargetEncoder) (train.Network, error)
	restore       func(*train.Saved, train.Network) (network, error)
	probabilities bool // whether its outputs for classes are probabilities
}{
	KindMLP:        {declareMLP, restore[float32], true},
	KindBP:         {declareBP, restore[float64], true},
	KindPerceptron: {declarePerceptron, restore[float64], false},
}

func restore[T graph.Float](saved *train.Saved, declared train.Network) (network, error) {
	restored, err := train.Restore[T](saved, declared)
	return networkOf[T]{restored}, err
}
