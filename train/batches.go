package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/graph"
)

// planBatches works out the steps of an epoch. If the network cannot train on one row, as with batch
// normalisation, a last row that is left over joins the batch before it.
func (f *fit[T]) planBatches() error {
	f.leastRows, f.stepsPerEpoch = 1, (len(f.rows)-1)/f.batch+1
	leavesOneRow := len(f.rows)%f.batch == 1
	if f.batch > 1 && !leavesOneRow && f.team == nil {
		return nil
	}
	b, _, _ := f.declareLoss(1)
	if !errors.Is(b.Err(), graph.ErrOneRow) {
		return nil // a step reports any other failure
	}
	f.leastRows = 2
	if least := f.leastRows * f.team.Size(); f.batch < least {
		return fmt.Errorf("the setting Batch is %d for %d training rows, but both must be at least %d: %w", f.settings.Batch, len(f.rows), least, b.Err())
	}
	if leavesOneRow {
		f.stepsPerEpoch--
	}
	return nil
}

// nextBatch returns the rows of the next step.
func (f *fit[T]) nextBatch() []int {
	rest := f.rows[min(f.row, len(f.rows)-f.leastRows):] // an earlier version's checkpoint may stand before the last row
	if len(rest) >= f.batch+f.leastRows {
		return rest[:f.batch]
	}
	if len(rest) > f.batch && f.team != nil {
		slices.SortStableFunc(rest, byRank)
	}
	return rest
}

// byRank puts this rank's rows between those of the earlier and the later ranks.
func byRank(a, b int) int {
	side := map[int]int{earlierRow: -1, laterRow: 1}
	return cmp.Compare(side[a], side[b])
}
