package train

import (
	"context"
	"errors"
	"slices"
)

// declareFullBatch gives L-BFGS the loss on all the training rows, in pieces that bound the memory.
func (f *fit[T]) declareFullBatch() error {
	switch {
	case f.settings.Schedule != nil:
		return errors.New("L-BFGS finds its own step lengths, so it takes no Schedule")
	case f.team != nil:
		return errors.New("L-BFGS cannot share its rows among ranks: use another optimiser, or optim.Restarts to share whole fits")
	case f.settings.Checkpoint != nil && f.settings.Checkpoint.path != "":
		return errors.New("L-BFGS cannot save its memory, so it takes no Checkpoint")
	}
	trained := f.trained.rows
	whole := len(trained) / pieceRows * pieceRows
	for _, rows := range [][]int{trained[:whole], trained[whole:]} {
		if len(rows) == 0 {
			continue
		}
		size := min(len(rows), pieceRows)
		b, inputs, loss := f.declareLoss(size)
		share, pieces := float64(size)/float64(len(trained)), slices.Collect(slices.Chunk(rows, size))
		if err := f.fullBatch.Add(b.Builder, inputs, loss, share, pieces, f.x.Values, f.y.Values, f.weights); err != nil {
			return err
		}
	}
	return nil
}

// runIteration is [fit.runEpoch] for L-BFGS.
func (f *fit[T]) runIteration(ctx context.Context) error {
	it, err := f.fullBatch.Step(ctx)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		f.Reason = Interrupted
		return nil
	}
	f.progress.Step++
	err = f.finishEpoch(Epoch{Rate: f.rate, Loss: it.Cost, LargestUpdate: it.LargestUpdate})
	switch {
	case it.Converged:
		f.Reason = Converged
	case it.Stalled:
		f.Reason = Stalled
	}
	return err
}
