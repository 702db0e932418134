package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
)

// OtherScore answers another question than the main held-out score. A random split tells how a model does
// on more visits of known patients, say, and this how it does on new patients.
type OtherScore struct {
	// Question names the rows that the score holds for, such as `rows with a new "patient"`.
	Question string  `json:"question"`
	Split    Split   `json:"split"`
	Column   string  `json:"column,omitempty"` // of the groups or the times
	HeldOut  Metrics `json:"held_out"`
}

// stricterSplit keeps apart the groups or the times that the survey found.
type stricterSplit struct {
	splitter
	rows []int // those that have a time, which the splitter counts from 0
}

type foldKey struct{}

// asFold marks a fit that is made only to be scored by its caller, and so needs no scores of its own.
func asFold(ctx context.Context) context.Context { return context.WithValue(ctx, foldKey{}, true) }

// stricterSplits lists none if the goal says how to split.
func (j *job) stricterSplits(ctx context.Context) (splits []stricterSplit, err error) {
	if j.by != AtRandom || ctx.Value(foldKey{}) != nil {
		return nil, nil
	}
	for _, found := range []struct {
		by   Split
		name string
	}{{ByGroup, j.survey.Group}, {ByTime, j.survey.Time}} {
		if found.name == "" {
			continue
		}
		table, err := j.inputs.Fetch(ctx, nil, found.name)
		if err != nil {
			return nil, err
		}
		s := stricterSplit{splitter: splitter{by: found.by}, rows: rowRange(0, j.len())}
		s.column, _ = table.Named(found.name)
		if s.by == ByTime {
			s.rows = s.column.Present()
			s.column, _ = s.column.Subset(s.rows)
		}
		s.splitter.rows = len(s.rows)
		splits = append(splits, s)
	}
	if j.survey.IsSeries {
		rows := rowRange(0, j.len())
		splits = append(splits, stricterSplit{splitter{by: ByTime, column: data.Numbers("", rows), rows: len(rows)}, rows})
	}
	return splits, nil
}

// folds is that of the splitter, in the job's rows.
func (s stricterSplit) folds(k int, seed uint64) (tested [][]int, trained func(fold int) []int, err error) {
	tested, own, err := s.splitter.folds(k, seed)
	for i := range tested {
		tested[i] = pick(s.rows, tested[i])
	}
	return tested, func(fold int) []int { return pick(s.rows, own(fold)) }, err
}

// rounds tests the latest fifth, or a fifth of the groups, or up to so many such fifths. It returns none if the
// rows cannot be split.
func (s stricterSplit) rounds(count int, seed uint64) (rounds []round) {
	k := trialFolds
	if s.by == ByTime {
		k, count = trialFolds-1, 1
	}
	tested, trained, err := s.folds(k, seed)
	for fold := k - count; fold < k && err == nil; fold++ {
		rounds = append(rounds, round{trained: data.Sample(trained(fold), maxTrialRows), tested: data.Sample(tested[fold], maxHeldRows)})
	}
	return rounds
}

// Relatives is what a random split has to make of rows that are related.
type Relatives struct {
	// Copies counts the rows that copy another, exactly or nearly. No split parted them from it.
	Copies int `json:"copies,omitempty"`
	// Others has the scores for new groups or later times, where those are clearly worse, or a forecaster's for
	// inputs that are known in advance. Question then names the rows that the main score holds for.
	Question string       `json:"held_out_question,omitempty"`
	Others   []OtherScore `json:"other_scores,omitempty"`
}

// add keeps the score of a stricter split if it is clearly worse than the main one.
func (all *Relatives) add(s stricterSplit, own, main Metrics) {
	if own.Rows == 0 || !own.isClearlyWorse(main) {
		return
	}
	name := s.column.Name()
	known, unknown := fmt.Sprintf("with a %q that training has seen", name), fmt.Sprintf("rows with a new %q", name)
	if s.by == ByTime {
		by := fmt.Sprintf("by %q", name)
		if name == "" {
			by = "by their order in the table"
		}
		known, unknown = "from the period of training, "+by, "rows later than those of training, "+by
	}
	if all.Question == "" {
		all.Question = "rows " + known
	} else {
		all.Question += ", and " + known
	}
	all.Others = append(all.Others, OtherScore{unknown, s.by, name, own})
}

