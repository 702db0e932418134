package onnx

import (
	"github.com/xigua-nn/xigua/internal/ir"
)

// overImages writes an op from the images in n's first argument to those of n. ONNX wants the channels
// first, and runtimes want floats.
func (e *exporter) overImages(n *ir.Node, op func(images string) string) batchValue {
	apply := func(x string) string {
		x = op(e.opWith("Transpose", opSettings{"perm": []int{0, 3, 1, 2}}, x))
		return e.opWith("Transpose", opSettings{"perm": []int{0, 2, 3, 1}}, x)
	}
	images := n.Args[0]
	if n.Shape[0] == 1 {
		return batchValue{apply(e.operand(images, images.Shape[1:], asFloat)), n.Shape[1:], asFloat}
	}
	// Each example has several images, which join the batch for this op.
	all := e.op("Reshape", e.operand(images, e.value(images).shape, asFloat), e.ints(images.Shape.With(0, -1)...))
	return batchValue{e.op("Reshape", apply(all), e.ints(append([]int{-1}, n.Shape...)...)), n.Shape, asFloat}
}

func windowSettings(w ir.Window) opSettings {
	return opSettings{
		"kernel_shape": []int{w.Down.Size, w.Across.Size},
		"strides":      []int{w.Down.Stride, w.Across.Stride},
		"pads":         []int{w.Down.Before, w.Across.Before, w.Down.After, w.Across.After},
	}
}

// convolution writes a Conv or a ConvTranspose.
func (e *exporter) convolution(n *ir.Node) batchValue {
	if e.varies(n.Args[1]) { // ONNX has one set of filters for the whole batch
		return e.value(convolutionByPatches(e, n))
	}
	w, op, filters := n.Window(), "Conv", e.Permute(n.Args[1], 3, 2, 0, 1)
	settings := windowSettings(w)
	settings["dilations"] = []int{w.Down.Dilation, w.Across.Dilation}
	if w.Groups > 1 {
		settings["group"] = w.Groups
	}
	if n.Op == ir.ConvTranspose {
		unreached := func(a ir.WindowAxis, length int) int { return (a.Padded(length) - a.Reach() - 1) % a.Stride }
		op, settings["output_padding"] = "ConvTranspose", []int{unreached(w.Down, n.Shape[1]), unreached(w.Across, n.Shape[2])}
	}
	return e.overImages(n, func(x string) string { return e.opWith(op, settings, x, e.operand(filters, filters.Shape, asFloat)) })
}

// convolutionByPatches gives a convolution, or one of its gradients, as a product of matrices for each group.
func convolutionByPatches(e *exporter, n *ir.Node) *ir.Node {
	w := n.Window()
	// A stack has a matrix for each group, with a column for each of its taps and channels, or of its filters.
	stack := func(x *ir.Node, taps int) *ir.Node {
		rows, perGroup := x.Shape.Rows()/taps, x.Shape.Cols()/w.Groups
		byGroup := e.Permute(e.Reshape(x, ir.Shape{rows * taps, w.Groups, perGroup}), 1, 0, 2)
		return e.Reshape(byGroup, ir.Shape{w.Groups, rows, taps * perGroup})
	}
	unstack := func(x *ir.Node, shape ir.Shape) *ir.Node {
		return e.Reshape(e.Permute(e.Reshape(x, ir.Shape{w.Groups, shape.Rows(), shape.Cols() / w.Groups}), 1, 0, 2), shape)
	}
	second := stack(n.Args[1], 1)
	if n.Op == ir.ConvTranspose {
		patches := e.MatMul(stack(n.Args[0], 1), second, false, true)
		return e.Fold(unstack(patches, append(w.Outputs(n.Shape, w.Taps()), n.Shape[3])), w, n.Shape)
	}
	patches := stack(e.Slide(ir.Unfold, n.Args[0], w), w.Taps())
	return unstack(e.MatMul(patches, second, n.Op == ir.ConvFilters, false), n.Shape)
}

// tapSources returns, for each position of a window and each tap, its pixel in one image, or −1 in the padding.
func (e *exporter) tapSources(w ir.Window, images ir.Shape) *ir.Node {
	one := ir.Shape{1, images[1], images[2], 1}
	fromOne := e.Map(ir.Add, e.Reshape(e.Iota(ir.Int64, one.Size()), one), e.whole(1))
	sources := e.Map(ir.Sub, e.Slide(ir.Unfold, fromOne, w), e.whole(1))
	return e.Reshape(sources, ir.Shape{sources.Shape.Size()})
}

func pixelsOf(images ir.Shape) ir.Shape { return ir.Shape{images[0], images[1] * images[2], images[3]} }

func unfoldByGather(e *exporter, n *ir.Node) *ir.Node {
	images := n.Args[0]
	return e.Gather(e.Reshape(images, pixelsOf(images.Shape)), e.tapSources(n.Window(), images.Shape), 1)
}

func foldByScatter(e *exporter, n *ir.Node) *ir.Node {
	sources, pixels := e.tapSources(n.Window(), n.Shape), pixelsOf(n.Shape)
	return e.Scatter(e.Reshape(n.Args[0], pixels.With(1, sources.Shape[0])), sources, 1, pixels)
}

func (e *exporter) averagePool(n *ir.Node) batchValue {
	w := n.Window()
	if max(w.Down.Dilation, w.Across.Dilation) > 1 || hasWidePadding(w) {
		return e.value(e.Scale(1/float64(w.Taps()), e.Reduce(ir.Sum, e.Slide(ir.Unfold, n.Args[0], w), 3)))
	}
	settings := windowSettings(w)
	settings["count_include_pad"] = 1
	return e.overImages(n, func(x string) string { return e.opWith("AveragePool", settings, x) })
}

func (e *exporter) maxPool(n *ir.Node) batchValue {
	w := n.Window()
	if max(w.Down.Dilation, w.Across.Dilation) > 1 || hasWidePadding(w) {
		return e.value(e.Expand(n))
	}
	return e.overImages(n, func(x string) string { return e.opWith("MaxPool", windowSettings(w), x) })
}

// hasWidePadding reports whether a window can lie wholly in the padding, which runtimes refuse for a pool.
func hasWidePadding(w ir.Window) bool {
	return max(w.Down.Before, w.Down.After) >= w.Down.Size || max(w.Across.Before, w.Across.After) >= w.Across.Size
}

func (e *exporter) resize(n *ir.Node) batchValue {
	if n.Attr == ir.Nearest { // ONNX's Resize finds the source in floats, which can round to its neighbour
		return e.value(e.Expand(n))
	}
	return e.overImages(n, func(x string) string {
		sizes := e.batchShape(x, ir.Shape{n.Shape[3], n.Shape[1], n.Shape[2]})
		return e.opWith("Resize", opSettings{"mode": "linear"}, x, "", "", sizes)
	})
}
