package layers

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Conv is the settings of a convolution.
type Conv struct {
	Filters  int
	Size     int // of the window, along each axis
	Stride   int // default 1
	Padding  int // zeros on each side
	Dilation int // default 1
	// Groups divides the channels, and the filters, into groups that do not meet. As many as there are
	// channels make the convolution depthwise. The default is 1.
	Groups int

	// Across, if set, is the window along the width, and the fields above hold for the height alone.
	Across graph.Window
	// NoBias suits a convolution before [BatchNorm], which would undo a bias.
	NoBias bool

	// OutputPadding makes the result of [ConvTranspose2D] longer at the end of each axis. It must be less than
	// the stride. With Across it holds for the height alone, and OutputPaddingAcross for the width.
	OutputPadding, OutputPaddingAcross int
}

func (c Conv) window() graph.Window {
	return graph.Window{Size: c.Size, Stride: c.Stride, Padding: c.Padding, Dilation: c.Dilation}
}

// Conv2D convolves images with the axes batch, height, width and channel. Its parameters are
// name.weight, of shape (height, width, channels ÷ groups, filters) and drawn as [He], and name.bias.
func Conv2D(b *graph.Builder, name string, x *gorgonia.Node, c Conv) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		channels, across := expect(b, name, x, "batch", "height", "width", "channel")[3], cmp.Or(c.Across, c.window())
		filters := b.Param(paramName(name, "weight"), He, c.Size, across.Size, c.perGroup(b, name, channels), c.Filters)
		return c.withBias(b, name, b.Convolve(x, filters, c.window(), across))
	}, x)
}

// Conv1D is [Conv2D] for sequences with the axes batch, step and channel. The weights have the shape
// (size, channels ÷ groups, filters).
func Conv1D(b *graph.Builder, name string, x *gorgonia.Node, c Conv) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		channels := c.perGroup(b, name, expect(b, name, x, "batch", "step", "channel")[2])
		if c.Across != (graph.Window{}) {
			return b.Failf("layer %q has one axis to move along, so it takes no Across", name)
		}
		filters := b.Reshape(b.Param(paramName(name, "weight"), He, c.Size, channels, c.Filters), 1, c.Size, channels, c.Filters)
		return c.withBias(b, name, asImages(b, x, func(x *gorgonia.Node) *gorgonia.Node { return b.Convolve(x, filters, still, c.window()) }))
	}, x)
}

// perGroup checks the settings of a plain convolution, and returns the channels of one group.
func (c Conv) perGroup(b *graph.Builder, name string, channels int) int {
	if c.OutputPadding != 0 || c.OutputPaddingAcross != 0 {
		b.Failf("layer %q is no transposed convolution, so it takes no OutputPadding", name)
	}
	return channels / c.groups(b, name, channels)
}

// groups checks what all convolutions need of their settings, and returns the number of groups.
func (c Conv) groups(b *graph.Builder, name string, channels int) int {
	if c.Filters < 1 || c.Size < 1 {
		b.Failf("layer %q has %d Filters and a Size of %d, but both must be at least 1", name, c.Filters, c.Size)
	}
	groups := cmp.Or(c.Groups, 1)
	if groups < 1 || channels%groups != 0 || c.Filters%groups != 0 {
		b.Failf("layer %q cannot divide %d channels and %d filters into %d groups", name, channels, c.Filters, groups)
		return 1
	}
	return groups
}

func (c Conv) withBias(b *graph.Builder, name string, x *gorgonia.Node) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node {
		if c.NoBias {
			return x
		}
		return b.Add(x, b.Param(paramName(name, "bias"), nil, c.Filters))
	})
}

// still is the window on an axis of length 1.
var still = graph.Window{Size: 1}

// asImages applies f to sequences as images of one line.
func asImages(b *graph.Builder, x *gorgonia.Node, f func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	y := f(b.Reshape(x, x.Shape()[0], 1, x.Shape()[1], x.Shape()[2]))
	return b.Try(func() *gorgonia.Node { return b.Reshape(y, y.Shape()[0], y.Shape()[2], y.Shape()[3]) }, y)
}
