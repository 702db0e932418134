// Package translate turns gorgonia graphs into the compiler's IR. It is the only code that reads
// gorgonia's insides. Each family of ops has a file that adds its rules to one table; a rule gives
// only the forward computation, from which ir.Pullback derives gradients of any order.
package translate

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Translator builds one IR graph. The IR has no types: whole numbers and truth values are numbers
// like any other, in the precision that the graph is compiled for.
type Translator struct {
	*ir.Graph
	Leaves []Leaf // by slot
	Writes []Write
	Stream *Stream // of the random ops, which are refused if it is nil

	leafOp  ir.Op
	nodes   map[*gorgonia.Node]*ir.Node
	states  map[*tensor.Dense]*ir.Node
	draws   map[*gorgonia.Node]*ir.Node
	steep   map[*gorgonia.Node]bool // the gradients that an infinite slope may reach
	drawers []int64                 // the IDs of the graph's random nodes, ascending
	watches []watch
}

// Leaf is where the value of a slot comes from: a node, or else a tensor inside an op.
type Leaf struct {
	Node  *gorgonia.Node
	State *tensor.Dense
	Size  int
}

// Write asks for a tensor inside an op, such as a running mean, to be overwritten after each run.
type Write struct {
	State *tensor.Dense
	Value *ir.Node
}

type watch struct {
	flag func() bool
	was  bool
}

// New returns a translator in which a leaf becomes leafOp, unless [Translator.Leaf] says otherwise.
func New(leafOp ir.Op, stream *Stream) *Translator {
	return &Translator{
		Graph: &ir.Graph{}, Stream: stream, leafOp: leafOp,
		nodes: map[*gorgonia.Node]*ir.Node{}, states: map[*tensor.Dense]*ir.Node{}, draws: map[*gorgonia.Node]*ir.Node{},
		steep: map[*gorgonia.Node]bool{},
	}
}

// Leaf gives n the next slot, whether or not it is a leaf in gorgonia's graph.
func (t *Translator) Leaf(op ir.Op, n *gorgonia.Node) {
	t.nodes[n] = t.Graph.Leaf(op, len(t.Leaves), ShapeOf(n))
	t.Leaves = append(t.Leaves, Leaf{Node: n, Size: ShapeOf(n).Size()})
}

// Of returns the translation of n, if it has one yet.
func (t *Translator) Of(n *gorgonia.Node) *ir.Node { return t.nodes[n] }

// Translate translates the roots and all that they need.
func (t *Translator) Translate(roots ...*gorgonia.Node) error {
	for _, n := range OperandsFirst(roots...) {
		if t.nodes[n] != nil {
			continue
		}
		if err := FindFailure(n); err != nil {
			return err
		}
		if err := t.translate(n); err != nil {
			return err
		}
	}
	return nil
}

// Output makes the nodes outputs of the IR graph, translating them if need be.
func (t *Translator) Output(nodes ...*gorgonia.Node) error {
	if err := t.Translate(nodes...); err != nil {
		return err
	}
	for _, n := range nodes {
		t.Outputs = append(t.Outputs, t.nodes[n])
	}
	return nil
}

// IsCurrent reports whether the switches in the ops, such as their training mode, still stand as
// they did in the translation.
func (t *Translator) IsCurrent() bool {
	return !slices.ContainsFunc(t.watches, func(w watch) bool { return w.flag() != w.was })
}

func (t *Translator) translate(n *gorgonia.Node) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("cannot compile %s: %v", Describe(n), r)
		}
	}()
	if !IsKnown(n) {
		return fmt.Errorf("the op %s is not supported: it is used in %s", KindOf(n), Describe(n))
	}
	if !slices.Contains(dtypes, n.Dtype()) {
		return fmt.Errorf("%s is %v, but only %v are supported", Describe(n), n.Dtype(), dtypes)
	}
	if IsLeaf(n) {
		t.Leaf(t.leafOp, n)
		return nil
	}
	var args []*ir.Node
	var operands []string
	for _, child := range Children(n) {
		args = append(args, t.nodes[child])
	}
	checked := len(t.Nodes)
	t.nodes[n] = t.apply(n, args, true)
	if t.Verify(checked) == nil {
		t.nodes[n] = t.guardGradient(n, checked)
		return nil
	}
	for _, child := range Children(n) {
		operands = append(operands, Describe(child))
	}
	return fmt.Errorf("%s does not fit its operands %q", Describe(n), operands)
}

// apply translates n's op on any arguments of the shapes of n's operands.
func (t *Translator) apply(n *gorgonia.Node, args []*ir.Node, primary bool) *ir.Node {
	s := site{Translator: t, node: n, op: FieldsOf(n), shape: ShapeOf(n), primary: primary}
	result := ruleFor(n).forward(s, slices.Clone(args))
	if result.Shape.Size() != s.shape.Size() {
		s.refuse("it does not fit its operands, which give shape %v", result.Shape)
	}
	return t.Reshape(result, s.shape)
}

// IsLeaf reports whether n's value is read from n at each run.
func IsLeaf(n *gorgonia.Node) bool { return n.Op() == nil || KindOf(n) == "constantTensor" }

// OperandsFirst lists the roots and all that they are computed from, each after its operands.
func OperandsFirst(roots ...*gorgonia.Node) gorgonia.Nodes {
	var order gorgonia.Nodes
	seen := map[*gorgonia.Node]bool{}
	var visit func(nodes gorgonia.Nodes)
	visit = func(nodes gorgonia.Nodes) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				visit(Children(n))
				order = append(order, n)
			}
		}
	}
	visit(roots)
	return order
}
