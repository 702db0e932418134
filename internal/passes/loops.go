package passes

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// optimiseLoops runs all the passes on the body of each loop. It drops the states and arguments that
// no result needs, and computes before the loop what is the same in every step.
func optimiseLoops(g *ir.Graph) *ir.Graph {
	// Dropping a result of a gradient's loop may free one of the loop before it.
	for g.Has(ir.Scan) {
		before := countResults(g)
		g = g.Pruned()
		g = rebuildLoops(g)
		if countResults(g.Pruned()) == before {
			break
		}
	}
	return g
}

func countResults(g *ir.Graph) (count int) {
	for _, n := range g.Nodes {
		if n.Op == ir.Final || n.Op == ir.Stack {
			count++
		}
	}
	return count
}

func rebuildLoops(g *ir.Graph) *ir.Graph {
	users, results := g.Users(), map[int]*ir.Node{} // by old ID
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		switch n.Op {
		case ir.Scan:
			for i, result := range rebuild(to, &n, users[n.ID]) {
				results[users[n.ID][i].ID] = result
			}
			return nil // only its results refer to it
		case ir.Final, ir.Stack:
			return results[n.ID]
		}
		return to.Add(n)
	})
}

// neededStates returns the slots of the states on which some results of a loop depend.
func neededStates(l *ir.Loop, results []*ir.Node) (states []int) {
	var roots []*ir.Node
	for _, result := range results {
		roots = append(roots, result.InBody())
	}
	for known := -1; known < len(states); {
		known = len(states)
		live := l.Body.Live(roots...)
		for slot, next := range l.Next {
			if next != nil && live[l.Inputs[slot].ID] && !slices.Contains(states, slot) {
				states, roots = append(states, slot), append(roots, next)
			}
		}
	}
	return states
}

// rebuild returns the given results of a Scan, from a new one in g.
func rebuild(g *ir.Graph, scan *ir.Node, results []*ir.Node) []*ir.Node {
	old := scan.Loop()
	states := neededStates(old, results)
	body := &ir.Graph{Nodes: old.Body.Nodes}
	for _, slot := range states {
		body.Outputs = append(body.Outputs, old.Next[slot])
	}
	for _, result := range results {
		body.Outputs = append(body.Outputs, result.InBody())
	}
	body = Optimise(body)

	h := &hoister{outer: g, scan: scan, LoopBuilder: g.NewLoop(old.Steps, old.Reverse), states: map[int]*ir.Node{}, copies: map[*ir.Node]*ir.Node{}}
	h.hoist(body.Pruned(), states)
	for i, slot := range states {
		h.SetNext(h.states[slot], h.inner(h.outputs[i]))
	}
	var inBody []*ir.Node
	for _, n := range h.outputs[len(states):] {
		inBody = append(inBody, h.inner(n))
	}
	rebuilt := h.Close(scan.TripCount())
	for i, result := range results {
		if result.Op == ir.Final {
			inBody[i] = g.Final(rebuilt, inBody[i])
		} else {
			inBody[i] = g.Stack(rebuilt, inBody[i])
		}
	}
	return inBody
}

// hoister sorts the nodes of a body into those that go before a new loop and those that stay in it.
type hoister struct {
	*ir.LoopBuilder
	outer   *ir.Graph
	scan    *ir.Node // the old one
	outputs []*ir.Node
	before  []*ir.Node // by ID: the outer graph's node, for one that is the same in every step
	states  map[int]*ir.Node
	copies  map[*ir.Node]*ir.Node
}

func (h *hoister) hoist(body *ir.Graph, states []int) {
	for _, slot := range states {
		h.states[slot] = h.Bind(ir.State, h.scan.Args[slot])
	}
	h.outputs, h.before = body.Outputs, make([]*ir.Node, len(body.Nodes))
	for _, n := range body.Nodes {
		twin := *n
		twin.Args = nil
		for _, arg := range n.Args {
			twin.Args = append(twin.Args, h.before[arg.ID])
		}
		switch {
		case n.Op == ir.Input && h.scan.Loop().Roles[n.Slot] == ir.Invariant:
			h.before[n.ID] = h.scan.Args[n.Slot]
		case n.Op == ir.Input || slices.Contains(twin.Args, nil):
		case n.Op == ir.Index && !h.scan.RunsEveryStep(): // it must not fail if no step runs
		default:
			h.before[n.ID] = h.outer.Add(twin)
		}
	}
}

// inner returns the new body's node for one of the old.
func (h *hoister) inner(n *ir.Node) *ir.Node {
	if h.copies[n] == nil {
		h.copies[n] = h.copy(n)
	}
	return h.copies[n]
}

func (h *hoister) copy(n *ir.Node) *ir.Node {
	switch outside := h.before[n.ID]; {
	case outside != nil && outside.Op == ir.Const:
		return h.Body.Add(*outside)
	case outside != nil && n.Op != ir.Broadcast:
		return h.Bind(ir.Invariant, outside)
	case n.Op == ir.Input && h.states[n.Slot] != nil:
		return h.states[n.Slot]
	case n.Op == ir.Input:
		return h.Bind(ir.Sequence, h.scan.Args[n.Slot])
	case n.Op == ir.MatMul && n.TransB && h.before[n.Args[1].ID] != nil: // a weight is transposed once for all steps
		return h.Body.MatMul(h.inner(n.Args[0]), h.Bind(ir.Invariant, h.outer.Transpose(h.before[n.Args[1].ID])), n.TransA, false)
	}
	twin := *n
	twin.Args = nil
	for _, arg := range n.Args {
		twin.Args = append(twin.Args, h.inner(arg))
	}
	return h.Body.Add(twin)
}
