package onnx

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// All columns of numbers and dates are encoded together, in double as in package data.

// encodeQuantities gives the scaled values, the flags of missing ones, and the dates' cycles.
func (f *draft) encodeQuantities(columns []fileColumn) []rowPart {
	var inputs []string
	var starts, flagged, flags []int
	for i, c := range columns {
		if c.Kind == data.Number {
			c.input = f.cast(c.input, asFloat, asDouble)
		}
		inputs, starts = append(inputs, c.input), append(starts, c.start)
		if c.Flag {
			flagged, flags = append(flagged, i), append(flags, c.start+c.Width()-1)
		}
	}
	x := f.blankMissing(f.concat(1, inputs...), columns)
	parts := []rowPart{{f.scale(x, columns), starts}}
	if len(flags) > 0 {
		parts = append(parts, rowPart{f.truth(f.op("IsNaN", f.pick(x, 1, flagged)), f.precision), flags})
	}
	for i, c := range columns {
		for j, period := range c.Periods {
			parts = append(parts, rowPart{f.cycle(f.pick(x, 1, []int{i}), period), counting(c.start+1+2*j, 2)})
		}
	}
	return parts
}

// encodeWindows gives a forecaster's row: all columns at the first step, then at the second, and so on.
func (f *draft) encodeWindows(columns []fileColumn, window int) string {
	var inputs []string
	for i, c := range columns {
		inputs, columns[i].Fill = append(inputs, f.reshape(c.input, window, 1)), c.Center
	}
	x := f.blankMissing(f.cast(f.concat(2, inputs...), asFloat, asDouble), columns)
	// A missing value repeats the one before. Each round closes gaps twice as long as the last.
	for reach := 1; reach < window; reach *= 2 {
		earlier := append(make([]int, reach), counting(0, window-reach)...)
		x = f.op("Where", f.op("IsNaN", x), f.pick(x, 1, earlier), x)
	}
	return f.reshape(f.scale(x, columns), window*len(columns))
}

// perColumn stores a vector with a number for each column.
func (f *draft) perColumn(columns []fileColumn, number func(fileColumn) float64) string {
	values := make([]float64, len(columns))
	for i, c := range columns {
		values[i] = number(c)
	}
	return f.numbers(asDouble, values, len(values))
}

// blankMissing puts NaN for the numbers, such as −999, that meant "no value" in training.
func (f *draft) blankMissing(x string, columns []fileColumn) string {
	for i := 0; slices.ContainsFunc(columns, func(c fileColumn) bool { return i < len(c.missingNumbers()) }); i++ {
		marks := f.perColumn(columns, func(c fileColumn) float64 {
			if numbers := c.missingNumbers(); i < len(numbers) {
				return numbers[i]
			}
			return math.NaN() // which equals nothing
		})
		x = f.op("Where", f.op("Equal", x, marks), f.scalar(asDouble, math.NaN()), x)
	}
	return x
}

// missingNumbers returns the column's marks for "no value" as they would arrive in its input.
func (c fileColumn) missingNumbers() (numbers []float64) {
	for _, word := range c.Missing {
		values, err := c.Floats(data.Texts(c.Name, []string{word}))
		switch {
		case err != nil || math.IsNaN(values[0]):
		case c.Kind == data.Number:
			numbers = append(numbers, float64(float32(values[0])))
		case data.IsDate(word):
			numbers = append(numbers, values[0])
		}
	}
	return numbers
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
