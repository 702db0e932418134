package main

import (
	"cmp"

	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
)

// choice is one value for each setting. Zero stands for the model's default.
type choice struct {
	model, activation, optimizer, schedule, gaps      string
	hidden, shape                                     []int
	init                                              [2]float64
	batch, epochs, patience, window                   int
	rate, lambda, validation, maxErrorRate, minUpdate float64
	search                                            optim.Search

	varied []flagValue // what tells it from the other candidates
}

func (c choice) hasPenalty() bool { return c.lambda > 0 && c.lambda < 1 }

// onEveryRow holds out no rows. If the folds needed them to choose the epoch, their mean takes over.
func (c choice) onEveryRow(s models.Standing) choice {
	c.validation, c.patience, c.epochs = models.NoValidation, 0, cmp.Or(s.Epochs, c.epochs)
	return c
}

type flagValue struct{ name, text string }

func (c choice) rule() optim.Optimizer {
	switch {
	case c.optimizer == "sgd":
		return optim.SGD{Rate: c.rate}
	case c.optimizer == "momentum":
		return optim.Momentum{Rate: c.rate}
	case c.optimizer == "adam":
		return optim.Adam{Rate: c.rate}
	case c.optimizer == "sparseadam":
		return optim.SparseAdam{Rate: c.rate}
	case c.optimizer == "adamw" || c.rate != 0:
		return optim.AdamW{Rate: c.rate}
	}
	return nil
}
