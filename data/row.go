package data

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Row is one example's cells by column name, as encoding/json decodes an object. A cell is a number of
// any Go type, text as it would stand in a file, a bool, a [time.Time], the []byte pixels of an image, a
// value of database/sql, or a pointer to one of those. Nil, NaN and "" mark a missing value.
type Row map[string]any

// Floats is one example's numbers, in the order of [InputEncoder.Names]. NaN marks a missing value.
type Floats []float64

// Cells is one example: a [Row] or [Floats].
type Cells interface {
	// each visits the value for each column that the encoder reads, in order.
	each(e *RowEncoder, visit func(in *rowColumn, c cell) error) error
}

// RowEncoder is an [InputEncoder] made ready to encode one example at a time. Goroutines may share it.
type RowEncoder struct {
	columns []rowColumn // those in use
	names   []string
	width   int
}

type rowColumn struct {
	InputColumn
	first   int // of its inputs
	levels  nameIndex
	byValue map[float64]string // the categories that are written as numbers, such as 01234
}

// NewRowEncoder prepares e for [EncodeRow].
func NewRowEncoder(e *InputEncoder) (*RowEncoder, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	r := &RowEncoder{names: e.Names()}
	for _, in := range e.Columns {
		if in.LeftOut == "" {
			r.columns = append(r.columns, rowColumn{in, r.width, in.levelIndex(), in.categoriesByValue()})
			r.width += in.Width()
		}
	}
	return r, nil
}

// EncodeRow returns the numbers that [EncodeInputs] gives for a table of that one row.
func EncodeRow[T Float](e *RowEncoder, row Cells) ([]T, Doubts, error) {
	if e == nil || row == nil {
		return nil, Doubts{}, errors.New("the encoder or the row is nil")
	}
	out := make([]T, e.width)
	var doubts Doubts
	err := row.each(e, func(in *rowColumn, c cell) error {
		write := writeCell[T]
		if in.Kind == Text {
			write = writeText[T]
		}
		doubt, err := write(out[in.first:], in, c)
		doubts.add(doubt, in.Name)
		return err
	})
	if err != nil {
		return nil, Doubts{}, err
	}
	return out, doubts, nil
}

func writeText[T Float](out []T, in *rowColumn, c cell) (Doubt, error) {
	text, err := in.category(c)
	level, effect := in.levels.find(text), in.Effects.positionOf(text)
	writeCategory(out, &in.InputColumn, level, effect)
	isKnown := level >= 0 || effect >= 0
	return in.doubtOfText(!isKnown && in.meansMissing(text), isKnown), err
}

// writeCell encodes a plain number at once, and reads any other cell by the rules for tables.
func writeCell[T Float](out []T, in *rowColumn, c cell) (doubt Doubt, err error) {
	if c.other == nil && in.Kind == Number && len(in.Missing) == 0 && !(math.Abs(c.number) > math.MaxFloat32) {
		if q := in.withoutSentinel(in.plainQuantity(c.number)); writeQuantity(out, &in.InputColumn, in.levels, q) {
			return in.doubtOfQuantity(q), nil
		}
	}
	column, err := c.column(&in.InputColumn)
	if err != nil {
		return 0, err
	}
	column = in.reread(column)
	write, err := newBlockWriter[T](&in.InputColumn, column)
	if err == nil {
		err = write(block[T]{out: out, numbers: make([]float64, 1)})
	}
	switch { // the advice of these errors is for files
	case errors.Is(err, errNotANumber) || errors.Is(err, errNotADate):
		return 0, fmt.Errorf("column %q: %.80q is not a %s", in.Name, column.Text(0), in.Kind)
	case errors.Is(err, errDateOrder):
		return 0, fmt.Errorf("column %q: %.80q may have the day or the month first: write it as 2024-01-31, or give a time.Time", in.Name, column.Text(0))
	case err != nil:
		return 0, err
	}
	err = in.eachDoubt(column, func(_ int, own Doubt) { doubt = own })
	return doubt, err
}

func (f Floats) each(e *RowEncoder, visit func(*rowColumn, cell) error) error {
	if len(f) != len(e.columns) {
		return fmt.Errorf("the row has %d numbers, but there are %d columns: %s", len(f), len(e.columns), listNames(e.names))
	}
	for i, number := range f {
		if err := visit(&e.columns[i], cell{number: number}); err != nil {
			return err
		}
	}
	return nil
}

func (r Row) each(e *RowEncoder, visit func(*rowColumn, cell) error) (err error) {
	for i := range e.columns {
		in := &e.columns[i]
		if _, ok := r[in.Name]; !ok {
			if r, err = r.respelled(e.names); err != nil {
				return err
			}
		}
		c, err := in.cellOf(r[in.Name])
		if err == nil {
			err = visit(in, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// respelled returns the row with exactly the given keys, which its own match as a table's names do.
func (r Row) respelled(names []string) (Row, error) {
	keys := slices.Sorted(maps.Keys(r))
	index, claimed, exact := newNameIndex(keys), make([]bool, len(keys)), make(Row, len(names))
	for _, name := range names {
		found := index.find(name)
		if found < 0 || claimed[found] {
			return nil, fmt.Errorf("an input is missing: the row has no key of its own for %q, which may be nil or null if it is unknown; its keys are [%s]", name, listNames(keys))
		}
		exact[name], claimed[found] = r[keys[found]], true
	}
	return exact, nil
}
