package models

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// job is what is to be learned: the examples, and what the goal makes of their columns.
type job struct {
	examples
	splitter
	goal     Goal
	isPart   bool        // of the caller's table
	features *data.Table // the inputs without the columns that have another role
	weights  []float64   // from the goal's column; nil for none
	blank    Model       // has the targets' tasks and classes, and the decision
}

// newJob chooses the examples, the task and the classes.
func newJob(kind Kind, inputs *data.Table, target *data.Column, rows []int, task data.Task, goal Goal) (j *job, err error) {
	j = &job{goal: goal, isPart: rows != nil, blank: Model{Architecture: Architecture{Kind: kind}}}
	if j.examples, err = withTargets(inputs, target, goal.AlsoPredict); err == nil {
		j.examples, err = j.labelled(rows)
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(inputs.Names(), target.Name()) {
		return nil, fmt.Errorf("the target %q is also among the inputs: separate it with SplitTarget, or rename it", target.Name())
	}
	if err := j.chooseTask(target, task); err != nil {
		return nil, err
	}
	if err := j.weighRows(); err != nil {
		return nil, err
	}
	if j.splitter, err = newSplitter(j.examples, goal, j.blank.Target); err != nil {
		return nil, err
	}
	if isOther := func(class int) bool { return class != j.classes[0] }; j.weights != nil && j.classes != nil && !slices.ContainsFunc(j.classes, isOther) {
		return nil, fmt.Errorf("only the class %q has rows with a weight above 0", j.blank.Target.Classes[j.classes[0]])
	}
	j.blank.rarer = rarerOfTwo(j.blank.Target.Classes, j.classes)
	if j.features, err = j.inputs.Drop(goal.roles()...); err != nil {
		return nil, fmt.Errorf("no column is left to serve as an input: %w", err)
	}
	return j, j.blank.decide(goal.Positive, goal.Threshold)
}

// weighRows leaves out the rows of weight 0, which are as good as no rows.
func (j *job) weighRows() (err error) {
	if j.weights, err = j.goal.rowWeights(j.inputs); err == nil && slices.Contains(j.weights, 0) {
		counted := slices.DeleteFunc(rowRange(0, j.len()), func(row int) bool { return j.weights[row] == 0 })
		j.weights = pick(j.weights, counted)
		j.examples, err = j.subset(counted)
	}
	return err
}

// chooseTask looks at the whole first target, so that every part of a table has the same outputs.
func (j *job) chooseTask(whole *data.Column, task data.Task) (err error) {
	if len(j.targets) > 1 {
		if task == data.Classify {
			return errors.New("several targets can only be quantities: train a model for each column of classes")
		}
		task = data.Regress
	}
	if present := whole.Present(); len(present) < whole.Len() {
		if whole, err = whole.Subset(present); err != nil {
			return err
		}
	}
	encoders := make([]*data.TargetEncoder, len(j.targets))
	for i, target := range append([]*data.Column{whole}, j.targets[1:]...) {
		switch encoders[i], err = data.FitTarget(target, nil, task); {
		case err != nil && len(j.targets) > 1:
			return fmt.Errorf("several targets must all be numeric: %w", err)
		case err != nil && j.unlabelled > 0:
			return fmt.Errorf("%w (%d rows have no target, and were left out)", err, j.unlabelled)
		case err != nil:
			return err
		}
		if encoders[i].Task == data.Regress && isConstant(target) {
			return fmt.Errorf("the target %q is %s in every row, so there is nothing to learn", target.Name(), target.Text(0))
		}
	}
	return j.blank.setTargets(encoders)
}

func isConstant(numbers *data.Column) bool {
	values, err := numbers.Floats()
	return err == nil && slices.Min(values) == slices.Max(values)
}

// fetchAll is for work of which each rank does whole fits, and so needs every row.
func (j *job) fetchAll(ctx context.Context) (err error) {
	if j.inputs, err = j.inputs.Fetch(ctx, nil); err == nil {
		j.features, err = j.inputs.Drop(j.goal.roles()...)
	}
	if err != nil {
		return err
	}
	return agreeOnTable(ctx, j.examples)
}
