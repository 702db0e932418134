package translate

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// Gorgonia's images have the axes batch, channel, height and width. The IR's have the channels last.

func (s site) channelsLast(x *ir.Node) *ir.Node  { return s.Permute(x, 0, 2, 3, 1) }
func (s site) channelsFirst(x *ir.Node) *ir.Node { return s.Permute(x, 0, 3, 1, 2) }

func (s site) slide(op ir.Op, x *ir.Node, down, across ir.WindowAxis) *ir.Node {
	images, w := s.channelsLast(x), ir.Window{Down: down, Across: across}
	if !w.Fits(images.Shape) {
		s.refuse("its window does not fit an image of %d by %d", x.Shape[2], x.Shape[3])
	}
	return s.Slide(op, images, w)
}

// patches gives each position of the window a row, with the taps of every channel. Package passes finds the
// convolution that this is a part of.
func patches(s site, args []*ir.Node) *ir.Node {
	along := func(axis, size string) ir.WindowAxis {
		padding := s.op.Int("pad" + axis)
		return ir.WindowAxis{Size: s.op.Int(size), Stride: s.op.Int("stride" + axis), Dilation: s.op.Int("dilation" + axis), Before: padding, After: padding}
	}
	return s.Permute(s.slide(ir.Unfold, args[0], along("H", "h"), along("W", "w")), 0, 1, 2, 4, 3)
}

func patchesGradient(s site, args []*ir.Node) *ir.Node {
	return s.pullThrough(patches, s.Const(0, s.shape...), args[0]) // patches are linear, so any images will do
}

func pool(op ir.Op) func(site, []*ir.Node) *ir.Node {
	return func(s site, args []*ir.Node) *ir.Node {
		// Gorgonia's kernels put the southern and the eastern padding first.
		field := s.op.Int
		down := ir.WindowAxis{Size: field("h"), Stride: field("strideH"), Dilation: 1, Before: field("padSouth"), After: field("padNorth")}
		across := ir.WindowAxis{Size: field("w"), Stride: field("strideW"), Dilation: 1, Before: field("padEast"), After: field("padWest")}
		return s.channelsFirst(s.slide(op, s.asFloats(args[0]), down, across))
	}
}

func globalAveragePool(s site, args []*ir.Node) *ir.Node { return s.average(args[0], 3, 2) }

func upsample(s site, args []*ir.Node) *ir.Node {
	x, scale := s.asFloats(args[0]), s.op.Int("stride")+1
	return s.channelsFirst(s.Resize(s.channelsLast(x), scale*x.Shape[2], scale*x.Shape[3], ir.Nearest))
}

// WithinConv2d lists the nodes that gorgonia.Conv2d declares on the way to its result, and their gradients.
// A convolution has no need of them, and those of the patches are several times as large as its images.
func WithinConv2d(nodes gorgonia.Nodes) map[*gorgonia.Node]bool {
	found := map[*gorgonia.Node]bool{}
	for _, n := range nodes {
		op, isGradient := n.Op().(*gradientOp)
		switch kind := KindOf(n); {
		case isGradient && found[op.of]: // graph.Grad does not mark the gradients on its way
			if grad := Children(n)[1]; KindOf(grad) == "reshapeOp" {
				found[grad], found[Children(grad)[0]] = true, true
			}
		case !isInConvolution(n):
		case kind == "im2colOp", (kind == "reshapeOp" || kind == "matmul") && found[Children(n)[0]]:
			found[n], found[n.Deriv()] = true, true
		}
	}
	return found
}

func isInConvolution(n *gorgonia.Node) bool {
	for _, group := range n.Groups() {
		if group.Name == "Convolution" {
			return true
		}
	}
	return false
}
