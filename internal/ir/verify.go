package ir

import (
	"fmt"
	"slices"
)

// Misfit is the error of an op whose arguments do not fit it.
type Misfit struct {
	op     Op
	shapes []Shape
}

func (m Misfit) Error() string {
	return fmt.Sprintf("%v does not fit arguments of shapes %v", m.op, m.shapes)
}

func misfitOf(n *Node) Misfit {
	m := Misfit{op: n.Op}
	for _, arg := range n.Args {
		m.shapes = append(m.shapes, arg.Shape)
	}
	return m
}

// Verify returns the first fault among the nodes.
func (g *Graph) Verify() error {
	for _, n := range g.Nodes {
		isForeign := func(arg *Node) bool { return arg.ID >= n.ID || g.Nodes[arg.ID] != arg }
		shape, fits := ops[n.Op].shape(n)
		switch {
		case slices.ContainsFunc(n.Args, isForeign):
			return fmt.Errorf("%v has an argument that is not an earlier node of this graph", n)
		case slices.ContainsFunc(n.Shape, func(length int) bool { return length < 1 }):
			return fmt.Errorf("%v has an empty axis", n)
		case !fits || !shape.Equal(n.Shape) || ops[n.Op].typeOf(n).IsInteger() != n.Type.IsInteger():
			return fmt.Errorf("%v: %w", n, misfitOf(n))
		}
	}
	return nil
}
