package main

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// learnerFlags chooses a model and its settings.
type learnerFlags struct {
	model, task, hidden, activation, optimizer string
	rate, validation                           float64
	batch, epochs                              int
	seed                                       uint64
	use                                        []string

	given func(flag string) bool
}

func (f *learnerFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.given = flags.Changed
	flags.StringVar(&f.model, "model", "mlp", "kind of model: `mlp|perceptron`")
	flags.StringVar(&f.task, "task", "auto", "what the target is: `auto|classify|regress`")
	flags.Uint64Var(&f.seed, "seed", 0, "seed for the starting weights, the held-out rows and the shuffling")
	flags.StringSliceVar(&f.use, "use", nil, "`COLUMNS` to use even if they look like IDs or row counters")
	flags.StringVar(&f.hidden, "hidden", "", "`WIDTHS` of the hidden layers, such as 64,32, or none (default: by the table's size)")
	flags.StringVar(&f.activation, "activation", "relu", "function of the hidden units: `relu|tanh|sigmoid`")
	flags.StringVar(&f.optimizer, "optimizer", "", "`sgd|momentum|adam|adamw` at a constant rate (default: adamw at a falling rate)")
	flags.Float64Var(&f.rate, "lr", 0, "constant learning `RATE` (default: the optimizer's own)")
	flags.IntVar(&f.batch, "batch", 0, "`ROWS` in one step (default: by the table's size)")
	flags.IntVar(&f.epochs, "epochs", 0, "the most passes over the rows (default: by the table's size)")
	flags.Float64Var(&f.validation, "validation", 0, "`SHARE` of the rows to hold out; 0 uses every row and runs every epoch (default: by the table's size)")
}

func (f *learnerFlags) learner(onProgress func(train.Progress)) (models.Learner, error) {
	if err := f.checkNumbers(); err != nil {
		return nil, err
	}
	validation, inputs := f.validation, data.InputOptions{Use: f.use}
	if f.given("validation") && validation == 0 {
		validation = models.NoValidation
	}
	switch models.Kind(f.model) {
	case models.KindMLP:
		hidden, hiddenErr := f.widths()
		optimizer, optimizerErr := f.rule()
		return models.MLP{
			Hidden: hidden, Activation: models.Activation(f.activation), Task: data.Task(f.task),
			Optimizer: optimizer, Batch: f.batch, Epochs: f.epochs, Validation: validation,
			Seed: f.seed, Inputs: inputs, OnProgress: onProgress,
		}, cmp.Or(hiddenErr, optimizerErr)
	case models.KindPerceptron:
		return models.Perceptron{
			Rate: f.rate, Epochs: f.epochs, Task: data.Task(f.task), Validation: validation,
			Seed: f.seed, Inputs: inputs, OnProgress: onProgress,
		}, f.refuse("hidden", "activation", "optimizer", "batch")
	}
	return nil, fmt.Errorf("unknown --model %q: use %s or %s", f.model, models.KindMLP, models.KindPerceptron)
}

// checkNumbers refuses what the settings would take for a request for the default.
func (f *learnerFlags) checkNumbers() error {
	for _, flag := range []struct {
		name  string
		value float64
	}{{"lr", f.rate}, {"batch", float64(f.batch)}, {"epochs", float64(f.epochs)}} {
		if f.given(flag.name) && (!(flag.value > 0) || math.IsInf(flag.value, 0)) {
			return fmt.Errorf("--%s is %v, but it must be a number above 0", flag.name, flag.value)
		}
	}
	if !(f.validation >= 0 && f.validation < 1) {
		return fmt.Errorf("--validation is %v, but it must be a share of at least 0 and below 1", f.validation)
	}
	return nil
}

// refuse reports a flag that the model would ignore.
func (f *learnerFlags) refuse(flags ...string) error {
	for _, flag := range flags {
		if f.given(flag) {
			return fmt.Errorf("--%s does not apply to --model %s", flag, f.model)
		}
	}
	return nil
}

func (f *learnerFlags) widths() ([]int, error) {
	switch {
	case !f.given("hidden"):
		return nil, nil
	case f.hidden == "none" || f.hidden == "0" || f.hidden == "":
		return []int{}, nil
	}
	var widths []int
	for text := range strings.SplitSeq(f.hidden, ",") {
		width, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--hidden is %q, but it must be widths such as 64,32, or none", f.hidden)
		}
		widths = append(widths, width)
	}
	return widths, nil
}

func (f *learnerFlags) rule() (optim.Optimizer, error) {
	if f.optimizer == "" && f.rate == 0 {
		return nil, nil
	}
	switch f.optimizer {
	case "sgd":
		return optim.SGD{Rate: f.rate}, nil
	case "momentum":
		return optim.Momentum{Rate: f.rate}, nil
	case "adam":
		return optim.Adam{Rate: f.rate}, nil
	case "adamw", "":
		return optim.AdamW{Rate: f.rate}, nil
	}
	return nil, fmt.Errorf("unknown --optimizer %q: use sgd, momentum, adam or adamw", f.optimizer)
}
