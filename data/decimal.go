package data

import (
	"cmp"
	"errors"
	"math"
	"strings"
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

// ownMarkOf returns the decimal mark that the numbers of one column prove, or 0. Beside 1,5, there are two more
// proofs of a decimal comma: 1.851.960, and 1.200 among 950, 990 and 730 with no fraction of another length.
func ownMarkOf(numbers []string) rune {
	if mark := DecimalMark(numbers); mark != 0 {
		return mark
	}
	for _, mark := range ".," {
		grouped, whole, isOnlyWay := 0, map[float64]bool{}, false
		for _, number := range numbers {
			value, ok := ParseNumber(number, mark)
			hasMarks := strings.ContainsAny(number, ".,")
			switch {
			case math.IsNaN(value):
			case !ok || value != math.Trunc(value) || hasMarks == (math.Abs(value) < 1000):
				grouped = math.MinInt
			case hasMarks:
				grouped++
				isOnlyWay = isOnlyWay || !parses(number, otherMark(mark))
			default:
				whole[value] = true
			}
		}
		if grouped > 0 && isOnlyWay || grouped >= 3 && len(whole) >= 3 {
			return mark
		}
	}
	return 0
}

// fitMark takes the file's decimal mark, unless the column proves another and the user has stated none.
func (c *InputColumn) fitMark(column *Column, numbers []string) {
	c.DecimalComma = column.decimal == ','
	if column.evidence == Stated {
		return
	}
	if own := ownMarkOf(numbers); own != 0 && own != column.decimal && (own == ',' || column.compact == nil || column.decimal != 0) {
		c.DecimalComma, c.OwnMark = own == ',', true
	}
}

// withOwnMark keeps the other columns of a file from deciding the mark of a column that had its own in training.
func (c *InputColumn) withOwnMark(column *Column) *Column {
	if !c.OwnMark || column.evidence != Proved {
		return column
	}
	own := *column
	own.evidence = Guessed
	return &own
}
