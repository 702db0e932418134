package data

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// blockRows is how many rows move between columns and a matrix at a time, so
// that the matrix's side stays in the cache.
const blockRows = 128

// blockWriter writes rows start to end of one column into out, where a row
// begins every stride values.
type blockWriter[T Float] func(out []T, stride, start, end int) error

// EncodeInputs encodes every row of t, in order. Columns are matched by name,
// in any order, and others are ignored.
func EncodeInputs[T Float](e *InputEncoder, t *Table) (Matrix[T], error) {
	if err := e.Validate(); err != nil {
		return Matrix[T]{}, err
	}
	columns, err := e.match(t)
	if err != nil {
		return Matrix[T]{}, err
	}
	writers := make([]blockWriter[T], len(columns))
	for i, column := range columns {
		if writers[i], err = newBlockWriter[T](e.Columns[i], column); err != nil {
			return Matrix[T]{}, err
		}
	}

	m := NewMatrix[T](t.rows, e.Width())
	for start := 0; start < m.Rows; start += blockRows {
		out := m.Values[start*m.Cols:]
		for i, write := range writers {
			if err := write(out, m.Cols, start, min(start+blockRows, m.Rows)); err != nil {
				return Matrix[T]{}, err
			}
			out = out[e.Columns[i].Width():]
		}
	}
	return m, nil
}

// match finds the column of t for each of the encoder's, or nil if it is not needed.
func (e *InputEncoder) match(t *Table) ([]*Column, error) {
	if t == nil {
		return nil, errors.New("there is no table to encode")
	}
	// Without a header, the lack of even an unused column shifts the others.
	byPosition := !slices.ContainsFunc(e.Columns, func(c InputColumn) bool { return !isDefaultName(c.Name) })
	columns := make([]*Column, len(e.Columns))
	claimedBy := make(map[*Column]string, len(e.Columns))
	for i, in := range e.Columns {
		if in.LeftOut != "" && !byPosition {
			continue
		}
		column, err := t.Named(in.Name)
		if err != nil {
			return nil, fmt.Errorf("an input is missing: %w", err)
		}
		if other, taken := claimedBy[column]; taken {
			return nil, fmt.Errorf("an input is missing: column %q cannot be both %q and %q", column.name, other, in.Name)
		}
		columns[i], claimedBy[column] = column, in.Name
	}
	return columns, nil
}

func newBlockWriter[T Float](in InputColumn, column *Column) (blockWriter[T], error) {
	switch {
	case in.LeftOut != "":
		return func([]T, int, int, int) error { return nil }, nil
	case in.Kind == Text:
		return levelWriter[T](in.Levels, column)
	case in.Kind == Image:
		return pixelWriter[T](in.Shape, column)
	}
	values, err := in.Floats(column)
	return scaleWriter[T](column, values, in.Center, in.Scale, in.Fill), err
}

func scaleWriter[T Float](column *Column, values []float64, center, scale, fill float64) blockWriter[T] {
	if scale == 0 {
		scale = math.Inf(1) // nothing was learned about a constant, so it stays at 0
	}
	return func(out []T, stride, start, end int) error {
		for i, v := range values[start:end] {
			if math.IsNaN(v) {
				v = fill
			}
			v = (v - center) / scale
			if math.Abs(v) > math.MaxFloat32 {
				return column.cellError(start+i, "is too far from the training values to be scaled")
			}
			out[i*stride] = T(v)
		}
		return nil
	}
}

func levelWriter[T Float](levels []string, column *Column) (blockWriter[T], error) {
	isNumber := func(level string) bool { return !isMissingNumber(level) && parses(level, '.') }
	if column.kind == Number && !column.isParsed && len(column.Present()) > 0 && !slices.ContainsFunc(levels, isNumber) {
		return nil, fmt.Errorf("column %q holds numbers, but in training it held the texts %s: build it with data.Texts", column.name, listNames(levels))
	}
	cells, err := column.asText()
	positions := cells.positionsIn(levels)
	return func(out []T, stride, start, end int) error {
		for i, code := range cells.codes[start:end] {
			if position := positions[code]; position != notFound {
				out[i*stride+position] = 1
			}
		}
		return nil
	}, err
}

func pixelWriter[T Float](shape []int, column *Column) (blockWriter[T], error) {
	if column.kind != Image {
		return nil, fmt.Errorf("column %q should hold images of shape %v, but its kind is %s", column.name, shape, column.kind)
	}
	if !slices.Equal(shape, column.shape) {
		return nil, fmt.Errorf("column %q holds images of shape %v, but training used %v", column.name, column.shape, shape)
	}
	var brightness [256]T
	for i := range brightness {
		brightness[i] = T(i) / 255
	}
	size := imageSize(shape)
	return func(out []T, stride, start, end int) error {
		for i := range end - start {
			image := column.pixels[(start+i)*size:][:size]
			row := out[i*stride:][:size]
			for j, pixel := range image {
				row[j] = brightness[pixel]
			}
		}
		return nil
	}, nil
}
