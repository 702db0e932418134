package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

// learnerFlags chooses a model and its settings. Each setting may be given several times.
type learnerFlags struct {
	given map[string]*[]string // by the setting's name
	task  string
	seed  uint64
	goal  goalFlags

	checkpoint *train.Checkpoint // nil for cv
}

func (f *learnerFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.goal.addTo(cmd)
	flags.StringVar(&f.task, "task", "auto", "what the target is: `auto|classify|regress`")
	flags.Uint64Var(&f.seed, "seed", 0, "seed for the starting weights, the splits and the shuffling")
	f.given = map[string]*[]string{}
	for _, s := range modelSettings {
		f.given[s.name] = flags.StringArray(s.name, nil, s.usage)
	}
}

// axes returns the values of each setting that was given.
func (f *learnerFlags) axes() ([]models.Axis[choice], error) {
	var axes []models.Axis[choice]
	for _, s := range modelSettings {
		texts := *f.given[s.name]
		if len(texts) == 0 {
			continue
		}
		for _, kind := range f.kinds() {
			if s.only != nil && !slices.Contains(s.only, models.Kind(kind)) {
				return nil, fmt.Errorf("--%s does not apply to --model %s", s.name, kind)
			}
		}
		for _, text := range texts {
			if !s.set(new(choice), text) {
				return nil, fmt.Errorf("--%s is %q, but it must be %s%s", s.name, text, s.want, s.adviceOnList(text))
			}
			if c := new(choice); s.name == "hidden" && slices.Contains(f.kinds(), string(models.KindRBF)) && setHidden(c, text) && len(c.hidden) != 1 {
				return nil, fmt.Errorf("--hidden is %q, but for --model rbf it must be one number, of the centres", text)
			}
		}
		axes = append(axes, models.Vary(func(c *choice, text string) {
			if s.set(c, text); len(texts) > 1 {
				c.varied = append(c.varied, flagValue{s.name, text})
			}
		}, texts...))
	}
	return axes, f.goal.parse()
}

func (f *learnerFlags) kinds() []string {
	if given := *f.given["model"]; len(given) > 0 {
		return given
	}
	if slices.ContainsFunc(modelSettings, func(s setting) bool { return s.only != nil && len(*f.given[s.name]) > 0 }) {
		return []string{string(models.KindMLP)}
	}
	return []string{string(models.KindEnsemble)}
}

// last returns the one model to train. As with any flag, the last value of a setting holds.
func (f *learnerFlags) last() (c choice, err error) {
	for _, texts := range f.given {
		*texts = (*texts)[max(len(*texts)-1, 0):]
	}
	axes, err := f.axes()
	for _, axis := range axes {
		axis[0](&c)
	}
	return c, err
}

// sharesRows reports whether each rank needs only its share of the rows.
func (f *learnerFlags) sharesRows(c choice) bool {
	return c.search == nil && !f.forecasts() && models.Kind(f.kinds()[0]) != models.KindEnsemble
}

func (f *learnerFlags) learner(c choice, onProgress func(train.Progress)) models.Learner {
	task, inputs, schedule := data.Task(f.task), data.InputOptions{Use: f.goal.use}, models.Schedule(c.schedule)
	switch models.Kind(cmp.Or(c.model, f.kinds()[0])) {
	case models.KindEnsemble:
		return models.Ensemble{Epochs: c.epochs, Task: task, Goal: f.goal.Goal, Seed: f.seed, Inputs: inputs, Checkpoint: f.checkpoint, OnProgress: onProgress}
	case models.KindPerceptron:
		return models.Perceptron{
			Rate: c.rate, Epochs: c.epochs, Validation: c.validation, MaxErrorRate: c.maxErrorRate,
			Search: c.search, Task: task, Goal: f.goal.Goal, Seed: f.seed, Inputs: inputs, Checkpoint: f.checkpoint, OnProgress: onProgress,
		}
	case models.KindBP:
		return models.BP{
			Hidden: c.hidden, Init: c.init, Lambda: c.lambda, Rate: c.rate, Schedule: schedule, Batch: c.batch,
			Epochs: c.epochs, Validation: c.validation, Patience: c.patience, MaxErrorRate: c.maxErrorRate, MinUpdate: c.minUpdate,
			Search: c.search, Task: task, Goal: f.goal.Goal, Seed: f.seed, Inputs: inputs, Checkpoint: f.checkpoint, OnProgress: onProgress,
		}
	case models.KindLeNet:
		return models.LeNet{
			Shape: c.shape, Optimizer: c.rule(), Schedule: schedule, Batch: c.batch,
			Epochs: c.epochs, Validation: c.validation, Patience: c.patience, MaxErrorRate: c.maxErrorRate, MinUpdate: c.minUpdate,
			Search: c.search, Task: task, Goal: f.goal.Goal, Seed: f.seed, Checkpoint: f.checkpoint, OnProgress: onProgress,
		}
	case models.KindRBF:
		return models.RBF{
			Centres: cmp.Or(c.hidden...), Optimizer: c.rule(), Schedule: schedule, Batch: c.batch,
			Epochs: c.epochs, Validation: c.validation, Patience: c.patience, MaxErrorRate: c.maxErrorRate, MinUpdate: c.minUpdate,
			Search: c.search, Task: task, Goal: f.goal.Goal, Seed: f.seed, Inputs: inputs, Checkpoint: f.checkpoint, OnProgress: onProgress,
		}
	case models.KindElman, models.KindLSTM, models.KindGRU:
		return models.Forecaster{
			Kind: models.Kind(c.model), Window: c.window, Hidden: c.hidden, IgnoreGaps: c.gaps == "ignore", Optimizer: c.rule(), Schedule: schedule, Batch: c.batch,
			Epochs: c.epochs, Validation: c.validation, Patience: c.patience, MinUpdate: c.minUpdate,
			Search: c.search, Task: task, Goal: f.goal.Goal, Seed: f.seed, Inputs: inputs, Checkpoint: f.checkpoint, OnProgress: onProgress,
		}
	}
	return models.MLP{
		Hidden: c.hidden, Activation: models.Activation(c.activation), Optimizer: c.rule(), Schedule: schedule, Batch: c.batch,
		Epochs: c.epochs, Validation: c.validation, Patience: c.patience, MaxErrorRate: c.maxErrorRate, MinUpdate: c.minUpdate,
		Search: c.search, Task: task, Goal: f.goal.Goal, Seed: f.seed, Inputs: inputs, Checkpoint: f.checkpoint, OnProgress: onProgress,
	}
}

func (f *learnerFlags) forecasts() bool {
	return slices.ContainsFunc(f.kinds(), func(kind string) bool { return models.Kind(kind).Forecasts() })
}

// split is that of the goal, except that a series may be the only column that is left.
func (f *learnerFlags) split(table *data.Table) (*data.Table, *data.Column, error) {
	kept, err := table.Drop(f.goal.drop...)
	if err != nil || !f.forecasts() || len(kept.Names()) > 1 {
		return f.goal.split(table)
	}
	for _, name := range f.goal.targets {
		if target, err := table.Column(name); err != nil || target != kept.Columns()[0] {
			return nil, nil, fmt.Errorf("--target is %q, but the only column is %q", name, kept.Names()[0])
		}
	}
	return kept, kept.Columns()[0], nil
}
