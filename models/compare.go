package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
	"golang.org/x/sync/errgroup"
)

// CrossValidation says how [Compare] divides the rows. The zero value works.
type CrossValidation struct {
	Folds int // default 5; see [LeaveOneOut]
	// Invert trains on one fold and tests on all the others, in place of the reverse.
	Invert bool
	Seed   uint64 // deals the rows into folds

	// Threads is the most fits that run at once; default GOMAXPROCS. Memory grows with it, and the
	// results do not depend on it.
	Threads int
	// OnProgress, if set, is called after each fit, from one goroutine at a time.
	OnProgress func(done, fits int)
}

// LeaveOneOut is the [CrossValidation.Folds] that makes a fold of each row.
const LeaveOneOut = -1

// maxFits is the most candidates times folds.
const maxFits = 1_000_000

// Compare scores each candidate by k-fold cross-validation, all on the same folds, and ranks them.
// Folds of classes are stratified, unless the first candidate's [Goal] asks for them by time or by group.
// Each fit, encoders included, sees only its own training rows.
// Rows that have no target are left out.
//
// A candidate that diverges is ranked last, with its error. Any other failure ends the comparison,
// and so does ctx. Fits run at once, so a candidate's own OnProgress must be safe for that.
func Compare[L Learner](ctx context.Context, inputs *data.Table, target *data.Column, cv CrossValidation, candidates ...L) (*Comparison, error) {
	switch {
	case len(candidates) == 0 || slices.ContainsFunc(candidates, func(l L) bool { return Learner(l) == nil }):
		return nil, errors.New("there is no candidate to compare, or one is nil")
	case cv.Threads < 0:
		return nil, fmt.Errorf("the number of threads is %d, but it cannot be negative", cv.Threads)
	}
	_, goal := aimOf(candidates[0])
	for i, candidate := range candidates {
		if _, own := aimOf(candidate); !slices.Equal(own.AlsoPredict, goal.AlsoPredict) || own.Time != goal.Time || own.Group != goal.Group {
			return nil, fmt.Errorf("candidate %d has other targets, times or groups than the first, so their scores could not be compared", i+1)
		}
	}
	c, err := newContest(inputs, target, cv, candidates[0])
	if err != nil {
		return nil, err
	}
	if len(candidates) > maxFits/len(c.folds) {
		return nil, fmt.Errorf("%d candidates on %d folds take more than the limit of %d fits", len(candidates), len(c.folds), maxFits)
	}
	for _, candidate := range candidates {
		c.entries = append(c.entries, entrant{candidate, make([]Metrics, len(c.folds)), make([]error, len(c.folds)), make([]foldFit, len(c.folds))})
	}
	if err := c.runAll(ctx); err != nil {
		return nil, err
	}
	return c.comparison()
}

// aimOf returns the task and the goal that a learner of this package was given, or else the defaults.
func aimOf(l Learner) (data.Task, Goal) {
	if own, ok := l.(interface{ aim() (data.Task, Goal) }); ok {
		return own.aim()
	}
	return data.Auto, Goal{}
}

// contest is a comparison in the making.
type contest struct {
	CrossValidation
	*job
	folds   [][]int
	trained func(fold int) []int
	entries []entrant

	firstInputs *data.InputEncoder
}

// entrant is a candidate with its outcome on each fold.
type entrant struct {
	Learner
	scores   []Metrics
	diverged []error
	fits     []foldFit
}

// foldFit is what is kept of a fold's model.
type foldFit struct {
	architecture      Architecture
	keptEpoch         int
	heldOutChoseEpoch bool
}

// newContest divides the rows as the goal of the first candidate asks.
func newContest(inputs *data.Table, target *data.Column, cv CrossValidation, first Learner) (*contest, error) {
	task, goal := aimOf(first)
	j, err := newJob(KindMLP, inputs, target, nil, task, goal)
	switch {
	case err != nil:
		return nil, err
	case cv.Invert && j.by == ByTime:
		return nil, errors.New("folds by time cannot be inverted, since later rows would predict earlier ones")
	}
	c := &contest{CrossValidation: cv, job: j}
	if cv.Folds == LeaveOneOut {
		cv.Folds = j.len()
	}
	c.folds, c.trained, err = j.folds(cmp.Or(cv.Folds, 5), cv.Seed)
	if len(j.targets) > 1 && slices.ContainsFunc(c.folds, func(fold []int) bool { return len(fold) < 2 }) {
		return nil, errors.New("several targets are compared by R², which needs at least two rows in each fold")
	}
	return c, err
}

// runAll takes every candidate through one fold before the next, so that a bad setting fails early.
func (c *contest) runAll(ctx context.Context) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(c.Threads, runtime.GOMAXPROCS(0)))
	var reporting sync.Mutex
	done, fits := 0, len(c.folds)*len(c.entries)
	for i := 0; i < fits && running.Err() == nil; i++ {
		group.Go(func() error {
			if err := c.run(running, i%len(c.entries), i/len(c.entries)); err != nil || c.OnProgress == nil {
				return err
			}
			reporting.Lock()
			defer reporting.Unlock()
			done++
			c.OnProgress(done, fits)
			return nil
		})
	}
	err := group.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

func (c *contest) run(ctx context.Context, candidate, fold int) (err error) {
	e := c.entries[candidate]
	switch e.scores[fold], err = c.score(ctx, candidate, fold); {
	case errors.Is(err, train.ErrDiverged) || errors.Is(err, errOverflow):
		e.diverged[fold] = fmt.Errorf("fold %d: %w", fold+1, err)
	case err != nil:
		return fmt.Errorf("candidate %d, fold %d: %w", candidate+1, fold+1, err)
	}
	return nil
}

func (c *contest) score(ctx context.Context, candidate, fold int) (Metrics, error) {
	e := c.entries[candidate]
	trained, tested := c.trained(fold), c.folds[fold]
	if c.Invert {
		trained, tested = tested, trained
	}
	m, err := e.FitRows(ctx, c.inputs, c.targets[0], trained)
	if err = cmp.Or(err, m.check()); err != nil {
		return Metrics{}, err
	}
	if m.Target.Task != c.blank.Target.Task {
		return Metrics{}, fmt.Errorf("its task is %s, but the folds were made to %s: give every candidate the same task", m.Target.Task, c.blank.Target.Task)
	}
	if candidate == 0 && fold == len(c.folds)-1 {
		c.firstInputs = m.Inputs
	}
	e.fits[fold].architecture = m.Architecture
	e.fits[fold].architecture.Edges = nil
	if t := m.Training; t != nil {
		e.fits[fold].keptEpoch, e.fits[fold].heldOutChoseEpoch = t.History.Kept, t.HeldOutChoseEpoch
	}
	test, err := c.subset(tested)
	if err != nil {
		return Metrics{}, err
	}
	return m.Evaluate(ctx, test.inputs, test.targets[0])
}
