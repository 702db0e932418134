// Package lbfgs drives gonum's L-BFGS on compiled costs, one iteration at a time.
package lbfgs

import (
	"context"
	"fmt"
	"math"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/search"
	"github.com/xigua-nn/xigua/internal/translate"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gorgonia.org/gorgonia"
)

// FullBatch runs L-BFGS on the parameters in a store.
type FullBatch[T graph.Float] struct {
	costs     costs[T]
	memory    int
	tolerance float64
	method    optimize.LinesearchMethod
	at, trial optimize.Location // at is the best so far; it is empty before the first step
	remembers bool              // the method holds a history that leads to at
}

// Iteration is the result of [FullBatch.Step].
type Iteration struct {
	Cost          float64 // at the new weights
	LargestUpdate float64
	Converged     bool // the gradient is within the tolerance
	Stalled       bool // not even the steepest descent found a lower cost
}

// New returns a FullBatch that changes the parameters which trainable lists.
func New[T graph.Float](memory int, tolerance float64, trainable func(*graph.Builder) gorgonia.Nodes, store *graph.Store[T]) *FullBatch[T] {
	return &FullBatch[T]{costs: costs[T]{trainable: trainable, store: store}, memory: memory, tolerance: tolerance}
}

// Add makes share·cost, for each batch of rows of the tables, a term of what is minimised. The inputs,
// rows and tables are as for a [graph.Function]. Every call must declare the same parameters.
func (f *FullBatch[T]) Add(b *graph.Builder, inputs gorgonia.Nodes, cost *gorgonia.Node, share float64, batches [][]int, tables ...[]T) (err error) {
	defer translate.Recover(&err)
	f.Restart()
	return f.costs.add(b, inputs, cost, term[T]{share: share, batches: batches, tables: tables})
}

// Restart makes the next step begin afresh, from the weights that the store then has.
func (f *FullBatch[T]) Restart() { f.at, f.remembers = optimize.Location{}, false }

// Step does one iteration, and leaves the new weights in the store. If ctx ends, they are the best
// that it has seen, and there is no error.
func (f *FullBatch[T]) Step(ctx context.Context) (it Iteration, err error) {
	defer translate.Recover(&err)
	if f.at.X == nil {
		if err := f.begin(ctx); err != nil || f.at.X == nil {
			return it, err
		}
	}
	var from optimize.Location
	copyLocation(&from, f.at)
	for !f.converged() && !it.Stalled && ctx.Err() == nil {
		wasSteepest := !f.remembers
		if err := f.searchLine(ctx); err != nil {
			return it, err
		}
		if f.remembers || f.at.F < from.F {
			break
		}
		it.Stalled = wasSteepest && ctx.Err() == nil // otherwise a poor history may be to blame
	}
	it.Cost, it.LargestUpdate, it.Converged = f.at.F, floats.Distance(from.X, f.at.X, math.Inf(1)), f.converged()
	return it, f.costs.write(f.at.X)
}

func (f *FullBatch[T]) begin(ctx context.Context) error {
	start := optimize.Location{X: f.costs.read()}
	start.Gradient = make([]float64, len(start.X))
	if err := f.costs.evaluate(ctx, &start); err != nil || ctx.Err() != nil {
		return err
	}
	if start.F == search.Worst {
		return fmt.Errorf("%w: the cost or its gradient is not finite at the starting weights", search.ErrDiverged)
	}
	f.at = start
	f.method = optimize.LinesearchMethod{NextDirectioner: &optimize.LBFGS{Store: f.memory}, Linesearcher: &optimize.Bisection{}}
	return nil
}

func (f *FullBatch[T]) converged() bool {
	return floats.Norm(f.at.Gradient, math.Inf(1)) <= f.tolerance
}

// searchLine moves to the point that gonum accepts or, if it finds none, as at a kink, to the lowest
// that it tried. It drives the method itself, since optimize.Minimize cannot pause between iterations.
func (f *FullBatch[T]) searchLine(ctx context.Context) error {
	const mostRequests = 100
	next := f.method.Iterate
	if !f.remembers {
		next = f.method.Init
	}
	f.remembers = false
	copyLocation(&f.trial, f.at)
	for range mostRequests {
		request, failure := next(&f.trial)
		switch next = f.method.Iterate; {
		case failure != nil || ctx.Err() != nil:
			return nil
		case request == optimize.MajorIteration:
			f.remembers = true
			copyLocation(&f.at, f.trial)
			return nil
		case request&optimize.FuncEvaluation != 0: // the gradient, which it asks for next, comes with it
			if err := f.costs.evaluate(ctx, &f.trial); err != nil {
				return err
			}
			if f.trial.F < f.at.F {
				copyLocation(&f.at, f.trial)
			}
		}
	}
	return nil
}

func copyLocation(to *optimize.Location, from optimize.Location) {
	to.X, to.F, to.Gradient = append(to.X[:0], from.X...), from.F, append(to.Gradient[:0], from.Gradient...)
}
