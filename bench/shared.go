package bench

import (
	"context"
	"math"
	"time"

	"github.com/xigua-nn/xigua/train"
)

// TimeSharedStep returns the microseconds for a step of a float32 fit, in the best of its epochs.
// It takes the context of a job of so many ranks, each of which has an equal share of the rows.
func (w Workload) TimeSharedStep(ctx context.Context, ranks int) (float64, error) {
	model, err := train.New[float32](w.network(), w.Sizes[0], 1)
	if err != nil {
		return 0, err
	}
	x, y := examples[float32](w, w.Batches()*w.Batch/ranks)
	best, epochs, last := math.Inf(1), 0, time.Now()
	settings := train.Settings{Optimizer: optimizers[w.Optimizer], Batch: w.Batch, Epochs: 8, OnProgress: func(p train.Progress) {
		if len(p.Epochs) > epochs {
			best, epochs, last = min(best, time.Since(last).Seconds()*1e6/float64(w.Batches())), len(p.Epochs), time.Now()
		}
	}}
	_, err = model.Fit(ctx, x, y, settings)
	return best, err
}
