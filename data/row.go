package data

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"
)

// Row is one example's cells by column name, as encoding/json decodes an object. A cell is a number
// of any Go type, a string as it would stand in a file, a bool, a [time.Time], the []byte pixels of an
// image, or a pointer to one of those. Nil, NaN and "" mark a missing value.
type Row map[string]any

// Floats is one example's numbers, in the order of [InputEncoder.Names]. NaN marks a missing value.
type Floats []float64

// Cells is one example: a [Row] or [Floats].
type Cells interface {
	// cell returns the value for the ith of the columns that the encoder reads.
	cell(e *RowEncoder, i int) (cell, error)
}

// cell keeps a number out of an interface, which would allocate.
type cell struct {
	number float64
	other  any // nil for a number
}

// RowEncoder is an [InputEncoder] made ready to encode one example at a time. Goroutines may share it.
type RowEncoder struct {
	columns []InputColumn // those in use
	levels  []nameIndex
	width   int
}

// NewRowEncoder prepares e for [EncodeRow].
func NewRowEncoder(e *InputEncoder) (*RowEncoder, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	r := &RowEncoder{width: e.Width()}
	for _, in := range e.Columns {
		if in.LeftOut == "" {
			r.columns, r.levels = append(r.columns, in), append(r.levels, newNameIndex(in.Levels))
		}
	}
	return r, nil
}

// EncodeRow returns the numbers that [EncodeInputs] gives for a table of that one row.
func EncodeRow[T Float](e *RowEncoder, row Cells) ([]T, error) {
	if e == nil || row == nil {
		return nil, errors.New("the encoder or the row is nil")
	}
	encoded := make([]T, e.width)
	out := encoded
	for i := range e.columns {
		in := &e.columns[i]
		c, err := row.cell(e, i)
		if err == nil && !writePlainCell(out, in, e.levels[i], c) {
			err = writeAsColumn(out, in, c)
		}
		if err != nil {
			return nil, err
		}
		out = out[in.Width():]
	}
	return encoded, nil
}

// writePlainCell encodes a cell that needs no reading, and reports whether it was one.
func writePlainCell[T Float](out []T, in *InputColumn, levels nameIndex, c cell) bool {
	if len(in.Missing) > 0 {
		return false
	}
	if text, ok := c.other.(string); ok && in.Kind == Text {
		writeCategory(out, in, levels.find(text), in.Effects.positionOf(text))
		return true
	}
	return c.other == nil && in.Kind == Number && !(math.Abs(c.number) > math.MaxFloat32) && writeNumber(out, in, c.number)
}

// writeAsColumn reads a cell by the rules for tables.
func writeAsColumn[T Float](out []T, in *InputColumn, c cell) error {
	column, err := c.column(in)
	if err != nil {
		return err
	}
	write, err := newBlockWriter[T](in, in.apply(column, in.Kind))
	if err != nil {
		return err
	}
	return write(block[T]{out: out, numbers: make([]float64, 1)})
}

func (c cell) column(in *InputColumn) (*Column, error) {
	switch v := c.other.(type) {
	case nil:
		return Numbers(in.Name, []float64{c.number}), nil
	case string:
		return Texts(in.Name, []string{v}), nil
	case time.Time:
		return Dates(in.Name, []time.Time{v}), nil
	case []byte:
		if in.Kind == Image && len(v) == in.Width() {
			return Images(in.Name, v, in.Shape...), nil
		}
		return nil, fmt.Errorf("column %s, but the row has %d bytes for it", in, len(v))
	}
	return nil, fmt.Errorf("column %q: a cell cannot be a %T", in.Name, c.other)
}

func (f Floats) cell(e *RowEncoder, i int) (cell, error) {
	if len(f) != len(e.columns) {
		return cell{}, fmt.Errorf("the row has %d numbers, but there are %d columns: %s", len(f), len(e.columns), listNames((&InputEncoder{e.columns}).Names()))
	}
	return cell{number: f[i]}, nil
}

func (r Row) cell(e *RowEncoder, i int) (cell, error) {
	in := &e.columns[i]
	value, ok := r[in.Name]
	if !ok {
		names := slices.Sorted(maps.Keys(r))
		found := newNameIndex(names).find(in.Name)
		if found < 0 || slices.ContainsFunc(e.columns, func(other InputColumn) bool { return other.Name == names[found] }) {
			return cell{}, fmt.Errorf("an input is missing: the row has no %q among %s; give it as nil or null if it is unknown", in.Name, listNames(names))
		}
		value = r[names[found]]
	}
	return cellOf(value, in.Kind), nil
}

const exactInteger = 1 << 53

// cellOf turns the many Go types of a value into the few that a column of the given kind is made from.
func cellOf(value any, kind Kind) cell {
	if number, ok := value.(json.Number); ok && kind != Text {
		if f, err := number.Float64(); err == nil {
			return cell{number: f}
		}
	}
	switch v := reflect.Indirect(reflect.ValueOf(value)); {
	case !v.IsValid():
		return cell{number: math.NaN()}
	case v.CanFloat():
		return cell{number: v.Float()}
	case kind == Text && (v.CanInt() && v.Int() > exactInteger || v.CanUint() && v.Uint() > exactInteger):
		return cell{other: fmt.Sprintf("%d", v.Interface())} // as a float, a long code would lose digits
	case v.CanInt():
		return cell{number: float64(v.Int())}
	case v.CanUint():
		return cell{number: float64(v.Uint())}
	case v.Kind() == reflect.Bool && kind == Text:
		return cell{other: strconv.FormatBool(v.Bool())}
	case v.Kind() == reflect.Bool && v.Bool():
		return cell{number: 1}
	case v.Kind() == reflect.Bool:
		return cell{}
	case v.Kind() == reflect.String:
		return cell{other: v.String()}
	default:
		return cell{other: v.Interface()}
	}
}
