package onnx

import (
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/onnxpb"
	"github.com/xigua-nn/xigua/models"
)

// fileColumn is a column that the model reads.
type fileColumn struct {
	data.InputColumn
	input string // its name in the file
	start int    // of its place in an encoded row
	kind  onnxpb.TensorProto_DataType
	unit  string // the name of the input for its unit, if it has mixed ones
}

// kindOf returns the type of a column's input. Numbers are floats unless those would round away what tells them apart.
func kindOf(c data.InputColumn) onnxpb.TensorProto_DataType {
	const exactFloats = 1 << 24 // whole numbers up to this
	size := max(-c.Min, c.Max)
	isWhole := c.Min == math.Trunc(c.Min) && c.Max == math.Trunc(c.Max)
	isCode := len(c.Levels) > 0 && !c.MixedUnits
	switch {
	case c.Kind == data.Text:
		return asString
	case c.Kind == data.Date:
		return asDouble
	case c.Scale == 0:
		return asFloat
	case size > exactFloats && (isCode || size > 20*c.Scale), !isWhole && size > 1000*c.Scale:
		return asDouble
	}
	return asFloat
}

// rowPart is some numbers of each encoded row, in the network's precision, and their places in it.
type rowPart struct {
	name   string
	places []int
}

// encodeColumns declares an input for each column, and does what data.EncodeInputs does.
func (f *draft) encodeColumns(m *models.Model) string {
	columns := f.declareColumns(m)
	if m.Architecture.Kind.Forecasts() {
		return f.encodeWindows(columns, m.Architecture)
	}
	var parts []rowPart
	var quantities []fileColumn
	for _, c := range columns {
		switch c.Kind {
		case data.Text:
			parts = append(parts, rowPart{f.encodeText(c, c.input), counting(c.start, c.Width())})
		case data.Image:
			pixels := f.cast(f.reshape(c.input, c.Width()), asFloat, f.precision)
			parts = append(parts, rowPart{f.op("Div", pixels, f.scalar(f.precision, 255)), counting(c.start, c.Width())})
		default:
			quantities = append(quantities, c)
		}
	}
	if len(quantities) > 0 {
		parts = append(f.encodeQuantities(quantities), parts...)
	}
	return f.assemble(parts)
}

func (f *draft) declareColumns(m *models.Model) (columns []fileColumn) {
	names, start := f.claim(m.Inputs.Names()), 0
	for _, in := range m.Inputs.Columns {
		if in.LeftOut != "" {
			continue
		}
		c := fileColumn{InputColumn: in, input: names[len(columns)], start: start, kind: kindOf(in)}
		shape, meaning := ir.Shape{1}, "a number"+unitOf(in)+", or NaN if it is missing"
		switch {
		case m.Architecture.Kind.Forecasts():
			shape, meaning = ir.Shape{m.Architecture.Window}, "its latest values"+unitOf(in)+", the oldest first"
		case c.Kind == data.Text:
			meaning = `a category, or "" if it is missing`
		case c.Timestamp != "":
			meaning = fmt.Sprintf("a date as the number that training read (%s), or NaN if it is missing", c.Timestamp)
		case c.Kind == data.Date:
			meaning = "days since 1970-01-01 by the clock of the training data, or NaN if it is missing"
		case c.Kind == data.Image:
			shape, meaning = c.Shape, "pixels from 0 to 255"
		}
		f.input(c.input, c.kind, shape, fmt.Sprintf("column %q: %s", c.Name, meaning))
		if c.MixedUnits {
			c.unit = f.claim([]string{c.input + "_unit"})[0]
			f.input(c.unit, asString, shape, fmt.Sprintf("the unit of column %q: one of %q", c.Name, c.Levels))
		}
		columns, start = append(columns, c), start+c.Width()
	}
	return columns
}

func unitOf(c data.InputColumn) string {
	if len(c.Units) == 0 || c.MixedUnits || c.Units[0].Name == "" || c.Units[0].Name == "%" {
		return ""
	}
	return fmt.Sprintf(" in %q", c.Units[0].Name)
}

// assemble puts the parts' numbers in their places.
func (f *draft) assemble(parts []rowPart) string {
	var names []string
	var places []int
	for _, part := range parts {
		names, places = append(names, part.name), append(places, part.places...)
	}
	row := f.concat(1, names...)
	if slices.IsSorted(places) {
		return row
	}
	sources := make([]int, len(places))
	for source, place := range places {
		sources[place] = source
	}
	return f.pick(row, 1, sources)
}

// counting returns so many whole numbers from start up.
func counting(start, count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}
