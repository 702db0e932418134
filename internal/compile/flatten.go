package compile

import "github.com/xigua-nn/xigua/internal/ir"

// flatten makes every value a matrix: its last axis by all the others. A broadcast or a reduction
// that a matrix cannot express goes through a Take.
func flatten(g *ir.Graph, _ target) *ir.Graph {
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		original := g.Nodes[n.ID]
		n.Shape = asMatrix(n.Shape)
		switch {
		case n.Op == ir.Reshape:
			return to.Reshape(n.Args[0], n.Shape)
		case n.Op == ir.Sum || n.Op == ir.Greatest:
			return to.Reshape(flattenReduction(to, n, original.Args[0].Shape), n.Shape)
		case n.Op.IsElementwise():
			for i, arg := range original.Args {
				if rows := arg.Shape.Rows(); rows != 1 && rows != n.Shape.Rows() {
					dims := original.Shape.With(len(original.Shape)-1, arg.Shape.Cols())
					n.Args[i] = to.Gather(n.Args[i], dims, arg.Shape.Padded(len(dims)).Strides(), asMatrix(dims))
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
	case before > 1:
		x = g.Gather(x, ir.Shape{length, before, after}, []int{after, length * after, 1}, ir.Shape{length, before * after})
	}
	return g.Reduce(n.Op, g.Reshape(x, ir.Shape{length, before * after}), 0)
}
