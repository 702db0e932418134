package data

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// FitTarget learns how to encode a target. A regression's scale comes from the
// given rows alone, where nil stands for all. The task and the classes come from
// the whole column, so that every split of it has the same outputs.
//
// Every row needs a target: see [Column.Present].
func FitTarget(target *Column, rows []int, task Task) (*TargetEncoder, error) {
	task = cmp.Or(task, Auto)
	if task != Auto && task != Classify && task != Regress {
		return nil, fmt.Errorf("unknown task %q: use %s, %s or %s", task, Auto, Classify, Regress)
	}
	if err := checkTarget(target); err != nil {
		return nil, err
	}
	rows, err := fittingRows(rows, target.rows)
	if err != nil {
		return nil, err
	}
	e := &TargetEncoder{Name: target.name, Task: Classify, Reading: target.reading}
	switch {
	case target.kind == Date && task != Classify:
		err = fmt.Errorf("target %q holds dates: choose another target, or predict a number of days", target.name)
	case target.kind == Date || target.kind == Text && task != Regress:
		err = e.fitTexts(target, task)
	default:
		err = e.fitNumbers(target, rows, task)
	}
	if err == nil {
		err = e.Validate()
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Standardize sets a regression's Center and Scale from the given rows, where nil stands for all.
// If there are weights, each row of the column counts by its own.
func (e *TargetEncoder) Standardize(target *Column, rows []int, weights []float64) error {
	if err := checkTarget(target); err != nil {
		return err
	}
	rows, rowsErr := fittingRows(rows, target.rows)
	values, err := targetFloats(target, 0)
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

// targetFloats returns a target's numbers, none of them missing.
func targetFloats(target *Column, trained rune) ([]float64, error) {
	values, err := target.boundedFloats(trained)
	if row := slices.IndexFunc(values, math.IsNaN); row >= 0 {
		return nil, target.cellError(row, "is not a number")
	}
	return values, err
}

func (e *TargetEncoder) fitTexts(target *Column, task Task) error {
	tally := target.categories(allRows(target.rows))
	if task == Auto && len(tally) > maxAutoClasses && nearlyAllDistinct(tally) {
		return fmt.Errorf("target %q has %d different texts in %d rows, as names and IDs do: choose another target, or set the task to %s",
			target.name, len(tally), target.rows, Classify)
	}
	// Numbers come first, in numeric order; words follow in code point order.
	rank := make(map[string]float64, len(tally))
	for class := range tally {
		value, _, isNumber := parsePlain(class, target.decimal)
		if !isNumber {
			value = math.Inf(1)
		}
		rank[class] = value
	}
	e.Classes = slices.SortedFunc(maps.Keys(tally), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank[a], rank[b]), cmp.Compare(a, b))
	})
	return nil
}

func (e *TargetEncoder) fitNumbers(target *Column, rows []int, task Task) error {
	e.DecimalComma = target.decimal == ','
	values, err := targetFloats(target, 0)
	if err != nil {
		return err
	}
	if task == Regress || task == Auto && !looksLikeClasses(values) {
		e.Task = Regress
		return e.Standardize(target, rows, nil)
	}
	spelling := map[float64]string{}
	for row, v := range values {
		if _, seen := spelling[v]; !seen {
			spelling[v] = target.Text(row)
		}
	}
	e.Values = slices.Sorted(maps.Keys(spelling))
	for _, v := range e.Values {
		e.Classes = append(e.Classes, spelling[v])
	}
	return nil
}

func looksLikeClasses(values []float64) bool {
	seen := map[float64]bool{}
	for _, v := range values {
		seen[v] = true
		if v != math.Trunc(v) || len(seen) > maxAutoClasses {
			return false
		}
	}
	return true
}
