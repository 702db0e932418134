package train

import (
	"context"
	"math"
	"sync"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
	"github.com/xigua-nn/xigua/internal/search"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

// searchProgress is a fit under [Settings.Search]: what its workers share.
type searchProgress struct {
	starts []Start // each is written by the worker that runs it

	onProgress  func(Progress)
	mutex       sync.Mutex // guards step, and the calls of onProgress
	step, steps int
}

// runSearch is [fit.run] under Settings.Search.
func (f *fit[T]) runSearch(ctx context.Context) (*History, error) {
	plan, err := f.settings.Search.Plan()
	if err != nil {
		return nil, err
	}
	s := &searchProgress{starts: make([]Start, plan.Descents), onProgress: f.settings.OnProgress}
	s.steps = plan.Evaluations + plan.Descents*min(f.progress.Steps, (math.MaxInt-plan.Evaluations)/plan.Descents)
	ledger, err := f.shareStarts(ranks.In(ctx))
	if err != nil {
		return nil, err
	}
	result, err := search.Solve(ctx, plan, search.Problem[T]{
		Ledger: ledger,
		Params: f.store.Params, Trainable: optim.Trainable(f.settings.Optimizer), Seed: f.settings.Seed, Threads: f.settings.Threads,
		Objective: func(b *graph.Builder) *gorgonia.Node {
			_, loss := f.model.network.declareIn(b, f.batch, f.x.Cols).measure(f.loss, f.y.Cols, false)
			return loss
		},
		NewWorker: func(store *graph.Store[T]) (search.Worker, error) {
			own, err := newFit(f.in(store))
			if err != nil {
				return nil, err
			}
			return &searcher[T]{searchProgress: s, fit: own, trainingLoss: own.lossMeter(own.trained.rows)}, nil
		},
	})
	if result == nil {
		return nil, err
	}
	history := result.Record.(*History)
	history.Search = &SearchHistory{
		Method: plan.Method, Evaluations: result.Evaluations, Kept: result.Start + 1, Starts: s.starts,
	}
	if !notFinite(result.Handover) { // JSON has no such number
		history.Search.Handover = result.Handover
	}
	if err != nil { // with a result, it is the context's
		history.Reason = Interrupted
	}
	return history, nil
}

// shareStarts returns where the ranks leave the ends of their starts, or nil for a process that works alone.
func (f *fit[T]) shareStarts(team *ranks.Team) (ranks.Ledger, error) {
	if team == nil {
		return nil, nil
	}
	f.settings.Checkpoint = f.settings.Checkpoint.orInMemory()
	job, _ := f.fingerprint(f.settings.Checkpoint, f.y.Cols, f.y.Row) // it fails only where the rows are shared
	return f.settings.Checkpoint.ledger(team), team.Agree("their rows or settings, though a search needs every row on every rank", job, f.settings.Seed)
}

// advance reports p as part of the whole search, which has gone on by so many steps.
func (s *searchProgress) advance(steps int, p Progress) {
	if s.onProgress == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.step += steps
	p.Step, p.Steps = s.step, s.steps
	s.onProgress(p)
}

// searcher is the [search.Worker] of a fit.
type searcher[T graph.Float] struct {
	*searchProgress
	fit          *fit[T]
	trainingLoss func() (float64, error)
}

func (w *searcher[T]) Cost() (float64, error) {
	w.advance(1, Progress{Searching: true})
	return w.trainingLoss()
}

func (w *searcher[T]) Descend(ctx context.Context, start int) (search.Outcome, error) {
	f, reported := w.fit, 0
	f.onProgress = func(p Progress) {
		w.advance(p.Step-reported, Progress{Epochs: p.Epochs, Loss: p.Loss, Rate: p.Rate, Terms: p.Terms, Start: start + 1})
		reported = p.Step
	}
	history, err := f.run(ctx, start)
	end := search.Outcome{Record: history}
	if err == nil {
		end.Cost, end.ErrorRate, err = w.measureKept()
	}
	w.starts[start] = Start{Epochs: len(f.Epochs), Reason: Diverged}
	if err == nil && !notFinite(end.Cost+end.ErrorRate) {
		w.starts[start] = Start{Epochs: len(f.Epochs), Reason: f.Reason, Loss: end.Cost, ErrorRate: end.ErrorRate}
	}
	return end, err
}

// measureKept scores the weights that a fit kept. An error rate counts where it chose the epoch:
// a start that stops with no errors may well have a higher loss than one that is stuck.
func (w *searcher[T]) measureKept() (loss, errorRate float64, err error) {
	f := w.fit
	f.store.Reset()
	if f.validationLoss != nil {
		loss, err = f.validationLoss()
		return loss, 0, err
	}
	if loss, err = w.trainingLoss(); err == nil && f.errorRate != nil {
		errorRate, err = f.errorRate()
	}
	return loss, errorRate, err
}
