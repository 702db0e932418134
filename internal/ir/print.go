package ir

import (
	"fmt"
	"strings"
)

func (n *Node) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "v%d%v = %v", n.ID, n.Shape, n.Op)
	for i, arg := range n.Args {
		fmt.Fprintf(&text, " v%d", arg.ID)
		if i == 0 && n.TransA || i == 1 && n.TransB {
			text.WriteString("ᵀ")
		}
	}
	switch n.Op {
	case Const:
		fmt.Fprintf(&text, " %g", n.Value)
	case Input, Variable, Assign, Export:
		fmt.Fprintf(&text, " #%d", n.Slot)
	case Sum, Greatest:
		fmt.Fprintf(&text, " axis %d", n.Axis)
	case Take, Put:
		fmt.Fprintf(&text, " at %v", n.Table.At[:min(len(n.Table.At), 8)])
	case Call:
		fmt.Fprintf(&text, " %s", n.Function.Name)
	}
	return text.String()
}

// String lists the nodes, one to a line, and then the outputs.
func (g *Graph) String() string {
	var text strings.Builder
	for _, n := range g.Nodes {
		fmt.Fprintln(&text, n)
	}
	text.WriteString("outputs")
	for _, n := range g.Outputs {
		fmt.Fprintf(&text, " v%d", n.ID)
	}
	return text.String()
}
