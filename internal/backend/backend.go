// Package backend says what runs an IR graph. Layouts, cache sizes and algorithms lie behind it.
// There are two back ends: the compiler for CPUs, in package compile, and the [Reference].
package backend

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// Backend computes the floats of a graph in precision T.
type Backend[T ir.Float] interface {
	// NewBuffer returns zeros that any number of plans can use as an ir.Variable.
	NewBuffer(of ir.Type, shape ir.Shape) Buffer[T]

	// Compile takes a buffer for the slot of each ir.Variable. The plan works on those in place.
	Compile(g *ir.Graph, variables map[int]Buffer[T]) (Plan[T], error)
}

// Buffer is a value in a back end's memory. Its methods take elements in row-major order: integers for
// an integer type, and floats for any other. Read and First convert integers.
type Buffer[T ir.Float] interface {
	Size() int
	First() T
	Clear()
	Write(values []T)
	Read(values []T)
	WriteInts(values []int64)
	ReadInts(values []int64)
}

// Plan is a compiled graph with its scratch memory. It is for one goroutine at a time.
type Plan[T ir.Float] interface {
	// Run computes the outputs and updates the variables. Each ir.Input is made of the given rows of the
	// row-major table for its slot; nil means the first.
	Run(rows []int, tables []ir.Data[T]) error

	// Output is where a run leaves the graph's i'th output.
	Output(i int) Buffer[T]

	// ExportTo gives room, by slot, for the value of each ir.Export.
	ExportTo(room [][]T)
}

// Write sets a buffer from elements of its kind.
func Write[T ir.Float](to Buffer[T], data ir.Data[T]) {
	if data.Ints != nil {
		to.WriteInts(data.Ints)
	} else {
		to.Write(data.Floats)
	}
}

// Read copies a buffer into room for elements of its kind.
func Read[T ir.Float](from Buffer[T], data ir.Data[T]) {
	if data.Ints != nil {
		from.ReadInts(data.Ints)
	} else {
		from.Read(data.Floats)
	}
}

// CheckRows returns an error unless rows names as many as an input needs, of those that its table has.
func CheckRows(slot int, rows []int, needs, has int) error {
	if i := slices.IndexFunc(rows, func(row int) bool { return row < 0 || row >= has }); i >= 0 {
		return fmt.Errorf("there is no row %d among %d", rows[i], has)
	}
	if len(rows) != needs {
		return fmt.Errorf("input %d needs %d rows, not %d", slot, needs, len(rows))
	}
	return nil
}
