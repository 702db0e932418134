package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Loop says what [Builder.Scan] runs over. It needs a state or a sequence.
type Loop struct {
	// States are the first values of what each step passes to the next.
	States gorgonia.Nodes

	// Sequences each have a part for every step, along their first axis.
	Sequences gorgonia.Nodes

	// Steps is the length of the sequences. It is needed only if there are none.
	Steps int

	// Count, if set, is one whole number from 0 to Steps, and the run stops after so many steps.
	// The outputs of the others are zeros.
	Count *gorgonia.Node

	// Reverse runs the same steps from the last to the first. Each output stays at its own step.
	Reverse bool
}

// Body declares one step of a loop: from the states, and this step's part of each sequence, to the next
// states and any outputs.
type Body func(states, parts gorgonia.Nodes) (next, outputs gorgonia.Nodes)

// Scan declares a loop. It returns the states after the last step, and each output of all the steps along
// a new first axis. Loops have gradients of any order, and may lie within loops.
//
// The body is declared and compiled once, whatever the number of steps. It may use any node from outside,
// and declare parameters. A random node that it declares draws anew in each step. It cannot call
// [Builder.Update], and its nodes have no value outside it. With random nodes it does not run on
// gorgonia's own machines.
func (b *Builder) Scan(l Loop, body Body) (final, stacked gorgonia.Nodes) {
	final, stacked = make(gorgonia.Nodes, len(l.States)), nil
	b.Try(func() *gorgonia.Node {
		if body == nil {
			return b.Failf("the body of a loop is nil")
		}
		loop := b.beginLoop(l)
		if b.err != nil {
			return nil
		}
		updates := slices.Clone(b.updates)
		loop.Next, loop.Outputs = body(slices.Clone(loop.States), slices.Clone(loop.Sequences))
		stacked = make(gorgonia.Nodes, len(loop.Outputs))
		if !slices.Equal(updates, b.updates) {
			return b.Failf("the body of a loop cannot update a variable, as BatchNorm does in training: pass the value on as a state")
		}
		if b.checkStep(&loop); b.err != nil {
			return nil
		}
		states, outputs, err := translate.Scan(loop)
		copy(final, states)
		copy(stacked, outputs)
		return b.Do(nil, err)
	}, slices.Concat(l.States, l.Sequences)...)

	if b.err != nil {
		return b.placeholders(len(final))[:len(final)], b.placeholders(len(stacked))
	}
	return final, stacked
}

func (b *Builder) beginLoop(l Loop) translate.Loop {
	loop := translate.Loop{Steps: l.Steps, Reverse: l.Reverse, Count: b.adopt(l.Count)}
	given := slices.Concat(l.States, l.Sequences)
	for i, x := range given {
		given[i] = b.adopt(x)
	}
	for _, x := range given[len(l.States):] {
		if loop.Steps == 0 && x.Dims() > 0 {
			loop.Steps = x.Shape()[0]
		}
		if x.Dims() == 0 || x.Shape()[0] != loop.Steps {
			b.Failf("%s cannot be a sequence of a loop of %d steps: its first axis must have that length", translate.Describe(x), loop.Steps)
		}
	}
	switch {
	case len(given) == 0 || loop.Steps < 1:
		b.Failf("a loop needs a sequence, or else a state and a number of steps")
	case loop.Steps > ir.MaxSize:
		b.Failf("a loop can have at most %d steps, not %d", ir.MaxSize, loop.Steps)
	case slices.ContainsFunc(given, func(x *gorgonia.Node) bool { return x.Graph() != b.graph }):
		b.Failf("the states and sequences of a loop must be in one graph, the builder's")
	case loop.Count != nil && translate.ShapeOf(loop.Count).Size() != 1:
		b.Failf("the count of a loop must be one number, but it is %s", translate.Describe(loop.Count))
	}
	loop.First = len(b.graph.AllNodes())
	for i, x := range given {
		given[i] = b.declare(func() (*gorgonia.Node, error) { return translate.Placeholder(x, i >= len(l.States)) }, x)
	}
	loop.States, loop.Sequences = given[:len(l.States)], given[len(l.States):]
	return loop
}

// checkStep checks what the body returned.
func (b *Builder) checkStep(loop *translate.Loop) {
	switch {
	case len(loop.Next) != len(loop.States):
		b.Failf("the body of a loop with %d states must return as many, but it returned %d", len(loop.States), len(loop.Next))
		return
	case slices.Contains(loop.Next, nil) || slices.Contains(loop.Outputs, nil):
		b.Failf("the body of a loop returned nil for a node")
		return
	}
	loop.Next, loop.Outputs = slices.Clone(loop.Next), slices.Clone(loop.Outputs)
	for _, nodes := range []gorgonia.Nodes{loop.Next, loop.Outputs} {
		for i, n := range nodes {
			nodes[i] = b.adopt(n)
		}
	}
	for i, next := range loop.Next {
		if state := loop.States[i]; !translate.ShapeOf(next).Equal(translate.ShapeOf(state)) || next.Dtype() != state.Dtype() {
			b.Failf("state %d of a loop has shape %v and type %v, but its next value is %s and type %v",
				i+1, translate.ShapeOf(state), state.Dtype(), translate.Describe(next), next.Dtype())
		}
	}
}
