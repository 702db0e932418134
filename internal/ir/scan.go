package ir

import (
	"fmt"
	"slices"
)

// Role is what an argument of a Scan is to its body.
type Role uint8

// The roles.
const (
	State     Role = iota // the first value of something that each step passes to the next
	Sequence              // has a part for each step, along its first axis
	Invariant             // the same in every step
)

// Loop is the attribute of a Scan. The body's Input in each slot stands for the Scan's argument of that
// number. One further argument, the last, is the trip count: the loop runs the steps below that.
//
// Any node of the body can be a result, so a gradient needs no second forward loop to keep its values.
type Loop struct {
	Body    *Graph
	Inputs  []*Node // by slot
	Roles   []Role  // by slot
	Next    []*Node // by slot: a state's value in the next step
	Steps   int     // the most that the trip count may be, and the length of each sequence and Stack
	Reverse bool    // the steps run from the last to the first

	gradients map[string]*backwardLoop // by the results that have a gradient
	changes   []bool                   // see ChangesByStep
}

func (l *Loop) appendKey(key []byte) []byte { return appendAddress(key, l) }

// Loop returns that of a Scan.
func (n *Node) Loop() *Loop { return n.Attr.(*Loop) }

// TripCount returns the last argument of a Scan.
func (n *Node) TripCount() *Node { return n.Args[len(n.Args)-1] }

// RunsEveryStep reports whether a Scan's trip count is known to be its number of steps.
func (n *Node) RunsEveryStep() bool { return n.TripCount().Is(float64(n.Loop().Steps)) }

// CheckTripCount returns an error if the loop cannot run so many steps.
func (l *Loop) CheckTripCount(count int64) error {
	if count < 0 || count > int64(l.Steps) {
		return fmt.Errorf("a loop of at most %d steps has a trip count of %d", l.Steps, count)
	}
	return nil
}

// StepAt returns the step that is run i'th.
func (l *Loop) StepAt(i, count int) int {
	if l.Reverse {
		return count - 1 - i
	}
	return i
}

// ChangesByStep says, by ID, which nodes of the body depend on a state or a sequence.
func (l *Loop) ChangesByStep() []bool {
	if len(l.changes) != len(l.Body.Nodes) {
		l.changes = make([]bool, len(l.Body.Nodes))
		for _, n := range l.Body.Nodes {
			l.changes[n.ID] = n.Op == Input && l.Roles[n.Slot] != Invariant || slices.Contains(lookUp(l.changes, n.Args), true)
		}
	}
	return l.changes
}

// LoopBuilder makes a Scan. Each method takes a node of the outer graph and returns one of the body.
type LoopBuilder struct {
	*Loop
	outer *Graph
	args  []*Node
}

// NewLoop starts a loop with an empty body.
func (g *Graph) NewLoop(steps int, reverse bool) *LoopBuilder {
	return &LoopBuilder{Loop: &Loop{Body: &Graph{}, Steps: steps, Reverse: reverse}, outer: g}
}

// Bind adds an argument. A state's next value is the state itself until [LoopBuilder.SetNext].
func (b *LoopBuilder) Bind(role Role, arg *Node) *Node {
	for slot, known := range b.args {
		if known == arg && b.Roles[slot] == role && role != State {
			return b.Inputs[slot]
		}
	}
	shape := arg.Shape
	if role == Sequence {
		shape = shape[1:]
	}
	input := b.Body.Leaf(Input, len(b.args), max(Untyped, arg.Type), shape) // a state may start as a truth value
	b.args, b.Inputs, b.Roles, b.Next = append(b.args, arg), append(b.Inputs, input), append(b.Roles, role), append(b.Next, nil)
	if role == State {
		b.SetNext(input, input)
	}
	return input
}

// SetNext says what a state is in the next step.
func (b *LoopBuilder) SetNext(state, next *Node) { b.Next[state.Slot] = next }

// Close adds the Scan. A nil trip count means every step.
func (b *LoopBuilder) Close(count *Node) *Node {
	if count == nil {
		count = b.outer.Const(float64(b.Steps))
	}
	return b.outer.Scan(b.Loop, append(b.args, b.outer.Convert(count, Int64))...)
}

// Scan adds a loop on the given arguments.
func (g *Graph) Scan(l *Loop, args ...*Node) *Node {
	return g.Make(Node{Op: Scan, Attr: l, Args: args})
}

// Final adds the value of a state, an Input of the body, after a Scan.
func (g *Graph) Final(scan, state *Node) *Node {
	return g.Make(Node{Op: Final, Args: []*Node{scan}, Slot: state.Slot, Type: state.Type, Shape: state.Shape})
}

// Stack adds the values of a node of the body in all the steps of a Scan. Those not run are zeros.
func (g *Graph) Stack(scan, n *Node) *Node {
	shape := append(Shape{scan.Loop().Steps}, n.Shape...)
	switch {
	case n.Op == Input && scan.Loop().Roles[n.Slot] == Sequence && scan.RunsEveryStep():
		return scan.Args[n.Slot]
	case n.Op == Reshape:
		return g.Reshape(g.Stack(scan, n.Args[0]), shape)
	}
	return g.Make(Node{Op: Stack, Args: []*Node{scan}, Slot: n.ID, Type: n.Type, Shape: shape})
}

// InBody returns the node of the body that a Final or a Stack has the values of.
func (n *Node) InBody() *Node {
	l := n.Args[0].Loop()
	if n.Op == Final {
		return l.Inputs[n.Slot]
	}
	return l.Body.Nodes[n.Slot]
}

// A back end may reshape a loop's arguments and results, so only their sizes must fit.

func scanShape(n *Node) (Shape, bool) {
	l := n.Loop()
	if len(n.Args) != len(l.Inputs)+1 || n.TripCount().Shape.Size() != 1 || !n.TripCount().Type.IsInteger() {
		return nil, false
	}
	for slot, input := range l.Inputs {
		size, next := input.Shape.Size(), l.Next[slot]
		if l.Roles[slot] == Sequence {
			size *= l.Steps
		}
		if next != nil && (!next.Shape.Equal(input.Shape) || next.Type.IsInteger() != input.Type.IsInteger()) || n.Args[slot].Shape.Size() != size {
			return nil, false
		}
	}
	return n.Shape, true
}

func resultShape(n *Node) (Shape, bool) {
	size := n.InBody().Shape.Size()
	if n.Op == Stack {
		size *= n.Args[0].Loop().Steps
	}
	return n.Shape, n.Shape.Size() == size
}
