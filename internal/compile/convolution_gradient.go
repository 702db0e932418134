package compile

import (
	"cmp"

	"github.com/xigua-nn/xigua/internal/ir"
)

// filterGradient is a sum over every output position. It is made in pieces of whole images or lines, which
// threads can share, and whose operands stay in the cache.
func filterGradient(g *ir.Graph, x, grad *ir.Node, w ir.Window) *ir.Node {
	if isPointwise(w) {
		product := g.MatMul(pixels(g, x), pixels(g, grad), true, false)
		return cmp.Or(productInPieces(g, product), product)
	}
	x, w = forEachFilter(g, x, w, grad.Shape[3])
	p, channels := pad(g, x, w), x.Shape[3]
	batch, height, width := grad.Shape[0], grad.Shape[1], grad.Shape[2]
	// A piece must also have enough positions to repay storing its sum.
	wanted := max(pieceNumbers/(width*(channels+grad.Shape[3])), 512/width, 1)
	images, lines := largestFactor(batch, min(wanted/height, max(batch/2, 1))), largestFactor(height, wanted)
	terms := p.positions(images, lines)

	op, groups := ir.ViewMul, w.Groups
	if isDepthwise(w, channels) {
		op, groups = ir.ChannelMul, 1
	}
	starts := ir.Walk{
		Dims:    ir.Shape{groups, batch / images, height / lines},
		Strides: []int{channels / groups, images * terms.Strides[0], lines * terms.Strides[1]},
	}
	pieces := g.ViewMul(op, p.node, &ir.View{Groups: starts, Rows: p.taps(), Terms: terms}, stackedGroups(g, grad, groups))
	sums := g.Reduce(ir.Sum, g.Reshape(pieces, ir.Shape{groups, starts.Len() / groups, p.taps().Len(), pieces.Shape.Cols()}), 1)
	return sideBySide(g, sums, groups)
}

// largestFactor returns the largest factor of n up to limit, or 1.
func largestFactor(n, limit int) int {
	factor := max(min(n, limit), 1)
	for n%factor != 0 {
		factor--
	}
	return factor
}

// convolveTransposed takes the cheapest way. A convolution over the dilated gradient wastes work on zeros
// and on the lanes beside a few channels, while adding up patches has to store them. Between the two lies
// such a convolution along the lines alone.
func convolveTransposed(g *ir.Graph, grad, filters *ir.Node, w ir.Window, images ir.Shape) *ir.Node {
	const storingCost, leastLanes = 24, 12 // in multiplications
	channels, count := images[3], grad.Shape[3]
	switch {
	case isPointwise(w):
		return g.MatMul(pixels(g, grad), pixels(g, filters), false, true)
	case w.Groups > 1, images[1:3].Size()*max(channels, leastLanes)*count <= grad.Shape[1:3].Size()*channels*(count+storingCost):
		return overDilatedGradient(g, grad, filters, w, images)
	case w.Across.Stride == 1 && w.Across.Size > 1 && w.Down.Size > 1 && count <= storingCost*w.Down.Size/2:
		return overDilatedLines(g, grad, filters, w, images)
	}
	patches := g.MatMul(pixels(g, grad), pixels(g, filters), false, true)
	return fold(g, g.Reshape(patches, append(w.Outputs(images, w.Taps()), channels)), w, images)
}

// dilate spreads a gradient out by the window's strides, so that the window, turned round and with a
// stride of 1, has a position for each pixel of the images. It reports whether any output lies on them.
func dilate(g *ir.Graph, grad *ir.Node, w ir.Window, images ir.Shape) (padded, bool) {
	shape, from, to := images.With(3, grad.Shape[3]), ir.SpansOf(grad.Shape), ir.SpansOf(grad.Shape)
	for i, a := range []*ir.WindowAxis{&w.Down, &w.Across} {
		axis, shift := 1+i, a.Reach()-a.Before
		shape[axis] += a.Reach()
		first := ceilDiv(max(0, -shift), a.Stride)
		count := min(grad.Shape[axis], ceilDiv(shape[axis]-shift, a.Stride)) - first
		if count < 1 {
			return padded{}, false
		}
		from[axis], to[axis] = ir.Span{Start: first, Count: count, Step: 1}, ir.Span{Start: first*a.Stride + shift, Count: count, Step: a.Stride}
		a.Stride = 1
	}
	return place(g, grad, from, to, shape, w), true
}

func overDilatedGradient(g *ir.Graph, grad, filters *ir.Node, w ir.Window, images ir.Shape) *ir.Node {
	perGroup, count := filters.Shape[2], filters.Shape[3]
	taps, perTap := w.Taps(), perGroup*count
	turned := ir.Walk{
		Start: (taps - 1) * perTap, Dims: ir.Shape{w.Groups, taps, count / w.Groups, perGroup},
		Strides: []int{count / w.Groups, -perTap, 1, count},
	}
	depthwise := isDepthwise(w, images[3])
	if depthwise {
		w.Groups, turned.Dims, turned.Strides = count, ir.Shape{taps, count}, []int{-perTap, 1}
	}
	dilated, ok := dilate(g, grad, w, images)
	switch {
	case !ok:
		return g.Const(0, images...)
	case !depthwise && isDepthwise(w, count): // one filter for each group of several channels
		repeated, wide := forEachFilter(g, grad, w, images[3])
		byChannel := g.Reshape(g.Permute(filters, 0, 1, 3, 2), filters.Shape.With(2, 1).With(3, images[3]))
		return overDilatedGradient(g, repeated, byChannel, wide, images)
	}
	result := dilated.correlate(g, strided(g, filters, turned, turned.Dims))
	if depthwise && count > images[3] {
		return g.Reduce(ir.Sum, g.Reshape(result, ir.Shape{images.Size(), count / images[3]}), 1)
	}
	return result
}

// overDilatedLines gives each line of the filters its own columns, and then adds those up down the image.
func overDilatedLines(g *ir.Graph, grad, filters *ir.Node, w ir.Window, images ir.Shape) *ir.Node {
	still := ir.WindowAxis{Size: 1, Stride: 1, Dilation: 1}
	across, down := ir.Window{Down: still, Across: w.Across, Groups: 1}, ir.Window{Down: w.Down, Across: still}
	channels, count := images[3], grad.Shape[3]
	dilated, ok := dilate(g, grad, across, images.With(1, grad.Shape[1]))
	if !ok {
		return g.Const(0, images...)
	}
	perTap := channels * count
	turned := ir.Walk{
		Start: (w.Across.Size - 1) * perTap, Dims: ir.Shape{w.Across.Size, count, w.Down.Size, channels},
		Strides: []int{-perTap, 1, w.Across.Size * perTap, count},
	}
	parts := dilated.correlate(g, strided(g, filters, turned, ir.Shape{w.Across.Size * count, w.Down.Size * channels}))
	return fold(g, g.Reshape(parts, append(down.Outputs(images, w.Down.Size), channels)), down, images)
}
