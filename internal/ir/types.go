package ir

import "math"

// Type is that of a value's elements. An op on two types gives the greater.
//
// A back end computes all floats of a graph in one precision, and holds a truth value as 0 or 1 of that.
// Integers are exact.
type Type int8

// The types.
const (
	Bool    Type = iota - 1
	Untyped      // a constant, or arithmetic on truth values: it takes the type of what it meets
	Uint8
	Int32
	Int64
	Float32
	Float64
)

// types has a row for each type. One that only stores numbers, such as bfloat16 or int8, needs no more.
var types = map[Type]struct {
	name string
	wrap func(int64) int64 // into the range of an integer type
}{
	Bool:    {name: "bool"},
	Untyped: {name: "untyped"},
	Uint8:   {"uint8", func(x int64) int64 { return x & math.MaxUint8 }},
	Int32:   {"int32", func(x int64) int64 { return int64(int32(x)) }},
	Int64:   {"int64", func(x int64) int64 { return x }},
	Float32: {name: "float32"},
	Float64: {name: "float64"},
}

func (t Type) String() string { return types[t].name }

// IsInteger reports whether values of the type are held in [Data.Ints].
func (t Type) IsInteger() bool { return Untyped < t && t < Float32 }

// HasGradient reports whether values of the type can vary by small amounts.
func (t Type) HasGradient() bool { return t != Bool && !t.IsInteger() }

// Float is a precision that graphs are computed in.
type Float interface{ float32 | float64 }

// Data is elements in row-major order: in Ints for an integer type, and in Floats for any other.
type Data[T Float] struct {
	Floats []T
	Ints   []int64
}

// Value is what the reference evaluator computes.
type Value = Data[float64]

// NewData returns so many zeros of a type.
func NewData[T Float](t Type, size int) Data[T] {
	if t.IsInteger() {
		return Data[T]{Ints: make([]int64, size)}
	}
	return Data[T]{Floats: make([]T, size)}
}

// Len is the number of elements.
func (d Data[T]) Len() int { return len(d.Floats) + len(d.Ints) }

// At returns an element as a float.
func (d Data[T]) At(i int) float64 {
	if d.Ints != nil {
		return float64(d.Ints[i])
	}
	return float64(d.Floats[i])
}

// Float64s returns a copy of the elements as floats.
func (d Data[T]) Float64s() []float64 {
	floats := make([]float64, d.Len())
	for i := range floats {
		floats[i] = d.At(i)
	}
	return floats
}

// Clear sets all elements to zero.
func (d Data[T]) Clear() {
	clear(d.Floats)
	clear(d.Ints)
}

// Part returns the i'th of the runs of so many elements. It shares d's memory.
func (d Data[T]) Part(i, size int) Data[T] {
	if d.Ints != nil {
		return Data[T]{Ints: d.Ints[i*size:][:size]}
	}
	return Data[T]{Floats: d.Floats[i*size:][:size]}
}

// CopyData fills to from the start of from, which holds the same kind of elements in any precision.
func CopyData[To, From Float](to Data[To], from Data[From]) {
	copy(to.Ints, from.Ints)
	for i, x := range from.Floats[:len(to.Floats)] {
		to.Floats[i] = To(x)
	}
}

// The evaluators move and compare elements through these, so that each serves floats and integers.

func (d Data[T]) set(i int, from Data[T], j int) {
	if d.Ints != nil {
		d.Ints[i] = from.Ints[j]
	} else {
		d.Floats[i] = from.Floats[j]
	}
}

func (d Data[T]) add(i int, from Data[T], j int) {
	if d.Ints != nil {
		d.Ints[i] += from.Ints[j]
	} else {
		d.Floats[i] += from.Floats[j]
	}
}

func (d Data[T]) fill(x float64) {
	for i := range d.Ints {
		d.Ints[i] = int64(x)
	}
	for i := range d.Floats {
		d.Floats[i] = T(x)
	}
}

// exceeds reports whether element i is greater than element j. As in NumPy, NaN is the greatest.
func (d Data[T]) exceeds(i, j int) bool {
	if d.Ints != nil {
		return d.Ints[i] > d.Ints[j]
	}
	x, y := float64(d.Floats[i]), float64(d.Floats[j])
	return x > y || math.IsNaN(x) && !math.IsNaN(y)
}
