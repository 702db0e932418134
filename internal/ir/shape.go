package ir

import (
	"fmt"
	"slices"
	"strings"
)

// Shape holds the length of each axis. A scalar has none.
type Shape []int

// Size is the number of elements.
func (s Shape) Size() int {
	size := 1
	for _, n := range s {
		size *= n
	}
	return size
}

// MaxSize is the most elements that one value may have.
const MaxSize = 1<<31 - 1

// CheckSize returns an error if a shape has an empty axis, or too many elements.
func CheckSize(s Shape) error {
	size := 1
	for _, length := range s {
		if length < 1 {
			return fmt.Errorf("shape %v has an axis shorter than 1", s)
		}
		if length > MaxSize/size {
			return fmt.Errorf("shape %v is over the limit of %d numbers", s, MaxSize)
		}
		size *= length
	}
	return nil
}

// Cols is the length of the last axis.
func (s Shape) Cols() int {
	if len(s) == 0 {
		return 1
	}
	return s[len(s)-1]
}

// Rows is the product of all axes but the last.
func (s Shape) Rows() int { return s.Size() / s.Cols() }

// IsVector reports whether s, as a matrix, has one row or one column.
func (s Shape) IsVector() bool { return s.Rows() == 1 || s.Cols() == 1 }

// Equal reports whether both shapes have the same axes.
func (s Shape) Equal(other Shape) bool { return slices.Equal(s, other) }

// equalsBut reports whether both shapes have the same axes, but for the length of one.
func (s Shape) equalsBut(other Shape, axis int) bool {
	return len(s) == len(other) && s.With(axis, 0).Equal(other.With(axis, 0))
}

// With returns s with one axis set to length.
func (s Shape) With(axis, length int) Shape {
	s = slices.Clone(s)
	s[axis] = length
	return s
}

// Padded returns s with leading axes of length 1 added to reach rank.
func (s Shape) Padded(rank int) Shape {
	return append(slices.Repeat(Shape{1}, max(0, rank-len(s))), s...)
}

// Strides returns the row-major step along each axis. It is 0 for an axis of length 1, so
// that the same strides serve for broadcasting.
func (s Shape) Strides() []int {
	strides := make([]int, len(s))
	for axis := range s {
		if s[axis] > 1 {
			strides[axis] = s[axis+1:].Size()
		}
	}
	return strides
}

func (s Shape) String() string {
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(s)), "[]"), " ", ", ") + ")"
}

// Join returns the shape that a and b broadcast to, and whether they do.
func Join(a, b Shape) (Shape, bool) {
	if len(b) == 0 || a.Equal(b) {
		return a, true
	}
	a, b = a.Padded(len(b)), b.Padded(len(a))
	ok := true
	for axis := range a {
		ok = ok && (a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1)
		a[axis] = max(a[axis], b[axis])
	}
	return a, ok
}
