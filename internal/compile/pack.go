package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// pack copies a matrix where two of its uses want different layouts.
func pack(g *ir.Graph, t target) *ir.Graph {
	inPanels := lieInPanels(g)
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		if !readsRows(n.Op) {
			return to.Add(n)
		}
		for i, x := range n.Args { // offsets need rows that lie whole, and those of a SumRows the arena too
			if x.Op == ir.Variable && (n.Op == ir.SumRows || n.Op == ir.ViewMul && i == 0 && t.panelsDiffer(x.Shape)) {
				n.Args[i] = to.Map(ir.Copy, x)
			}
		}
		if x := n.Args[0]; x.Op == ir.Variable && n.Op == ir.MatMul && !isDot(&n) && t.panelsDiffer(x.Shape) {
			n.Args[0] = to.Map(ir.Copy, x)
		}
		if n.Op == ir.MatMul && !n.TransB {
			if b := g.Nodes[n.ID].Args[1]; !inPanels[b.ID] && t.panelsDiffer(b.Shape) && worthPacking(&n, t) {
				n.Args[1] = to.Map(ir.Copy, n.Args[1])
			}
		}
		return to.Add(n)
	})
}

// lieInPanels says, by node ID, which values lie in panels rather than row after row: the variables,
// and the second operands of products unless something must walk along their rows.
func lieInPanels(g *ir.Graph) []bool {
	inPanels := make([]bool, len(g.Nodes))
	for id, users := range g.Users() {
		n := g.Nodes[id]
		isSecond := func(user *ir.Node) bool { return isProduct(user.Op) && user.Args[1] == n && !user.TransB }
		isWalked := func(user *ir.Node) bool {
			return isProduct(user.Op) && !isDot(user) && user.Args[0] == n || user.Op == ir.SumRows
		}
		inPanels[id] = n.Op == ir.Variable || !isPlain(n) && slices.ContainsFunc(users, isSecond) && !slices.ContainsFunc(users, isWalked)
	}
	return inPanels
}

func isProduct(op ir.Op) bool { return op == ir.MatMul || op == ir.ViewMul }

// worthPacking reports whether a product reads each panel of its second operand often enough,
// and from far enough, to repay a copy in which the panel is contiguous.
func worthPacking(product *ir.Node, t target) bool {
	return product.Shape.Rows() >= 64 && product.Depth()*t.panel*t.size > level1Bytes/2
}
