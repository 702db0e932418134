package translate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// forward returns the result of an op, in any shape of the right size and in any type. It may change args.
type forward = func(s site, args []*ir.Node) *ir.Node

// rule says what one kind of op means.
type rule struct {
	forward forward

	// flows, if set, replaces the op's own account of whether its i'th operand has a gradient.
	flows func(i int) bool

	// trusted says that the op's own SymDiff is right, and declares only ops that can be
	// differentiated again. Otherwise graph.Grad declares a gradientOp, and the IR's table gives its value.
	trusted bool

	// spoiled says that gorgonia.Grad declares ordinary ops with a wrong formula for this one.
	spoiled bool

	// spoiledIf, if set, picks the nodes that are spoiled, and for which the op is not trusted.
	spoiledIf func(n *gorgonia.Node) bool
}

// Kinds lists the ops that have a rule, by the names of KindOf.
func Kinds() []string { return slices.Sorted(maps.Keys(rules)) }

// IsKnown reports whether n can be translated.
func IsKnown(n *gorgonia.Node) bool { return IsLeaf(n) || n.Type() != nil && ruleFor(n).forward != nil }

func ruleFor(n *gorgonia.Node) rule {
	if op := definitionOf(n); op != nil {
		return op.rule()
	}
	r, ok := rules[KindOf(n)]
	if !ok && n.Op() != nil && !isGorgonias(n.Op()) {
		return rule{forward: throughDo, trusted: true}
	}
	return r
}

// site is one use of a rule.
type site struct {
	*Translator
	node  *gorgonia.Node
	op    Fields
	shape ir.Shape // of the result

	// primary says that this is the translation of the node itself, not a repeat for a gradient.
	primary bool
}

// refuse ends the translation with an error that names the node.
func (s site) refuse(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// asFloats is for the operand of an op that the IR has for floats alone.
func (s site) asFloats(x *ir.Node) *ir.Node { return s.Convert(x, ir.Float64) }

// state returns a leaf that each run reads from a tensor inside an op.
func (s site) state(value *tensor.Dense) *ir.Node {
	if s.states[value] == nil {
		shape := ir.Shape(value.Shape().Clone())
		s.states[value] = s.Graph.Leaf(s.leafOp, len(s.Leaves), TypeOf(value.Dtype()), shape)
		s.Leaves = append(s.Leaves, Leaf{State: value, Size: shape.Size()})
	}
	return s.states[value]
}

// write has each run overwrite a tensor inside an op.
func (s site) write(state *tensor.Dense, value *ir.Node) {
	if s.primary {
		s.Writes = append(s.Writes, Write{state, value})
	}
}

// watch returns a switch inside an op. If that is changed, the graph is translated again.
func (s site) watch(flag func() bool) bool {
	s.watches = append(s.watches, watch{flag, flag()})
	return flag()
}
