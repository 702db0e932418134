package data

import (
	"errors"
	"fmt"
	"math"
)

var errTooLarge = errors.New("is infinite or too large: the limit is that of float32, 3.4e38")

// Floats returns the cells as numbers, with NaN for missing ones. Dates are days since 1970-01-01,
// with the time of day, as written, for the fraction. The error names the first cell that is no
// number. Do not change the result.
func (c *Column) Floats() ([]float64, error) { return c.floats(0) }

// floats is Floats for a model that was trained on numbers with the given decimal mark, or 0 for no model.
func (c *Column) floats(trained rune) ([]float64, error) {
	switch {
	case c.unread != nil:
		return nil, c.checkRead()
	case c.numbers != nil:
		return c.numbers, nil
	case c.kind == Date && trained == 0:
		return c.days(&InputColumn{LocalClock: true})
	}
	values := make([]float64, c.rows)
	if err := c.readNumbers(values, 0, trained); err != nil {
		return nil, err
	}
	return values, nil
}

// boundedFloats is floats for values that must fit a network's arithmetic.
func (c *Column) boundedFloats(trained rune) ([]float64, error) {
	values, err := c.floats(trained)
	if err == nil {
		err = c.checkBounds(values, 0)
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

// floatsInto is boundedFloats for the rows from start on, as many as fill into. Goroutines may call
// it at once. It reads numbers only: for dates, see days.
func (c *Column) floatsInto(into []float64, start int, trained rune) error {
	if err := c.readNumbers(into, start, trained); err != nil {
		return err
	}
	return c.checkBounds(into, start)
}

func (c *Column) checkBounds(values []float64, start int) error {
	for i, v := range values {
		if math.Abs(v) > math.MaxFloat32 {
			return c.cellFault(start+i, errTooLarge)
		}
	}
	return nil
}

func (c *Column) readNumbers(into []float64, start int, trained rune) error {
	switch {
	case c.kind == Image:
		return fmt.Errorf("column %q holds images, not numbers", c.name)
	case c.unread != nil:
		return c.checkRead()
	case len(into) == 0:
	case c.numbers != nil:
		copy(into, c.numbers[start:])
	case c.compact != nil && (trained == 0 || trained == c.mark() || c.evidence == Stated):
		c.compact.values(into, start)
	case c.compact != nil: // the model's mark may make 8.500 another number
		for i := range into {
			if err := c.readRow(&into[i], start+i, trained); err != nil {
				return err
			}
		}
	default:
		values, err := readLevels(c, c.dictionary, func(cell string) (float64, error) { return c.readCell(cell, trained) })
		if err != nil {
			return err
		}
		for i, code := range c.codes[start:][:len(into)] {
			into[i] = values[code]
		}
	}
	return nil
}

func (c *Column) readRow(into *float64, row int, trained rune) (err error) {
	if *into, err = c.readCell(c.Text(row), trained); err != nil {
		return c.cellFault(row, err)
	}
	return nil
}

// readLevels reads each different text of a column once. The error names the first row that it fails on.
func readLevels[T any](c *Column, cells dictionary, read func(cell string) (T, error)) ([]T, error) {
	values, faults := make([]T, len(cells.levels)), map[int32]error{}
	for code, level := range cells.levels {
		var err error
		if values[code], err = read(level); err != nil {
			faults[int32(code)] = err
		}
	}
	for row := 0; row < len(cells.codes) && len(faults) > 0; row++ {
		if err := faults[cells.codes[row]]; err != nil {
			return nil, c.cellFault(row, err)
		}
	}
	return values, nil
}
