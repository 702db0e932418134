// Package graphfile keeps a network's graph in a model file, so that the file runs without the network's source.
//
// The graph is the tensor IR as translated, before any pass. Its shapes are concrete, and layers compute with
// lengths as plain numbers. So [File.Add] declares the network at many sizes, writes each number that varies as
// a [Formula] of the sizes, and keeps the result only for the range over which it matched fresh declarations.
//
// The types of this file are the format. Every later release must read it: add fields, and never rename one.
package graphfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

// Key is the metadata entry of a model file that holds a [File].
const Key = "xigua.graph"

// TablePrefix starts the names of the tensors that hold a graph's constants.
const TablePrefix = "xigua.table."

// Version is that of the format. A new op needs no new version, since an older build refuses it by name.
const Version = 1

// File holds functions that share weights, states and tables.
type File struct {
	Version   int         `json:"version"`
	Functions []*Function `json:"functions"`
	Tables    []*Table    `json:"tables,omitempty"`
}

// Function maps named inputs to named outputs.
type Function struct {
	Name    string `json:"name"`
	Refusal string `json:"refusal,omitempty"` // why it has no graphs

	Symbols []string `json:"symbols,omitempty"`
	Inputs  []Port   `json:"inputs,omitempty"`
	Outputs []Port   `json:"outputs,omitempty"`

	// LargestPiece is set if the one symbol counts rows that do not depend on each other. A batch then runs in
	// pieces whose sizes are powers of two, and at most this.
	LargestPiece int `json:"largest_piece,omitempty"`

	// Graphs are for ranges of sizes that do not overlap. A length of 1 often needs its own.
	Graphs []*Graph `json:"graphs,omitempty"`
}

// Port is an input or an output.
type Port struct {
	Name  string   `json:"name"`
	Type  string   `json:"type"`  // Floats or Ints
	Shape []string `json:"shape"` // numbers and symbols; "?" for an output's axis that varies in another way
}

// Graph is a function's graph for some sizes.
type Graph struct {
	Ranges   []Range   `json:"ranges"` // by symbol
	Formulas []Formula `json:"formulas,omitempty"`
	Nodes    []Node    `json:"nodes"`
	Outputs  []int     `json:"outputs"`
	Updates  []Update  `json:"updates,omitempty"`
}

// Range is the multiples of Step from Min to Max.
type Range struct {
	Min  int `json:"min"`
	Max  int `json:"max"`
	Step int `json:"step"`
}

// Update makes a state hold another node's value after each run.
type Update struct {
	State int `json:"state"`
	Next  int `json:"next"`
}

// Node is an ir.Node. It refers to earlier nodes by their places in the list.
type Node struct {
	Op   string `json:"op"`
	Args []int  `json:"args,omitempty"`
	In   int    `json:"in,omitempty"` // the body of a loop that it lies in, counted from 1

	// These are left out if the op works them out.
	Type  string   `json:"type,omitempty"`
	Shape []Number `json:"shape,omitempty"`

	TransA bool            `json:"trans_a,omitempty"`
	TransB bool            `json:"trans_b,omitempty"`
	Value  Number          `json:"value,omitzero"`
	Slot   Number          `json:"slot,omitzero"` // of a stack, the place of the body's node
	Axis   int             `json:"axis,omitempty"`
	Attr   json.RawMessage `json:"attr,omitempty"` // the op's attribute, in which any number may be a formula's

	// A variable has one of these, and a literal has Elements.
	Weight   string    `json:"weight,omitempty"`
	State    string    `json:"state,omitempty"`
	Elements *Elements `json:"elements,omitempty"`

	Loop *Loop `json:"loop,omitempty"`
}

// Loop is an ir.Loop. Its lists go by slot.
type Loop struct {
	Body    int      `json:"body"`
	Inputs  []int    `json:"inputs"`
	Roles   []string `json:"roles"`
	Next    []int    `json:"next"` // −1 for what is no state
	Steps   Number   `json:"steps"`
	Reverse bool     `json:"reverse,omitempty"`
}

// Elements gives the values of a constant.
type Elements struct {
	// Table counts from 1. The constant is the corner of that table where all indices start.
	Table int `json:"table,omitempty"`

	// Without a table, an element is First plus each of its indices times the slope for that axis.
	First  Number   `json:"first,omitzero"`
	Slopes []Number `json:"slopes,omitempty"`
}

// Table holds integers, or else names a tensor of the file.
type Table struct {
	Shape  []int   `json:"shape"`
	Ints   []int64 `json:"ints,omitempty"`
	Tensor string  `json:"tensor,omitempty"`

	floats []float64                        // of a table that is being saved
	readAt func(values []float64, from int) // its floats, in row-major order
}

func (r Range) has(length int) bool { return r.Min <= length && length <= r.Max && length%r.Step == 0 }

func (r Range) String() string {
	switch {
	case r.Min == r.Max:
		return strconv.Itoa(r.Min)
	case r.Step > 1:
		return fmt.Sprintf("%d to %d in multiples of %d", r.Min, r.Max, r.Step)
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

// contain reports whether each length lies in its range.
func contain(ranges []Range, lengths []int) bool {
	return slices.EqualFunc(ranges, lengths, Range.has)
}

// graphFor returns nil if no graph is for these lengths of the symbols.
func (f *Function) graphFor(lengths []int) *Graph {
	for _, g := range f.Graphs {
		if contain(g.Ranges, lengths) {
			return g
		}
	}
	return nil
}

// shape returns an input's shape for some lengths of the symbols.
func (f *Function) shape(input Port, lengths []int) []int {
	shape := make([]int, len(input.Shape))
	for axis, word := range input.Shape {
		if symbol := slices.Index(f.Symbols, word); symbol >= 0 {
			shape[axis] = lengths[symbol]
		} else {
			shape[axis], _ = strconv.Atoi(word) // 0 is refused as any empty axis is
		}
	}
	return shape
}
