package compile

import "github.com/xigua-nn/xigua/internal/ir"

// flatten makes every value a matrix: its last axis by all the others. A broadcast or a reduction
// that a matrix cannot express goes through a Move.
func flatten(g *ir.Graph, _ target) *ir.Graph {
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		original := g.Nodes[n.ID]
		n.Shape = asMatrix(n.Shape)
		switch {
		case n.Op == ir.Reshape:
			return to.Reshape(n.Args[0], n.Shape)
		case n.Op == ir.Sum || n.Op == ir.ReduceMax:
			return to.Reshape(flattenReduction(to, n, original.Args[0].Shape), n.Shape)
		case n.Op.IsElementwise():
			for i, arg := range original.Args {
				if rows := arg.Shape.Rows(); rows != 1 && rows != n.Shape.Rows() {
					dims := original.Shape.With(len(original.Shape)-1, arg.Shape.Cols())
					n.Args[i] = strided(to, n.Args[i], ir.Walk{Dims: dims, Strides: arg.Shape.Padded(len(dims)).Strides()}, asMatrix(dims))
				}
			}
		}
		return to.Add(n)
	})
}

func asMatrix(s ir.Shape) ir.Shape { return ir.Shape{s.Rows(), s.Cols()} }

func flattenReduction(g *ir.Graph, n ir.Node, from ir.Shape) *ir.Node {
	x := n.Args[0]
	before, length, after := from[:n.Axis].Size(), from[n.Axis], from[n.Axis+1:].Size()
	switch {
	case n.Axis == len(from)-1:
		return g.Reduce(n.Op, x, 1)
	case length == from.Rows():
	case n.Op == ir.Sum && (before > 1 || from.Cols() > fewChannels):
		onto := ir.Walk{Dims: from, Strides: from.With(n.Axis, 1).Strides()}
		return g.Move(&ir.Blocks{List: []ir.Block{{From: ir.Whole(from), To: onto}}, Adds: true}, n.Shape, 0, x)
	case before > 1:
		x = strided(g, x, ir.Walk{Dims: ir.Shape{length, before, after}, Strides: []int{after, length * after, 1}}, ir.Shape{length, before * after})
	}
	return g.Reduce(n.Op, g.Reshape(x, ir.Shape{length, before * after}), 0)
}

// skipReshapes has the ops that read by positions do so from what was reshaped, which saves a copy.
func skipReshapes(g *ir.Graph, _ target) *ir.Graph {
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		for i, arg := range n.Args {
			switch {
			case arg.Op != ir.Reshape:
			case n.Op == ir.ViewMul && i == 0 && n.View().Fits(arg.Args[0].Shape), n.Op == ir.AssignRows:
				n.Args[i] = arg.Args[0]
			case n.Op == ir.Move || n.Op == ir.Export && n.Attr != nil:
				n.Args[i] = arg.Args[0]
				if n.Op == ir.Move && !movesRows(&n) && movesRows(g.Nodes[n.ID]) {
					n.Args[i] = arg
				}
			}
		}
		return to.Add(n)
	})
}
