package compile

import (
	"cmp"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// The body of a loop is compiled once, as a plan whose variables are the loop's arguments and results.
// A sequence and a stack are windows that slide from step to step.

// These say, as its Axis, how a Variable of a loop's body differs from a weight.
const (
	changesByStep = 1 << iota // so a loop within the body cannot point at it
	liesByRows
)

func variableKind(role ir.Role, l *layout) int {
	switch {
	case role == ir.Invariant:
		return 0
	case l.across == l.panel:
		return changesByStep | liesByRows
	}
	return changesByStep
}

// loop is the code of a Scan.
type loop[T Float] struct {
	*ir.Loop
	slider[T]
	outer, inner *Plan[T]
	tripCount    *Matrix[T]
	states       []carriedState[T]
	stacks       []*Matrix[T]
	count        int // of the run under way
}

type carriedState[T Float] struct{ initial, current, final *Matrix[T] }

// newLoop takes the stage of a Scan, whose other nodes are its results.
func (p *Plan[T]) newLoop(s *stage) (*loop[T], error) {
	scan := s.head
	l := &loop[T]{Loop: scan.Loop(), slider: slider[T]{steps: scan.Loop().Steps}, outer: p, tripCount: p.mem.of[scan.TripCount().ID]}
	variables, assigned := map[int]*Matrix[T]{}, map[int]*ir.Node{}
	for slot, input := range l.Inputs {
		variables[slot] = p.mem.of[scan.Args[slot].ID]
		switch l.Roles[slot] {
		case ir.Sequence:
			variables[slot] = l.addWindow(variables[slot])
		case ir.State:
			state := carriedState[T]{initial: variables[slot], current: newMatrix[T](p.target.layoutOf(input.Shape, false), input.Type)}
			for _, result := range s.nodes {
				if result.Op == ir.Final && result.Slot == slot {
					state.final = p.mem.of[result.ID]
				}
			}
			l.states, variables[slot], assigned[slot] = append(l.states, state), state.current, l.Next[slot]
		}
	}
	for _, result := range s.nodes {
		if result.Op != ir.Stack {
			continue
		}
		whole := p.mem.of[result.ID]
		slot := slices.IndexFunc(scan.Args, func(arg *ir.Node) bool { return p.mem.of[arg.ID] == whole })
		if slot < 0 {
			slot = len(variables)
			variables[slot] = l.addWindow(whole)
		}
		l.stacks, assigned[slot] = append(l.stacks, whole), result.InBody()
	}
	var err error
	l.inner, err = compileFor(bodyOf(l.Loop, assigned, variables), variables, nil, p.target, &l.slider)
	return l, err
}

// bodyOf returns a loop's body as a graph that reads variables, and assigns some nodes to their slots.
func bodyOf[T Float](l *ir.Loop, assigned map[int]*ir.Node, variables map[int]*Matrix[T]) *ir.Graph {
	var order []int
	body := &ir.Graph{Nodes: l.Body.Nodes}
	for slot := range len(variables) {
		if n := assigned[slot]; n != nil && (n.Op != ir.Input || n.Slot != slot) {
			order, body.Outputs = append(order, slot), append(body.Outputs, n)
		}
	}
	body = body.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		if n.Op == ir.Input {
			n.Op = ir.Variable
			n.Axis = variableKind(l.Roles[n.Slot], &variables[n.Slot].layout)
		}
		return to.Add(n)
	})
	for i, slot := range order {
		body.Assign(slot, body.Outputs[i])
	}
	body.Outputs = nil
	return body
}

func (l *loop[T]) body() []*step { return l.inner.steps }

func (l *loop[T]) begin() (count int) {
	for _, state := range l.states {
		state.current.copyFrom(state.initial)
	}
	l.count = int(l.tripCount.ints[0])
	if err := l.CheckTripCount(l.tripCount.ints[0]); err != nil {
		l.count, l.inner.failure = 0, err
	}
	return l.count
}

func (l *loop[T]) seek(i int) { l.moveTo(l.StepAt(i, l.count), l.inner) }

func (l *loop[T]) end() {
	for _, state := range l.states {
		if state.final != nil {
			state.final.copyFrom(state.current)
		}
	}
	for _, stack := range l.stacks {
		stack.clearRows(interval{stack.rows / l.Steps * l.count, stack.rows})
	}
	l.outer.failure, l.inner.failure = cmp.Or(l.outer.failure, l.inner.failure), nil
}
