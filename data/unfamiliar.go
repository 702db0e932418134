package data

import (
	"fmt"
	"slices"
)

// Unfamiliar counts the cells of one column that are unlike anything in training, so that the
// predictions for their rows deserve little trust.
type Unfamiliar struct {
	Column  InputColumn
	Count   int
	Row     int    // of the first such cell, counted from 0 in the table that was first built or read
	Example string // that cell
}

func (u Unfamiliar) String() string {
	what := fmt.Sprintf("%ss far outside the training range of %s to %s", u.Column.Kind, u.Column.format(u.Column.Min), u.Column.format(u.Column.Max))
	if u.Column.Kind == Text {
		what = "categories that the model does not know, taken as missing"
	}
	return fmt.Sprintf("column %q has %s: %d, such as %.80q in row %d", u.Column.Name, what, u.Count, u.Example, u.Row+1)
}

// Unfamiliar lists the columns of t that have a category that the encoder does not know, or a number that
// lies outside the training range by more than that range's width.
func (e *InputEncoder) Unfamiliar(t *Table) ([]Unfamiliar, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	columns, err := e.match(t)
	if err != nil {
		return nil, err
	}
	var found []Unfamiliar
	for i, in := range e.Columns {
		rows, err := in.unfamiliarRows(columns[i])
		if err != nil {
			return nil, err
		}
		if len(rows) > 0 {
			found = append(found, Unfamiliar{in, len(rows), columns[i].originalRow(rows[0]), columns[i].Text(rows[0])})
		}
	}
	return found, nil
}

func (c InputColumn) unfamiliarRows(column *Column) (rows []int, err error) {
	switch {
	case c.LeftOut != "":
	case c.Kind == Text:
		cells, err := column.asText()
		positions := cells.positionsIn(c.Levels)
		if c.Effects != nil {
			positions = c.Effects.positionsOf(cells)
		}
		return slices.DeleteFunc(allRows(len(cells.codes)), func(row int) bool {
			return cells.codes[row] == missingCode || positions[cells.codes[row]] != notFound
		}), err
	case c.Max > c.Min:
		values, err := c.Floats(column)
		for row, v := range values {
			if c.isFar(v) {
				rows = append(rows, row)
			}
		}
		return rows, err
	}
	return nil, nil
}

func (c *InputColumn) isFar(v float64) bool {
	width := c.Max - c.Min
	return width > 0 && (v < c.Min-width || v > c.Max+width)
}
