package translate

import (
	"errors"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/passes"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// The body of a loop is declared once, in the same gorgonia graph, on placeholders for one step's values.
// A gorgonia node has one value, so a loop's node has all its results of one precision end to end in a vector, and
// further nodes slice that. The IR sees through both.

// Loop is a loop whose body has been declared.
type Loop struct {
	Steps   int
	Reverse bool
	Count   *gorgonia.Node // nil for every step

	States, Sequences gorgonia.Nodes // placeholders
	Next, Outputs     gorgonia.Nodes
	First             int // how many nodes the graph had before the placeholders
}

// Placeholder declares the value within a loop of a state that starts as x or, for a sequence, of x's part
// for one step.
func Placeholder(x *gorgonia.Node, isSequence bool) (*gorgonia.Node, error) {
	op := &definedOp{name: "loopState", shape: ShapeOf(x), dtype: x.Dtype(), isPlaceholder: true}
	if isSequence {
		op.name, op.shape = "loopStep", op.shape[1:]
	}
	op.forward = func(s site, _ []*ir.Node) *ir.Node {
		s.refuse("it has a value only within the body of its loop, so return it from there")
		return nil
	}
	return op.applyTo(x)
}

// loopGroup marks the nodes that have no value of their own: those of a body, and the vector of its results.
const loopGroup = "loop"

// IsWithinLoop reports whether n is one of those.
func IsWithinLoop(n *gorgonia.Node) bool { return InGroup(n, loopGroup) }

// BodyOf returns what the body of a loop's node gives in each step, and nil for any other node.
func BodyOf(n *gorgonia.Node) gorgonia.Nodes {
	if op := definitionOf(n); op != nil && op.loop != nil {
		return slices.Concat(op.loop.Next, op.loop.Outputs)
	}
	return nil
}

// scanOp is what the nodes of one loop share.
type scanOp struct {
	Loop
	inBody     map[*gorgonia.Node]bool
	invariants gorgonia.Nodes
	drawers    gorgonia.Nodes // the nodes of the body that draw random numbers, and its loops that do
}

// loopOf returns nil unless n is the node of a loop.
func loopOf(n *gorgonia.Node) *scanOp {
	if op := definitionOf(n); op != nil {
		return op.loop
	}
	return nil
}

// SetTraining passes the mode on to a loop's body, which a subgraph or a copy has no nodes of.
func (op *definedOp) SetTraining(training bool) error {
	if op.loop == nil {
		return nil
	}
	return SetTraining(op.loop.drawers, training)
}

// SetTraining switches each op that has a training mode.
func SetTraining(nodes gorgonia.Nodes, training bool) (err error) {
	for _, n := range nodes {
		if op, ok := n.Op().(gorgonia.TrainModeOp); ok {
			err = errors.Join(err, op.SetTraining(training))
		}
	}
	return err
}

// Scan declares the final states of a loop, and its outputs stacked along a new first axis.
func Scan(l Loop) (final, stacked gorgonia.Nodes, err error) {
	op := newScanOp(l)
	var operands gorgonia.Nodes
	for _, placeholder := range slices.Concat(l.States, l.Sequences) {
		operands = append(operands, Children(placeholder)[0])
	}
	operands = append(operands, op.invariants...)
	var steady []int
	if l.Count != nil {
		steady, operands = []int{len(operands)}, append(operands, l.Count)
	}
	declare := func(shape ir.Shape, dtype tensor.Dtype, results []int) (*gorgonia.Node, error) {
		if err := ir.CheckSize(shape); err != nil {
			return nil, err
		}
		node := &definedOp{name: "scan", shape: shape, dtype: dtype, loop: op, steady: steady, flat: steady}
		node.forward = func(s site, args []*ir.Node) *ir.Node { return s.scan(op, args, results) }
		return node.applyTo(operands...)
	}

	inBody := slices.Concat(l.States, l.Outputs)
	results, shapes := make(gorgonia.Nodes, len(inBody)), make([]ir.Shape, len(inBody))
	floats, sizes := map[tensor.Dtype][]int{}, map[tensor.Dtype]int{}
	for i, n := range inBody {
		shapes[i] = ShapeOf(n)
		if i >= len(l.States) {
			shapes[i] = append(ir.Shape{l.Steps}, shapes[i]...)
		}
		if IsFloat(n.Dtype()) {
			floats[n.Dtype()] = append(floats[n.Dtype()], i)
			sizes[n.Dtype()] += shapes[i].Size()
		} else if results[i], err = declare(shapes[i], n.Dtype(), []int{i}); err != nil {
			return nil, nil, err
		}
	}
	for _, dtype := range dtypes {
		if floats[dtype] == nil {
			continue
		}
		all, err := declare(ir.Shape{sizes[dtype]}, dtype, floats[dtype])
		if err != nil {
			return nil, nil, err
		}
		AddToGroup(all, loopGroup)
		start := 0
		for _, i := range floats[dtype] {
			span := ir.Span{Start: start, Count: shapes[i].Size(), Step: 1}
			piece := func(g *ir.Graph, args []*ir.Node) *ir.Node {
				return g.Reshape(g.Slice(args[0], ir.Spans{span}), shapes[i])
			}
			if results[i], err = Define("scanResult", all.Dtype(), piece, all); err != nil {
				return nil, nil, err
			}
			start += span.Count
		}
	}
	return results[:len(l.States):len(l.States)], results[len(l.States):], nil
}

// newScanOp finds the body: what depends on a placeholder, or draws new numbers in each step.
func newScanOp(l Loop) *scanOp {
	op := &scanOp{Loop: l, inBody: map[*gorgonia.Node]bool{}}
	placeholders := slices.Concat(l.States, l.Sequences)
	isInBody := func(n *gorgonia.Node) bool { return op.inBody[n] }
	for _, n := range placeholders[0].Graph().AllNodes()[l.First:] {
		draws := isDrawer(n) || loopOf(n) != nil && len(loopOf(n).drawers) > 0
		if draws {
			op.drawers = append(op.drawers, n)
		}
		if draws || slices.Contains(placeholders, n) || slices.ContainsFunc(Children(n), isInBody) {
			op.inBody[n] = true
			AddToGroup(n, loopGroup)
		}
	}
	isOutside := func(n *gorgonia.Node) bool { return !op.inBody[n] || slices.Contains(placeholders, n) }
	for _, n := range operandsFirstUpTo(isOutside, slices.Concat(l.Next, l.Outputs)) {
		if !op.inBody[n] && KindOf(n) != "constantScalar" {
			op.invariants = append(op.invariants, n)
		}
	}
	return op
}

// body is the translation of a loop's body.
type body struct {
	*ir.Loop
	outputs []*ir.Node
	noise   []*ir.Node // the further sequences, of the numbers that it draws
}

// scan returns some results of a loop, end to end.
func (s site) scan(op *scanOp, args []*ir.Node, wanted []int) *ir.Node {
	if s.bodies[op] == nil {
		s.bodies[op] = s.translateBody(op)
	}
	b, count := s.bodies[op], s.Const(float64(op.Steps))
	if op.Count != nil {
		args, count = args[:len(args)-1], args[len(args)-1]
		count = s.Index(count, ir.Bounds{Name: "the trip count of a loop", Shape: ir.Shape{op.Steps + 1}, Axis: ir.NoAxis})
	}
	scan := s.Scan(b.Loop, slices.Concat(args, b.noise, []*ir.Node{s.Convert(count, ir.Int64)})...)
	var parts []*ir.Node
	for _, i := range wanted {
		var result *ir.Node
		if i < len(op.States) {
			result = s.Final(scan, b.Inputs[i])
		} else {
			result = s.Stack(scan, b.outputs[i-len(op.States)])
		}
		if s.Unrolls {
			result = s.Unroll(result)
		}
		parts = append(parts, s.Reshape(result, ir.Shape{result.Shape.Size()}))
	}
	return s.Concat(0, parts...)
}

func (s site) translateBody(op *scanOp) *body {
	b, inner := &body{Loop: &ir.Loop{Steps: op.Steps, Reverse: op.Reverse}}, New(ir.Input, s.Stream)
	for role, nodes := range []gorgonia.Nodes{ir.State: op.States, ir.Sequence: op.Sequences, ir.Invariant: op.invariants} {
		for _, n := range nodes {
			inner.Leaf(ir.Input, n)
			b.Roles, b.Inputs = append(b.Roles, ir.Role(role)), append(b.Inputs, inner.Of(n))
		}
	}
	inner.drawOutside = func(n *gorgonia.Node, shape ir.Shape, from noiseSource) *ir.Node {
		input := inner.Graph.Leaf(ir.Input, len(b.Inputs), ir.Untyped, shape)
		b.noise = append(b.noise, s.drawSteps(n, op.Steps, shape, from))
		b.Roles, b.Inputs = append(b.Roles, ir.Sequence), append(b.Inputs, input)
		return input
	}
	if err := inner.Output(slices.Concat(op.Next, op.Outputs)...); err != nil {
		s.refuse("%v", err)
	}
	if len(inner.states) > 0 {
		s.refuse("an op in its body keeps statistics of its own, as gorgonia.BatchNorm does")
	}
	s.watches = append(s.watches, inner.watches...)

	// Its gradient will see the forward values only as inputs, too late to stabilise the two together.
	inner.Outputs = append(inner.Outputs, b.Inputs...)
	b.Body = passes.Stabilise(inner.Graph)
	results := len(op.Next) + len(op.Outputs)
	b.outputs, b.Inputs = b.Body.Outputs[len(op.Next):results], b.Body.Outputs[results:]
	b.Next = make([]*ir.Node, len(b.Inputs))
	copy(b.Next, b.Body.Outputs[:len(op.Next)])
	b.Body.Outputs = nil
	return b
}

// drawSteps returns the numbers that a node of a body draws in all the steps. They are drawn row by row,
// as outside a loop, so that a rank's part of a batch gets the same ones as in the whole batch.
func (s site) drawSteps(n *gorgonia.Node, steps int, shape ir.Shape, from noiseSource) *ir.Node {
	if s.Stream == nil {
		s.refuse("its body draws random numbers, which only graph.NewMachine keeps")
	}
	rows := 1
	if len(shape) > 0 {
		rows = shape[0]
	}
	byRow := s.drawFor(n, ir.Shape{rows, steps, shape.Size() / rows}, from)
	return s.Reshape(s.Permute(byRow, 1, 0, 2), append(ir.Shape{steps}, shape...))
}
