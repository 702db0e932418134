package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// Perceptron is the textbook's ŷ = step(w·x − θ) in float64, which learns one row at a time by
// Δw = η(y − ŷ)x. With more than two classes, one unit learns each class against the rest, and the
// largest w·x − θ wins. It stops once every training row is classified right; otherwise it keeps
// the weights of the epoch with the fewest errors. See [Model.Converged] and [Model.Hyperplanes].
type Perceptron struct {
	Rate   float64 // η; default 0.1
	Epochs int     // the most passes over the rows; default 1000, or fewer above 2000 rows
	// MaxErrorRate stops the fit once at most this share of the training rows is misclassified.
	MaxErrorRate float64

	// Task may be data.Classify, to take numbers for classes whatever they look like.
	Task data.Task
	Goal Goal
	// Validation is the share of the rows to hold out for a score; by default none.
	// They have no say in the fit.
	Validation float64

	Search     optim.Search // only [optim.Restarts]
	Seed       uint64
	Inputs     data.InputOptions
	Checkpoint *train.Checkpoint
	OnProgress func(train.Progress)
}

// Fit implements [Learner].
func (s Perceptron) Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error) {
	return s.FitRows(ctx, inputs, target, nil)
}

// FitRows implements [Learner].
func (s Perceptron) FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error) {
	if err := checkPerceptronSearch(s.Search); err != nil {
		return nil, err
	}
	j, err := newJob(ctx, KindPerceptron, s, inputs, target, rows)
	if err != nil {
		return nil, err
	}
	declared, err := declarePerceptron(&j.blank)
	if err != nil {
		return nil, err
	}
	d, err := j.holdOut(ctx, stopping{validation: s.Validation}.share(0), s.Seed, s.Inputs)
	if err != nil {
		return nil, err
	}
	settings := train.Settings{
		Optimizer: optim.SGD{Rate: s.Rate}, Batch: 1, Epochs: cmp.Or(s.Epochs, bookEpochs(d)),
		Search: s.Search, Seed: s.Seed, OnProgress: s.OnProgress, Checkpoint: s.Checkpoint,
	}
	if err := stopOnErrors(&settings, d, misclassified, s.MaxErrorRate); err != nil {
		return nil, err
	}
	return fit(ctx, d, declared, bookTargets, settings)
}

func checkPerceptronSearch(search optim.Search) error {
	if search == nil {
		return nil
	}
	plan, err := search.Plan()
	if err == nil && plan.Evaluations > 0 {
		return fmt.Errorf("the %s search cannot help a perceptron, whose loss is least when every weight is 0: use restarts", plan.Method)
	}
	return err
}

func (s Perceptron) aim() aim {
	return aim{task: s.Task, goal: s.Goal, use: s.Inputs.Use, needsClasses: true}
}

func (s Perceptron) quietly(c *train.Checkpoint) Learner {
	s.Checkpoint, s.OnProgress = c, nil
	return s
}

// Converged reports whether the fit stopped on its error rate with every training row classified
// right. It is false for a model that was loaded.
func (m *Model) Converged() bool {
	return m.check() == nil && m.Training != nil &&
		m.Training.History.Reason == train.LowErrorRate && m.Training.Trained.Accuracy == 1
}

func declarePerceptron(m *Model) (train.Network, error) {
	if !m.classifies() {
		return train.Network{}, fmt.Errorf("a perceptron only classifies, but the target %q is a quantity: use the %s model, or set the task to %s",
			m.Target.Name, KindMLP, data.Classify)
	}
	// From zeros, rows on a grid end up exactly on the hyperplane, where rounding decides.
	return PerceptronNetwork(bookUnits(m), layers.Uniform(-0.05, 0.05)), nil
}
