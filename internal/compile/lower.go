package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// lower leaves only the forms that the kernels have: products, transpositions, and reductions other
// than a sum of columns, which is a product with ones.
func lower(g *ir.Graph, t target) *ir.Graph {
	turnings, from := map[*ir.Node]int{}, g
	for _, n := range g.Nodes {
		if n.TransB {
			turnings[n.Args[1]]++
		}
	}
	g = g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		if n.Op.IsLeaf() {
			return to.Add(n)
		}
		for i, arg := range n.Args {
			if n.Op == ir.SumRows && isCutUp(arg) { // it can pick the short rows out of the long ones
				n.Args[i], arg = arg.Args[0], arg.Args[0]
			}
			// A constant is one number, not a matrix in memory; a variable may be about to change.
			needsMemory := !n.Op.IsElementwise() && (n.Op != ir.MatMul || i == 1)
			if arg.Op == ir.Const && needsMemory || arg.Op == ir.Variable && n.Op == ir.Assign {
				n.Args[i] = to.Map(ir.Copy, arg)
			}
		}
		switch n.Op {
		case ir.Call:
			return to.Add(n)
		case ir.SumRows:
			return sumRowsInRuns(to, n)
		}
		x := n.Args[0]
		switch {
		case n.TransB && turnings[from.Nodes[n.ID].Args[1]] > 2: // once for all, as for a recurrent weight
			return lowerProduct(to, to.MatMul(x, to.Transpose(n.Args[1]), n.TransA, false), t)
		case n.Op == ir.MatMul:
			return lowerProduct(to, &n, t)
		case n.Op == ir.Sum && n.Axis == 0:
			x = inParts(to, x, t)
			return to.MatMul(to.Const(1, 1, x.Shape.Rows()), x, false, false)
		case n.Op == ir.Reshape && isVector(n.Shape) && isVector(x.Shape):
			return to.Transpose(x)
		case n.Op == ir.Reshape && x.Shape.Cols()%n.Shape.Cols() == 0 && n.Shape.Cols() >= min(4, t.lanes/2):
			return to.Add(ir.Node{Op: ir.SumRows, Args: n.Args, Table: ir.Steps(n.Shape.Rows(), 1), Shape: n.Shape})
		case n.Op == ir.Reshape:
			return to.Gather(x, ir.Shape{x.Shape.Size()}, []int{1}, n.Shape)
		}
		return to.Add(n)
	})
	for i, n := range g.Outputs {
		if n.Op.IsLeaf() {
			g.Outputs[i] = g.Map(ir.Copy, n)
		}
	}
	return g
}

// inParts returns a matrix with the same sums of columns. A tall and narrow one is summed in stretches of
// rows, since its one sum would be a single chain of additions, on one thread.
func inParts(g *ir.Graph, x *ir.Node, t target) *ir.Node {
	const parts = 48
	rows := x.Shape.Rows()
	if rows < tallest || x.Shape.Cols() > t.panel || x.Op.IsLeaf() && x.Op != ir.Input {
		return x
	}
	at := ir.Walk(0, ir.Shape{parts * ceilDiv(rows, parts)}, []int{1})
	for i := rows; i < len(at); i++ {
		at[i] = -1
	}
	return sumRowsInRuns(g, ir.Node{Op: ir.SumRows, Args: []*ir.Node{x}, Table: ir.NewTable(at), Shape: ir.Shape{parts, x.Shape.Cols()}})
}

// sumRowsInRuns adds a SumRows, as a sum of shorter sums if it has more than longestSum terms.
func sumRowsInRuns(g *ir.Graph, n ir.Node) *ir.Node {
	rows, depth := n.Shape.Rows(), n.Depth()
	if depth <= longestSum {
		return g.Add(n)
	}
	runs := ceilDiv(depth, longestSum)
	padded := roundUp(depth, runs)
	at := slices.Repeat([]int32{-1}, rows*padded)
	for row := range rows {
		copy(at[row*padded:], n.Table.At[row*depth:][:depth])
	}
	subtotals := g.Add(ir.Node{Op: ir.SumRows, Args: n.Args, Table: ir.NewTable(at), Shape: ir.Shape{rows * runs, n.Shape.Cols()}})
	return sumRowsInRuns(g, ir.Node{Op: ir.SumRows, Args: []*ir.Node{subtotals}, Table: ir.Steps(rows*runs, 1), Shape: n.Shape})
}

// isCutUp reports whether n is its argument with each row cut into several.
func isCutUp(n *ir.Node) bool {
	return n.Op == ir.SumRows && len(n.Args) == 1 && n.Args[0].Shape.Size() == n.Shape.Size() && n.Table.Equal(ir.Steps(n.Shape.Rows(), 1))
}

// lowerProduct picks the form of a product that fills the most lanes and moves the least data.
func lowerProduct(g *ir.Graph, n *ir.Node, t target) *ir.Node {
	a, b := n.Args[0], n.Args[1]
	rows, cols, depth := n.Shape.Rows(), n.Shape.Cols(), n.Depth()
	switch {
	case a.Op == ir.Const:
	case n.TransB && depth == 1: // b is a column, which is cheap to turn
		return lowerProduct(g, g.MatMul(a, g.Transpose(b), n.TransA, false), t)
	case a.Shape.Size() == 1 && !n.TransB:
		return g.Map(ir.Mul, b, a)
	case n.TransA && !n.TransB && isNarrow(n, t):
		return g.Transpose(g.MatMul(b, a, true, false))
	case n.TransA && cols >= 16*t.panel && depth*lineBytes > level1Bytes/2:
		// Read in place, each term would take a line of its own in a cache that cannot hold them all.
		return lowerProduct(g, g.MatMul(g.Transpose(a), b, false, n.TransB), t)
	case n.TransA:
	case cols == 1 && !n.TransB && depth > t.lanes:
		return g.MatMul(a, g.Transpose(b), false, true)
	case cols == 1:
		return g.Add(*n)
	case rows == 1 && n.TransB && depth > t.lanes:
		return g.Transpose(g.MatMul(b, a, false, true))
	}
	if n.TransB && (rows > 128 || rows*depth*t.size > level2Bytes/2) {
		// Such a product runs in several blocks of rows, each of which would transpose again.
		return g.MatMul(a, g.Transpose(b), n.TransA, false)
	}
	return g.Add(*n)
}

// isNarrow reports whether a product leaves so many lanes empty that its transpose is quicker.
func isNarrow(product *ir.Node, t target) bool {
	rows, cols := product.Shape.Rows(), product.Shape.Cols()
	return product.Depth() >= 64 && rows >= 2*t.panel && 2*max(cols, leastRows) <= roundUp(cols, t.lanes)
}
