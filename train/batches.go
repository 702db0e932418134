package train

import (
	"errors"
	"fmt"
	"math"

	"github.com/xigua-nn/xigua/graph"
)

// fewRows is the length from which a last batch has statistics that are worth a step of its own.
const fewRows = 8

// planBatches works out the steps of an epoch. If the network cannot train on one row, as with batch
// normalisation, a last batch of very few rows joins the one before it.
func (f *fit[T]) planBatches() error {
	f.leastRows = 1
	f.joinLastBatchBelow(0)
	limit, leftOver := min(max(f.batch/2, 2), fewRows), len(f.rows)%f.batch
	if f.batch > 1 && f.team == nil && (leftOver == 0 || leftOver >= limit) {
		return nil
	}
	b, _, _ := f.declareLoss(1)
	if !errors.Is(b.Err(), graph.ErrOneRow) {
		return nil // a step reports any other failure
	}
	f.leastRows = 2
	if f.batch < f.leastRows {
		return fmt.Errorf("the setting Batch is %d for %d training rows, but both must be at least %d: %w", f.settings.Batch, len(f.rows), f.leastRows, b.Err())
	}
	f.joinLastBatchBelow(limit)
	return nil
}

func (f *fit[T]) joinLastBatchBelow(rows int) {
	f.joinsBelow = max(rows, f.leastRows)
	f.stepsPerEpoch = (len(f.rows)-f.joinsBelow)/f.batch + 1
	f.progress.Steps = f.stepsPerEpoch * min(f.settings.Epochs, math.MaxInt/f.stepsPerEpoch)
}

// nextBatch returns the rows of the next step.
func (f *fit[T]) nextBatch() []int {
	rest := f.rows[min(f.examples, len(f.rows)-f.leastRows):] // an earlier version's checkpoint may stand before the last row
	if len(rest) >= f.batch+f.joinsBelow {
		return rest[:f.batch]
	}
	return rest
}
