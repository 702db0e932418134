package compile

import "github.com/xigua-nn/xigua/internal/ir"

// tapBlocks pairs the pixels of some images with the taps that lie on them, in patches with the given
// strides along the axes batch, height, width, tap and channel.
func tapBlocks(w ir.Window, images ir.Shape, patchStrides []int) (blocks []ir.Block) {
	outputs, image := w.Outputs(images, images[3]), images.Strides()
	if !w.IsPadded() {
		dims, patch := ir.Shape{outputs[0], outputs[1], outputs[2], w.Down.Size, w.Across.Size, outputs[3]}, patchStrides
		return []ir.Block{{
			From: ir.Walk{Dims: dims, Strides: []int{image[0], image[1] * w.Down.Stride, image[2] * w.Across.Stride, image[1] * w.Down.Dilation, image[2] * w.Across.Dilation, image[3]}},
			To:   ir.Walk{Dims: dims, Strides: []int{patch[0], patch[1], patch[2], patch[3] * w.Across.Size, patch[3], patch[4]}},
		}}
	}
	for tap := range w.Taps() {
		spans := ir.SpansOf(images)
		top, down := onImage(w.Down, tap/w.Across.Size, images[1])
		left, across := onImage(w.Across, tap%w.Across.Size, images[2])
		if down.Count < 1 || across.Count < 1 {
			continue
		}
		spans[1], spans[2] = down, across
		from := spans.In(images)
		start := top*patchStrides[1] + left*patchStrides[2] + tap*patchStrides[3]
		strides := []int{patchStrides[0], patchStrides[1], patchStrides[2], patchStrides[4]}
		blocks = append(blocks, ir.Block{From: from, To: ir.Walk{Start: start, Dims: from.Dims, Strides: strides}})
	}
	return blocks
}

// onImage returns the first output position at which a tap is not in the padding, and the pixels under it from there on.
func onImage(a ir.WindowAxis, tap, length int) (first int, pixels ir.Span) {
	first = ceilDiv(max(0, -a.Source(0, tap)), a.Stride)
	end := min(a.Positions(length), ceilDiv(length-a.Source(0, tap), a.Stride))
	return first, ir.Span{Start: a.Source(first, tap), Count: end - first, Step: a.Stride}
}

func unfold(g *ir.Graph, n *ir.Node) *ir.Node {
	x := n.Args[0]
	return moved(g, &ir.Blocks{List: tapBlocks(n.Window(), x.Shape, n.Shape.Strides())}, n.Shape, x)
}

func fold(g *ir.Graph, patches *ir.Node, w ir.Window, images ir.Shape) *ir.Node {
	if patches.Op == ir.Broadcast && patches.Args[0].Shape.Cols() == images[3] { // as in the gradient of a pool
		patches = patches.Args[0]
	}
	blocks := tapBlocks(w, images, patches.Shape.Padded(5).Strides())
	for i, b := range blocks {
		blocks[i].From, blocks[i].To = b.To, b.From
	}
	return moved(g, &ir.Blocks{List: blocks, Adds: true}, images, patches)
}

func averagePool(g *ir.Graph, n *ir.Node) *ir.Node {
	x, w := n.Args[0], n.Window()
	oneTap := append(n.Shape.With(3, 1), n.Shape[3])
	sums := moved(g, &ir.Blocks{List: tapBlocks(w, x.Shape, oneTap.Strides()), Adds: true}, n.Shape, x)
	return g.Scale(1/float64(w.Taps()), sums)
}
