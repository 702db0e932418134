package train

import (
	"context"
	"fmt"
)

// This file has the [stepper] of plain steps on the rows of a table. A pool and L-BFGS embed it.

func (f *fit[T]) beginEpoch() error {
	if schedule := f.settings.Schedule; schedule != nil && len(f.Epochs) > 0 {
		rate := schedule(f.Epochs)
		if err := checkRate(rate); err != nil {
			return fmt.Errorf("the schedule or its arguments are wrong: for epoch %d, %w", len(f.Epochs)+1, err)
		}
		f.setRate(rate)
	}
	f.shuffle(len(f.Epochs))
	return nil
}

func (f *fit[T]) shuffle(epoch int) {
	if !f.settings.InOrder {
		f.source.Seed(f.seed, uint64(f.before.Epochs+epoch))
		f.trained.shuffle(f.rows, f.batch, f.random)
		return
	}
	for place := range f.rows {
		f.rows[place] = f.trained.at(place)
	}
}

func (f *fit[T]) isEpochOver() bool { return f.examples >= len(f.rows) }

func (f *fit[T]) step(context.Context) (outcome, error) {
	rows := f.nextBatch()
	loss, err := f.Step(rows)
	if err != nil || f.last.Outputs() == 1 { // a tiny step would feel the reading of any more
		return outcome{examples: len(rows), loss: float64(loss)}, err
	}
	return f.outcomeOf(f.last, len(rows)), nil
}

func (f *fit[T]) vote(wantsToStop bool) bool { return wantsToStop }
