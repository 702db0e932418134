package models

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
)

// Ensemble is the default recipe for tables: the mean of several small networks, some of which also
// see their numbers through [layers.Ramps]. It needs no settings.
//
// It works in two stages. Trials on parts of the table choose how long to train and how many members
// of each kind to have, and are scored on rows that they never saw. Then the members are trained on
// every row.
type Ensemble struct {
	Task data.Task
	Goal Goal
	// Epochs is the most passes that a member makes; by default it depends on the number of rows.
	Epochs int

	Seed       uint64
	Inputs     data.InputOptions // numbers are by default scaled as data.Robust
	Checkpoint *train.Checkpoint
	// OnProgress is called from one goroutine at a time.
	OnProgress func(train.Progress)
}

// Fit implements [Learner].
func (s Ensemble) Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error) {
	return s.FitRows(ctx, inputs, target, nil)
}

// FitRows implements [Learner].
func (s Ensemble) FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error) {
	if s.Epochs < 0 {
		return nil, fmt.Errorf("the number of epochs is %d, but it cannot be negative", s.Epochs)
	}
	j, err := newJob(ctx, KindEnsemble, s, inputs, target, rows)
	if err == nil {
		err = j.fetchAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.Inputs.Scaling, s.Inputs.FlagMissing = cmp.Or(s.Inputs.Scaling, data.Robust), true
	rounds, err := planRounds(j, s.Seed)
	if err != nil {
		return nil, err
	}
	w := &workshop{Ensemble: s, job: j, variants: variantsFor(j.len()), skews: j.skews()}
	w.Inputs.AddLogs = w.Inputs.AddLogs || w.skews != nil // which make a product a sum
	if w.stricter, err = j.stricterSplits(ctx); err != nil {
		return nil, err
	}
	w.fits = len(rounds)*len(w.variants) + membersFor(j.len()) + 1 + w.stricterFits()
	findings, err := w.runTrials(ctx, rounds)
	if err != nil {
		return nil, err
	}
	if j.len() > maxHeldRows {
		runtime.GC() // so that the second encoding of a large table takes the place of the first
	}
	return w.trainOnEveryRow(ctx, findings)
}

func (s Ensemble) aim() aim {
	return aim{task: s.Task, goal: s.Goal, use: s.Inputs.Use}
}

func (s Ensemble) quietly(c *train.Checkpoint) Learner {
	s.Checkpoint, s.OnProgress = c, nil
	return s
}

func (w *workshop) trainOnEveryRow(ctx context.Context, f *findings) (*Model, error) {
	b, err := w.prepare(ctx, rowRange(0, w.job.len()), nil)
	if err != nil {
		return nil, err
	}
	var orders []order
	var votes []float64
	blend := f.evidence.blend(w.job.len())
	for v, count := range apportion(w.variants, blend, membersFor(w.job.len())) {
		for range count {
			orders, votes = append(orders, order{b, v, f.bestShare(v)}), append(votes, blend[v]/float64(count))
		}
	}
	w.fits = w.started + len(orders) + w.stricterFits()
	members, err := w.train(ctx, orders)
	if err != nil {
		return nil, err
	}
	if _, err := b.join(ctx, members, votes); err != nil {
		return nil, err
	}
	m := b.model
	m.Training = &Training{History: *members[len(members)-1].history, Curves: f.curves(), trials: f.trials}
	if len(f.tested) > 0 {
		m.Training.HeldOut, m.Training.Refitted = new(f.scorer.metrics(f.tested)), true
	}
	if _, err := score(ctx, b.draft, b.x, b.y); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(m.Inputs.Columns, func(c data.InputColumn) bool { return c.Effects != nil }) { // which were cross-fitted
		if m.Training.Trained, err = m.Evaluate(ctx, b.inputs, b.targets[0]); err != nil {
			return nil, err
		}
	}
	if len(f.tested) > 0 {
		if err := w.runStricterTrials(ctx, f, m.Training); err != nil {
			return nil, err
		}
	}
	return m, m.finish()
}
