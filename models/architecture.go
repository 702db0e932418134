package models

import (
	"fmt"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
)

// Kind names a kind of model.
type Kind string

// The kinds of model.
const (
	KindEnsemble   Kind = "ensemble"
	KindMLP        Kind = "mlp"
	KindBP         Kind = "bp"
	KindPerceptron Kind = "perceptron"
	KindLeNet      Kind = "lenet"
	KindRBF        Kind = "rbf"
	KindElman      Kind = "elman"
	KindLSTM       Kind = "lstm"
	KindGRU        Kind = "gru"
)

// Architecture is what it takes, with the encoders, to declare a model's network again.
type Architecture struct {
	Kind       Kind       `json:"kind"`
	Hidden     []int      `json:"hidden,omitempty"`
	Activation Activation `json:"activation,omitempty"`

	Shape []int `json:"shape,omitempty"` // of a [LeNet]'s images

	// These are a [Forecaster]'s. Time is the column that puts the rows in order, if there is one.
	Window     int    `json:"window,omitempty"`
	Time       string `json:"time,omitempty"`
	IgnoreGaps bool   `json:"ignore_gaps,omitempty"`
	// ReadsOwnInputs says that the window is followed by the predicted row's inputs, and a 1 for each that is known.
	ReadsOwnInputs bool `json:"reads_own_inputs,omitempty"`

	// An ensemble has Members in place of the fields above. Edges are those of its layers.Ramps.
	Members []Member    `json:"members,omitempty"`
	Edges   [][]float64 `json:"edges,omitempty"`
	// LogCeilings is above 0 for each skewed target, of which the members give the logarithm z. The encoded
	// target is then exp(z) up to that z, and goes on in a straight line.
	LogCeilings []float64 `json:"log_ceilings,omitempty"`
}

func (a Architecture) String() string {
	switch a.Kind {
	case KindPerceptron:
		return string(a.Kind)
	case KindEnsemble:
		return describeMembers(a.Members)
	case KindLeNet:
		return fmt.Sprintf("%s for images of shape %v", a.Kind, a.Shape)
	case KindElman, KindLSTM, KindGRU:
		return fmt.Sprintf("%s with hidden layers %v and a window of %d rows", a.Kind, a.Hidden, a.Window)
	}
	return fmt.Sprintf("%s with hidden layers %v", a.Kind, a.Hidden)
}

// kinds is all that loading and predicting know of each kind.
var kinds = map[Kind]struct {
	declare       func(*Model) (train.Network, error)
	restore       func(*train.Saved, train.Network) (network, error)
	probabilities bool // whether its outputs for classes are probabilities
}{
	KindEnsemble:   {declareEnsemble, restore[float32], true},
	KindMLP:        {declareMLP, restore[float32], true},
	KindBP:         {declareBP, restore[float64], true},
	KindPerceptron: {declarePerceptron, restore[float64], false},
	KindLeNet:      {declareLeNet, restore[float32], true},
	KindRBF:        {declareRBF, restore[float32], true},
	KindElman:      {declareForecaster, restore[float32], false},
	KindLSTM:       {declareForecaster, restore[float32], false},
	KindGRU:        {declareForecaster, restore[float32], false},
}

func restore[T graph.Float](saved *train.Saved, declared train.Network) (network, error) {
	restored, err := train.Restore[T](saved, declared)
	return networkOf[T]{restored}, err
}
