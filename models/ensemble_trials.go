package models

import (
	"context"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
)

const (
	minTestedRows = 10
	// Up to maxFoldedRows, a fifth of the rows would give too noisy a score, so each fifth has a trial.
	maxFoldedRows = 2_500
	trialFolds    = 5
	maxHeldRows   = 50_000  // for testing, and again for validating
	maxTrialRows  = 500_000 // for training
)

// round is the rows of one trial.
type round struct{ trained, validated, tested []int }

func planRounds(j *job, seed uint64) (rounds []round, err error) {
	count := j.len()
	if count < minTestedRows && j.by == AtRandom {
		return nil, nil
	}
	shareOf := func(rows []int) float64 { return min(1.0/trialFolds, maxHeldRows/float64(len(rows))) }
	if count <= maxFoldedRows && j.by != ByTime {
		tested, trained, _ := j.folds(trialFolds, seed) // with too few groups there is one trial, below
		for fold := range tested {
			rounds = append(rounds, round{trained: trained(fold), tested: tested[fold]})
		}
	}
	if all := rowRange(0, count); rounds == nil {
		rounds = make([]round, 1)
		if rounds[0].trained, rounds[0].tested, err = j.split(all, shareOf(all), seed); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(rounds) && canValidate(j); i++ {
		r := &rounds[i]
		// Rows that are all of one time or one group cannot be split again, and then every epoch is run.
		if trained, validated, err := j.split(r.trained, shareOf(r.trained), seed+uint64(i)); err == nil {
			r.trained, r.validated = trained, validated
		}
		r.trained = data.Sample(r.trained, maxTrialRows)
	}
	return rounds, nil
}

// findings is what the trials showed.
type findings struct {
	trials []trial
	scorer *scorer
	tested []int

	histories [][]*train.History // by variant, then by round
	evidence  evidence
	copyShare float64 // of the rows
}

// runTrials trains each variant in each round. A round's tested rows have no part in its encoders,
// its weights, its epochs or its blend.
func (w *workshop) runTrials(ctx context.Context, rounds []round) (f *findings, err error) {
	f = &findings{histories: make([][]*train.History, len(w.variants)), evidence: newEvidence(w.job, w.variants)}
	f.copyShare = float64(w.job.copies()) / float64(w.job.len())
	if f.scorer, err = newScorer(&w.job.blank, w.job.targets); err != nil {
		return nil, err
	}
	var orders []order
	for _, r := range rounds {
		b, err := w.prepare(ctx, r.trained, r.validated)
		if err != nil {
			return nil, err
		}
		for v := range w.variants {
			orders = append(orders, order{b, v, 1})
		}
	}
	members, err := w.train(ctx, orders)
	for i := 0; i < len(rounds) && err == nil; i++ {
		first := i * len(w.variants)
		err = f.add(ctx, orders[first].bench, members[first:][:len(w.variants)], rounds[i].tested)
	}
	return f, err
}

func (f *findings) add(ctx context.Context, b bench, members []member, tested []int) error {
	own := newEvidence(b.job, f.evidence.variants)
	for v, m := range members {
		if err := own.gather(ctx, b, v, m.net); err != nil {
			return err
		}
		f.histories[v], f.evidence.byVariant[v] = append(f.histories[v], m.history), append(f.evidence.byVariant[v], own.byVariant[v]...)
	}
	f.evidence.cases = append(f.evidence.cases, own.cases...)
	net, err := b.join(ctx, members, own.blend(b.len()))
	if err != nil {
		return err
	}
	f.trials, f.tested = append(f.trials, trial{b.model, b.originOf(tested)}), append(f.tested, tested...)
	return predictRows(ctx, net, b.x, tested, b.model.decoding(f.scorer.add))
}

func (w *workshop) stricterRounds(s stricterSplit) []round {
	if w.job.len() <= maxFoldedRows {
		return s.rounds(trialFolds, w.Seed)
	}
	return s.rounds(1, w.Seed)
}

func (w *workshop) stricterFits() (fits int) {
	for _, s := range w.stricter {
		fits += len(w.stricterRounds(s))
	}
	return fits
}

// runStricterTrials scores new groups and later times.
func (w *workshop) runStricterTrials(ctx context.Context, f *findings, t *Training) error {
	for _, s := range w.stricter {
		own, err := w.scoreRounds(ctx, f, w.stricterRounds(s))
		if endsTheJob(ctx, err) {
			return err
		}
		t.add(s, own, *t.HeldOut)
	}
	return nil
}

// scoreRounds is quick since it trains one member in each round: of the kind with the most votes, for as long as in the model.
func (w *workshop) scoreRounds(ctx context.Context, f *findings, rounds []round) (none Metrics, err error) {
	votes := f.evidence.blend(w.job.len())
	variant := slices.Index(votes, slices.Max(votes))
	orders := make([]order, len(rounds))
	for i, r := range rounds {
		orders[i] = order{variant: variant, length: f.bestShare(variant)}
		if orders[i].bench, err = w.prepare(ctx, r.trained, nil); err != nil {
			return none, err
		}
	}
	members, err := w.train(ctx, orders)
	if err != nil || len(rounds) == 0 {
		return none, err
	}
	var tested []int
	for i, o := range orders {
		net, err := o.join(ctx, members[i:i+1], []float64{1})
		if err == nil {
			err = predictRows(ctx, net, o.x, rounds[i].tested, o.model.decoding(f.scorer.add))
		}
		if err != nil {
			return none, err
		}
		tested = append(tested, rounds[i].tested...)
	}
	return f.scorer.metrics(tested), nil
}

// meanHistory averages a variant's rounds, at equal shares of their schedules.
func (f *findings) meanHistory(variant int) (mean train.History) {
	rounds := f.histories[variant]
	mean.Epochs, mean.Reason = make([]train.Epoch, len(rounds[0].Epochs)), train.EpochLimit
	for i := range mean.Epochs {
		for _, h := range rounds {
			e := h.Epochs[((i+1)*len(h.Epochs)-1)/len(mean.Epochs)]
			mean.Epochs[i].Rate = e.Rate
			mean.Epochs[i].Loss += e.Loss / float64(len(rounds))
			mean.Epochs[i].ValidationLoss += e.ValidationLoss / float64(len(rounds))
		}
	}
	// Of epochs that are about as good, the latest has the lowest rate, and so the least noise.
	// Some new rows will be copies too, which a longer fit gets right and no validated row can show.
	aboutAsGood := 1.03 + min(f.copyShare, 0.1)
	lowest := math.Inf(1)
	for i, e := range mean.Epochs {
		if lowest = min(lowest, e.ValidationLoss); e.ValidationLoss <= aboutAsGood*lowest {
			mean.Kept = i + 1
		}
	}
	return mean
}

// bestShare is the share of its schedule after which a variant did best.
func (f *findings) bestShare(variant int) float64 {
	if len(f.trials) == 0 {
		return 1
	}
	mean := f.meanHistory(variant)
	return float64(mean.Kept) / float64(len(mean.Epochs))
}

func (f *findings) curves() (curves []Curve) {
	for v := 0; v < len(f.histories) && len(f.trials) > 0; v++ {
		curves = append(curves, Curve{f.evidence.variants[v].name, f.meanHistory(v)})
	}
	return curves
}
