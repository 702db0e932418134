package data

import (
	"context"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/screen"
)

// A wide table is surveyed on fewer rows.
const (
	minSampleRows, maxSampleRows = 500, 20_000
	sampleCells                  = 1_000_000
)

// sampledColumn is some rows of an input column, read as far as they can be without the target.
type sampledColumn struct {
	InputColumn
	screen.Feature
	cells *Column
	asIs  bool
}

// sampleOf chooses rows to survey. It always includes those that are wanted.
func sampleOf(t *Table, rows []int, wanted ...int) []int {
	sample := append(Sample(rows, min(max(sampleCells/len(t.columns), minSampleRows), maxSampleRows)), wanted...)
	slices.Sort(sample)
	return slices.Compact(sample)
}

// readSample passes over images, and over columns with a faulty cell, which the fit will name.
func readSample(ctx context.Context, t *Table, rows []int, use []string) ([]sampledColumn, error) {
	forced, err := t.columnSet(use)
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(t.Columns(), func(c *Column) bool { return c.kind == Image })
	if len(kept) == 0 {
		return nil, nil
	}
	if t, err = NewTable(kept...); err == nil {
		t, err = t.Fetch(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	columns := make([]sampledColumn, len(kept))
	err = inParallel(len(kept), len(kept)*t.rows, func(i int) error {
		columns[i] = newSampledColumn(t.columns[i], forced[kept[i]])
		return context.Cause(ctx)
	})
	return slices.DeleteFunc(columns, func(c sampledColumn) bool { return c.Factor.Levels < 2 }), err
}

func newSampledColumn(cells *Column, asIs bool) sampledColumn {
	c := sampledColumn{InputColumn: newInputColumn(cells), cells: cells, asIs: asIs}
	values, _, err := c.interpret(cells, finding{}, asIs)
	switch {
	case err != nil:
	case c.Kind == Text:
		words := make([]string, len(cells.levels))
		for code, level := range cells.levels {
			words[code] = looseName(level)
		}
		c.Feature = screen.Categories(screen.NewFactor(cells.rows, func(row int) string { return words[cells.codes[row]] }))
	default:
		c.Feature = screen.Numbers(values)
	}
	return c
}

// featuresOf lists the columns that a network would read.
func featuresOf(columns []sampledColumn) (features []screen.Feature) {
	for _, c := range columns {
		if c.LeftOut == "" {
			features = append(features, c.Feature)
		}
	}
	return features
}

// spellings divides the rows by how their cells are written.
func (c sampledColumn) spellings() screen.Factor {
	switch cells := c.cells; {
	case cells.codes != nil:
		return screen.NewFactor(cells.rows, func(row int) int32 { return cells.codes[row] })
	case cells.compact != nil && len(cells.compact.spellings.rows) == 0:
		return screen.NewFactor(cells.rows, cells.compact.at)
	case cells.compact != nil:
		return screen.NewFactor(cells.rows, cells.Text)
	}
	return c.Factor
}

// isInOrder reports whether numbers only rise or only fall from row to row.
func isInOrder(values []float64) bool {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if slices.IsSorted(values) {
		return true
	}
	slices.Reverse(values)
	return slices.IsSorted(values)
}
