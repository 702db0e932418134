package translate

import "github.com/xigua-nn/xigua/internal/ir"

// Images have the axes batch, channel, height and width.

func init() {
	register(map[string]rule{
		"im2colOp": {forward: patches},
		"col2imOp": {flows: func(int) bool { return true }, forward: func(s site, args []*ir.Node) *ir.Node {
			// Patches are linear in the images, so any images give the same gradient.
			return s.pullThrough(patches, s.Const(0, s.shape...), args[0])
		}},
		"upsampleOp":     {forward: upsample},
		"upsampleDiffOp": gradientOfSecondOperand,
	})
}

// gradientOfSecondOperand is the rule for an op that gorgonia.Grad declares on the operand of a
// node, that node, and the gradient for it.
var gradientOfSecondOperand = rule{
	flows: func(i int) bool { return i != 1 },
	forward: func(s site, args []*ir.Node) *ir.Node {
		return s.gradientOf(Children(s.node)[1], args[:1], 0, args[2])
	},
}

// pullThrough returns the gradient at x of a forward rule, for an op that gorgonia.Grad declares
// with the fields of the forward op but without its node.
func (s site) pullThrough(forward func(site, []*ir.Node) *ir.Node, x, grad *ir.Node) *ir.Node {
	s.primary = false
	return s.Pullback(x, grad, func(x *ir.Node) *ir.Node { return forward(s, []*ir.Node{x}) })
}

// slide is how a window moves along one axis of an image.
type slide struct {
	length           int // of the image
	taps, dilation   int
	stride           int
	padding, trailer int // before and after the image
}

// stops is the number of places at which the window stands.
func (a slide) stops() int {
	return (a.padding+a.length+a.trailer-a.dilation*(a.taps-1)-1)/a.stride + 1
}

// at is the place in the image of one tap at one stop, or −1 in the padding.
func (a slide) at(stop, tap int) int {
	if at := stop*a.stride + tap*a.dilation - a.padding; at >= 0 && at < a.length {
		return at
	}
	return -1
}

// windows lists, for each stop of a window over one channel, the position under each of its taps.
func (s site) windows(down, across slide) [][]int32 {
	if down.stops() < 1 || across.stops() < 1 {
		s.refuse("its window does not fit an image of %d by %d", down.length, across.length)
	}
	windows := make([][]int32, down.stops()*across.stops())
	for stop := range windows {
		windows[stop] = make([]int32, down.taps*across.taps)
		for tap := range windows[stop] {
			row, col := down.at(stop/across.stops(), tap/across.taps), across.at(stop%across.stops(), tap%across.taps)
			if windows[stop][tap] = -1; row >= 0 && col >= 0 {
				windows[stop][tap] = int32(row*across.length + col)
			}
		}
	}
	return windows
}

// shifted moves a position within a channel to the channel that begins at start.
func shifted(position int32, start int) int32 {
	if position < 0 {
		return position
	}
	return position + int32(start)
}

// patches gives each stop of the window a row, with the taps of every channel.
func patches(s site, args []*ir.Node) *ir.Node {
	x, field := args[0], s.op.Int
	down := slide{x.Shape[2], field("h"), field("dilationH"), field("strideH"), field("padH"), field("padH")}
	across := slide{x.Shape[3], field("w"), field("dilationW"), field("strideW"), field("padW"), field("padW")}
	windows, channels, area := s.windows(down, across), x.Shape[1], x.Shape[2:].Size()
	shape := ir.Shape{x.Shape[0], down.stops(), across.stops(), channels * len(windows[0])}
	at := make([]int32, 0, shape.Size())
	for image := range x.Shape[0] {
		for _, window := range windows {
			for channel := range channels {
				for _, position := range window {
					at = append(at, shifted(position, (image*channels+channel)*area))
				}
			}
		}
	}
	return s.Take(ir.NewTable(at), 0, shape, x)
}

// upsample repeats each pixel down and across.
func upsample(s site, args []*ir.Node) *ir.Node {
	x, scale := args[0], s.op.Int("stride")+1
	return s.Gather(x, ir.Shape{x.Shape.Rows(), scale, x.Shape.Cols(), scale}, []int{x.Shape.Cols(), 0, 1, 0}, s.shape)
}
