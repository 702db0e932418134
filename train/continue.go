package train

import (
	"fmt"
	"maps"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
)

// This file has what a model keeps from one fit for the next, so that many short fits equal one long fit.

// position counts the training that weights have had. Shuffles and dropout masks go on from there.
type position struct {
	Epochs int `json:"epochs"`
	Steps  int `json:"steps"`
}

// optimizerState is what an optimiser remembered on reaching a model's weights, such as Adam's moments.
type optimizerState[T graph.Float] struct {
	optimizer string // see describe
	variables map[string][]T
}

func describe(o optim.Optimizer) string { return fmt.Sprintf("%#v", o) }

// of returns the variables, if they are those of an optimiser equal to o.
func (s optimizerState[T]) of(o optim.Optimizer) map[string][]T {
	if s.optimizer != describe(o) {
		return nil
	}
	return s.variables
}

// handOver gives the model the result of the fit.
func (f *fit[T]) handOver(history *History) {
	steps := max(f.progress.Step, len(history.Epochs)*f.stepsPerEpoch) // a search counts only its history
	begunEpochs := (steps + f.stepsPerEpoch - 1) / f.stepsPerEpoch
	m := f.model
	m.changing.Lock()
	defer m.changing.Unlock()
	m.publish(pack(f.store.Params))
	m.trained = position{f.before.Epochs + begunEpochs, f.before.Steps + steps}
	m.optimizer = optimizerState[T]{describe(f.settings.Optimizer), f.finalState}
}

// stateAtEnd returns the optimiser's variables, or nil if they are of no use to a later fit.
// It is called before the last weights are kept.
func (f *fit[T]) stateAtEnd() map[string][]T {
	keepsLastWeights := !f.choosesEpoch() || f.Kept == 0 || f.Kept == len(f.Epochs) && f.examples == 0
	if !keepsLastWeights || f.settings.Search != nil {
		return nil
	}
	variables := f.store.Snapshot().Variables
	maps.DeleteFunc(variables, func(name string, _ []T) bool { return name == rateName || f.store.Params.Tensor(name) != nil })
	return variables
}
