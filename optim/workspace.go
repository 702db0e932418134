package optim

import (
	"errors"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Workspace is a [graph.Store] that can start again from other weights, so that the functions it
// has compiled serve one candidate after another.
type Workspace[T graph.Float] struct {
	*graph.Store[T]
	Params *graph.Params

	weights map[string][]T // the memory of the Params that a function uses
	states  map[string]int // their sizes
}

// NewWorkspace is [graph.NewStore] for a workspace.
func NewWorkspace[T graph.Float](params *graph.Params, threads int) *Workspace[T] {
	return &Workspace[T]{graph.NewStore[T](params, threads), params, map[string][]T{}, map[string]int{}}
}

// Compile is [graph.Store.Compile].
func (w *Workspace[T]) Compile(b *graph.Builder, inputs, outputs gorgonia.Nodes) (*graph.Function[T], error) {
	f, err := w.Store.Compile(b, inputs, outputs)
	if err != nil {
		return nil, err
	}
	for _, n := range b.Graph().AllNodes() {
		if !n.IsVar() {
			continue
		}
		switch size, param := len(w.Get(n.Name())), w.Params.Tensor(n.Name()); {
		case size == 0: // an input, or unused
		case param != nil:
			w.weights[n.Name()] = param.Data().([]T)
		default:
			w.states[n.Name()] = size
		}
	}
	return f, nil
}

// Reset gives the functions the weights that are in Params, and sets their states to zero.
func (w *Workspace[T]) Reset() (err error) {
	for name, values := range w.weights {
		err = errors.Join(err, w.Set(name, values...))
	}
	for name, size := range w.states {
		err = errors.Join(err, w.Set(name, make([]T, size)...))
	}
	return err
}
