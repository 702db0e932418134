package graph

import (
	"cmp"
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// Window says how a window moves along one axis of an image.
type Window struct {
	Size     int // its number of taps
	Stride   int // from one position to the next; default 1
	Padding  int // zeros before and after the image
	Dilation int // from one tap to the next; default 1
}

// windowOn is for a definition.
func windowOn(images ir.Shape, down, across Window) ir.Window {
	if len(images) != 4 {
		panic("images have the axes batch, height, width and channel")
	}
	size := float64(images[0]) * float64(images[3])
	along := func(w Window, length int) ir.WindowAxis {
		w.Stride, w.Dilation = cmp.Or(w.Stride, 1), cmp.Or(w.Dilation, 1)
		padded := float64(length) + 2*float64(w.Padding)
		size *= padded
		if min(w.Size, w.Stride, w.Dilation) < 1 || w.Padding < 0 || size > ir.MaxSize || float64(w.Dilation)*float64(w.Size-1) >= padded {
			panic(fmt.Sprintf("a window with size %d, stride %d, padding %d and dilation %d does not fit", w.Size, w.Stride, w.Padding, w.Dilation))
		}
		// Beyond the image, their size makes no difference.
		return ir.WindowAxis{Size: w.Size, Stride: min(w.Stride, int(padded)), Dilation: min(w.Dilation, int(padded)), Before: w.Padding, After: w.Padding}
	}
	return ir.Window{Down: along(down, images[1]), Across: along(across, images[2])}
}

// filtersOn is windowOn for a convolution.
func filtersOn(images, filters ir.Shape, down, across Window) ir.Window {
	w := windowOn(images, down, across)
	if len(filters) != 4 || !filters[:2].Equal(ir.Shape{down.Size, across.Size}) || images[3]%filters[2] != 0 || filters[3]%(images[3]/filters[2]) != 0 {
		panic(fmt.Sprintf("those are not filters of %d by %d for %d channels", down.Size, across.Size, images[3]))
	}
	w.Groups = images[3] / filters[2]
	return w
}

// Convolve returns the cross-correlation of images with filters, as PyTorch's conv2d does. The axes
// of x and of the result are batch, height, width and channel. Those of the filters are height,
// width, channel and filter.
//
// Filters with a whole fraction of the images' channels make a grouped convolution: each group of channels
// goes to its own share of the filters. With one channel it is depthwise.
func (b *Builder) Convolve(x, filters *gorgonia.Node, down, across Window) *gorgonia.Node {
	return b.define("convolve", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		return g.Conv(args[0], args[1], filtersOn(args[0].Shape, args[1].Shape, down, across))
	}, x, filters)
}

// ConvolveTransposed is the transpose of [Builder.Convolve], as PyTorch's conv_transpose2d is. It returns
// images of the given height, width and channels, which Convolve with these filters and windows would
// bring to the shape of x.
func (b *Builder) ConvolveTransposed(x, filters *gorgonia.Node, down, across Window, height, width, channels int) *gorgonia.Node {
	return b.define("convolveTransposed", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		images := ir.Shape{args[0].Shape.Padded(1)[0], height, width, channels}
		if err := ir.CheckSize(images); err != nil {
			panic(err)
		}
		w := filtersOn(images, args[1].Shape, down, across)
		if outputs := w.Outputs(images, args[1].Shape[3]); !outputs.Equal(args[0].Shape) {
			panic(fmt.Sprintf("convolving images of shape %v would give shape %v", images, outputs))
		}
		return g.ConvTranspose(args[0], args[1], w, images)
	}, x, filters)
}

// MaxPool returns each channel's maximum under each position of a window, for images as in
// [Builder.Convolve]. Padding is ignored, and the first of equal taps gets the gradient.
func (b *Builder) MaxPool(x *gorgonia.Node, down, across Window) *gorgonia.Node {
	return b.define("maxPool", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		w := windowOn(args[0].Shape, down, across)
		if 2*down.Padding > down.Size || 2*across.Padding > across.Size || max(down.Dilation, across.Dilation) > 1 {
			panic("a max pool can have no dilation, and no more padding than half its size")
		}
		return g.Slide(ir.MaxPool, args[0], w)
	}, x)
}

// AveragePool is like [Builder.MaxPool] for the mean. Padding counts as zeros.
func (b *Builder) AveragePool(x *gorgonia.Node, down, across Window) *gorgonia.Node {
	return b.define("averagePool", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		return g.Slide(ir.AveragePool, args[0], windowOn(args[0].Shape, down, across))
	}, x)
}

// Interpolation says how [Builder.Resize] makes a new pixel from the old ones.
type Interpolation int

// These are the modes of PyTorch's interpolate, without align_corners or antialias.
const (
	Nearest  = Interpolation(ir.Nearest)
	Bilinear = Interpolation(ir.Bilinear)
)

// Resize gives images, as in [Builder.Convolve], another height and width.
func (b *Builder) Resize(x *gorgonia.Node, height, width int, how Interpolation) *gorgonia.Node {
	return b.define("resize", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		switch {
		case len(args[0].Shape) != 4:
			panic("images have the axes batch, height, width and channel")
		case min(height, width) < 1:
			panic(fmt.Sprintf("an image cannot be %d by %d", height, width))
		case how != Nearest && how != Bilinear:
			panic("the interpolation must be Nearest or Bilinear")
		}
		return g.Resize(args[0], height, width, ir.Interpolation(how))
	}, x)
}
