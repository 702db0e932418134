// Package search runs the searches of package optim, on workers that package train or optim.Minimize makes.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
	"gorgonia.org/gorgonia"
)

// Plan is the work that a search does unless it is interrupted.
type Plan struct {
	Method      string // "restarts", "annealing" or "genetic"
	Evaluations int    // of the cost alone, before any descent
	Descents    int    // runs of gradient descent
	Run         func(ctx context.Context, e *Explorer) error
}

// Objective declares one number to make small. A search may change every parameter that it
// declares, and gets fresh starts from their [graph.Init]. Several goroutines may call it at once.
type Objective func(b *graph.Builder) *gorgonia.Node

// Problem is a job for [Solve].
type Problem[T graph.Float] struct {
	Params    *graph.Params                         // the first start; they receive the best weights
	Objective Objective                             // only says which parameters there are, and how they start
	Trainable func(b *graph.Builder) gorgonia.Nodes // those of them that are not frozen
	NewWorker func(*graph.Store[T]) (Worker, error)
	Seed      uint64
	Threads   int // default GOMAXPROCS

	// Ledger is where the descents leave their ends, if ctx has a team that shares them.
	Ledger ranks.Ledger
}

// Worker judges the weights that a search has put into its [graph.Store]. Each goroutine has its own.
type Worker interface {
	// Cost returns the number to make small.
	Cost() (float64, error)

	// Descend runs gradient descent, and leaves the weights to keep in the store's Params.
	// Starts are counted from 0. If ctx ends, it returns what it has reached, and no error.
	Descend(ctx context.Context, start int) (Outcome, error)
}

// Outcome is the end of one descent.
type Outcome struct {
	Cost      float64
	ErrorRate float64 // optional; of two outcomes, Cost decides only if this is equal
	Record    any     // optional; whatever the worker wants to have back if this outcome wins
}

// Result says what a search did.
type Result struct {
	Outcome               // of the best descent
	Start       int       // which one that was, counted from 0
	Costs       []float64 // after each descent; +Inf if it diverged or never began
	Evaluations int       // of the cost alone, before any descent
	Handover    float64   // the lowest cost among those evaluations; 0 if there were none
}

// ErrDiverged says that a cost or a weight is no longer finite.
var ErrDiverged = errors.New("training diverged")

// Solve carries out a plan. If ctx ends, the parameters get the best weights so far, and the result comes
// with the context's error.
func Solve[T graph.Float](ctx context.Context, plan Plan, p Problem[T]) (*Result, error) {
	if ctx == nil || plan.Run == nil || p.Params == nil || p.Objective == nil || p.NewWorker == nil {
		return nil, errors.New("a search needs a context, a method, parameters, an objective and workers, but one is nil")
	}
	space, err := newSpace[T](p.Params, p.Objective, p.Trainable)
	if err != nil {
		return nil, err
	}
	e := &Explorer{
		Start: read(space.params, space.names), draw: space.draw, seed: p.Seed, threads: cmp.Or(p.Threads, runtime.GOMAXPROCS(0)),
		ledger:  p.Ledger,
		newSeat: func(threads int) (*Seat, error) { return space.newSeat(threads, p.NewWorker) },
	}
	if err := plan.Run(ctx, e); err != nil {
		return nil, err
	}
	if e.best == nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%w from every start; try a lower learning rate, or scale the inputs", ErrDiverged))
	}
	if err := space.write(p.Params, e.best); err != nil {
		return nil, err
	}
	return &e.result, context.Cause(ctx)
}

// Worst is the cost of a candidate whose cost or weights are not finite.
var Worst = math.Inf(1)

// Finite reports whether x is neither infinite nor NaN.
func Finite[T graph.Float](x T) bool { return x*0 == 0 }
