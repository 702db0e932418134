package search

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/internal/ranks"
)

// Explorer has what the searches share. A result does not depend on the number of threads, because
// each job has its own random stream and ties go to the job with the lower number.
type Explorer struct {
	Start   []float64 // the caller's own weights
	draw    func(seed uint64) ([]float64, error)
	newSeat func(threads int) (*Seat, error)
	ledger  ranks.Ledger
	seed    uint64
	threads int

	best   []float64 // nil until a descent has ended well
	result Result
}

// Candidate is a list of weights with its cost.
type Candidate struct {
	Weights []float64
	Cost    float64
}

// ByCost orders candidates, the best first.
func ByCost(a, b Candidate) int { return cmp.Compare(a.Cost, b.Cost) }

// The purposes of random streams.
const (
	forStarts = iota + 1
	forMoves
)

// Moves returns the random stream of a job's moves.
func (e *Explorer) Moves(job int) *rand.Rand { return e.random(forMoves, job) }

func (e *Explorer) random(purpose uint64, job int) *rand.Rand {
	return rand.New(rand.NewPCG(e.seed, purpose<<56|uint64(job)))
}

// StartFor returns the caller's own weights for job 0, and freshly drawn ones for any other.
func (e *Explorer) StartFor(job int) ([]float64, error) {
	if job == 0 {
		return slices.Clone(e.Start), nil
	}
	return e.draw(e.random(forStarts, job).Uint64())
}

// HandOver runs gradient descent from the best candidate that t found.
func (e *Explorer) HandOver(ctx context.Context, t Team, found Candidate) error {
	for _, w := range t {
		e.result.Evaluations += w.evaluations
	}
	e.result.Handover = found.Cost
	return e.Descend(ctx, 1, func(int) ([]float64, error) { return found.Weights, nil })
}

// Descend runs gradient descent from so many starts, and keeps the best end.
func (e *Explorer) Descend(ctx context.Context, starts int, startFor func(int) ([]float64, error)) error {
	team, err := e.NewTeam(starts)
	if err != nil {
		return err
	}
	r := &e.result
	r.Costs = slices.Repeat([]float64{Worst}, starts)
	var mutex sync.Mutex
	do := func(ctx context.Context, seat, start int) error {
		weights, err := startFor(start)
		if err != nil {
			return err
		}
		weights, end, err := team[seat].descend(ctx, start, weights)
		if errors.Is(err, ErrDiverged) {
			return nil
		}
		if err != nil || weights == nil {
			return err
		}
		mutex.Lock()
		defer mutex.Unlock()
		r.Costs[start] = end.Cost
		if e.best == nil || cmp.Or(cmp.Compare(end.ErrorRate, r.ErrorRate), cmp.Compare(end.Cost, r.Cost), start-r.Start) < 0 {
			e.best, r.Outcome, r.Start = weights, end, start
		}
		return nil
	}
	return team.each(ctx, starts, e.ledger, do)
}

// Team has a worker for each goroutine.
type Team []*Seat

// NewTeam shares the threads among as many workers as so many jobs can keep busy.
func (e *Explorer) NewTeam(jobs int) (t Team, err error) {
	t = make(Team, min(e.threads, jobs))
	for i := range t {
		if t[i], err = e.newSeat(e.threads / len(t)); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Each does jobs 0 to jobs−1, and returns when no goroutine is left. After a failure, or once ctx
// ends, it begins no more; but it always does job 0, so that there is a result.
func (t Team) Each(ctx context.Context, jobs int, do func(w *Seat, job int) error) error {
	return t.each(ctx, jobs, nil, func(_ context.Context, seat, job int) error { return do(t[seat], job) })
}

// each shares the jobs with other ranks if there is a ledger.
func (t Team) each(ctx context.Context, jobs int, ledger ranks.Ledger, do ranks.Work) error {
	if ledger == nil {
		ctx = ranks.With(ctx, nil)
	}
	err := ranks.Each(ctx, jobs, len(t), ledger, do)
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		return nil // the best so far is a result
	}
	return err
}
