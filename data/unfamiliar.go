package data

import (
	"fmt"
	"math"
)

// Doubts names the columns in which a row is unlike those of training, so that its prediction deserves little trust.
type Doubts struct {
	Unknown    []string // have a new category, which was taken as missing, or a new unit
	OutOfRange []string // have a number outside the training range by more than that range's width
	Missing    []string // are empty, though they never were in training
}

// Doubt is a way in which a cell is unlike those of training.
type Doubt int

// The doubts. The zero value is none.
const (
	NewCategory Doubt = iota + 1
	NewUnit
	ConvertedUnit // a new unit with a fixed rate to a known one
	OutOfRange
	NewlyMissing
)

func (d *Doubts) add(doubt Doubt, column string) {
	switch doubt {
	case NewCategory, NewUnit, ConvertedUnit:
		d.Unknown = append(d.Unknown, column)
	case OutOfRange:
		d.OutOfRange = append(d.OutOfRange, column)
	case NewlyMissing:
		d.Missing = append(d.Missing, column)
	}
}

func (c *InputColumn) doubtOfQuantity(q quantity) Doubt {
	width := c.Max - c.Min
	switch {
	case q.isConverted:
		return ConvertedUnit
	case q.isForeign:
		return NewUnit
	case c.Complete && math.IsNaN(q.value):
		return NewlyMissing
	case width > 0 && (q.value < c.Min-width || q.value > c.Max+width):
		return OutOfRange
	}
	return 0
}

func (c *InputColumn) doubtOfText(isMissing, isKnown bool) Doubt {
	switch {
	case isKnown:
		return 0
	case !isMissing:
		return NewCategory
	case c.Complete:
		return NewlyMissing
	}
	return 0
}

// Unfamiliar counts the cells of one column that are unlike anything in training in one way, so that the
// predictions for their rows deserve little trust.
type Unfamiliar struct {
	Column  InputColumn
	Count   int
	Row     int    // of the first such cell, counted from 0 in the table that was first built or read
	Example string // that cell
	Doubt   Doubt
}

func (u Unfamiliar) String() string {
	c, what := u.Column, ""
	switch u.Doubt {
	case NewlyMissing:
		return fmt.Sprintf("column %q has missing values, though it had none in training: %d, the first in row %d", c.Name, u.Count, u.Row+1)
	case NewCategory:
		what = "categories that the model does not know, taken as missing"
	case NewUnit:
		what = "numbers in another unit than in training, taken as they stand"
	case ConvertedUnit:
		what = "numbers in another unit than in training, which were converted"
	default:
		what = fmt.Sprintf("%ss far outside the training range of %s to %s", c.Kind, c.format(c.Min), c.format(c.Max))
	}
	return fmt.Sprintf("column %q has %s: %d, such as %.80q in row %d", c.Name, what, u.Count, u.Example, u.Row+1)
}

// Unfamiliar lists the columns of t with cells that [Doubts] would name.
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
		var byDoubt [NewlyMissing + 1]Unfamiliar
		err := in.eachDoubt(columns[i], func(row int, doubt Doubt) {
			u := &byDoubt[doubt]
			if u.Count == 0 && doubt != 0 {
				*u = Unfamiliar{Column: in, Row: columns[i].originalRow(row), Example: columns[i].Text(row), Doubt: doubt}
			}
			u.Count++
		})
		if err != nil {
			return nil, err
		}
		for _, u := range byDoubt[1:] {
			if u.Count > 0 {
				found = append(found, u)
			}
		}
	}
	return found, nil
}

func (c *InputColumn) eachDoubt(column *Column, visit func(row int, doubt Doubt)) error {
	switch {
	case c.LeftOut != "" || c.Kind == Image:
		return nil
	case c.Kind == Text:
		cells, err := column.asText()
		levels, effects := cells.positionsIn(c.levelIndex()), c.Effects.positionsOf(cells)
		for row, code := range cells.codes {
			visit(row, c.doubtOfText(code == missingCode, levels[code] != notFound || effects[code] != notFound))
		}
		return err
	}
	cells, err := c.quantitiesOf(column)
	if err != nil {
		return err
	}
	return cells.each(make([]float64, column.rows), 0, func(row int, q quantity) error {
		visit(row, c.doubtOfQuantity(q))
		return nil
	})
}
