package data

import (
	"fmt"
	"math"
)

// Float is the set of number types that a network can compute in.
type Float interface{ float32 | float64 }

// Matrix holds Rows x Cols numbers, one row after another.
type Matrix[T Float] struct {
	Rows, Cols int
	Values     []T
}

// NewMatrix returns a matrix of zeros. Sizes that no matrix can have, such as
// negative ones, give a matrix that Validate refuses.
func NewMatrix[T Float](rows, cols int) Matrix[T] {
	m := Matrix[T]{Rows: rows, Cols: cols}
	if possibleSize(rows, cols) {
		m.Values = make([]T, rows*cols)
	}
	return m
}

// FromRows copies rows of equal length into a matrix.
func FromRows[T Float](rows [][]T) (Matrix[T], error) {
	if len(rows) == 0 {
		return Matrix[T]{}, nil
	}
	cols := len(rows[0])
	for i, row := range rows {
		if len(row) != cols {
			return Matrix[T]{}, fmt.Errorf("row %d has %d values, but row 1 has %d", i+1, len(row), cols)
		}
	}
	m := NewMatrix[T](len(rows), cols)
	for i, row := range rows {
		copy(m.Row(i), row)
	}
	return m, nil
}

// Row returns row i, counted from 0. It shares the matrix's memory.
func (m Matrix[T]) Row(i int) []T {
	return m.Values[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols]
}

// Validate reports whether the sizes are possible and agree with Values.
func (m Matrix[T]) Validate() error {
	if !possibleSize(m.Rows, m.Cols) {
		return fmt.Errorf("a matrix cannot have %d rows and %d columns", m.Rows, m.Cols)
	}
	if len(m.Values) != m.Rows*m.Cols {
		return fmt.Errorf("a matrix of %d rows and %d columns needs %d values, but has %d",
			m.Rows, m.Cols, m.Rows*m.Cols, len(m.Values))
	}
	return nil
}

// maxValues is beyond any memory, and below the size at which make panics.
const maxValues = 1 << 40

func possibleSize(rows, cols int) bool {
	return rows >= 0 && cols >= 0 && (cols == 0 || rows <= math.MaxInt/cols && int64(rows*cols) <= maxValues)
}
