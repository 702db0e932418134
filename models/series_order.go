package models

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// seriesTable has the inputs, if any, and then the target, in place of any input of its name.
func seriesTable(inputs *data.Table, target *data.Column) (*data.Table, error) {
	if target == nil {
		return nil, errors.New("there is no target column")
	}
	var columns []*data.Column
	if inputs != nil {
		columns = slices.DeleteFunc(inputs.Columns(), func(c *data.Column) bool { return c.Name() == target.Name() })
	}
	return data.NewTable(append(columns, target)...)
}

// timeColumn returns the exact name of the given column, or else of the first with dates, or else "".
func timeColumn(table *data.Table, given string) (string, error) {
	if given != "" {
		column, err := table.Named(given)
		if err != nil {
			return "", fmt.Errorf("the times: %w", err)
		}
		return column.Name(), nil
	}
	for _, column := range table.Columns() {
		if column.Kind() == data.Date {
			return column.Name(), nil
		}
	}
	return "", nil
}

// timeOrder lists the rows from the earliest to the latest. It refuses times that are missing or
// repeat, and gaps.
func (a Architecture) timeOrder(table *data.Table, trained data.InputColumn) ([]int, error) {
	order := rowRange(0, table.Len())
	if a.Time == "" {
		return order, nil
	}
	column, err := table.Named(a.Time)
	if err != nil {
		return nil, fmt.Errorf("the times are missing: %w", err)
	}
	times, err := trained.Instants(column)
	if err != nil {
		return nil, fmt.Errorf("the times must be dates or numbers: %w", err)
	}
	if row := slices.IndexFunc(times, math.IsNaN); row >= 0 {
		return nil, fmt.Errorf("row %d has no time in column %q, so it has no place in the series", row+1, a.Time)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(times[i], times[j]) })
	var steps []float64
	for i := 1; i < len(order); i++ {
		steps = append(steps, times[order[i]]-times[order[i-1]])
	}
	if i := slices.Index(steps, 0); i >= 0 {
		return nil, fmt.Errorf("rows %d and %d both have the time %q in column %q, but a series has one row for each time",
			order[i]+1, order[i+1]+1, column.Text(order[i]), a.Time)
	}
	if i := firstGap(steps); i >= 0 && !a.IgnoreGaps {
		return nil, fmt.Errorf("column %q has a gap between %q in row %d and %q in row %d: add a row for each missing time, with its other cells empty, "+
			"or train with the IgnoreGaps setting", a.Time, column.Text(order[i]), order[i]+1, column.Text(order[i+1]), order[i+1]+1)
	}
	return order, nil
}

// firstGap returns the first step that is far longer than the median, or −1. Months differ by less.
func firstGap(steps []float64) int {
	sorted := slices.Sorted(slices.Values(steps))
	return slices.IndexFunc(steps, func(step float64) bool { return step > 1.5*sorted[(len(sorted)-1)/2] })
}
