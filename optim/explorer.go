package optim

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
)

// explorer has what the searches share. A result does not depend on the number of threads, because
// each job has its own random stream and ties go to the job with the lower number.
type explorer struct {
	start     []float64
	draw      func(seed uint64) ([]float64, error)
	newWorker func(threads int) (*worker, error)
	each      func(ctx context.Context, jobs, seats int, do func(ctx context.Context, seat, job int) error) error
	seed      uint64
	threads   int

	best   []float64 // nil until a descent has ended well
	result Result
}

// candidate is a list of weights with its cost.
type candidate struct {
	weights []float64
	cost    float64
}

func byCost(a, b candidate) int { return cmp.Compare(a.cost, b.cost) }

// What random streams are for.
const (
	forStarts = iota + 1
	forMoves
)

func (e *explorer) random(purpose uint64, job int) *rand.Rand {
	return rand.New(rand.NewPCG(e.seed, purpose<<56|uint64(job)))
}

// startFor returns the caller's own weights for job 0, and freshly drawn ones for any other.
func (e *explorer) startFor(job int) ([]float64, error) {
	if job == 0 {
		return slices.Clone(e.start), nil
	}
	return e.draw(e.random(forStarts, job).Uint64())
}

const defaultMoveSize = 2

// move adds a normal step to one weight. Its scale lies between size/100 and size, so that some
// moves cross a ridge and others settle into a valley.
func move(weights []float64, size float64, random *rand.Rand) {
	u := random.Float64()
	weights[random.IntN(len(weights))] += size * math.Pow(0.01, u*u) * random.NormFloat64()
}

// handOver runs gradient descent from the best candidate that t found.
func (e *explorer) handOver(ctx context.Context, t team, found candidate) error {
	for _, w := range t {
		e.result.Evaluations += w.evaluations
	}
	e.result.Handover = found.cost
	return e.descend(ctx, 1, func(int) ([]float64, error) { return found.weights, nil })
}

// descend runs gradient descent from so many starts, and keeps the best end.
func (e *explorer) descend(ctx context.Context, starts int, startFor func(int) ([]float64, error)) error {
	team, err := e.newTeam(starts)
	if err != nil {
		return err
	}
	r := &e.result
	r.Costs = slices.Repeat([]float64{worst}, starts)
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
	if e.each != nil {
		return e.each(ctx, starts, len(team), do)
	}
	return team.each(ctx, starts, func(w *worker, start int) error { return do(ctx, slices.Index(team, w), start) })
}

// team has a worker for each goroutine.
type team []*worker

// newTeam shares the threads among as many workers as so many jobs can keep busy.
func (e *explorer) newTeam(jobs int) (t team, err error) {
	t = make(team, min(e.threads, jobs))
	for i := range t {
		if t[i], err = e.newWorker(e.threads / len(t)); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// each does jobs 0 to jobs−1, and returns when no goroutine is left. After a failure, or once ctx
// ends, it begins no more; but it always does job 0, so that there is a result.
func (t team) each(ctx context.Context, jobs int, do func(w *worker, job int) error) error {
	var taken atomic.Int64
	failures := make([]error, len(t))
	work := func(seat int) {
		for {
			job := int(taken.Add(1) - 1)
			if job >= jobs || job > 0 && ctx.Err() != nil {
				return
			}
			if failures[seat] = do(t[seat], job); failures[seat] != nil {
				taken.Store(int64(jobs))
				return
			}
		}
	}
	var group sync.WaitGroup
	for seat := 1; seat < len(t); seat++ {
		group.Go(func() { work(seat) })
	}
	work(0)
	group.Wait()
	return cmp.Or(failures...)
}
