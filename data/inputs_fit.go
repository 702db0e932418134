package data

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const (
	defaultMaxLevels = 100
	// minRowsToJudge is the fewest rows in which counting up, or never
	// repeating, is unlikely to be chance.
	minRowsToJudge = 5
)

// Reasons for leaving a column out.
const (
	reasonEmpty    = "it has no values"
	reasonCounter  = "it counts the rows"
	reasonID       = "its name says ID, and no value repeats"
	reasonDistinct = "nearly all its values differ, as names and IDs do"
)

// InputOptions adjusts [FitInputs]. The zero value works.
type InputOptions struct {
	// Scaling applies to numbers. The default is Standardize.
	Scaling Scaling
	// MaxLevels bounds the inputs that one text column gives: the most frequent
	// values get one each. The default is 100.
	MaxLevels int
	// Use lists columns to use even if they look like IDs or row counters.
	Use []string
}

// FitInputs learns how to encode the columns of t from the given rows alone,
// so that held-out rows stay unseen. Nil stands for all rows.
func FitInputs(t *Table, rows []int, options InputOptions) (*InputEncoder, error) {
	if t == nil || len(t.columns) == 0 {
		return nil, errors.New("there is no table to learn from")
	}
	if options.MaxLevels < 0 {
		return nil, fmt.Errorf("MaxLevels is %d, but cannot be negative", options.MaxLevels)
	}
	rows, rowsErr := fittingRows(rows, t.rows)
	forced, useErr := t.columnSet(options.Use)
	if err := cmp.Or(options.Scaling.validate(), rowsErr, useErr); err != nil {
		return nil, err
	}

	e := &InputEncoder{Columns: make([]InputColumn, len(t.columns))}
	for i, c := range t.columns {
		in := &e.Columns[i]
		*in = InputColumn{Name: c.name, Kind: c.kind, Shape: slices.Clone(c.shape)}
		switch c.kind {
		case Number:
			if err := in.fitNumbers(c, rows, options.Scaling, forced[c] || c.isFeature); err != nil {
				return nil, err
			}
		case Text:
			in.fitLevels(c.categories(rows), cmp.Or(options.MaxLevels, defaultMaxLevels), forced[c])
		}
	}
	// In a table with no other input, 1, 2, 3, ... is the x of y = f(x).
	for _, reason := range []string{reasonCounter, reasonID} {
		if e.Width() == 0 {
			e.takeBack(reason)
		}
	}
	if e.Width() == 0 {
		return nil, fmt.Errorf("no column can serve as an input: %v", e.Columns[:min(10, len(e.Columns))])
	}
	if err := e.Validate(); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *InputEncoder) takeBack(reason string) {
	for i := range e.Columns {
		if e.Columns[i].LeftOut == reason {
			e.Columns[i].LeftOut = ""
		}
	}
}

func (c *InputColumn) fitNumbers(column *Column, rows []int, scaling Scaling, forced bool) error {
	values, err := column.boundedFloats(0)
	if err != nil {
		return err
	}
	s := summarize(values, rows)
	if s.count == 0 {
		c.LeftOut = reasonEmpty
		return nil
	}
	if !forced {
		c.LeftOut = identifiesRows(column, values)
	}
	c.Fill, c.Min, c.Max, c.DecimalComma = s.mean, s.min, s.max, column.decimal == ','
	switch scaling {
	case Raw:
		c.Center, c.Scale = 0, 1
	case MinMax:
		c.Center, c.Scale = s.min, s.max-s.min
	default:
		c.Center, c.Scale = s.mean, s.deviation
	}
	return nil
}

func (c *InputColumn) fitLevels(tally map[string]int, maxLevels int, forced bool) {
	switch {
	case len(tally) == 0:
		c.LeftOut = reasonEmpty
	case !forced && nearlyAllDistinct(tally):
		c.LeftOut = reasonDistinct
	default:
		levels := slices.SortedFunc(maps.Keys(tally), commonestFirst(tally))
		c.Levels = slices.Sorted(slices.Values(levels[:min(maxLevels, len(levels))]))
	}
}

func nearlyAllDistinct(tally map[string]int) bool {
	distinct, cells := len(tally), 0
	for _, count := range tally {
		cells += count
	}
	return distinct == cells && distinct >= minRowsToJudge || distinct > maxAutoClasses && 3*distinct > 2*cells
}
