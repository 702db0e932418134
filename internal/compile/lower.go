package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// lower leaves only the forms that the kernels have: products, transpositions, and reductions other
// than a sum of columns, which is a product with ones.
func lower(g *ir.Graph, t target) *ir.Graph {
	turnings, from, users := map[*ir.Node]int{}, g, g.Users()
	for _, n := range g.Nodes {
		if n.TransB {
			turnings[n.Args[1]]++
		}
	}
	g = g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		if len(n.Args) == 0 {
			return to.Add(n)
		}
		for i, arg := range n.Args {
			// A constant is one number, not a matrix in memory; a variable may be about to change.
			needsMemory := !n.Op.IsElementwise() && (n.Op != ir.MatMul || i == 1)
			if arg.Op == ir.Const && needsMemory || arg.Op == ir.Variable && (n.Op == ir.Assign || n.Op == ir.AssignRows) {
				n.Args[i] = to.Map(ir.Copy, arg)
			}
		}
		x, old := n.Args[0], from.Nodes[n.ID]
		switch {
		case n.Type.IsInteger():
		case n.TransB && turnings[old.Args[1]] > 2: // once for all its uses
			return lowerProduct(to, to.MatMul(x, to.Transpose(n.Args[1]), n.TransA, false), t)
		case n.Op == ir.MatMul:
			return lowerProduct(to, &n, t)
		case n.Op == ir.Sum && n.Axis == 0:
			if isProductOfStored(old.Args[0], users) {
				x = dotsInParts(to, x)
			} else {
				x = inParts(to, x, t)
			}
			return to.MatMul(to.Const(1, 1, x.Shape.Rows()), x, false, false)
		case n.Op == ir.Move:
			return lowerMove(to, n)
		case n.Op == ir.Reshape:
			return lowerReshape(to, &n, len(users[old.Args[0].ID]) == 1)
		}
		return to.Add(n)
	})
	for i, n := range g.Outputs {
		if n.Op.IsLeaf() || isExternal(n) {
			g.Outputs[i] = g.Map(ir.Copy, n)
		}
	}
	return g
}

// lowerMove has a Move of whole rows run on tiles. A part of a variable is not worth that, since all of
// the variable would be copied to the arena first.
func lowerMove(g *ir.Graph, n ir.Node) *ir.Node {
	if movesRows(&n) && (n.Blocks().Adds || !slices.ContainsFunc(n.Args, isExternal) || n.Shape.Size() >= n.Args[0].Shape.Size()*2) {
		n.Slot = termsPerRow(&n)
	}
	return g.Add(n)
}

func lowerReshape(g *ir.Graph, n *ir.Node, isOnlyUser bool) *ir.Node {
	x := n.Args[0]
	if n.Shape.IsVector() && x.Shape.IsVector() {
		return g.Transpose(x)
	}
	move := ir.Node{Op: ir.Move, Args: n.Args, Attr: n.Blocks(), Shape: n.Shape}
	if !movesRows(&move) && isOnlyUser && x.Op == ir.Move && !x.Blocks().Adds { // one copy does for both
		return g.Move(x.Blocks(), n.Shape, x.Value, x.Args...)
	}
	return lowerMove(g, move)
}

// inParts returns a matrix with the same sums of columns. A tall and narrow one is summed in stretches of
// rows, since its one sum would be a single chain of additions, on one thread.
func inParts(g *ir.Graph, x *ir.Node, t target) *ir.Node {
	const mostParts = 48
	rows, cols := x.Shape.Rows(), x.Shape.Cols()
	if rows < tallest || cols > t.panel || x.Op == ir.Const || isExternal(x) {
		return x
	}
	blocks, height := &ir.Blocks{Adds: true}, ceilDiv(rows, mostParts)
	addParts := func(first, count, length int) {
		dims := ir.Shape{count, length, cols}
		if dims.Size() > 0 {
			blocks.List = append(blocks.List, ir.Block{
				From: ir.Walk{Start: first * height * cols, Dims: dims, Strides: []int{height * cols, cols, 1}},
				To:   ir.Walk{Start: first * cols, Dims: dims, Strides: []int{cols, 0, 1}},
			})
		}
	}
	addParts(0, rows/height, height)
	addParts(rows/height, 1, rows%height)
	return g.Make(ir.Node{Op: ir.Move, Args: []*ir.Node{x}, Attr: blocks, Slot: height, Shape: ir.Shape{ceilDiv(rows, height), cols}})
}

// isProductOfStored reports whether x is needed only for its sum, and multiplies two tall matrices that are
// stored anyway, as for a variance or the gradient of a gain.
func isProductOfStored(x *ir.Node, users [][]*ir.Node) bool {
	isUnfit := func(factor *ir.Node) bool {
		isUsedElsewhere := slices.ContainsFunc(users[factor.ID], func(user *ir.Node) bool { return user != x })
		return factor.Op.IsLeaf() || isExternal(factor) || !factor.Shape.Equal(x.Shape) || !isUsedElsewhere
	}
	return x.Op == ir.Mul && len(users[x.ID]) == 1 && x.Shape.Rows() >= tallest/4 && rowsInPart(x) >= tallest/256 && !slices.ContainsFunc(x.Args, isUnfit)
}

func rowsInPart(x *ir.Node) int { return largestFactor(x.Shape.Rows(), tallest/32+1) }

// dotsInParts is inParts for such a product, which then is never stored.
func dotsInParts(g *ir.Graph, x *ir.Node) *ir.Node {
	rows, cols, height := x.Shape.Rows(), x.Shape.Cols(), rowsInPart(x)
	view := &ir.View{Groups: ir.Steps(rows/height, height*cols), Rows: ir.Steps(1, 0), Terms: ir.Steps(height, cols)}
	return g.ViewMul(ir.ChannelMul, x.Args[0], view, x.Args[1])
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
	case n.TransA && depth < deepest && cols >= 16*t.panel && depth*lineBytes > level1Bytes/2:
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
	return product.Depth() >= 64 && (rows >= 2*t.panel || cols == 1 && rows >= t.lanes) && 2*max(cols, leastRows) <= roundUp(cols, t.lanes)
}
