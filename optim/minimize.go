package optim

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/lbfgs"
	"github.com/xigua-nn/xigua/internal/search"
	"gorgonia.org/gorgonia"
)

// Settings says how to [Minimize]. The zero value works.
type Settings struct {
	Search    Search    // default Annealing
	Optimizer Optimizer // if set, it goes on from what the search finds; it may be LBFGS
	Steps     int       // in each descent; default 1,000
	Seed      uint64
	Threads   int // default GOMAXPROCS; the result is the same for any number

	// Inputs has the row-major values of what the objective declares with b.Input, by name.
	Inputs map[string][]float64
}

// Objective declares one number to make small. A search may change every parameter that it
// declares, and gets fresh starts from their [graph.Init]. Several goroutines may call it at once.
type Objective func(b *graph.Builder) *gorgonia.Node

// Result says what [Minimize] did.
type Result struct {
	Cost        float64   // the lowest, after a descent
	Start       int       // which descent that was, counted from 0
	Costs       []float64 // after each descent; +Inf if it diverged or never began
	Evaluations int       // of the cost alone, before any descent
	Handover    float64   // the lowest cost among those evaluations; 0 if there were none
}

// Minimize searches for the parameters at which the objective is lowest, and writes them to params,
// which must be in precision T. The objective is compiled once for each goroutine, not for each
// candidate. Without an Optimizer it needs no gradient.
//
// A candidate whose cost or weights are not finite counts as the worst; if there is no other, the
// error is [ErrDiverged]. If ctx ends, params get the best weights so far, and the result comes with
// the context's error. After any other error params are unchanged.
func Minimize[T graph.Float](ctx context.Context, params *graph.Params, objective Objective, s Settings) (*Result, error) {
	if s.Search == nil {
		s.Search = Annealing{}
	}
	plan, err := s.Search.Plan()
	err = errors.Join(err, checkCount("the number of descent steps", s.Steps, math.MaxInt), checkCount("the number of threads", s.Threads, math.MaxInt))
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(s.Inputs))
	tables := make([][]T, len(names))
	for i, name := range names {
		for _, x := range s.Inputs[name] {
			tables[i] = append(tables[i], T(x))
		}
	}
	r, err := search.Solve(ctx, plan, search.Problem[T]{
		Params: params, Objective: search.Objective(objective), Trainable: Trainable(s.Optimizer), Seed: s.Seed, Threads: s.Threads,
		NewWorker: func(store *graph.Store[T]) (_ search.Worker, err error) {
			m := &minimizer[T]{store: store, objective: search.Objective(objective), names: names, tables: tables}
			if m.cost, err = m.compile(nil); err != nil || s.Optimizer == nil {
				return m, err
			}
			m.steps = cmp.Or(s.Steps, 1000)
			if m.fullBatch, err = FullBatch(s.Optimizer, store); err != nil {
				return nil, err
			}
			if m.fullBatch != nil {
				b, inputs, cost := m.declare()
				return m, m.fullBatch.Add(b, inputs, cost, 1, [][]int{nil}, tables...)
			}
			m.step, err = m.compile(s.Optimizer)
			return m, err
		},
	})
	if r == nil {
		return nil, err
	}
	return &Result{r.Cost, r.Start, r.Costs, r.Evaluations, r.Handover}, err
}

// minimizer is the [search.Worker] for an objective.
type minimizer[T graph.Float] struct {
	store      *graph.Store[T]
	objective  search.Objective
	names      []string // of the inputs
	tables     [][]T    // their values
	cost, step *graph.Function[T]
	fullBatch  *lbfgs.FullBatch[T] // takes the place of step for L-BFGS
	steps      int
}

// compile returns the objective as a function that also takes a step of o, unless that is nil.
func (m *minimizer[T]) compile(o Optimizer) (*graph.Function[T], error) {
	b, inputs, cost := m.declare()
	if o != nil {
		DeclareStep(b, o, b.Const(setting(b, "the learning rate", o.LearningRate(), 0, unlimited)), cost)
	}
	return m.store.Compile(b, inputs, gorgonia.Nodes{cost})
}

func (m *minimizer[T]) declare() (b *graph.Builder, inputs gorgonia.Nodes, cost *gorgonia.Node) {
	b, cost = m.objective.Declare(m.store.Params)
	b.Try(func() *gorgonia.Node {
		for i, name := range m.names {
			found := b.Graph().ByName(name)
			if len(found) != 1 || !found[0].IsVar() || found[0].Value() != nil || found[0].DataSize() != len(m.tables[i]) {
				return b.Failf("the objective declares no input %q of %d numbers", name, len(m.tables[i]))
			}
			inputs = append(inputs, found[0])
		}
		return nil
	})
	return b, inputs, cost
}

func (m *minimizer[T]) Cost() (float64, error) {
	err := m.cost.Run(nil, m.tables...)
	return float64(m.cost.Scalar(0)), err
}

func (m *minimizer[T]) Descend(ctx context.Context, _ int) (search.Outcome, error) {
	for step, ended := 0, false; step < m.steps && !ended && ctx.Err() == nil; step++ {
		var err error
		if ended, err = m.advance(ctx, step); err != nil {
			return search.Outcome{}, err
		}
	}
	m.store.WriteBack()
	cost, err := m.Cost()
	return search.Outcome{Cost: cost}, err
}

// advance takes one step of a descent, and reports whether more would be of no use.
func (m *minimizer[T]) advance(ctx context.Context, step int) (ended bool, err error) {
	if m.fullBatch != nil {
		if step == 0 {
			m.fullBatch.Restart()
		}
		iteration, err := m.fullBatch.Step(ctx)
		return iteration.Converged || iteration.Stalled, err
	}
	if err = m.step.Run(nil, m.tables...); err == nil && !search.Finite(m.step.Scalar(0)) {
		err = ErrDiverged
	}
	return false, err
}