// isClearlyWorse asks for a gap that matters, and that is over twice what the choice of rows would explain.
func (m Metrics) isClearlyWorse(other Metrics) bool {
	noise := math.Sqrt(1/float64(m.Rows) + 1/float64(other.Rows))
	if !math.IsNaN(m.Accuracy) {
		share := (m.Accuracy + other.Accuracy) / 2
		rarer := 1 - min(max(m.Constant.Accuracy, 0.5), 0.999)
		return other.Accuracy-m.Accuracy > 0.02+2*noise*math.Sqrt(share*(1-share)) || other.AUC-m.AUC > 0.03+0.6*noise/math.Sqrt(rarer)
	}
	own, others := m.byTarget(), other.byTarget()
	for i, t := range own {
		a, b, spread := t.Scores, others[i].Scores, others[i].Constant.RMSE
		if margin := 1.1 + 1.5*noise; a.RMSE > margin*b.RMSE && a.MAE > margin*b.MAE && a.RMSE*a.RMSE-b.RMSE*b.RMSE > 0.01*spread*spread {
			return true
		}
	}
	return false
}

func (m Metrics) byTarget() []TargetScores {
	if m.Targets != nil {
		return m.Targets
	}
	return []TargetScores{{Scores: m.Scores, Constant: m.Constant}}
}

// scoreStricterSplits fits the job's learner once more for each stricter split.
func (j *job) scoreStricterSplits(ctx context.Context, t *Training, settings train.Settings) error {
	splits, err := j.stricterSplits(ctx)
	if err != nil {
		return err
	}
	for _, s := range splits {
		for _, r := range s.rounds(1, settings.Seed) {
			own, _, err := j.fitAndScore(ctx, j.learner.quietly(settings.Checkpoint.Part(string(s.by))), r.trained, r.tested)
			if endsTheJob(ctx, err) {
				return err
			}
			t.add(s, own, *t.HeldOut)
		}
	}
	return nil
}

// endsTheJob tells an interruption, or another job's checkpoint, from a stricter split that cannot be fitted, as when
// the early rows all have one target. That only goes without its score.
func endsTheJob(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, context.Canceled) || errors.Is(err, train.ErrOtherFit))
}

// fitAndScore fits a learner to some of the job's rows, and scores it on others.
func (j *job) fitAndScore(ctx context.Context, l Learner, trained, tested []int) (Metrics, *Model, error) {
	m, err := l.FitRows(asFold(ctx), j.inputs, j.targets[0], trained)
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return Metrics{}, nil, err
	}
	if m.Target.Task != j.blank.Target.Task {
		return Metrics{}, nil, fmt.Errorf("its task is %s, but the folds were made to %s: give every candidate the same task", m.Target.Task, j.blank.Target.Task)
	}
	test, err := j.subset(tested)
	if err == nil {
		test.inputs, err = test.inputs.Fetch(ctx, nil)
	}
	if err != nil {
		return Metrics{}, nil, err
	}
	metrics, err := m.Evaluate(ctx, test.inputs, test.targets[0])
	return metrics, m, err
}

// meanOf averages the scores of folds, as [Standing.Mean] does.
func meanOf(folds []Metrics) Metrics {
	mean := Metrics{Targets: slices.Clone(folds[0].Targets)}
	average := func(of func(Metrics) Scores) Scores {
		var sum Scores
		var counts [len(scoreNames)]float64 // of the folds that have each score
		for _, fold := range folds {
			own := of(fold)
			own.RMSE *= own.RMSE
			for i, field := range own.fields() {
				if !math.IsNaN(*field) {
					*sum.fields()[i] += *field
					counts[i]++
				}
			}
		}
		for i, field := range sum.fields() {
			*field /= counts[i]
		}
		sum.RMSE = math.Sqrt(sum.RMSE)
		return sum
	}
	for _, fold := range folds {
		mean.Rows += fold.Rows
	}
	mean.Scores, mean.Constant = average(func(m Metrics) Scores { return m.Scores }), average(func(m Metrics) Scores { return m.Constant })
	for i := range mean.Targets {
		mean.Targets[i].Scores = average(func(m Metrics) Scores { return m.Targets[i].Scores })
		mean.Targets[i].Constant = average(func(m Metrics) Scores { return m.Targets[i].Constant })
	}
	return mean
}
