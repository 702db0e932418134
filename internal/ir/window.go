package ir

import "math"

// WindowAxis is how a window moves along one axis of an image.
type WindowAxis struct {
	Size, Stride, Dilation int
	Before, After          int // padding
}

// Reach is the distance from the window's first tap to its last.
func (a WindowAxis) Reach() int { return a.Dilation * (a.Size - 1) }

// Padded is the length of an axis with its padding.
func (a WindowAxis) Padded(length int) int { return a.Before + length + a.After }

// Positions is the number of outputs along an axis of the given length.
func (a WindowAxis) Positions(length int) int { return (a.Padded(length)-a.Reach()-1)/a.Stride + 1 }

// Source is the place in the image of one tap at one output position. It may lie in the padding.
func (a WindowAxis) Source(position, tap int) int {
	return position*a.Stride + tap*a.Dilation - a.Before
}

func (a WindowAxis) fits(length int) bool {
	return min(a.Size, a.Stride, a.Dilation) >= 1 && min(a.Before, a.After) >= 0 && a.Reach() < a.Padded(length)
}

// Window is the attribute of a convolution, a pool, an Unfold and a Fold.
type Window struct {
	Down, Across WindowAxis
	Groups       int // of a convolution, each with its own share of the channels and of the filters
}

func (w Window) appendKey(key []byte) []byte {
	for _, a := range []WindowAxis{w.Down, w.Across} {
		key = appendInts(key, a.Size, a.Stride, a.Dilation, a.Before, a.After, w.Groups)
	}
	return key
}

// Window returns that of an op that has one.
func (n *Node) Window() Window { return n.Attr.(Window) }

// Taps is the number of pixels under the window.
func (w Window) Taps() int { return w.Down.Size * w.Across.Size }

// IsPadded reports whether there is any padding.
func (w Window) IsPadded() bool {
	return w.Down.Before+w.Down.After+w.Across.Before+w.Across.After > 0
}

// Fits reports whether the window can move over images of a shape.
func (w Window) Fits(images Shape) bool {
	return len(images) == 4 && w.Down.fits(images[1]) && w.Across.fits(images[2])
}

// Outputs is the shape of images with a pixel for each position of the window, and so many channels.
func (w Window) Outputs(images Shape, channels int) Shape {
	return Shape{images[0], w.Down.Positions(images[1]), w.Across.Positions(images[2]), channels}
}

// Padding returns the shape of the padded images, and where in that the images lie.
func (w Window) Padding(images Shape) (Shape, Spans) {
	spans := SpansOf(images)
	spans[1].Start, spans[2].Start = w.Down.Before, w.Across.Before
	return Shape{images[0], w.Down.Padded(images[1]), w.Across.Padded(images[2]), images[3]}, spans
}

// eachTap visits each tap that is not in the padding, with the numbers of its output pixel and of its source pixel.
func (w Window) eachTap(images Shape, visit func(output, tap, source int)) {
	height, width := w.Down.Positions(images[1]), w.Across.Positions(images[2])
	for output := range images[0] * height * width {
		for tap := range w.Taps() {
			y := w.Down.Source(output/width%height, tap/w.Across.Size)
			x := w.Across.Source(output%width, tap%w.Across.Size)
			if 0 <= y && y < images[1] && 0 <= x && x < images[2] {
				visit(output, tap, (output/width/height*images[1]+y)*images[2]+x)
			}
		}
	}
}

// Slide adds an Unfold, an AveragePool or a MaxPool.
func (g *Graph) Slide(op Op, images *Node, w Window) *Node {
	return g.Make(Node{Op: op, Args: []*Node{images}, Attr: w})
}

// Fold is the gradient of Unfold from images of the given shape.
func (g *Graph) Fold(patches *Node, w Window, images Shape) *Node {
	return g.Make(Node{Op: Fold, Args: []*Node{patches}, Attr: w, Shape: images})
}

func (w Window) patches(images Shape) (Shape, bool) {
	if !w.Fits(images) {
		return nil, false
	}
	return append(w.Outputs(images, w.Taps()), images[3]), true
}

func unfoldShape(n *Node) (Shape, bool) { return n.Window().patches(n.Args[0].Shape) }

func foldShape(n *Node) (Shape, bool) {
	patches, ok := n.Window().patches(n.Shape)
	return n.Shape, ok && patches.Equal(n.Args[0].Shape)
}

func poolShape(n *Node) (Shape, bool) {
	images := n.Args[0].Shape
	if !n.Window().Fits(images) || n.TouchesIntegers() {
		return nil, false
	}
	return n.Window().Outputs(images, images[3]), true
}

// byTaps makes an evaluator of a function of the positions of one element in the outputs, the patches and the images.
func byTaps(w Window, images Shape, start float64, f func(result, x Value, output, patch, source int)) Evaluator {
	channels := images[3]
	return func(result Value, args []Value) error {
		result.fill(start)
		w.eachTap(images, func(output, tap, source int) {
			for c := range channels {
				f(result, args[0], output*channels+c, (output*w.Taps()+tap)*channels+c, source*channels+c)
			}
		})
		return nil
	}
}

func evalUnfold(n *Node) Evaluator {
	return byTaps(n.Window(), n.Args[0].Shape, 0, func(result, x Value, _, patch, source int) { result.set(patch, x, source) })
}

func evalFold(n *Node) Evaluator {
	return byTaps(n.Window(), n.Shape, 0, func(result, x Value, _, patch, source int) { result.add(source, x, patch) })
}

func evalAveragePool(n *Node) Evaluator {
	taps := float64(n.Window().Taps())
	return byTaps(n.Window(), n.Args[0].Shape, 0, func(result, x Value, output, _, source int) {
		result.Floats[output] += x.Floats[source] / taps
	})
}

func evalMaxPool(n *Node) Evaluator {
	return byTaps(n.Window(), n.Args[0].Shape, math.Inf(-1), func(result, x Value, output, _, source int) {
		result.Floats[output] = max(result.Floats[output], x.Floats[source])
	})
}

func unfoldGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Fold(grad, n.Window(), n.Args[0].Shape)
}

func foldGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Slide(Unfold, grad, n.Window())
}

func averagePoolGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	w, images := n.Window(), n.Args[0].Shape
	patches, _ := w.patches(images)
	share := g.Reshape(g.Scale(1/float64(w.Taps()), grad), patches.With(3, 1))
	return g.Fold(g.Broadcast(share, patches), w, images)
}

// expandMaxPool compares the taps in turn, so the first of equal ones gets the gradient.
func expandMaxPool(g *Graph, n *Node) (greatest *Node) {
	w := n.Window()
	shape, place := w.Padding(n.Args[0].Shape)
	padded := g.Pad(n.Args[0], place, shape, math.Inf(-1))
	for tap := range w.Taps() {
		spans := SpansOf(n.Shape)
		spans[1].Start, spans[1].Step = tap/w.Across.Size*w.Down.Dilation, w.Down.Stride
		spans[2].Start, spans[2].Step = tap%w.Across.Size*w.Across.Dilation, w.Across.Stride
		if tap == 0 {
			greatest = g.Slice(padded, spans)
		} else {
			greatest = g.Map(Max, greatest, g.Slice(padded, spans))
		}
	}
	return greatest
}
