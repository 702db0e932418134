package onnx

import (
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

// All columns of numbers and dates are encoded together, in double as in package data.

// encodeQuantities gives the scaled values, the cycles, the logarithms, the flags of missing values, and the categories.
func (f *draft) encodeQuantities(columns []fileColumn) []rowPart {
	var inputs []string
	var starts, flagged, flags []int
	for i, c := range columns {
		inputs, starts = append(inputs, f.quantity(c, c.input)), append(starts, c.start)
		if c.Flag {
			flagged, flags = append(flagged, i), append(flags, c.start+slices.Index(c.Parts(), "missing"))
		}
	}
	x := f.concat(1, inputs...)
	parts := []rowPart{{f.scale(x, columns), starts}}
	if len(flags) > 0 {
		parts = append(parts, rowPart{f.truth(f.op("IsNaN", f.pick(x, 1, flagged)), f.precision), flags})
	}
	for i, c := range columns {
		for j, period := range c.Periods {
			parts = append(parts, rowPart{f.cycle(inputs[i], period), counting(c.start+1+2*j, 2)})
		}
		if c.Log != nil {
			parts = append(parts, rowPart{f.logarithm(inputs[i], c.Log), []int{c.start + 1 + 2*len(c.Periods)}})
		}
		if len(c.Levels) > 0 {
			width := len(c.Levels)
			if c.Effects != nil {
				width += c.Effects.Width
			}
			parts = append(parts, rowPart{f.encodeText(c, f.categoryOf(c, inputs[i])), counting(c.start+c.Width()-width, width)})
		}
	}
	return parts
}

// quantity returns an input as package data reads its cells: in double, in the column's first unit or in
// days, and with NaN for the numbers that mean "no value".
func (f *draft) quantity(c fileColumn, input string) string {
	x := f.cast(input, c.kind, asDouble)
	for _, mark := range c.missingNumbers() {
		x = f.blank(x, mark)
	}
	switch {
	case c.Timestamp == data.YearMonthDay:
		x = f.daysOfDigits(x)
	case c.Timestamp != "":
		x = f.op("Div", x, f.scalar(asDouble, c.Timestamp.PerSecond()*24*60*60))
	case c.MixedUnits:
		names, factors := []string{}, []float64{1}
		for _, u := range c.Units {
			names, factors = append(names, u.Name), append(factors, u.Factor)
		}
		x = f.op("Mul", x, f.op("Gather", f.numbers(asDouble, factors, len(factors)), f.numberOf(c.unit, names, counting(1, len(names)))))
	}
	if c.Sentinel != nil {
		x = f.blank(x, c.asInput(*c.Sentinel))
	}
	return x
}

func (f *draft) blank(x string, mark float64) string {
	return f.op("Where", f.op("Equal", x, f.scalar(asDouble, mark)), f.scalar(asDouble, math.NaN()), x)
}

// daysOfDigits turns 20240301 into days since 1970. It counts years from March, which puts the leap day last.
func (f *draft) daysOfDigits(x string) string {
	with := func(op, x string, number float64) string { return f.op(op, x, f.scalar(asDouble, number)) }
	quotient := func(x string, divisor float64) string { return f.op("Floor", with("Div", x, divisor)) }
	year, yearAndMonth := quotient(x, 1e4), quotient(x, 100)
	month, day := f.op("Sub", yearAndMonth, with("Mul", year, 100)), f.op("Sub", x, with("Mul", yearAndMonth, 100))
	months := with("Sub", f.op("Add", with("Mul", year, 12), month), 3)
	year = quotient(months, 12)
	month = f.op("Sub", months, with("Mul", year, 12))
	leapDays := f.op("Add", f.op("Sub", quotient(year, 4), quotient(year, 100)), quotient(year, 400))
	dayOfYear := f.op("Add", quotient(with("Add", with("Mul", month, 153), 2), 5), day)
	const daysBefore1970 = 719_469
	return with("Sub", f.op("Sum", with("Mul", year, 365), leapDays, dayOfYear), daysBefore1970)
}

func (f *draft) logarithm(x string, l *data.LogScale) string {
	zero := f.scalar(asDouble, 0)
	log := f.op("Log", f.op("Add", f.op("Max", f.op("Mul", x, f.scalar(asDouble, l.Sign)), zero), f.scalar(asDouble, l.Shift)))
	scaled := f.op("Div", f.op("Sub", log, f.scalar(asDouble, l.Center)), f.scalar(asDouble, l.Scale))
	return f.cast(f.op("Where", f.op("IsNaN", x), zero, scaled), asDouble, f.precision)
}

// categoryOf gives the text of a number's unit, or of its value if that is whole.
func (f *draft) categoryOf(c fileColumn, x string) string {
	if c.MixedUnits {
		return f.op("Where", f.op("IsNaN", x), f.texts([]string{""}), c.unit)
	}
	digits := f.cast(f.cast(x, asDouble, asInt64), asInt64, asString)
	return f.op("Where", f.op("Equal", f.op("Floor", x), x), digits, f.texts([]string{""}))
}

// encodeWindows gives a forecaster's row: all columns at the first step, then at the second, and so on.
func (f *draft) encodeWindows(columns []fileColumn, a models.Architecture) string {
	var inputs []string
	for i, c := range columns {
		inputs, columns[i].Fill = append(inputs, f.reshape(f.quantity(c, c.input), a.Window, 1)), c.Center
	}
	x := f.concat(2, inputs...)
	// A missing value repeats the one before. Each round closes gaps twice as long as the last.
	for reach := 1; reach < a.Window; reach *= 2 {
		earlier := append(make([]int, reach), counting(0, a.Window-reach)...)
		x = f.op("Where", f.op("IsNaN", x), f.pick(x, 1, earlier), x)
	}
	row := f.reshape(f.scale(x, columns), a.Window*len(columns))
	if !a.ReadsOwnInputs {
		return row
	}
	return f.concat(1, row, f.encodeOwnInputs(columns[:len(columns)-1], f.pick(row, 1, []int{0})))
}

// encodeOwnInputs declares an optional input for each column's next value. like has one column.
func (f *draft) encodeOwnInputs(columns []fileColumn, like string) string {
	var inputs []string
	for _, c := range columns {
		name := f.claim([]string{c.input + "_next"})[0]
		f.optionalInput(name, c.kind, fmt.Sprintf("column %q: its value in the predicted row, or NaN if that is not known", c.Name))
		inputs = append(inputs, f.op("Expand", f.quantity(c, name), f.op("Shape", like)))
	}
	x := f.concat(1, inputs...)
	return f.concat(1, f.scale(x, columns), f.truth(f.op("Not", f.op("IsNaN", x)), f.precision))
}

// perColumn stores a vector with a number for each column.
func (f *draft) perColumn(columns []fileColumn, number func(fileColumn) float64) string {
	values := make([]float64, len(columns))
	for i, c := range columns {
		values[i] = number(c)
	}
	return f.numbers(asDouble, values, len(values))
}

// missingNumbers returns the column's marks for "no value" as they would arrive in its input.
func (c fileColumn) missingNumbers() (numbers []float64) {
	for _, word := range c.Missing {
		mark := '.'
		if c.DecimalComma {
			mark = ','
		}
		number, isNumber := data.ParseNumber(word, mark)
		if c.Kind == data.Date && c.Timestamp == "" {
			days, err := c.Floats(data.Texts(c.Name, []string{word}))
			if err == nil && data.IsDate(word) {
				numbers = append(numbers, days[0])
			}
		} else if isNumber && !math.IsNaN(number) {
			numbers = append(numbers, c.asInput(number))
		}
	}
	return numbers
}

// asInput rounds a number as the column's input does.
func (c fileColumn) asInput(number float64) float64 {
	if c.kind == asFloat {
		return float64(float32(number))
	}
	return number
}

// scale applies Fill, Center, Scale and Limit along the last axis.
func (f *draft) scale(x string, columns []fileColumn) string {
	inverse := func(x float64) float64 { // a Scale of 0 marks a constant, and a Limit of 0 none
		if x == 0 {
			return 0
		}
		return 1 / x
	}
	x = f.op("Where", f.op("IsNaN", x), f.perColumn(columns, func(c fileColumn) float64 { return c.Fill }), x)
	x = f.op("Sub", x, f.perColumn(columns, func(c fileColumn) float64 { return c.Center }))
	x = f.op("Mul", x, f.perColumn(columns, func(c fileColumn) float64 { return inverse(c.Scale) }))
	if slices.ContainsFunc(columns, func(c fileColumn) bool { return c.Limit > 0 }) {
		share := f.op("Mul", x, f.perColumn(columns, func(c fileColumn) float64 { return inverse(c.Limit) }))
		x = f.op("Div", x, f.op("Sqrt", f.op("Add", f.op("Mul", share, share), f.scalar(asDouble, 1))))
	}
	return f.cast(x, asDouble, f.precision)
}

// cycle gives the sine and the cosine of dates in a period, and zeros for a missing date.
func (f *draft) cycle(days string, period float64) string {
	if period > 1 && period <= 7 { // the cycles of a week follow whole days
		days = f.op("Floor", days)
	}
	turns := f.op("Div", days, f.scalar(asDouble, period))
	angle := f.op("Mul", f.op("Sub", turns, f.op("Floor", turns)), f.scalar(asDouble, 2*math.Pi))
	waves := f.op("Sin", f.op("Add", angle, f.numbers(asDouble, []float64{0, math.Pi / 2}, 2)))
	return f.cast(f.op("Where", f.op("IsNaN", days), f.scalar(asDouble, 0), waves), asDouble, f.precision)
}
