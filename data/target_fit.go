package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// FitTarget learns how to encode a target. A regression's scale comes from the
// given rows alone, where nil stands for all. The task and the classes come from
// the whole column, so that every split of it has the same outputs.
//
// Every row needs a target: see [Column.Present]. [ChooseTarget] also asks the inputs what the target means.
func FitTarget(target *Column, rows []int, task Task) (*TargetEncoder, error) {
	if err := cmp.Or(task.validate(), checkTarget(target)); err != nil {
		return nil, err
	}
	if _, err := fittingRows(rows, target.rows); err != nil {
		return nil, err
	}
	e, err := ChooseTarget(context.Background(), target, TargetOptions{Task: task, AsIs: true})
	if err == nil && e.Task == Regress && rows != nil {
		err = e.Standardize(target, rows, nil)
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (t Task) validate() error {
	if t != "" && t != Auto && t != Classify && t != Regress {
		return fmt.Errorf("unknown task %q: use %s, %s or %s", t, Auto, Classify, Regress)
	}
	return nil
}

// Standardize sets a regression's Center and Scale from the given rows, where nil stands for all.
// If there are weights, each row of the column counts by its own.
func (e *TargetEncoder) Standardize(target *Column, rows []int, weights []float64) error {
	if err := checkTarget(target); err != nil {
		return err
	}
	rows, rowsErr := fittingRows(rows, target.rows)
	values, err := e.quantities(target)
	if err := cmp.Or(rowsErr, err, checkWeights(weights, target.rows)); err != nil {
		return err
	}
	s := summarize(values, rows, weights)
	e.Center, e.Scale = s.mean, cmp.Or(s.deviation, 1)
	return e.Validate()
}

func checkTarget(target *Column) error {
	if target == nil {
		return errors.New("there is no target column")
	}
	for row := range target.rows {
		if target.isMissing(row) {
			return fmt.Errorf("row %d has no value for the target %q (%d of %d rows have none)",
				target.originalRow(row)+1, target.name, target.rows-len(target.Present()), target.rows)
		}
	}
	return cmp.Or(target.err, target.checkRead())
}

// quantities returns a target's numbers, none of them missing.
func (e *TargetEncoder) quantities(target *Column) ([]float64, error) {
	values, err := e.Floats(target)
	if row := slices.IndexFunc(values, math.IsNaN); row >= 0 {
		return nil, target.cellError(row, "is not a number")
	}
	return values, err
}
