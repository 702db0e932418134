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

// block is some rows of a matrix, from the first column that a writer is to fill.
type block[T Float] struct {
	out           []T
	stride, start int
	numbers       []float64 // room for a number from each row
}

func (b block[T]) row(i int) []T { return b.out[i*b.stride:] }

type blockWriter[T Float] func(block[T]) error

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
		if writers[i], err = newBlockWriter[T](&e.Columns[i], column); err != nil {
			return Matrix[T]{}, err
		}
	}

	m := NewMatrix[T](t.rows, e.Width())
	const shareRows = 8 * blockRows
	err = inParallel((m.Rows+shareRows-1)/shareRows, len(m.Values), func(share int) error {
		from, to := share*shareRows, min((share+1)*shareRows, m.Rows)
		numbers := make([]float64, min(blockRows, to-from))
		for start := from; start < to; start += blockRows {
			b := block[T]{m.Values[start*m.Cols:], m.Cols, start, numbers[:min(blockRows, to-start)]}
			for i, write := range writers {
				if err := write(b); err != nil {
					return err
				}
				b.out = b.out[e.Columns[i].Width():]
			}
		}
		return nil
	})
	if err != nil {
		return Matrix[T]{}, err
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
		if column.unread != nil && in.LeftOut == "" {
			return nil, column.checkRead()
		}
		if other, taken := claimedBy[column]; taken {
			return nil, fmt.Errorf("an input is missing: column %q cannot be both %q and %q", column.name, other, in.Name)
		}
		columns[i], claimedBy[column] = in.reread(column), in.Name
	}
	return columns, nil
}

func newBlockWriter[T Float](in *InputColumn, column *Column) (blockWriter[T], error) {
	switch {
	case in.LeftOut != "":
		return func(block[T]) error { return nil }, nil
	case in.Kind == Text:
		return levelWriter[T](in, column)
	case in.Kind == Image:
		return pixelWriter[T](in.Shape, column)
	}
	cells, err := in.quantitiesOf(column)
	levels := in.levelIndex()
	return func(b block[T]) error {
		return cells.each(b.numbers, b.start, func(i int, q quantity) error {
			if !writeQuantity(b.row(i), in, levels, q) {
				return column.cellError(b.start+i, tooFarToScale)
			}
			return nil
		})
	}, err
}

const tooFarToScale = "is too far from the training values to be scaled"

// writeQuantity gives all the inputs of a number or a date. It reports whether the value fits.
func writeQuantity[T Float](out []T, in *InputColumn, levels nameIndex, q quantity) bool {
	if len(in.Levels) > 0 {
		category := in.categoryOf(q)
		writeCategory(out[in.numberWidth():], in, levels.findExactly(category), in.Effects.positionOf(category))
	}
	return writeNumber(out, in, q.value)
}

// writeNumber gives the scaled value, the sine and cosine of each period, the logarithm and the flag.
func writeNumber[T Float](out []T, in *InputColumn, v float64) bool {
	if math.IsNaN(v) {
		v = in.Fill
		if in.Flag {
			out[in.numberWidth()-1] = 1
		}
	} else {
		for j, period := range in.Periods {
			sin, cos := phase(v, period)
			out[1+2*j], out[2+2*j] = T(sin), T(cos)
		}
		if in.Log != nil {
			out[1+2*len(in.Periods)] = T(in.Log.of(v))
		}
	}
	if in.Scale == 0 {
		return true // nothing was learned about a constant, so it stays at 0
	}
	if v = (v - in.Center) / in.Scale; in.Limit > 0 {
		v = min(max(v, -math.MaxFloat32), math.MaxFloat32)
		v *= in.Limit / math.Sqrt(in.Limit*in.Limit+v*v)
	}
	out[0] = T(v)
	return math.Abs(v) <= math.MaxFloat32
}

// writeCategory gives the inputs of a text from its positions among the levels and the effects.
func writeCategory[T Float](out []T, in *InputColumn, level, effect int) {
	if level >= 0 {
		out[level] = 1
	}
	if e := in.Effects; effect >= 0 {
		for j, value := range e.Values[effect*e.Width:][:e.Width] {
			out[len(in.Levels)+j] = T(value)
		}
	}
}

func levelWriter[T Float](in *InputColumn, column *Column) (blockWriter[T], error) {
	isNumber := func(level string) bool { return !isMissingNumber(level) && parses(level, '.') }
	if column.kind == Number && !column.isParsed && !in.Bool && len(column.Present()) > 0 && !slices.ContainsFunc(in.Levels, isNumber) {
		return nil, fmt.Errorf("column %q holds numbers, but in training it held the texts %s: build it with data.Texts", column.name, listNames(in.Levels))
	}
	cells, err := column.asText()
	levels, effects := cells.positionsIn(in.levelIndex()), in.Effects.positionsOf(cells)
	return func(b block[T]) error {
		for i, code := range cells.codes[b.start:][:len(b.numbers)] {
			writeCategory(b.row(i), in, levels[code], effects[code])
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
	return func(b block[T]) error {
		for i := range b.numbers {
			image, row := column.pixels[(b.start+i)*size:][:size], b.row(i)[:size]
			for j, pixel := range image {
				row[j] = brightness[pixel]
			}
		}
		return nil
	}, nil
}
