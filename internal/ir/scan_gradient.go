package ir

import (
	"fmt"
	"slices"
)

// The gradient of a loop is a loop that runs the other way. Its states are the gradients of the forward
// states, and its sequences are the forward values that it needs. It is a Scan like any other, so it has
// a gradient too.

// backwardLoop is such a loop, for gradients of certain results. It serves every Scan of one forward loop,
// so that those which turn out to be equal are shared.
type backwardLoop struct {
	*Loop
	args  []func(b *backwardScan) *Node   // by slot
	terms [][]func(b *backwardScan) *Node // by slot of the forward loop: they add up to its gradient
}

// backwardScan is one use of a backwardLoop.
type backwardScan struct {
	*Graph
	forward, backward *Node
	grads             []*Node // of the forward results
}

// scanGradients returns the gradient for each argument of a Scan, or nil, given those for some of its results.
func (s *sweep) scanGradients(scan *Node, results []*Node, grads map[*Node]*Node) []*Node {
	g, forward, b := s.Graph, scan.Loop(), &backwardScan{Graph: s.Graph, forward: scan}
	steep := forward.HasSteepSlope() || slices.ContainsFunc(results, func(n *Node) bool { return s.steep[n] })
	for _, arg := range scan.Args {
		s.steep[arg] = s.steep[arg] || steep
	}
	slices.SortFunc(results, func(x, y *Node) int { return int(x.Op)<<24 + x.Slot - int(y.Op)<<24 - y.Slot })
	key := fmt.Sprint(steep)
	for _, result := range results {
		key, b.grads = key+fmt.Sprint(result.Op, result.Slot), append(b.grads, grads[result])
	}
	if forward.gradients == nil {
		forward.gradients = map[string]*backwardLoop{}
	}
	if forward.gradients[key] == nil {
		forward.gradients[key] = differentiateLoop(forward, results, steep)
	}
	loop := forward.gradients[key]

	var args []*Node
	for _, arg := range loop.args {
		args = append(args, arg(b))
	}
	b.backward = g.Scan(loop.Loop, append(args, scan.TripCount())...)
	gradients := make([]*Node, len(loop.terms))
	for slot, terms := range loop.terms {
		for _, term := range terms {
			if sum := gradients[slot]; sum != nil {
				gradients[slot] = g.Map(Add, sum, term(b))
			} else {
				gradients[slot] = term(b)
			}
		}
	}
	return gradients
}

// bind adds an argument that each use works out, and returns the body's node for it.
func (l *backwardLoop) bind(role Role, t Type, shape Shape, arg func(*backwardScan) *Node) *Node {
	input := l.Body.Leaf(Input, len(l.args), t, shape)
	l.args, l.Inputs, l.Roles, l.Next = append(l.args, arg), append(l.Inputs, input), append(l.Roles, role), append(l.Next, nil)
	return input
}

// HasSteepSlope reports whether the body has a root or a power whose slope may be infinite.
func (l *Loop) HasSteepSlope() bool {
	return slices.ContainsFunc(l.Body.Nodes, func(n *Node) bool { return hasSteepSlope(n) || n.Op == Scan && n.Loop().HasSteepSlope() })
}

