package optim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Search is a way to avoid a poor local minimum: [Restarts], [Annealing] or [Genetic]. Give one to
// [Minimize] for any graph, or to a fit through train.Settings.
type Search interface {
	// Plan checks the settings and says what work they ask for.
	Plan() (Plan, error)

	run(ctx context.Context, e *explorer) error
}

// Plan is the work that a search does unless it is interrupted.
type Plan struct {
	Method      string // "restarts", "annealing" or "genetic"
	Evaluations int    // of the cost alone, before any descent
	Descents    int    // runs of gradient descent
}

// Objective declares one number to make small. A search may change every parameter that it
// declares, and gets fresh starts from their [graph.Init]. Several goroutines may call it at once.
type Objective func(b *graph.Builder) *gorgonia.Node

// Problem is a job for [Solve].
type Problem[T graph.Float] struct {
	Params    *graph.Params // the first start; they receive the best weights
	Objective Objective     // only says which parameters there are, and how they start
	Optimizer Optimizer     // optional; the search leaves alone the parameters that it has [Frozen]
	NewWorker func(*graph.Store[T]) (Worker, error)
	Seed      uint64
	Threads   int // default GOMAXPROCS

	// Each, if set, is what runs the descents: it calls do once for each, on so many seats at once.
	Each func(ctx context.Context, descents, seats int, do func(ctx context.Context, seat, start int) error) error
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

// Solve runs a search with workers of the caller's making, as package train does. Most callers want
// [Minimize], whose promises it shares.
func Solve[T graph.Float](ctx context.Context, search Search, p Problem[T]) (*Result, error) {
	if ctx == nil || search == nil || p.Params == nil || p.Objective == nil || p.NewWorker == nil {
		return nil, errors.New("a search needs a context, a method, parameters, an objective and workers, but one is nil")
	}
	_, err := search.Plan()
	if err = errors.Join(err, checkCount("the number of threads", p.Threads, math.MaxInt)); err != nil {
		return nil, err
	}
	space, err := newSpace[T](p.Params, p.Objective, p.Optimizer)
	if err != nil {
		return nil, err
	}
	e := &explorer{
		start: read(space.params, space.names), draw: space.draw, seed: p.Seed, threads: cmp.Or(p.Threads, runtime.GOMAXPROCS(0)),
		each:      p.Each,
		newWorker: func(threads int) (*worker, error) { return space.newWorker(threads, p.NewWorker) },
	}
	if err := search.run(ctx, e); err != nil {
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

// worst is the cost of a candidate whose cost or weights are not finite.
var worst = math.Inf(1)

func finite[T graph.Float](x T) bool { return x*0 == 0 }

func checkCount(name string, value, limit int) error {
	switch {
	case value < 0:
		return fmt.Errorf("%s is %d, but it cannot be negative", name, value)
	case value > limit:
		return fmt.Errorf("%s is %d, which is over the limit of %d", name, value, limit)
	}
	return nil
}

func checkAmount(name string, value float64) error {
	if value < 0 || !finite(value) {
		return fmt.Errorf("%s is %v, but it must be finite and not negative", name, value)
	}
	return nil
}
