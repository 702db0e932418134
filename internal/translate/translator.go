// Package translate turns gorgonia graphs into the compiler's IR. It is the only code that reads
// gorgonia's insides. One table has a rule for each op. A rule gives only the forward computation, from
// which ir.Pullback derives gradients of any order, and it chooses no algorithm.
package translate

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Translator builds one IR graph.
type Translator struct {
	*ir.Graph
	Leaves []Leaf // by slot
	Writes []Write
	Stream *Stream // of the random ops, which are refused if it is nil

	// Unrolls has every step of a loop written out, for a reader that must see each value.
	Unrolls bool

	leafOp  ir.Op
	nodes   map[*gorgonia.Node]*ir.Node
	states  map[*tensor.Dense]*ir.Node
	draws   map[*gorgonia.Node]*ir.Node
	steep   map[*gorgonia.Node]bool  // the gradients that an infinite slope may reach
	places  map[*gorgonia.Node]int64 // of the random nodes
	watches []watch
	bodies  map[*scanOp]*body
	sources []*gorgonia.Node // by the ID of the IR node that each gave rise to

	// drawOutside is set within the body of a loop, which gets its random numbers as a sequence.
	drawOutside func(n *gorgonia.Node, shape ir.Shape, from noiseSource) *ir.Node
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
		steep: map[*gorgonia.Node]bool{}, bodies: map[*scanOp]*body{}, places: map[*gorgonia.Node]int64{},
	}
}

// Leaf gives n the next slot, whether or not it is a leaf in gorgonia's graph.
func (t *Translator) Leaf(op ir.Op, n *gorgonia.Node) {
	t.nodes[n] = t.Graph.Leaf(op, len(t.Leaves), TypeOf(n.Dtype()), ShapeOf(n))
	t.Leaves = append(t.Leaves, Leaf{Node: n, Size: ShapeOf(n).Size()})
}

// Of returns the translation of n, if it has one yet.
func (t *Translator) Of(n *gorgonia.Node) *ir.Node { return t.nodes[n] }

// SourceOf returns the gorgonia node whose rule first made a node of the translator's own graph, or nil.
func (t *Translator) SourceOf(n *ir.Node) *gorgonia.Node {
	if n.ID < len(t.sources) {
		return t.sources[n.ID]
	}
	return nil
}

// Translate translates the roots and all that they need.
func (t *Translator) Translate(roots ...*gorgonia.Node) error {
	for _, n := range operandsFirstUpTo(func(n *gorgonia.Node) bool { return t.nodes[n] != nil }, roots) {
		if t.nodes[n] != nil {
			continue
		}
		if err := FindFailure(n); err != nil {
			return err
		}
		if err := t.translate(n); err != nil {
			return err
		}
		for len(t.sources) < len(t.Nodes) {
			t.sources = append(t.sources, n)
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
		switch r := recover().(type) {
		case nil:
		case ir.Misfit:
			err = fmt.Errorf("%s does not fit its operands, %s", Describe(n), describeAll(Children(n)))
		default:
			err = fmt.Errorf("cannot compile %s: %v", Describe(n), r)
		}
	}()
	if !IsKnown(n) {
		return fmt.Errorf("the op %s is not supported: it is used in %s", KindOf(n), Describe(n))
	}
	if CheckDtype(n.Dtype()) != nil {
		return fmt.Errorf("%s is %v, but only %v are supported", Describe(n), n.Dtype(), dtypes)
	}
	if IsLeaf(n) {
		t.Leaf(t.leafOp, n)
		return nil
	}
	var args []*ir.Node
	for _, child := range Children(n) {
		args = append(args, t.nodes[child])
	}
	first := len(t.Nodes)
	t.nodes[n] = t.apply(n, args, true)
	t.nodes[n] = t.guardGradient(n, first)
	return nil
}

// apply translates n's op on any arguments of the shapes of n's operands.
func (t *Translator) apply(n *gorgonia.Node, args []*ir.Node, primary bool) *ir.Node {
	s := site{Translator: t, node: n, op: FieldsOf(n), shape: ShapeOf(n), primary: primary}
	result := ruleFor(n).forward(s, slices.Clone(args))
	if result.Shape.Size() != s.shape.Size() {
		s.refuse("it does not fit its operands, which give shape %v", result.Shape)
	}
	return t.Reshape(t.Convert(result, TypeOf(n.Dtype())), s.shape)
}

// IsLeaf reports whether n's value is read from n at each run.
func IsLeaf(n *gorgonia.Node) bool { return n.Op() == nil || KindOf(n) == "constantTensor" }

// OperandsFirst lists the roots and all that they are computed from, each after its operands.
func OperandsFirst(roots ...*gorgonia.Node) gorgonia.Nodes {
	return operandsFirstUpTo(func(*gorgonia.Node) bool { return false }, roots)
}

// operandsFirstUpTo does not go on to the operands of the nodes that isEnd picks.
func operandsFirstUpTo(isEnd func(*gorgonia.Node) bool, roots gorgonia.Nodes) gorgonia.Nodes {
	var order gorgonia.Nodes
	seen := map[*gorgonia.Node]bool{}
	var visit func(nodes gorgonia.Nodes)
	visit = func(nodes gorgonia.Nodes) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				if !isEnd(n) {
					visit(Children(n))
				}
				order = append(order, n)
			}
		}
	}
	visit(roots)
	return order
}
