package models

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/ranks"
	"github.com/xigua-nn/xigua/train"
)

// foldFit is what is kept of a fold's model, also in a checkpoint.
type foldFit struct {
	Scores            Metrics
	Diverged          ranks.Failure
	Architecture      Architecture
	KeptEpoch         int
	HeldOutChoseEpoch bool
	Inputs            *data.InputEncoder // only for the first candidate's last fold
}

// runAll takes every candidate through one fold before the next, so that a bad setting fails early.
func (c *contest) runAll(ctx context.Context) error {
	team, fits, done := ranks.In(ctx), len(c.folds)*len(c.entries), 0
	job := fmt.Sprint(len(c.folds), c.Invert, c.Seed, c.Score)
	if c.Checkpoint != nil {
		job += c.digest()
	}
	var settings []string
	for _, e := range c.entries {
		settings = append(settings, settingsOf(e.Learner))
	}
	if err := team.Agree("their folds or candidates", job, settings); err != nil {
		return err
	}
	var reporting sync.Mutex
	run := func(ctx context.Context, checkpoint *train.Checkpoint, i int) (err error) {
		candidate, fold := i%len(c.entries), i/len(c.entries)
		part := checkpoint.Part(fmt.Sprintf("candidate%d/fold%d", candidate+1, fold+1), job, settings[0], settings[candidate])
		c.entries[candidate].fits[fold], err = train.Once(part, func() (foldFit, error) { return c.run(ctx, candidate, fold) })
		reporting.Lock()
		defer reporting.Unlock()
		if done++; err == nil && c.OnProgress != nil {
			c.OnProgress(done, fits)
		}
		return err
	}
	// The fits that would leave some ranks idle are done by all together, if they can be to the same result.
	apart := fits
	if !slices.ContainsFunc(c.entries, func(e entrant) bool { _, ok := e.Learner.(Ensemble); return !ok }) {
		apart -= fits % team.Size()
	}
	err := train.Each(ctx, c.Checkpoint, apart, c.Threads, run)
	for i := apart; i < fits && err == nil; i++ {
		err = run(ctx, c.Checkpoint, i)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// settingsOf spells out a learner without any address, so that it reads the same in another process.
func settingsOf(l Learner) string {
	text, value := fmt.Sprintf("%T", l), reflect.Indirect(reflect.ValueOf(l))
	if value.Kind() != reflect.Struct {
		return text
	}
	for field, own := range value.Fields() {
		if field.IsExported() {
			spelled, _ := json.Marshal(own.Interface()) // a function has no JSON
			text += fmt.Sprintf(" %T %s", own.Interface(), spelled)
		}
	}
	return text
}

func (c *contest) run(ctx context.Context, candidate, fold int) (foldFit, error) {
	switch fit, err := c.score(ctx, candidate, fold); {
	case errors.Is(err, train.ErrDiverged) || errors.Is(err, errOverflow):
		return foldFit{Diverged: ranks.Failure(fmt.Sprintf("fold %d: %v", fold+1, err))}, nil
	case err != nil:
		return fit, fmt.Errorf("candidate %d, fold %d: %w", candidate+1, fold+1, err)
	default:
		return fit, nil
	}
}

func (c *contest) score(ctx context.Context, candidate, fold int) (fit foldFit, err error) {
	trained, tested := c.trained(fold), c.folds[fold]
	if c.Invert {
		trained, tested = tested, trained
	}
	var m *Model
	if fit.Scores, m, err = c.fitAndScore(ctx, c.entries[candidate].Learner, trained, tested); err != nil {
		return fit, err
	}
	if candidate == 0 && fold == len(c.folds)-1 {
		fit.Inputs = m.Inputs
	}
	fit.Architecture = m.Architecture
	fit.Architecture.Edges = nil
	if t := m.Training; t != nil {
		fit.KeptEpoch, fit.HeldOutChoseEpoch = t.History.Kept, t.HeldOutChoseEpoch
	}
	if _, applies := maps.Collect(fit.Scores.All())[c.Score]; c.Score != "" && !applies {
		err = fmt.Errorf("it has no %s, which needs probabilities, and for the AUC two classes in each fold", c.Score)
	}
	return fit, err
}
