package models

import (
	"context"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
)

// evidence is what each variant predicted for the validated rows: the probability of the true class, or each target.
type evidence struct {
	variants   []variant
	byVariant  [][]float64
	cases      []validatedCase
	classifies bool
}

type validatedCase struct {
	weight, truth float64
	isSkewed      bool
}

func newEvidence(j *job, variants []variant) evidence {
	return evidence{variants: variants, byVariant: make([][]float64, len(variants)), classifies: j.blank.Target.Task == data.Classify}
}

func (e *evidence) gather(ctx context.Context, b bench, variant int, net *train.Model[float32]) error {
	e.cases = e.cases[:0]
	return predictRows(ctx, net, b.x, b.held, func(row int, outputs []float64) {
		if e.classifies {
			outputs = outputs[b.classes[row]:][:1]
		}
		for i, value := range outputs {
			e.byVariant[variant] = append(e.byVariant[variant], value)
			e.cases = append(e.cases, validatedCase{b.weightOf(row), float64(b.y.Row(row)[i]), b.model.Architecture.hasLogLink(i)})
		}
	})
}

// blend gives out votes one by one, each to the variant with which the blend then does best.
func (e evidence) blend(rows int) []float64 {
	const voters = 8
	votes := make([]float64, len(e.variants))
	for v := range votes {
		if e.variants[v].isUsual { // the fewer rows there are to go by, the more is settled beforehand
			votes[v] = min(3, 1500/float64(rows))
		}
	}
	for i := 0; i < voters && len(e.cases) > 0; i++ {
		losses := make([]float64, len(votes))
		for v := range votes {
			votes[v]++
			losses[v] = e.loss(votes)
			votes[v]--
		}
		votes[max(slices.Index(losses, slices.Min(losses)), 0)]++
	}
	return votes
}

func (e evidence) loss(votes []float64) (loss float64) {
	// Half a vote for each variant keeps a few rows from deciding too much.
	const imagined, floor = 0.5, 1e-3
	for i, c := range e.cases {
		var blend, total float64
		for v, vote := range votes {
			blend, total = blend+(vote+imagined)*e.byVariant[v][i], total+vote+imagined
		}
		blend /= total
		switch {
		case e.classifies:
			loss -= c.weight * math.Log(blend+floor)
		case c.isSkewed:
			loss += c.weight * tweedieDeviance(blend, c.truth)
		default:
			loss += c.weight * (blend - c.truth) * (blend - c.truth)
		}
	}
	return loss
}

// apportion shares out so many members with hidden layers by their votes. A linear variant gets one
// member if it has any vote, since more would all come out alike.
func apportion(variants []variant, votes []float64, size int) []int {
	counts := make([]int, len(votes))
	for range size {
		best, most := 0, 0.0
		for v, vote := range votes {
			if claim := vote / float64(2*counts[v]+1); variants[v].Hidden == nil {
				counts[v] = int(min(vote, 1))
			} else if claim > most {
				best, most = v, claim
			}
		}
		if most > 0 {
			counts[best]++
		}
	}
	return counts
}
