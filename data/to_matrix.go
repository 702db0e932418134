package data

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MatrixFromTable returns the named columns, or with no names all, as plain numbers: none is scaled or encoded.
// A cell that is missing or no number is an error. [EncodeInputs] takes those too.
func MatrixFromTable[T Float](t *Table, names ...string) (Matrix[T], error) {
	if t == nil {
		return Matrix[T]{}, errors.New("the table is nil")
	}
	if len(names) == 0 {
		names = t.Names()
	}
	m := NewMatrix[T](t.Len(), len(names))
	for j, name := range names {
		column, err := t.Named(name)
		if err != nil {
			return Matrix[T]{}, err
		}
		values, err := column.Floats()
		if err != nil {
			return Matrix[T]{}, err
		}
		if row := slices.IndexFunc(values, math.IsNaN); row >= 0 {
			return Matrix[T]{}, fmt.Errorf("column %q has no value in row %d", name, t.Origin(row)+1)
		}
		for i, value := range values {
			m.Values[i*m.Cols+j] = T(value)
		}
	}
	return m, nil
}
