package compile

import "github.com/xigua-nn/xigua/internal/ir"

// A convolution is a product with a view of the padded images, so no patch is ever copied.

// fewChannels are too few to fill a vector, so that whole lines of an image are better rows than pixels.
const fewChannels = 4

// padded is images that have their padding, under a window that therefore has none.
type padded struct {
	node   *ir.Node
	shape  ir.Shape
	window ir.Window
}

// place puts some pixels of x at some pixels of larger images of zeros.
func place(g *ir.Graph, x *ir.Node, from, to ir.Spans, shape ir.Shape, w ir.Window) padded {
	w.Down.Before, w.Down.After, w.Across.Before, w.Across.After = 0, 0, 0, 0
	block := ir.Block{From: from.In(x.Shape), To: to.In(shape)}
	if x.Shape.Equal(shape) && block.To.Dims.Equal(shape) {
		return padded{x, shape, w}
	}
	stored := shape
	if shape[3] <= fewChannels && !isDepthwise(w, shape[3]) {
		stored = ir.Shape{shape[0] * shape[1], shape[2] * shape[3]}
	}
	return padded{g.Move(&ir.Blocks{List: []ir.Block{block}}, stored, 0, x), shape, w}
}

func pad(g *ir.Graph, x *ir.Node, w ir.Window) padded {
	shape, within := w.Padding(x.Shape)
	return place(g, x, ir.SpansOf(x.Shape), within, shape, w)
}

func isDepthwise(w ir.Window, channels int) bool { return w.Groups > 1 && w.Groups == channels }

// isPointwise reports whether a convolution is a plain product with the pixels.
func isPointwise(w ir.Window) bool {
	return w.Taps()*w.Down.Stride*w.Across.Stride*w.Groups == 1 && !w.IsPadded()
}

func pixels(g *ir.Graph, x *ir.Node) *ir.Node { return g.Reshape(x, asMatrix(x.Shape)) }

func (p padded) outputs() ir.Shape { return p.window.Outputs(p.shape, 1)[:3] }

// taps walks over the window's taps, and over the channels of one group at each.
func (p padded) taps() ir.Walk {
	w, pixel := p.window, p.shape[3]
	return ir.Walk{
		Dims:    ir.Shape{w.Down.Size, w.Across.Size, pixel / w.Groups},
		Strides: []int{w.Down.Dilation * p.shape[2] * pixel, w.Across.Dilation * pixel, 1},
	}
}

// positions walks over the window's positions on so many lines of so many images.
func (p padded) positions(images, lines int) ir.Walk {
	w, pixel := p.window, p.shape[3]
	return ir.Walk{
		Dims:    ir.Shape{images, lines, p.outputs()[2]},
		Strides: []int{p.shape[1:].Size(), w.Down.Stride * p.shape[2] * pixel, w.Across.Stride * pixel},
	}
}

// correlate takes filters with a matrix for each group, or one row for each tap if they are depthwise.
func (p padded) correlate(g *ir.Graph, filters *ir.Node) *ir.Node {
	groups, outputs := p.window.Groups, p.outputs()
	view := &ir.View{Groups: ir.Steps(1, 0), Rows: p.positions(outputs[0], outputs[1]), Terms: p.taps()}
	if isDepthwise(p.window, p.shape[3]) {
		return g.ViewMul(ir.ChannelMul, p.node, view, filters)
	}
	view.Groups = ir.Steps(groups, p.shape[3]/groups)
	return sideBySide(g, g.ViewMul(ir.ViewMul, p.node, view, filters), groups)
}

// stackedGroups turns the groups of a matrix's columns into matrices one below the other.
func stackedGroups(g *ir.Graph, x *ir.Node, groups int) *ir.Node {
	if groups == 1 {
		return x
	}
	return g.Permute(g.Reshape(x, ir.Shape{x.Shape.Rows(), groups, x.Shape.Cols() / groups}), 1, 0, 2)
}

// sideBySide undoes stackedGroups.
func sideBySide(g *ir.Graph, x *ir.Node, groups int) *ir.Node {
	if groups == 1 {
		return x
	}
	return g.Permute(g.Reshape(x, ir.Shape{groups, x.Shape.Rows() / groups, x.Shape.Cols()}), 1, 0, 2)
}

// forEachFilter repeats each channel of a depthwise convolution's images until there is one for each filter.
func forEachFilter(g *ir.Graph, x *ir.Node, w ir.Window, filters int) (*ir.Node, ir.Window) {
	channels := x.Shape[3]
	if !isDepthwise(w, channels) || filters == channels {
		return x, w
	}
	w.Groups = filters
	repeated := g.Broadcast(g.Reshape(x, ir.Shape{x.Shape.Size(), 1}), ir.Shape{x.Shape.Size(), filters / channels})
	return g.Reshape(repeated, x.Shape.With(3, filters)), w
}

func convolve(g *ir.Graph, x, filters *ir.Node, w ir.Window) *ir.Node {
	if isPointwise(w) {
		return g.MatMul(pixels(g, x), pixels(g, filters), false, false)
	}
	x, w = forEachFilter(g, x, w, filters.Shape[3])
	if !isDepthwise(w, x.Shape[3]) {
		filters = stackedGroups(g, filters, w.Groups)
	}
	return pad(g, x, w).correlate(g, filters)
}
