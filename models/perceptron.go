package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// Perceptron is the textbook's ŷ = step(w·x − θ) in float64, which learns one row at a time by
// Δw = η(y − ŷ)x. With more than two classes, one unit learns each class against the rest, and the
// largest w·x − θ wins. It stops once every training row is classified right; otherwise it keeps
// the weights of the epoch with the fewest errors. See [Model.Converged] and [Model.Hyperplanes].
type Perceptron struct {
	Rate   float64 // η; default 0.1
	Epochs int     // the most passes over the rows; default 1000, or fewer above 2000 rows

	// Task may be data.Classify, to take numbers for classes whatever they look like.
	Task data.Task
	// Validation is the share of the rows to hold out for a score; by default none.
	// They have no say in the fit.
	Validation float64

	Seed       uint64
	Inputs     data.InputOptions
	OnProgress func(train.Progress)
}

const perceptronLayer = "output"

// Fit implements [Learner].
func (s Perceptron) Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error) {
	return s.FitRows(ctx, inputs, target, nil)
}

// FitRows implements [Learner].
func (s Perceptron) FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error) {
	j, err := newJob(inputs, target, rows, s.Task)
	if err != nil {
		return nil, err
	}
	m := j.model
	m.Architecture.Kind = KindPerceptron
	if s.Validation == NoValidation {
		s.Validation = 0
	}
	if err := j.split(s.Validation, s.Seed, s.Inputs); err != nil {
		return nil, err
	}
	encode, errorRate := data.EncodeTarget[float64], beatenByRival
	if len(m.Target.Classes) == 2 {
		encode, errorRate = data.EncodeBinary[float64], onWrongSide
	}
	y, err := encode(m.Target, j.target)
	if err != nil {
		return nil, err
	}
	return fit(ctx, j, y, train.Settings{
		Optimizer: optim.SGD{Rate: s.Rate}, Batch: 1, ErrorRate: errorRate,
		Epochs: cmp.Or(s.Epochs, min(max(2_000_000/len(j.trained), 10), 1000)),
		Seed:   s.Seed, OnProgress: s.OnProgress,
	})
}

// Converged reports whether the fit ended because few enough training rows were misclassified:
// for a [Perceptron], none. It is false for a model that was loaded.
func (m *Model) Converged() bool {
	return m.check() == nil && m.Training != nil && m.Training.History.Reason == train.LowErrorRate
}

func declarePerceptron(_ Architecture, target *data.TargetEncoder) (train.Network, error) {
	if target.Task != data.Classify {
		return train.Network{}, fmt.Errorf("a perceptron only classifies, but the target %q is a quantity: use the %s model, or set the task to %s",
			target.Name, KindMLP, data.Classify)
	}
	return train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			// From zeros, rows on a grid end up exactly on the hyperplane, where rounding decides.
			return layers.Threshold(b, perceptronLayer, x, perceptronUnits(target), layers.Uniform(-0.05, 0.05))
		},
		Loss: layers.PerceptronLoss,
	}, nil
}

func perceptronUnits(target *data.TargetEncoder) int {
	if len(target.Classes) == 2 {
		return 1
	}
	return len(target.Classes)
}

// onWrongSide is the error rate of one unit. The loss cannot stand in for it, since a row of
// class 0 on the hyperplane is wrong at no loss.
func onWrongSide(b *graph.Builder, net, target *gorgonia.Node) *gorgonia.Node {
	return b.Mean(b.Apply(gorgonia.Abs, b.Sub(layers.Step(b, net), target)))
}

// beatenByRival is the share of rows in which another class's unit reaches that of their own.
func beatenByRival(b *graph.Builder, net, target *gorgonia.Node) *gorgonia.Node {
	own := b.Sum(b.Mul(net, target), -1)
	return b.Mean(b.Max(b.Sub(b.AtLeast(net, own), target), -1))
}
