package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
)

// CrossValidation says how [Compare] divides the rows. The zero value works.
type CrossValidation struct {
	Folds int // default 5; see [LeaveOneOut]
	// Invert trains on one fold and tests on all the others, in place of the reverse.
	Invert bool
	Seed   uint64 // deals the rows into folds
	// Score ranks classifiers: "accuracy", the default, or "auc" or "log_loss", which suit a rare class.
	Score string

	// Threads is the most fits that run at once; default GOMAXPROCS. Memory grows with it, and the
	// results do not depend on it.
	Threads int
	// OnProgress, if set, is called after each fit, from one goroutine at a time.
	OnProgress func(done, fits int)
	// Checkpoint, if set, keeps the scores of the finished fits, so that another run does only the rest.
	// It knows a candidate by its type and its fields, as far as they are not functions.
	Checkpoint *train.Checkpoint
}

// LeaveOneOut is the [CrossValidation.Folds] that makes a fold of each row.
const LeaveOneOut = -1

// maxFits is the most candidates times folds.
const maxFits = 1_000_000

// Compare scores each candidate by k-fold cross-validation, all on the same folds, and ranks them.
// Folds of classes are stratified, unless the first candidate's [Goal] asks for them by time or by group.
// Copies of a row stay in one fold. Each fit, encoders included, sees only its own training rows.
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
	goal := aimOf(candidates[0]).goal
	for i, candidate := range candidates {
		if own := aimOf(candidate).goal; !slices.Equal(own.AlsoPredict, goal.AlsoPredict) || own.Time != goal.Time || own.Group != goal.Group {
			return nil, fmt.Errorf("candidate %d has other targets, times or groups than the first, so their scores could not be compared", i+1)
		}
	}
	c, err := newContest(ctx, inputs, target, cv, candidates[0])
	if err == nil {
		err = c.fetchAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	if len(candidates) > maxFits/len(c.folds) {
		return nil, fmt.Errorf("%d candidates on %d folds take more than the limit of %d fits", len(candidates), len(c.folds), maxFits)
	}
	for _, candidate := range candidates {
		c.entries = append(c.entries, entrant{candidate, make([]foldFit, len(c.folds))})
	}
	if err := c.runAll(ctx); err != nil {
		return nil, err
	}
	result, err := c.comparison()
	if err != nil {
		return nil, err
	}
	return result, c.scoreWinnerStrictly(ctx, result)
}

// scoreWinnerStrictly cross-validates the best candidate on new groups and later times too.
func (c *contest) scoreWinnerStrictly(ctx context.Context, result *Comparison) error {
	const maxFolds = 10
	best := result.Ranking[0]
	splits, err := c.stricterSplits(ctx)
	if err != nil || best.Diverged != nil {
		return err
	}
	for _, s := range splits {
		strict := contest{CrossValidation: c.CrossValidation, job: c.job}
		if strict.folds, strict.trained, err = s.folds(min(len(c.folds), maxFolds), c.Seed); err != nil {
			continue // there are too few groups or times
		}
		strict.Checkpoint, strict.OnProgress = c.Checkpoint.Part(string(s.by), best.Candidate), nil
		strict.Invert, strict.Score = c.Invert && s.by == ByGroup, "" // a fold of whole groups may lack a class, and so an AUC
		strict.entries = []entrant{{c.entries[best.Candidate].Learner, make([]foldFit, len(strict.folds))}}
		if err := strict.runAll(ctx); endsTheJob(ctx, err) {
			return err
		} else if err != nil {
			continue
		}
		if own := strict.entries[0].standing(0, result.Score); own.Diverged == nil {
			result.add(s, meanOf(own.Folds), meanOf(best.Folds))
		}
	}
	return nil
}

// contest is a comparison in the making.
type contest struct {
	CrossValidation
	*job
	folds   [][]int
	trained func(fold int) []int
	entries []entrant
}

// entrant is a candidate with its outcome on each fold.
type entrant struct {
	Learner
	fits []foldFit
}

// newContest divides the rows as the goal of the first candidate asks.
func newContest(ctx context.Context, inputs *data.Table, target *data.Column, cv CrossValidation, first Learner) (*contest, error) {
	j, err := newJob(ctx, KindMLP, first, inputs, target, nil)
	switch {
	case err != nil:
		return nil, err
	case cv.Invert && j.by == ByTime:
		return nil, errors.New("folds by time cannot be inverted, since later rows would predict earlier ones")
	}
	if cv.Score != "" && (!j.blank.classifies() || !slices.Contains(scoreNames[:3], cv.Score)) {
		return nil, fmt.Errorf("candidates cannot be ranked by %q: those for classes can be by %s, and others always are by their error", cv.Score, strings.Join(scoreNames[:3], ", "))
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
