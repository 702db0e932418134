package data

import (
	"cmp"
	"errors"
	"math"
)

// Evidence says how a table's decimal mark is known. That decides how a model which was trained
// with the other mark reads a cell such as 8.500.
type Evidence int

// The kinds of evidence.
const (
	Stated  Evidence = iota // by the user: the table's mark holds
	Proved                  // by other cells: the cell is an error
	Guessed                 // the model's mark holds
)

var (
	errTrainedMark = errors.New("is one number with this file's decimal mark and another with that of the training data: set the Decimal option to say which")
	errTextMark    = errors.New("may have a decimal comma or a thousands mark: give the column as numbers")
)

// mark is the decimal mark with which the column's plain numbers were read.
func (c *Column) mark() rune { return cmp.Or(c.decimal, '.') }

func markOf(decimalComma bool) rune {
	if decimalComma {
		return ','
	}
	return '.'
}

// readCell reads a number for a model that was trained with the given decimal mark, or 0 for no
// model. For a model, the other rows may make a cell an error, but never another number.
func (c *Column) readCell(cell string, trained rune) (float64, error) {
	if trained != 0 && c.evidence == Guessed {
		if value, ok := ParseNumber(cell, trained); ok {
			return value, nil
		}
		return readNumber(cell, otherMark(trained))
	}
	value, err := readNumber(cell, c.decimal)
	switch {
	case err != nil && !c.isParsed && !errors.Is(err, errNotANumber): // there is no file to set an option for
		return 0, errTextMark
	case err != nil || trained == 0 || trained == c.mark() || c.evidence == Stated:
		return value, err
	}
	if other, ok := ParseNumber(cell, trained); ok && other != value && !math.IsNaN(value) {
		return 0, errTrainedMark
	}
	return value, nil
}
