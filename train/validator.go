package train

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
	"gorgonia.org/gorgonia"
)

// validator measures a step's loss without training. It has a store of its own, so that it changes neither the
// step's states nor what the step draws.
type validator[T graph.Float] struct {
	descent[T] // for its figures
	step       *Step[T]
	sizes      *graph.Symbolic[T]
	batchAxis  batchAxis
}

func newValidator[T graph.Float](step *Step[T]) *validator[T] {
	v := &validator[T]{step: step}
	v.store = step.session.newStore(int(step.store.Stream) + validationStream)
	v.store.ShareScratch(step.store)
	v.sizes = graph.NewSymbolic(v.store, graph.Predicting, func(b *graph.Builder) gorgonia.Nodes {
		loss := withAddedLosses(b, checkLoss(b, "the loss", step.loss(b)))
		step.session.noteGiven(paramsIn(b)...)
		v.batchAxis = batchAxisOf(b)
		return v.declareFigures(b, loss)
	})
	return v
}

// measure adds up this rank's batches. Each time it draws the same random numbers.
func (v *validator[T]) measure(ctx context.Context, batches Batches) (sum tally, err error) {
	v.store.Reset()
	p := prefetch(ctx, batches, portion{size: 1, groups: math.MaxInt})
	defer p.stop()
	for {
		group, err := p.next(ctx)
		if group == nil {
			return sum, err
		}
		f, err := v.sizes.For(group[0])
		if err != nil {
			return sum, err
		}
		if err := f.RunOn(group[0]); err != nil {
			return sum, err
		}
		sum.add(v.outcomeOf(f, v.batchAxis.examples(group[0])))
	}
}

// means returns the loss and the terms over the batches of all ranks.
func (v *validator[T]) means(own tally, team *ranks.Team) (loss float64, terms map[string]float64, err error) {
	all, err := ranks.Gather(team, v.terms) // a rank with no batches does not know them
	if err != nil {
		return 0, nil, err
	}
	names := slices.MaxFunc(all, func(a, b []string) int { return len(a) - len(b) })
	sums := make([]float64, 2+len(names))
	sums[0], sums[1] = float64(own.examples), own.loss
	copy(sums[2:], own.terms)
	if err := ranks.Sum(team, sums); err != nil {
		return 0, nil, err
	}
	if sums[0] == 0 {
		return 0, nil, errors.New("there are no validation batches")
	}
	total := tally{examples: int(sums[0]), loss: sums[1], terms: sums[2:]}
	loss, terms = total.means(names)
	return loss, terms, nil
}
