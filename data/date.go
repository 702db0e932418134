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

// Dates copies values into a column. The zero time marks a missing value. A value counts as the time that a
// clock shows in its own location, unless a model was trained in one other zone: see [Zone].
func Dates(name string, values []time.Time) *Column {
	texts, offsets := make([]string, len(values)), make([]int32, len(values))
	for i, v := range values {
		if !v.IsZero() {
			_, offset := v.Zone()
			texts[i], offsets[i] = string(AppendDate(nil, v)), int32(offset)
		}
	}
	c := Texts(name, texts)
	c.kind, c.offsets = Date, offsets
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

// days reads a column of any kind as dates, in the order and the zone that a model was trained with, if any.
// For a model, the other rows may make a cell an error, but never another date.
func (c *Column) days(trained *InputColumn) ([]float64, error) {
	days, offsets, err := c.daysAsWritten(trained.Dates)
	zone := trained.Zone
	if c.storage.IsInstant && !trained.LocalClock {
		zone = inUTC
	}
	for row := range days {
		days[row] = zone.clockTime(days[row], offsets[row], trained.Max)
	}
	return days, err
}

// Instants is [InputColumn.Floats] for putting rows in order of time: dates with a zone are in UTC, so that a
// change of the clocks makes no gap, and numbers such as 20240301 are days. c may be the zero value.
func (c InputColumn) Instants(column *Column) ([]float64, error) {
	if column == nil {
		return nil, errors.New("there is no column of times")
	}
	if c.Kind != Date && column.kind != Date {
		values, err := column.floats(0)
		if c.Kind == Number {
			values, err = c.Floats(column)
		}
		if err != nil || timestampOf(values) != YearMonthDay {
			return values, err
		}
	}
	days, offsets, err := column.daysAsWritten(c.Dates)
	for row, offset := range offsets {
		if offset != noOffset {
			days[row] = inUTC.clockTime(days[row], offset, 0)
		}
	}
	return days, err
}

func (c *Column) daysAsWritten(trained DateOrder) (days []float64, offsets []int32, err error) {
	if c.kind == Image {
		return nil, nil, fmt.Errorf("column %q holds images, not dates", c.name)
	}
	type date struct {
		days   float64
		offset int32
	}
	cells, err := c.asText()
	if err != nil {
		return nil, nil, err
	}
	order := c.dateOrder()
	dates, err := readLevels(c, cells, func(cell string) (date, error) {
		written, ok := parseDate(cell)
		switch {
		case !ok && isMissingNumber(cell):
			return date{math.NaN(), noOffset}, nil
		case !ok:
			return date{}, errNotADate
		}
		days, err := c.inOrder(written, order, trained)
		return date{days, written.offset}, err
	})
	if err != nil {
		return nil, nil, err
	}
	days, offsets = make([]float64, c.rows), make([]int32, c.rows)
	for row, code := range cells.codes {
		days[row], offsets[row] = dates[code].days, dates[code].offset
	}
	copy(offsets, c.offsets)
	return days, offsets, nil
}

// inOrder settles whether a date has the day or the month first.
func (c *Column) inOrder(d writtenDate, order, trained DateOrder) (float64, error) {
	switch proved := d.proves(); {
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
