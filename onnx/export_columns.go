package onnx

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/models"
)

// fileColumn is a column that the model reads.
type fileColumn struct {
	data.InputColumn
	input string // its name in the file
	start int    // of its place in an encoded row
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
		return f.encodeWindows(columns, m.Architecture.Window)
	}
	var parts []rowPart
	var quantities []fileColumn
	for _, c := range columns {
		switch c.Kind {
		case data.Text:
			parts = append(parts, rowPart{f.encodeText(c), counting(c.start, c.Width())})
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
		c := fileColumn{in, names[len(columns)], start}
		kind, shape, meaning := asFloat, ir.Shape{1}, "a number, or NaN if it is missing"
		switch {
		case m.Architecture.Kind.Forecasts():
			shape, meaning = ir.Shape{m.Architecture.Window}, "its latest values, the oldest first"
		case c.Kind == data.Text:
			kind, meaning = asString, `a category, or "" if it is missing`
		case c.Kind == data.Date:
			kind, meaning = asDouble, "days since 1970-01-01 00:00 UTC, or NaN if it is missing"
		case c.Kind == data.Image:
			shape, meaning = c.Shape, "pixels from 0 to 255"
		}
		f.input(c.input, kind, shape, fmt.Sprintf("column %q: %s", c.Name, meaning))
		columns, start = append(columns, c), start+c.Width()
	}
	return columns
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
	return converted[int](ir.Walk(start, ir.Shape{count}, []int{1}))
}
