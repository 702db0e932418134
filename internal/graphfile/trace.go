package graphfile

import "github.com/xigua-nn/xigua/internal/ir"

// Trace is a function's graph at one size: what a declaration gives, and what a [Graph] is built into.
type Trace struct {
	Inputs, Outputs []Port // the outputs have no shapes yet

	Graph   *ir.Graph     // has an Input in the slot of each input's place, and the outputs
	Leaves  map[int]*Leaf // by the slot of each Variable
	Updates []Assignment

	lengths []int // of the symbols
}

// Leaf is what a Variable holds: a weight or a state by its name, or else a constant.
type Leaf struct {
	Weight, State string
	Constant      ir.Value

	table *Table // if the constant is all of that tensor, it has no copy
}

// Assignment is an [Update] among the nodes of a trace.
type Assignment struct{ State, Next *ir.Node }

// elements returns those of a literal or a constant.
func (t *Trace) elements(n *ir.Node) ir.Value {
	if n.Op == ir.Literal {
		return n.Attr.(*ir.Elements).Value
	}
	return t.Leaves[n.Slot].Constant
}
