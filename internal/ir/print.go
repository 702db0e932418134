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
	case Input, Variable, Assign, AssignRows, Export, Final, Stack:
		fmt.Fprintf(&text, " #%d", n.Slot)
	case Sum, ReduceMax, CumSum, Softmax, LogSoftmax, ArgMax, TopK, Concat, Gather, Scatter, Overwrite, TakeAlong, ScatterAlong:
		fmt.Fprintf(&text, " axis %d", n.Axis)
	case Call:
		fmt.Fprintf(&text, " %s", n.Function().Name)
	case Scan:
		fmt.Fprintf(&text, " {\n\t%s\n}", strings.ReplaceAll(n.Loop().Body.String(), "\n", "\n\t"))
	case Literal:
	default:
		if n.Attr != nil {
			fmt.Fprintf(&text, " %v", n.Attr)
		}
	}
	if n.Type.IsInteger() {
		fmt.Fprintf(&text, " %v", n.Type)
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
