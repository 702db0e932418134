package models

import (
	"context"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
)

// job is a model in the making. Every kind calls newJob, split and fit, in that order.
type job struct {
	examples
	model         *Model
	trained, held []int
}

// newJob chooses the examples, the task and the classes.
func newJob(inputs *data.Table, target *data.Column, rows []int, task data.Task) (*job, error) {
	e, err := labelled(inputs, target, rows)
	if err != nil {
		return nil, err
	}
	if slices.Contains(inputs.Names(), target.Name()) {
		return nil, fmt.Errorf("the target %q is also among the inputs: separate it with SplitTarget, or rename it", target.Name())
	}
	whole, err := target.Subset(target.Present())
	if err != nil {
		return nil, err
	}
	encoder, err := data.FitTarget(whole, nil, task)
	return &job{examples: e, model: &Model{Target: encoder}}, err
}

// classes returns each example's class, or nil for a quantity.
func (j *job) classes() ([]int, error) {
	if !j.model.classifies() {
		return nil, nil
	}
	return j.model.Target.Indices(j.target)
}

// split holds out a share of the rows, and fits the encoders on the others.
func (j *job) split(share float64, seed uint64, options data.InputOptions) (err error) {
	m := j.model
	classes, err := j.classes()
	if err != nil {
		return err
	}
	if j.trained, j.held, err = data.HoldOut(j.target.Len(), share, classes, seed); err != nil {
		return fmt.Errorf("validation: %w", err)
	}
	if !m.classifies() {
		if m.Target, err = data.FitTarget(j.target, j.trained, data.Regress); err != nil {
			return err
		}
	}
	m.Inputs, err = data.FitInputs(j.inputs, j.trained, options)
	return err
}

// fit trains the declared network to give y, which has a row for each example, and scores it.
// The held-out rows take no part unless the settings validate on them.
func fit[T graph.Float](ctx context.Context, j *job, declared train.Network, y data.Matrix[T], settings train.Settings) (*Model, error) {
	m := j.model
	if err := checkSize(m, min(settings.Batch, len(j.trained))); err != nil {
		return nil, err
	}
	x, err := data.EncodeInputs[T](m.Inputs, j.inputs)
	if err != nil {
		return nil, err
	}
	net, err := train.New[T](declared, x.Cols, settings.Seed)
	if err != nil {
		return nil, err
	}
	seenX, validates := x, len(settings.Validation) > 0
	if len(j.held) > 0 && !validates {
		seenX, y = pickRows(x, j.trained), pickRows(y, j.trained)
	}
	history, err := net.Fit(ctx, seenX, y, settings)
	if err != nil {
		return nil, err
	}
	m.network = networkOf[T]{net}
	m.Training = &Training{History: *history, Unlabelled: j.unlabelled, HeldOutChoseEpoch: validates}
	if err := m.describe(net.Metadata); err != nil {
		return nil, err
	}
	outputs, err := net.Predict(x)
	if err != nil {
		return nil, err
	}
	if err := j.score(func(visit rowVisitor) { visitRows(outputs, visit) }); err != nil {
		return nil, err
	}
	return m, nil
}

// score fills in the training record from the outputs for every example.
func (j *job) score(eachRow func(rowVisitor)) error {
	s, err := newScorer(j.model, j.target)
	if err != nil {
		return err
	}
	eachRow(s.add)
	j.model.Training.Trained = s.metrics(j.trained)
	if len(j.held) > 0 {
		j.model.Training.HeldOut = new(s.metrics(j.held))
	}
	return nil
}

func pickRows[T graph.Float](m data.Matrix[T], rows []int) data.Matrix[T] {
	picked := data.NewMatrix[T](len(rows), m.Cols)
	for i, row := range rows {
		copy(picked.Row(i), m.Row(row))
	}
	return picked
}
