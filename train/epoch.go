package train

import (
	"context"
	"fmt"
)

func (f *fit[T]) runEpoch(ctx context.Context) (err error) {
	s := &f.settings
	if s.Schedule != nil && len(f.Epochs) > 0 {
		if err := f.setRate(s.Schedule(f.Epochs)); err != nil {
			return fmt.Errorf("the schedule or its arguments are wrong: for epoch %d, %w", len(f.Epochs)+1, err)
		}
	}
	f.shuffle(len(f.Epochs))
	for untilCheck := 0; f.row < len(f.rows); untilCheck-- {
		if untilCheck == 0 {
			if untilCheck = f.stepsPerCheck; f.row > 0 {
				f.report()
			}
			interrupted := ctx.Err() != nil
			if f.pool != nil {
				interrupted = f.pool.vote(interrupted)
			}
			if err := f.saveIfDue(interrupted); err != nil {
				return err
			}
			if interrupted {
				f.Reason = Interrupted
				return f.team.Total(new(0.0)) // no rank leaves before rank 0 has saved
			}
		}
		if err := f.runStep(f.nextBatch()); err != nil {
			return err
		}
	}
	epoch := f.current
	epoch.Rate, epoch.Loss = f.rate, epoch.Loss/float64(len(f.rows))
	f.row, f.current = 0, Epoch{}
	if f.pool != nil {
		if err := f.pool.averageBuffers(); err != nil {
			return err
		}
	}
	return f.finishEpoch(epoch)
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

func (f *fit[T]) runStep(rows []int) (err error) {
	if f.progress.Step+1 == f.haltAt {
		return errHalted
	}
	var loss T
	if f.pool == nil {
		loss, err = f.Step(rows)
	} else {
		loss, err = f.pool.step(rows)
	}
	if err != nil {
		return err
	}
	if notFinite(loss) {
		f.failedRows = rows
		return fmt.Errorf("%w: the loss is %v in epoch %d; try a lower learning rate, or scale the inputs", ErrDiverged, loss, len(f.Epochs)+1)
	}
	if f.settings.MinUpdate > 0 {
		f.current.LargestUpdate = max(f.current.LargestUpdate, float64(f.largestUpdate()))
	}
	f.current.Loss += float64(loss) * float64(len(rows))
	f.row += len(rows)
	f.progress.Step++
	return nil
}
