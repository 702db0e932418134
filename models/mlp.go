package models

import (
	"cmp"
	"context"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// MLP is a multilayer perceptron in float32, with softmax cross-entropy for classes and squared
// error for numbers. A field left at zero gets a default that suits the size of the table.
type MLP struct {
	// Hidden lists the widths of the hidden layers. Nil gets the default, while an empty list,
	// []int{}, gives a linear model.
	Hidden     []int
	Activation Activation // default ReLU
	Task       data.Task
	Goal       Goal

	// Optimizer is by default AdamW with the Cosine schedule. One that is set is by default Constant.
	Optimizer optim.Optimizer
	Schedule  Schedule
	Batch     int // rows in a step; see [AllRows]
	Epochs    int // the most passes over the rows

	// Validation is the share of the rows to hold out. Their loss chooses the epoch whose weights
	// are kept, and ends the fit when it has not fallen for Patience epochs. See [NoValidation].
	Validation float64
	Patience   int
	// MaxErrorRate, if set, ends the fit once at most this share of the training rows is
	// misclassified. See [NoErrors].
	MaxErrorRate float64
	// MinUpdate, if set, ends the fit after an epoch in which no step changed a weight by as much.
	MinUpdate float64

	// Search, if set, guards against a poor local minimum: see [train.Settings].
	Search optim.Search

	Seed       uint64
	Inputs     data.InputOptions
	Checkpoint *train.Checkpoint
	OnProgress func(train.Progress)
}

// Activation names the function of the hidden units.
type Activation string

// The activations.
const (
	ReLU    Activation = "relu"
	Tanh    Activation = "tanh"
	Sigmoid Activation = "sigmoid"
	GELU    Activation = "gelu"
)

var activations = map[Activation]func(*graph.Builder, *gorgonia.Node) *gorgonia.Node{
	ReLU: layers.ReLU, Tanh: layers.Tanh, Sigmoid: layers.Sigmoid, GELU: layers.GELU,
}

// Fit implements [Learner].
func (s MLP) Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error) {
	return s.FitRows(ctx, inputs, target, nil)
}

// FitRows implements [Learner].
func (s MLP) FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error) {
	j, err := newJob(ctx, KindMLP, s, inputs, target, rows)
	if err != nil {
		return nil, err
	}
	own := descent{
		train.Settings{Optimizer: s.Optimizer, Batch: s.Batch, Epochs: s.Epochs, Search: s.Search, Seed: s.Seed, Checkpoint: s.Checkpoint, OnProgress: s.OnProgress},
		s.Schedule, stopping{s.Validation, s.MaxErrorRate, s.MinUpdate, s.Patience},
	}
	d, err := j.holdOut(ctx, own.stop.share(defaultShare(j)), s.Seed, s.Inputs)
	if err != nil {
		return nil, err
	}
	m := d.model
	m.Architecture = Architecture{Kind: KindMLP, Hidden: s.hidden(m.Inputs), Activation: cmp.Or(s.Activation, ReLU)}
	rate, batch := defaultRate(m), cmp.Or(s.Batch, defaultBatch(len(d.trained)))
	settings, settingsErr := own.complete(d, optim.AdamW{Rate: rate, Decay: shrinkPerStep / rate}, batch, defaultEpochs(len(d.trained), batch))
	declared, declareErr := declareMLP(m)
	if err := cmp.Or(declareErr, settingsErr); err != nil {
		return nil, err
	}
	return fit(ctx, d, declared, encodeTargets[float32], settings)
}

func (s MLP) aim() aim {
	return aim{task: s.Task, goal: s.Goal, use: s.Inputs.Use, needsClasses: s.MaxErrorRate != 0}
}

func (s MLP) quietly(c *train.Checkpoint) Learner {
	s.Checkpoint, s.OnProgress = c, nil
	return s
}

func declareMLP(m *Model) (train.Network, error) {
	n, err := MLPNetwork(m.Architecture.Hidden, m.outputs(), m.Architecture.Activation, nil)
	return withLoss(m, n), err
}

// withLoss completes a network that gives logits for classes, and else quantities.
func withLoss(m *Model, n train.Network) train.Network {
	if n.Loss = layers.SquaredError; m.classifies() {
		n.Loss, n.Activate = layers.SoftmaxCrossEntropy, layers.Softmax
	}
	return n
}
