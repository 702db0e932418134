package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// expand writes whole ops in terms of products, element-wise ops and moves. It is where an algorithm is chosen.
func expand(g *ir.Graph, t target) *ir.Graph {
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		if n.Op == ir.Erf && t.size == 4 {
			return erfByTanh(to, n.Args[0])
		}
		if expanded := expandNode(to, &n); expanded != nil {
			return to.Reshape(expanded, n.Shape)
		}
		return to.Add(n)
	})
}

// expandNode returns n's value in any shape, or nil to leave n as it is.
func expandNode(g *ir.Graph, n *ir.Node) *ir.Node {
	if n.Type.IsInteger() {
		return nil
	}
	switch n.Op {
	case ir.Conv:
		return convolve(g, n.Args[0], n.Args[1], n.Window())
	case ir.ConvTranspose:
		return convolveTransposed(g, n.Args[0], n.Args[1], n.Window(), n.Shape)
	case ir.ConvFilters:
		return filterGradient(g, n.Args[0], n.Args[1], n.Window())
	case ir.Unfold:
		return unfold(g, n)
	case ir.Fold:
		return fold(g, n.Args[0], n.Window(), n.Shape)
	case ir.AveragePool:
		return averagePool(g, n)
	case ir.MatMul:
		return productInPieces(g, n)
	case ir.BatchMatMul:
		return batchedProduct(g, n)
	case ir.Scatter:
		return scatterRows(g, n)
	case ir.Attention, ir.AttentionGradient: // they run in blocks
		return nil
	case ir.ScatterAlong:
		return scatterByComparing(g, n)
	}
	return g.Expand(n)
}

// pieceNumbers is about how many numbers of the two operands of a long product stay in the cache together.
const pieceNumbers = 48 << 10

// productInPieces serves the gradient of a small weight over very many rows, as after a loop. Each tile of
// the result would otherwise read all those rows from beyond the cache. It returns nil for any other product.
func productInPieces(g *ir.Graph, n *ir.Node) *ir.Node {
	a, rows, cols, depth := n.Args[0], n.Shape[0], n.Shape[1], n.Depth()
	if !n.TransA || n.TransB || depth < tallest || a.Op == ir.Const {
		return nil
	}
	const leastTerms = 128
	terms := largestFactor(depth, max(pieceNumbers/(rows+cols), 4*leastTerms))
	sumsAreSmall := 2*rows*cols <= terms*(rows+cols) // beside their operands
	if terms < min(leastTerms, tallest/4) || rows < kernel.MaxRows || !sumsAreSmall {
		return nil
	}
	view := &ir.View{Groups: ir.Steps(depth/terms, terms*rows), Rows: ir.Steps(rows, 1), Terms: ir.Steps(terms, rows)}
	return g.Reduce(ir.Sum, g.Reshape(g.ViewMul(ir.ViewMul, a, view, n.Args[1]), ir.Shape{depth / terms, rows, cols}), 0)
}

// erfSeries is a polynomial P, lowest power first, fitted so that tanh(x·P(x²)) is erf(x) within 6e-8.
var erfSeries = []float64{1.12837970546, 0.102765481627, -0.000184384248067, -0.000625718891395, 8.97122264873e-05, -5.9856083243e-06, 1.58953644642e-07}

// erfByTanh is exact enough for float32 only. There is no kernel for Erf, and math.Erf takes 20 times as long.
func erfByTanh(g *ir.Graph, x *ir.Node) *ir.Node {
	raisedAndNegated := func(x *ir.Node) *ir.Node { return g.Map(ir.Neg, g.Map(ir.Max, x, g.Const(-6))) }
	x = raisedAndNegated(raisedAndNegated(x)) // beyond ±6, erf is ±1, and the powers could overflow
	square, sum := g.Map(ir.Mul, x, x), g.Const(erfSeries[len(erfSeries)-1])
	for _, coefficient := range slices.Backward(erfSeries[:len(erfSeries)-1]) {
		sum = g.Map(ir.Add, g.Map(ir.Mul, square, sum), g.Const(coefficient))
	}
	return g.Map(ir.Tanh, g.Map(ir.Mul, x, sum))
}

// smallProduct is the number of multiplications up to which a matrix product is not worth a kernel
// call of its own.
const smallProduct = 512

func batchedProduct(g *ir.Graph, n *ir.Node) *ir.Node {
	a, b := n.Args[0], n.Args[1]
	batch, rows, cols, depth := n.Shape[0], n.Shape[1], n.Shape[2], n.Depth()
	if n.TransB {
		b = g.Permute(b, 0, 2, 1)
	}
	if rows*depth*cols > smallProduct {
		view := &ir.View{Groups: ir.Steps(batch, rows*depth), Rows: ir.Steps(rows, depth), Terms: ir.Steps(depth, 1)}
		if n.TransA {
			view.Rows, view.Terms = ir.Steps(rows, 1), ir.Steps(depth, rows)
		}
		return g.ViewMul(ir.ViewMul, a, view, b)
	}
	if n.TransA {
		a = g.Permute(a, 0, 2, 1)
	}
	terms := g.Map(ir.Mul, g.Reshape(a, ir.Shape{batch, rows, depth, 1}), g.Reshape(b, ir.Shape{batch, 1, depth, cols}))
	return g.Reduce(ir.Sum, terms, 2)
}

// scatterRows makes a Scatter one of the rows of a matrix.
func scatterRows(g *ir.Graph, n *ir.Node) *ir.Node {
	before, length, after := n.Shape[:n.Axis].Size(), n.Shape[n.Axis], n.Shape[n.Axis+1:].Size()
	swap := func(x *ir.Node, first, second int) *ir.Node {
		return g.Permute(g.Reshape(x, ir.Shape{first, second, after}), 1, 0, 2)
	}
	rows, count := n.Args[0], n.Args[1].Shape.Size()
	if before > 1 {
		rows = swap(rows, before, count)
	}
	sums := g.Scatter(g.Reshape(rows, ir.Shape{count, before * after}), g.Reshape(n.Args[1], ir.Shape{count}), 0, ir.Shape{length, before * after})
	if before > 1 {
		return swap(sums, length, before)
	}
	return sums
}

// scatterByComparing serves one index in each line, as for the gradient of a cross-entropy. The
// one-hot rows then arise in the registers of whatever uses them, and are never stored.
func scatterByComparing(g *ir.Graph, n *ir.Node) *ir.Node {
	x, length := n.Args[0], n.Shape[n.Axis]
	if x.Shape[n.Axis] > 1 || length >= ir.WholeInFloat32 {
		return nil
	}
	places := g.Reshape(g.Iota(ir.Untyped, length), slices.Repeat(ir.Shape{1}, len(n.Shape)).With(n.Axis, length))
	return g.Map(ir.Mul, g.Map(ir.Equal, places, g.Convert(n.Args[1], ir.Untyped)), x)
}
