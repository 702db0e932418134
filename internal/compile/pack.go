package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// pack copies a matrix where two of its uses want different layouts.
func pack(g *ir.Graph, t target) *ir.Graph {
	inPanels := lieInPanels(g)
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		for i, x := range g.Nodes[n.ID].Args {
			switch {
			case n.Op == ir.Scan && i < len(n.Args)-1:
				n.Args[i] = packForLoop(to, n.Args[i], n.Loop().Roles[i], isSequenceOf(g.Nodes[n.ID], x), t)
			case !isExternal(x):
			case sumsRows(&n), walksRows(&n, i) && inPanels[x.ID] && t.panelsDiffer(x.Shape): // the first needs the arena
				n.Args[i] = to.Map(ir.Copy, n.Args[i])
			}
		}
		if n.Op == ir.MatMul && !n.TransB {
			if b := g.Nodes[n.ID].Args[1]; !inPanels[b.ID] && t.panelsDiffer(b.Shape) && worthPacking(&n, t) {
				n.Args[1] = to.Map(ir.Copy, n.Args[1])
			}
		}
		return to.Add(n)
	})
}

// inPanelsSlot marks, as its Slot, a Copy that must lie in panels.
const inPanelsSlot = 1

// packForLoop gives a loop's body its invariants in panels, like any weights. Only what lies in the arena can
// slide, and an invariant cannot share memory with anything that does.
func packForLoop(g *ir.Graph, x *ir.Node, role ir.Role, isSequence bool, t target) *ir.Node {
	switch slides := isExternal(x) && x.Axis&changesByStep != 0 || !isExternal(x) && isSequence; {
	case x.Type.IsInteger():
	case role == ir.Sequence && isExternal(x):
		return g.Map(ir.Copy, x)
	case role == ir.Invariant && (slides || !isExternal(x) && t.panelsDiffer(x.Shape)):
		return g.Make(ir.Node{Op: ir.Copy, Args: []*ir.Node{x}, Slot: inPanelsSlot})
	}
	return x
}

func isSequenceOf(scan, x *ir.Node) bool {
	for slot, role := range scan.Loop().Roles {
		if role == ir.Sequence && scan.Args[slot] == x {
			return true
		}
	}
	return false
}

// isExternal reports whether n has memory of its own, outside the arena.
func isExternal(n *ir.Node) bool {
	return n.Op == ir.Variable || n.Op == ir.Literal || n.Op == ir.AssignRows
}

// walksRows reports whether n needs each row of its i'th argument to lie whole.
func walksRows(n *ir.Node, i int) bool {
	if n.Op == ir.Scan && i < len(n.Args)-1 && n.Loop().Roles[i] == ir.Sequence {
		input := n.Loop().Inputs[i]
		return slices.ContainsFunc(n.Loop().Body.Nodes, func(user *ir.Node) bool { return !user.Op.IsElementwise() && slices.Contains(user.Args, input) })
	}
	return isProduct(n.Op) && !isDot(n) && i == 0 || sumsRows(n)
}

// lieInPanels says, by node ID, which values lie in panels rather than row after row: the variables,
// and the second operands of products unless something must walk along their rows.
func lieInPanels(g *ir.Graph) []bool {
	isSecond, isWalked := make([]bool, len(g.Nodes)), make([]bool, len(g.Nodes))
	for _, n := range g.Nodes {
		for i, arg := range n.Args {
			isSecond[arg.ID] = isSecond[arg.ID] || isProduct(n.Op) && i == 1 && !n.TransB
			isWalked[arg.ID] = isWalked[arg.ID] || walksRows(n, i)
		}
	}
	inPanels := make([]bool, len(g.Nodes))
	for id, n := range g.Nodes {
		switch {
		case isExternal(n):
			inPanels[id] = n.Axis&liesByRows == 0
		case n.Op == ir.Copy && n.Slot == inPanelsSlot:
			inPanels[id] = true
		case n.Op == ir.Stack: // so that another, which a product reads, can take its place
			inPanels[id] = !isWalked[id]
		case !isPlain(n):
			inPanels[id] = isSecond[id] && !isWalked[id]
		}
	}
	return inPanels
}

func isProduct(op ir.Op) bool { return op == ir.MatMul || op == ir.ViewMul || op == ir.ChannelMul }

// worthPacking reports whether a product reads each panel of its second operand often enough,
// and from far enough, to repay a copy in which the panel is contiguous.
func worthPacking(product *ir.Node, t target) bool {
	return product.Shape.Rows() >= 64 && product.Depth()*t.panel*t.size > level1Bytes/2
}
