package passes

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// Gorgonia writes a convolution as a product with a matrix of patches, which has a row for each output
// pixel and a column for each channel and tap. Its gradients are two more products.

// swapsTapsAndChannels leads from the axes of an Unfold to those of such a matrix, and back.
var swapsTapsAndChannels = ir.Order{0, 1, 2, 4, 3}

// FindConvolutions replaces those products, so that no patch is ever copied.
func FindConvolutions(g *ir.Graph) *ir.Graph {
	if !g.Has(ir.Unfold, ir.Fold) {
		return g
	}
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		switch {
		case n.Op == ir.MatMul && !n.TransA && unfoldOf(n.Args[0]) != nil:
			return convolution(to, &n)
		case n.Op == ir.MatMul && n.TransA && !n.TransB && unfoldOf(n.Args[0]) != nil:
			return filterGradient(to, unfoldOf(n.Args[0]), n.Args[1])
		case n.Op == ir.MatMul && n.TransA && !n.TransB && unfoldOf(n.Args[1]) != nil:
			return to.Transpose(filterGradient(to, unfoldOf(n.Args[1]), n.Args[0]))
		case n.Op == ir.Fold && productOfPatches(n.Args[0]) != nil:
			return imageGradient(to, &n, productOfPatches(n.Args[0]))
		}
		return to.Add(n)
	})
}

// unfoldOf returns the Unfold of which x is the matrix of patches, or nil.
func unfoldOf(x *ir.Node) *ir.Node {
	if x.Op != ir.Reshape || !isPermute(x.Args[0], swapsTapsAndChannels) {
		return nil
	}
	if unfold := x.Args[0].Args[0]; unfold.Op == ir.Unfold && x.Shape[0] == unfold.Shape[:3].Size() {
		return unfold
	}
	return nil
}

// productOfPatches returns the product that is the matrix of some patches, or nil.
func productOfPatches(patches *ir.Node) *ir.Node {
	if !isPermute(patches, swapsTapsAndChannels) || patches.Args[0].Op != ir.Reshape {
		return nil
	}
	if product := patches.Args[0].Args[0]; product.Op == ir.MatMul && !product.TransA && product.Shape[0] == patches.Shape[:3].Size() {
		return product
	}
	return nil
}

func isPermute(x *ir.Node, order ir.Order) bool {
	return x.Op == ir.Permute && slices.Equal(x.Order(), order)
}

func ungrouped(n *ir.Node) ir.Window {
	w := n.Window()
	w.Groups = 1
	return w
}

// asFilters takes a matrix with a column for each filter or, if it is transposed, a row.
func asFilters(g *ir.Graph, matrix *ir.Node, transposed bool, w ir.Window) *ir.Node {
	if transposed {
		return g.Permute(g.Reshape(matrix, ir.Shape{matrix.Shape[0], matrix.Shape[1] / w.Taps(), w.Down.Size, w.Across.Size}), 2, 3, 1, 0)
	}
	return g.Permute(g.Reshape(matrix, ir.Shape{matrix.Shape[0] / w.Taps(), w.Down.Size, w.Across.Size, matrix.Shape[1]}), 1, 2, 0, 3)
}

func convolution(g *ir.Graph, product *ir.Node) *ir.Node {
	unfold := unfoldOf(product.Args[0])
	w := ungrouped(unfold)
	return g.Reshape(g.Conv(unfold.Args[0], asFilters(g, product.Args[1], product.TransB, w), w), product.Shape)
}

// filterGradient returns a matrix with a column for each filter.
func filterGradient(g *ir.Graph, unfold, grad *ir.Node) *ir.Node {
	w, images, count := ungrouped(unfold), unfold.Args[0], grad.Shape[1]
	filters := g.ConvFilters(images, g.Reshape(grad, w.Outputs(images.Shape, count)), w)
	return g.Reshape(g.Permute(filters, 2, 0, 1, 3), ir.Shape{filters.Shape[:3].Size(), count})
}

func imageGradient(g *ir.Graph, fold, product *ir.Node) *ir.Node {
	w, grad := ungrouped(fold), product.Args[0]
	filters := asFilters(g, product.Args[1], !product.TransB, w)
	return g.ConvTranspose(g.Reshape(grad, w.Outputs(fold.Shape, grad.Shape[1])), filters, w, fold.Shape)
}

// channelsFirst leads from the axes of the IR's images to those of gorgonia's and of ONNX's.
var channelsFirst = ir.Order{0, 3, 1, 2}

// keepChannelsLast moves that change of axes past element-wise ops and reductions, until it meets its
// inverse at the next convolution or pool. It stops at an output, and at a variable's next value.
func keepChannelsLast(g *ir.Graph) *ir.Graph {
	if !g.Has(ir.Permute) || !g.Has(ir.Conv, ir.ConvTranspose, ir.MaxPool, ir.AveragePool) {
		return g
	}
	wanted := slices.Clone(g.Outputs)
	for _, n := range g.Nodes {
		if n.Op == ir.Assign {
			wanted = append(wanted, n, n.Args[0])
		}
	}
	isMoved := func(x *ir.Node) bool { return isPermute(x, channelsFirst) }
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		fillsIt := func(x *ir.Node) bool { return isMoved(x) && x.Shape.Equal(n.Shape) }
		switch {
		case n.Op == ir.Permute:
			return to.Permute(n.Args[0], n.Order()...)
		case n.Op == ir.Reshape:
			return to.Reshape(n.Args[0], n.Shape)
		case !slices.ContainsFunc(n.Args, isMoved) || slices.Contains(wanted, g.Nodes[n.ID]):
		case n.Op == ir.Sum || n.Op == ir.ReduceMax:
			return to.Permute(to.Reduce(n.Op, n.Args[0].Args[0], channelsFirst[n.Axis]), channelsFirst...)
		case n.Op.IsElementwise() && slices.ContainsFunc(n.Args, fillsIt):
			for i, arg := range n.Args {
				if arg.Shape.Size() > 1 {
					n.Args[i] = to.Permute(to.Reshape(arg, arg.Shape.Padded(4)), channelsFirst.Inverse()...)
				}
			}
			return to.Permute(to.Map(n.Op, n.Args...), channelsFirst...)
		}
		return to.Add(n)
	})
}
