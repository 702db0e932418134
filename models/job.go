package models

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
)

// aim is the settings of a learner that say what is to be learned.
type aim struct {
	task data.Task
	goal Goal
	use  []string // columns, targets among them, to take as they are
	// needsClasses says that a setting makes sense only for classes, so that counts are taken for those.
	needsClasses bool
}

// ownLearner is a [Learner] of this package.
type ownLearner interface {
	Learner
	aim() aim
	// quietly returns the same settings with no progress to report, and another checkpoint.
	quietly(*train.Checkpoint) Learner
}

// job is what is to be learned: the examples, and what the goal makes of their columns.
type job struct {
	examples
	splitter
	aim
	learner  ownLearner
	isPart   bool        // of the caller's table
	features *data.Table // the inputs without the columns that have another role
	weights  []float64   // of the rows; nil for none
	blank    Model       // has the targets' tasks and classes, and the decision

	survey   *data.Survey
	warnings []string
	outliers []int // rows that count for nothing in training
}

// newJob chooses the examples, the task and the classes, and surveys the table.
func newJob(ctx context.Context, kind Kind, learner Learner, inputs *data.Table, target *data.Column, rows []int) (j *job, err error) {
	j = &job{aim: aimOf(learner), isPart: rows != nil, blank: Model{Architecture: Architecture{Kind: kind}}}
	j.learner, _ = learner.(ownLearner)
	if j.examples, err = withTargets(inputs, target, j.goal.AlsoPredict); err != nil {
		return nil, err
	}
	if slices.Contains(inputs.Names(), target.Name()) {
		return nil, fmt.Errorf("the target %q is also among the inputs: separate it with SplitTarget, or rename it", target.Name())
	}
	j.features, _ = inputs.Drop(j.goal.roles()...) // an error comes again below, after those of the roles
	if err := j.chooseTask(ctx, rows); err != nil {
		return nil, err
	}
	if err := j.weighRows(); err != nil {
		return nil, err
	}
	if j.splitter, err = newSplitter(j.examples, j.goal, j.blank.Target); err != nil {
		return nil, err
	}
	if isOther := func(class int) bool { return class != j.classes[0] }; j.weights != nil && j.classes != nil && !slices.ContainsFunc(j.classes, isOther) {
		return nil, fmt.Errorf("only the class %q has rows with a weight above 0", j.blank.Target.Classes[j.classes[0]])
	}
	j.blank.rarer = rarerOfTwo(j.blank.Target.Classes, j.classes)
	if j.features, err = j.inputs.Drop(j.goal.roles()...); err != nil {
		return nil, fmt.Errorf("no column is left to serve as an input: %w", err)
	}
	if err := j.blank.decide(j.goal.Positive, j.goal.Threshold); err != nil {
		return nil, err
	}
	return j, j.surveyTable(ctx)
}

// aimOf returns the defaults for a learner of another package.
func aimOf(l Learner) aim {
	if own, ok := l.(ownLearner); ok {
		return own.aim()
	}
	return aim{}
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

// chooseTask looks at the whole targets, so that every part of a table has the same outputs. Then it keeps
// those of the rows that have their targets.
func (j *job) chooseTask(ctx context.Context, rows []int) (err error) {
	options := data.TargetOptions{Task: j.task, Inputs: j.features, PreferClasses: j.needsClasses || j.goal.needsClasses()}
	if len(j.targets) > 1 {
		if j.task == data.Classify {
			return errors.New("several targets can only be quantities: train a model for each column of classes")
		}
		options.Task = data.Regress
	}
	encoders := make([]*data.TargetEncoder, len(j.targets))
	for i, target := range j.targets {
		options.AsIs = slices.Contains(j.use, target.Name())
		switch encoders[i], err = data.ChooseTarget(ctx, target, options); {
		case err != nil && len(j.targets) > 1 && target.Kind() != data.Number:
			return fmt.Errorf("several targets must all be numeric: %w", err)
		case err != nil && target.Kind() == data.Text && len(target.Present()) < target.Len():
			return fmt.Errorf("%w (%d rows have no target, and were left out)", err, target.Len()-len(target.Present()))
		case err != nil:
			return err
		}
		j.targets[i] = encoders[i].Reread(target)
	}
	if err := j.blank.setTargets(encoders); err != nil {
		return err
	}
	if j.examples, err = j.labelled(rows); err != nil {
		return err
	}
	for i := 0; i < len(j.targets) && !j.blank.classifies(); i++ {
		if values := j.quantities(i); slices.Min(values) == slices.Max(values) {
			return fmt.Errorf("the target %q is %s in every row, so there is nothing to learn", j.targets[i].Name(), j.targets[i].Text(0))
		}
	}
	return nil
}

// quantities returns the values of a regression's target.
func (j *job) quantities(target int) []float64 {
	values, _ := j.blank.Targets[target].Floats(j.targets[target]) // chooseTask has read them
	return values
}

// inputsAsIs lists the inputs that are to be used as they are.
func (j *job) inputsAsIs() []string {
	if j.blank.Architecture.Kind == KindLeNet { // pixels are amounts, whatever they look like
		return j.features.Names()
	}
	if j.blank.Architecture.Kind.Forecasts() { // which reads its own target
		return append(slices.Clip(j.use), j.blank.Target.Name)
	}
	return slices.DeleteFunc(slices.Clone(j.use), func(name string) bool { return slices.Contains(j.blank.TargetNames(), name) })
}

// learnedFrom returns the rows that are no outliers.
func (j *job) learnedFrom(rows []int) []int { return without(rows, j.outliers) }

// surveyTable finds the copies, and gives no weight to the few targets that look like slips of the hand. One of
// those would take up nearly all of the squared error.
func (j *job) surveyTable(ctx context.Context) (err error) {
	if j.survey, err = data.NewSurvey(ctx, j.features, j.targets, j.blank.Targets, j.inputsAsIs()); err != nil {
		return err
	}
	j.originals = j.survey.Originals
	for i, rows := range j.survey.Outliers {
		target := j.targets[i]
		if len(rows) == 0 || slices.Contains(j.use, target.Name()) {
			continue
		}
		j.outliers = append(j.outliers, rows...)
		j.warnings = append(j.warnings, fmt.Sprintf(
			"the target %q has values far from all others: %d, such as %s in row %d. They were not learned from, but are scored. If they are real, list the target in the Use option",
			target.Name(), len(rows), target.Text(rows[0]), j.inputs.Origin(rows[0])+1))
	}
	if j.outliers == nil {
		return nil
	}
	slices.Sort(j.outliers)
	if j.weights = slices.Clone(j.weights); j.weights == nil {
		j.weights = slices.Repeat([]float64{1}, j.len())
	}
	for _, row := range j.outliers {
		j.weights[row] = 0
	}
	return nil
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