// differentiateLoop is told whether the gradients that come into a step may be infinite.
func differentiateLoop(forward *Loop, results []*Node, steep bool) *backwardLoop {
	l := &backwardLoop{Loop: &Loop{Steps: forward.Steps, Reverse: !forward.Reverse}, terms: make([][]func(*backwardScan) *Node, len(forward.Inputs))}

	// First the forward step and its gradient are written in one graph. Slots beyond the forward
	// loop's stand for the gradients that come in.
	step := &Graph{}
	for _, n := range forward.Body.Nodes {
		twin := *n
		twin.Args = lookUp(step.Nodes, n.Args)
		step.Add(twin)
	}
	inputs := lookUp(step.Nodes, forward.Inputs)
	s := newSweep(step, 0, inputs...)
	type incoming struct {
		role Role
		arg  func(*backwardScan) *Node
	}
	var incomings []incoming
	receive := func(role Role, of *Node, arg func(*backwardScan) *Node) *Node {
		grad := step.Leaf(Input, len(inputs)+len(incomings), of.Type, of.Shape)
		incomings = append(incomings, incoming{role, arg})
		s.add(step.Nodes[of.ID], grad)
		s.steep[step.Nodes[of.ID]] = steep
		return grad
	}
	carried := make([]*Node, len(inputs)) // by slot: the gradient of a state's next value
	for slot, next := range forward.Next {
		if next == nil || !inputs[slot].Type.HasGradient() {
			continue
		}
		given := slices.IndexFunc(results, func(n *Node) bool { return n.Op == Final && n.Slot == slot })
		carried[slot] = receive(State, next, func(b *backwardScan) *Node {
			if given < 0 {
				return b.Const(0, next.Shape...)
			}
			return b.grads[given]
		})
	}
	for i, result := range results {
		if result.Op == Stack {
			receive(Sequence, result.InBody(), func(b *backwardScan) *Node { return b.grads[i] })
		}
	}
	s.run()

	// Then the gradient is copied to the body, and reads the forward values from outside.
	l.Body = &Graph{}
	copies := make([]*Node, len(step.Nodes))
	var copyOf func(n *Node) *Node
	copyOf = func(n *Node) *Node {
		isForward := n.ID < len(forward.Body.Nodes)
		switch {
		case copies[n.ID] != nil:
		case n.Op == Input && !isForward:
			in := incomings[n.Slot-len(inputs)]
			copies[n.ID] = l.bind(in.role, n.Type, n.Shape, in.arg)
		case n.Op == Input && forward.Roles[n.Slot] != State:
			copies[n.ID] = l.bind(forward.Roles[n.Slot], n.Type, n.Shape, func(b *backwardScan) *Node { return b.forward.Args[n.Slot] })
		case isForward && isWorthKeeping(n, forward):
			copies[n.ID] = l.bind(Sequence, n.Type, n.Shape, func(b *backwardScan) *Node { return b.Stack(b.forward, forward.Body.Nodes[n.ID]) })
		default:
			twin := *n
			twin.Args = make([]*Node, len(n.Args))
			for i, arg := range n.Args {
				twin.Args[i] = copyOf(arg)
			}
			copies[n.ID] = l.Body.Add(twin)
		}
		return copies[n.ID]
	}
	for slot, input := range inputs {
		switch sum := s.sums[input]; {
		case carried[slot] != nil:
			if sum == nil {
				sum = step.Const(0, input.Shape...)
				copies = append(copies, nil)
			}
			state, next := copyOf(carried[slot]), copyOf(sum)
			l.Next[state.Slot] = next
			l.terms[slot] = append(l.terms[slot], func(b *backwardScan) *Node { return b.Final(b.backward, state) })
		case sum == nil:
		case forward.Roles[slot] == Sequence:
			grad := copyOf(sum)
			l.terms[slot] = append(l.terms[slot], func(b *backwardScan) *Node { return b.Stack(b.backward, grad) })
		default:
			l.terms[slot] = l.overAllSteps(copyOf(sum), input.Shape)
		}
	}
	return l
}

// isWorthKeeping reports whether the gradient should read a forward node's value, rather than compute it again.
func isWorthKeeping(n *Node, forward *Loop) bool {
	switch n.Op {
	case Const, Literal, Copy, Stop, Broadcast, Reshape, Neg, Scan:
		return false
	}
	return !n.Op.IsComparison() && forward.ChangesByStep()[n.ID]
}

// overAllSteps returns terms of the given shape that add up to the sum of a body's node over the steps.
// The gradients of weights, biases and embeddings are each made at once after the loop, from stacked rows.
// Any other is added up in a state.
func (l *backwardLoop) overAllSteps(n *Node, shape Shape) []func(*backwardScan) *Node {
	rows := func(b *backwardScan, n *Node) *Node {
		stack := b.Stack(b.backward, n)
		return b.Reshape(stack, append(Shape{stack.Shape[:2].Size()}, stack.Shape[2:]...))
	}
	var term func(b *backwardScan) *Node
	switch {
	case n.Op == Reshape:
		return l.overAllSteps(n.Args[0], shape)
	case n.Op == Add && n.Args[0].Shape.Equal(n.Args[1].Shape):
		return append(l.overAllSteps(n.Args[0], shape), l.overAllSteps(n.Args[1], shape)...)
	case n.Op == MatMul && n.TransA && !n.TransB:
		term = func(b *backwardScan) *Node { return b.MatMul(rows(b, n.Args[0]), rows(b, n.Args[1]), true, false) }
	case n.Op == Sum && n.Axis == 0:
		term = func(b *backwardScan) *Node { return b.Reduce(Sum, rows(b, n.Args[0]), 0) }
	case n.Op == Scatter && n.Axis == 0:
		raised := l.Body.Map(Add, n.Args[1], l.Body.ConstLike(n.Args[1], 1, nil))
		term = func(b *backwardScan) *Node {
			indices := b.Stack(b.backward, n.Args[1])
			if !b.backward.RunsEveryStep() { // a step that is not run reads no row, not even row 0
				indices = b.Map(Sub, b.Stack(b.backward, raised), b.ConstLike(indices, 1, nil))
			}
			return b.Scatter(b.Stack(b.backward, n.Args[0]), indices, 0, n.Shape)
		}
	default:
		total := l.bind(State, n.Type, n.Shape, func(b *backwardScan) *Node { return b.Const(0, n.Shape...) })
		l.Next[total.Slot] = l.Body.Map(Add, total, n)
		term = func(b *backwardScan) *Node { return b.Final(b.backward, total) }
	}
	return []func(*backwardScan) *Node{func(b *backwardScan) *Node { return b.Reshape(term(b), shape) }}
}
