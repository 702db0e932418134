package graph

import (
	"cmp"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Window says how a window moves along one axis of an image.
type Window struct {
	Size     int // its number of taps
	Stride   int // from one stop to the next; default 1
	Padding  int // zeros before and after the image
	Dilation int // from one tap to the next; default 1
}

func (w Window) withDefaults() translate.Window {
	w.Stride, w.Dilation = cmp.Or(w.Stride, 1), cmp.Or(w.Dilation, 1)
	return translate.Window(w)
}

// Convolve returns the cross-correlation of images with filters, as PyTorch's conv2d does. The axes
// of x and of the result are batch, height, width and channel. Those of the filters are height,
// width, channel and filter.
func (b *Builder) Convolve(x, filters *gorgonia.Node, down, across Window) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) {
		return translate.Convolve(x, filters, down.withDefaults(), across.withDefaults())
	}, x, filters)
}

// MaxPool returns each channel's maximum under each stop of a window, for images as in
// [Builder.Convolve]. Padding is ignored, and the first of equal taps gets the gradient.
func (b *Builder) MaxPool(x *gorgonia.Node, down, across Window) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) {
		return translate.MaxPool(x, down.withDefaults(), across.withDefaults())
	}, x)
}

// AveragePool is like [Builder.MaxPool] for the mean. Padding counts as zeros.
func (b *Builder) AveragePool(x *gorgonia.Node, down, across Window) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) {
		return translate.AveragePool(x, down.withDefaults(), across.withDefaults())
	}, x)
}
