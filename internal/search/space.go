package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// space lays an objective's parameters end to end, so that a search sees one list of weights.
type space[T graph.Float] struct {
	objective Objective
	params    *graph.Params // a copy, which holds all that the objective declares
	names     []string      // of the parameters to search
	carried   []string      // of the buffers and the frozen parameters, which only follow the best descent
}

func newSpace[T graph.Float](params *graph.Params, objective Objective, trainable func(*graph.Builder) gorgonia.Nodes) (*space[T], error) {
	s := &space[T]{objective: objective, params: params.Clone()}
	b, _ := objective.Declare(s.params)
	searched := trainable(b)
	for _, n := range append(b.Params(), b.Buffers()...) {
		if n.Dtype() != graph.DtypeOf[T]() {
			b.Failf("the search is in %v, but parameter %q is %v", graph.DtypeOf[T](), n.Name(), n.Dtype())
		}
		if slices.Contains(searched, n) {
			s.names = append(s.names, n.Name())
		} else {
			s.carried = append(s.carried, n.Name())
		}
	}
	return s, b.Err()
}

// Declare declares the objective on params, and checks it.
func (o Objective) Declare(params *graph.Params) (b *graph.Builder, cost *gorgonia.Node) {
	b = graph.NewBuilder(params, graph.Training)
	return b, b.Try(func() *gorgonia.Node {
		switch cost := o(b); {
		case cost == nil || cost.DataSize() != 1:
			return b.Failf("an objective must be one number, but it is %v", cost)
		case len(b.Params()) == 0:
			return b.Failf("there are no parameters: declare them with Param")
		default:
			return cost
		}
	})
}

// draw returns the starting weights that the objective's initialisers give for seed.
func (s *space[T]) draw(seed uint64) ([]float64, error) {
	params := graph.NewParams[T](seed)
	if b, _ := s.objective.Declare(params); b.Err() != nil {
		return nil, b.Err()
	}
	for _, name := range s.names {
		if t := params.Tensor(name); t == nil || t.Size() != s.params.Tensor(name).Size() {
			return nil, fmt.Errorf("parameter %q is not declared alike each time", name)
		}
	}
	return read(params, s.names), nil
}

// all names what the end of a descent holds, in order.
func (s *space[T]) all() []string { return slices.Concat(s.names, s.carried) }

func read(params *graph.Params, names []string) (weights []float64) {
	for _, name := range names {
		weights = append(weights, params.Values(name)...)
	}
	return weights
}

func (s *space[T]) write(params *graph.Params, weights []float64) error {
	for _, name := range s.all() {
		t := s.params.Tensor(name)
		if err := params.Set(name, weights[:t.Size()], t.Shape()...); err != nil {
			return err
		}
		weights = weights[t.Size():]
	}
	return nil
}

// Seat is a [Worker] for lists of weights, whatever the precision.
type Seat struct {
	Worker
	load func(weights []float64) (allFinite bool, err error)
	read func() []float64

	evaluations int
}

func (s *space[T]) newSeat(threads int, newWorker func(*graph.Store[T]) (Worker, error)) (*Seat, error) {
	store := graph.NewStore[T](s.params.Clone(), threads)
	var memory [][]T
	for _, name := range s.names {
		memory = append(memory, store.Params.Tensor(name).Data().([]T))
	}
	load := func(weights []float64) (bool, error) {
		for _, values := range memory {
			for i := range values {
				if values[i] = T(weights[i]); !Finite(values[i]) {
					return false, nil
				}
			}
			weights = weights[len(values):]
		}
		for _, name := range s.carried { // so that no start inherits the statistics of another
			copy(store.Params.Tensor(name).Raw, s.params.Tensor(name).Raw)
		}
		store.Reset()
		return true, nil
	}
	w, err := newWorker(store)
	return &Seat{Worker: w, load: load, read: func() []float64 { return read(store.Params, s.all()) }}, err
}

// Judge returns the cost of some weights.
func (w *Seat) Judge(weights []float64) (float64, error) {
	w.evaluations++
	if ok, err := w.load(weights); !ok || err != nil {
		return Worst, err
	}
	cost, err := w.Cost()
	if !Finite(cost) {
		cost = Worst
	}
	return cost, err
}

// descend returns the weights that gradient descent reaches, followed by the carried values, or nil
// if it diverges.
func (w *Seat) descend(ctx context.Context, start int, weights []float64) ([]float64, Outcome, error) {
	if ok, err := w.load(weights); !ok || err != nil {
		return nil, Outcome{}, err
	}
	outcome, err := w.Descend(ctx, start)
	weights = w.read()
	if !Finite(outcome.Cost+outcome.ErrorRate) || slices.ContainsFunc(weights, func(x float64) bool { return !Finite(x) }) {
		weights = nil
	}
	return weights, outcome, err
}
