package data

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
)

// DateOrder says whether 01/02/2024 has the day or the month first. The zero value is unknown.
type DateOrder string

// The orders of day and month.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	errNotADate     = errors.New("is not a date: correct it, leave the cell empty, or list it in the Missing option")
	errDateOrder    = errors.New("may have the day or the month first: set the Dates option to dmy or mdy")
	errTrainedOrder = errors.New("is one date in the order of day and month that the other dates have, and another in that of the training data: set the Dates option to dmy or mdy")
	errOtherOrder   = errors.New("does not have the day and the month in the order of the other dates")
	errStatedOrder  = errors.New("does not have the day and the month in the order that the Dates option says")
)

// Dates copies values into a column. The zero time marks a missing value. A value counts as the
// time that a clock shows in its own location.
func Dates(name string, values []time.Time) *Column {
	texts := make([]string, len(values))
	for i, v := range values {
		if !v.IsZero() {
			texts[i] = string(AppendDate(nil, v))
		}
	}
	c := Texts(name, texts)
	c.kind = Date
	return c
}

// AppendDate appends t as a cell that [Parser] reads: 2024-01-05, or 2024-01-05 13:30:00.
func AppendDate(cell []byte, t time.Time) []byte {
	if hour, minute, second := t.Clock(); hour+minute+second+t.Nanosecond() == 0 {
		return t.AppendFormat(cell, time.DateOnly)
	}
	return t.AppendFormat(cell, time.DateTime+".999999999")
}

// IsDate reports whether a cell is written as a date, and is no number or version.
func IsDate(cell string) bool {
	d, ok := parseDate(cell)
	return ok && !d.doubtful
}

// dateOrder returns the order that was stated or that the cells prove, for a model to remember.
func (c *Column) dateOrder() DateOrder {
	if c.order != "" || c.kind == Date { // a parser has looked for the proof already
		return c.order
	}
	for _, level := range c.levels {
		if d, _ := parseDate(level); d.proves() != "" {
			return d.proves()
		}
	}
	return ""
}

// days reads a column of any kind as dates, for a model that was trained with the given order, if
// any. For a model, the other rows may make a cell an error, but never another date.
func (c *Column) days(trained DateOrder) ([]float64, error) {
	if c.kind == Image {
		return nil, fmt.Errorf("column %q holds images, not dates", c.name)
	}
	cells, _ := c.asText()
	order := c.dateOrder()
	values := make([]float64, len(cells.levels))
	faults := map[int32]error{}
	for code, level := range cells.levels {
		var err error
		if values[code], err = c.readDate(level, order, trained); err != nil {
			faults[int32(code)] = err
		}
	}
	days := make([]float64, c.rows)
	for row, code := range cells.codes {
		if err := faults[code]; err != nil {
			return nil, c.cellFault(row, err)
		}
		days[row] = values[code]
	}
	return days, nil
}

func (c *Column) readDate(cell string, order, trained DateOrder) (float64, error) {
	d, ok := parseDate(cell)
	switch proved := d.proves(); {
	case !ok && isMissingNumber(cell):
		return math.NaN(), nil
	case !ok:
		return 0, errNotADate
	case proved != "" && order != "" && proved != order && c.orderIsStated:
		return 0, errStatedOrder
	case proved != "" && order != "" && proved != order:
		return 0, errOtherOrder
	case proved != "" || d.dayFirst == d.monthFirst:
		return d.in(proved), nil
	case order == "" && trained == "":
		return 0, errDateOrder
	case order != "" && trained != "" && order != trained && !c.orderIsStated:
		return 0, errTrainedOrder
	}
	return d.in(cmp.Or(order, trained)), nil
}

// shareDateOrder gives the order that some columns of dates prove to the other columns.
func shareDateOrder(columns []*Column) {
	var shared DateOrder
	for _, c := range columns {
		if shared = cmp.Or(shared, c.order); c.order != "" && c.order != shared {
			return
		}
	}
	for _, c := range columns {
		if c.kind == Date {
			c.order = shared
		}
	}
}
