package main

import (
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// epochCost is the work of an epoch, in evaluations of the loss: by the usual count of
// multiplications, the backward pass costs two forward passes.
const epochCost = 3

// method is a fit, or, if it has no epochs, its search alone.
type method struct {
	name string
	train.Settings
}

// methods lists what is compared, on a budget of so many epochs.
func methods(rows, epochs int, rate float64) []method {
	// Accumulated BP descends the mean error, so this rate makes its epoch as long a stride as
	// standard BP's.
	accumulated := func(epochs int, search optim.Search) train.Settings {
		return train.Settings{Optimizer: optim.SGD{Rate: rate * float64(rows)}, Batch: rows, InOrder: true, Epochs: epochs, Search: search}
	}
	annealing := func(work int) optim.Search { return optim.Annealing{Chains: 4, Steps: work/4 - 1} }
	genetic := func(work int) optim.Search { return optim.Genetic{Population: 40, Generations: (work - 40) / 39} }
	work := epochCost * epochs
	return []method{
		{"accumulated BP", accumulated(epochs, nil)},
		{"standard BP", train.Settings{Optimizer: optim.SGD{Rate: rate}, Batch: 1, Epochs: epochs}},
		{"100 starts alone", train.Settings{Search: optim.Restarts{Starts: 100}}},
		{"4 starts with BP", accumulated(epochs/4, optim.Restarts{Starts: 4})},
		{"annealing alone", train.Settings{Search: annealing(work)}},
		{"annealing, then BP", accumulated(epochs/2, annealing(work/2))},
		{"genetic alone", train.Settings{Search: genetic(work)}},
		{"genetic, then BP", accumulated(epochs/2, genetic(work/2))},
		{"accumulated BP, 5 times the work", accumulated(5*epochs, nil)},
		{"5 starts with BP, 5 times the work", accumulated(epochs, optim.Restarts{Starts: 5})},
	}
}
