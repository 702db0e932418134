package data

import (
	"fmt"
	"math"
	"sync"
)

const tooLarge = "is infinite or too large: the limit is that of float32, 3.4e38"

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
		return c.days("")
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
			return c.cellError(start+i, tooLarge)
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
		values := c.levelNumbers(trained)
		for i, code := range c.codes[start:][:len(into)] {
			if into[i] = values[code]; math.IsInf(into[i], 1) {
				if err := c.readRow(&into[i], start+i, trained); err != nil {
					return err
				}
			}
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

// levelCache keeps a dictionary's texts as numbers, by the decimal mark of the model that asked.
type levelCache struct {
	sync.Mutex
	numbers map[rune][]float64
}

// levelNumbers returns the number for each code. Infinity also stands for a text that is no number.
func (c *Column) levelNumbers(trained rune) []float64 {
	c.cache.Lock()
	defer c.cache.Unlock()
	if numbers, ok := c.cache.numbers[trained]; ok {
		return numbers
	}
	numbers := make([]float64, len(c.levels))
	for code, level := range c.levels {
		var err error
		if numbers[code], err = c.readCell(level, trained); err != nil {
			numbers[code] = math.Inf(1)
		}
	}
	c.cache.numbers[trained] = numbers
	return numbers
}

func newLevelCache() *levelCache { return &levelCache{numbers: map[rune][]float64{}} }
