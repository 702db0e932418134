package ir

import "slices"

// Unroll returns a result of a loop with every step written out, also of the loops within it.
func (g *Graph) Unroll(n *Node) *Node {
	switch n.Op {
	case Reshape:
		return g.Reshape(g.Unroll(n.Args[0]), n.Shape)
	case Final, Stack:
		return unroll(g, n)
	}
	return n
}

func unroll(g *Graph, n *Node) *Node {
	scan, wanted := n.Args[0], n.InBody()
	l, slots := scan.Loop(), slices.Clone(scan.Args)
	stack := make([]*Node, l.Steps)
	for i := range l.Steps {
		step := l.StepAt(i, l.Steps)
		ifRun := func(value, otherwise *Node) *Node {
			if scan.RunsEveryStep() {
				return value
			}
			return g.Where(g.Map(Less, g.Const(float64(step)), g.Reshape(scan.TripCount(), nil)), value, otherwise)
		}
		for slot, input := range l.Inputs {
			if l.Roles[slot] == Sequence {
				slots[slot] = g.Reshape(g.SliceAlong(scan.Args[slot], 0, Span{step, 1, 1}), input.Shape)
			}
		}
		values := g.inline(l.Body, slots)
		stack[step] = g.Reshape(ifRun(values[wanted.ID], g.Const(0)), append(Shape{1}, wanted.Shape...))
		for slot, next := range l.Next {
			if next != nil {
				slots[slot] = ifRun(values[next.ID], slots[slot])
			}
		}
	}
	if n.Op == Final {
		return slots[n.Slot]
	}
	return g.Concat(0, stack...)
}

// inline adds the nodes of a body, given those for its inputs, and returns them by ID.
func (g *Graph) inline(body *Graph, slots []*Node) []*Node {
	values := make([]*Node, len(body.Nodes))
	for _, n := range body.Nodes {
		twin := *n
		twin.Args = lookUp(values, n.Args)
		switch n.Op {
		case Input:
			values[n.ID] = slots[n.Slot]
		case Final, Stack:
			values[n.ID] = unroll(g, &twin)
		default:
			values[n.ID] = g.Add(twin)
		}
	}
	return values
}
