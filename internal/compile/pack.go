package compile

import "github.com/xigua-nn/xigua/internal/ir"

// pack copies a matrix where two of its uses want different layouts.
func pack(g *ir.Graph, t target) *ir.Graph {
	byRows := readByRows(g)
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		if !readsRows(n.Op) {
			return to.Add(n)
		}
		// Variables always lie in panels.
		if x := n.Args[0]; x.Op == ir.Variable && t.panelsDiffer(x.Shape) {
			n.Args[0] = to.Map(ir.Copy, x)
		}
		if n.Op == ir.MatMul && !n.TransB {
			b := g.Nodes[n.ID].Args[1]
			if byRows[b.ID] && b.Op != ir.Variable && t.panelsDiffer(b.Shape) && worthPacking(&n, t) {
				n.Args[1] = to.Map(ir.Copy, n.Args[1])
			}
		}
		return to.Add(n)
	})
}

// readsRows reports whether op walks along whole rows of its first argument.
func readsRows(op ir.Op) bool { return op == ir.MatMul || op == ir.Sum || op == ir.Greatest }

// readByRows says, by node ID, which values must lie row after row in memory.
func readByRows(g *ir.Graph) []bool {
	byRows := make([]bool, len(g.Nodes))
	for _, n := range g.Nodes {
		if readsRows(n.Op) {
			byRows[n.Args[0].ID] = true
		}
	}
	return byRows
}

// worthPacking reports whether a product reads each panel of its second operand often enough,
// and from far enough, to repay a copy in which the panel is contiguous.
func worthPacking(product *ir.Node, t target) bool {
	return product.Shape.Rows() >= 64 && product.Depth()*t.panel*t.size > level1Bytes/2
}
