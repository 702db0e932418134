package compile

import (
	"cmp"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// The body of a loop is compiled once, as a plan whose variables are the loop's arguments and results.
// A sequence and a stack are windows onto one step's rows of a larger matrix. They slide from step to
// step, so nothing is copied in or out.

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
	outer, inner *Plan[T]
	tripCount    *Matrix[T]
	states       []carriedState[T]
	windows      []window[T]
	stacks       []*Matrix[T]
	count, step  int // of the run under way
}

type carriedState[T Float] struct{ initial, current, final *Matrix[T] }

type window[T Float] struct {
	*Matrix[T]
	whole *Matrix[T]
}

func (w window[T]) stride() int { return w.rows * w.pitch }

func (w window[T]) seek(step, steps int) {
	if w.whole.ints != nil {
		w.ints = w.whole.ints[step*w.Size():][:w.Size()]
	} else {
		w.data = w.whole.data[step*w.stride():][:len(w.whole.data)-(steps-1)*w.stride()]
	}
}

// newLoop takes the stage of a Scan, whose other nodes are its results.
func (p *Plan[T]) newLoop(s *stage) (*loop[T], error) {
	scan := s.head
	l := &loop[T]{Loop: scan.Loop(), outer: p, tripCount: p.mem.of[scan.TripCount().ID]}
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
	l.inner, err = compileFor(bodyOf(l.Loop, assigned, variables), variables, nil, p.target, l)
	return l, err
}

func (l *loop[T]) addWindow(whole *Matrix[T]) *Matrix[T] {
	w := window[T]{&Matrix[T]{layout: whole.layout}, whole}
	w.rows /= l.Steps
	w.seek(0, l.Steps)
	l.windows = append(l.windows, w)
	return w.Matrix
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

// follow returns a call that runs one of the body's programs on the current step.
func (l *loop[T]) follow(program *kernel.Program[T]) func() {
	for _, w := range l.windows {
		if w.data != nil {
			program.Slide(w.data, w.stride(), l.Steps)
		}
	}
	return func() {
		program.Seek(l.step)
		program.Run()
	}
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

func (l *loop[T]) seek(i int) {
	l.step = l.StepAt(i, l.count)
	if l.inner.runsGoCode { // the programs slide by themselves
		for _, w := range l.windows {
			w.seek(l.step, l.Steps)
		}
	}
}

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
