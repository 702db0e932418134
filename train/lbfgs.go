package train

import (
	"context"
	"errors"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/lbfgs"
	"github.com/xigua-nn/xigua/internal/modelfile"
)

// fullBatch is the [stepper] of L-BFGS. An epoch is one iteration, on all the rows.
type fullBatch[T graph.Float] struct {
	*fit[T]
	method    *lbfgs.FullBatch[T]
	iteration lbfgs.Iteration // the last
}

func newFullBatch[T graph.Float](f *fit[T], method *lbfgs.FullBatch[T]) (*fullBatch[T], error) {
	l := &fullBatch[T]{fit: f, method: method}
	f.stepsPerEpoch, f.stepsPerCheck, f.progress.Steps = 1, 1, f.settings.Epochs
	return l, l.declare()
}

// declare gives L-BFGS the loss on all the training rows, in pieces that bound the memory.
func (f *fullBatch[T]) declare() error {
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
		if err := f.method.Add(b.Builder, inputs, loss, share, pieces, f.x.Values, f.y.Values, f.weights); err != nil {
			return err
		}
	}
	return nil
}

func (f *fullBatch[T]) beginEpoch() error {
	if len(f.Epochs) == 0 { // a search begins many times
		f.method.Restart()
	}
	return nil
}

func (f *fullBatch[T]) isEpochOver() bool { return f.examples > 0 }

func (f *fullBatch[T]) step(ctx context.Context) (_ outcome, err error) {
	f.iteration, err = f.method.Step(ctx)
	if err != nil || ctx.Err() != nil {
		return outcome{}, err
	}
	return outcome{examples: 1, loss: f.iteration.Cost, largestUpdate: f.iteration.LargestUpdate}, nil
}

func (f *fullBatch[T]) endEpoch(epoch Epoch) error {
	err := f.fit.endEpoch(epoch)
	switch {
	case f.iteration.Converged:
		f.Reason = Converged
	case f.iteration.Stalled:
		f.Reason = Stalled
	}
	return err
}

// restore takes up a start of a search that another rank has run.
func (f *fullBatch[T]) restore(state savedFit, tensors map[string]modelfile.Tensor) error {
	f.method.Restart()
	return f.restoreTable(state, tensors)
}
