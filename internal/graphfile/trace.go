package graphfile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Declaration declares a function's inputs with b.Floats and b.Ints, and returns its outputs by name.
type Declaration = func(b *graph.Builder) map[string]*gorgonia.Node

// trace is a function's IR at one size: what a declaration gives, and what a [Graph] is built into.
type trace struct {
	inputs, outputs []Port // the outputs have no shapes yet
	lengths         []int  // of the symbols

	graph   *ir.Graph     // has the outputs, and an Input whose slot is each input's place
	leaves  map[int]*leaf // by the slot of each Variable
	updates []assignment
}

// leaf is what a Variable holds: a weight or a state by its name, or else a constant.
type leaf struct {
	weight, state string
	constant      ir.Value
}

// assignment is an [Update] among the nodes of a trace.
type assignment struct{ state, next *ir.Node }

// elements returns those of a literal or a constant.
func (t *trace) elements(n *ir.Node) ir.Value {
	if n.Op == ir.Literal {
		return n.Attr.(*ir.Elements).Value
	}
	return t.leaves[n.Slot].constant
}

// newTrace declares a function at some lengths, and translates it.
func newTrace(params *graph.Params, declare Declaration, lengthOf func(symbol string) int) (_ *trace, err error) {
	defer translate.Recover(&err)
	b := graph.NewBuilder(params, graph.Predicting)
	b.SetLengths(lengthOf)
	var outputs map[string]*gorgonia.Node
	b.Try(func() *gorgonia.Node {
		outputs = declare(b)
		return nil
	})
	must(b.Err())
	must(translate.SetTraining(b.Graph().AllNodes(), false))
	translator := translate.New(ir.Variable, &translate.Stream{})
	t := &trace{graph: translator.Graph, leaves: map[int]*leaf{}}
	for _, input := range b.BatchInputs() {
		translator.Leaf(ir.Input, input.Node)
		t.inputs = append(t.inputs, Port{input.Name, kindOf(input.Node), append([]string{}, input.Axes...)})
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if outputs[name] == nil {
			return nil, fmt.Errorf("it returned nil for %q", name)
		}
		must(translator.Output(outputs[name]))
		t.outputs = append(t.outputs, Port{Name: name, Type: kindOf(outputs[name])})
	}
	states, next := b.States()
	for i, state := range states {
		if next[i] != nil {
			must(translator.Translate(state, next[i]))
			t.updates = append(t.updates, assignment{translator.Of(state), translator.Of(next[i])})
		}
	}
	weights := append(b.Params(), b.Buffers()...)
	if i := slices.IndexFunc(weights, b.Updates); i >= 0 {
		return nil, fmt.Errorf("it updates %q, but a saved function may update only its states", weights[i].Name())
	}
	for slot := len(t.inputs); slot < len(translator.Leaves); slot++ {
		t.leaves[slot] = newLeaf(translator.Leaves[slot], weights, states)
	}
	return t, nil
}

func newLeaf(l translate.Leaf, weights, states gorgonia.Nodes) *leaf {
	switch n := l.Node; {
	case n == nil:
		failf("an op keeps statistics of its own, as gorgonia.BatchNorm does")
	case slices.Contains(weights, n):
		return &leaf{weight: n.Name()}
	case slices.Contains(states, n):
		return &leaf{state: n.Name()}
	case n.IsVar():
		failf("%s is neither an input of the batch, a parameter nor a state", translate.Describe(n))
	}
	value, err := translate.ReadLeaf(l, ir.Value{})
	must(err)
	return &leaf{constant: value}
}

// The types of ports.
const (
	Floats = "float"
	Ints   = "int"
)

func kindOf(n *gorgonia.Node) string {
	if translate.TypeOf(n.Dtype()).IsInteger() {
		return Ints
	}
	return Floats
}
