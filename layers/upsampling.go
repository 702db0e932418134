package layers

import (
	"cmp"
	"math"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Upsampling is the settings of [Upsample].
type Upsampling struct {
	Factor int                 // by which each axis grows
	Mode   graph.Interpolation // default graph.Nearest
}

// Upsample enlarges images as [Conv2D] takes them, or sequences as [Conv1D] does.
func Upsample(b *graph.Builder, x *gorgonia.Node, u Upsampling) *gorgonia.Node {
	const name = "(upsample)"
	return b.Name(name, b.Try(func() *gorgonia.Node {
		if u.Factor < 1 || u.Factor > math.MaxInt32 {
			return b.Failf("cannot upsample by a factor of %d", u.Factor)
		}
		if x.Dims() == 3 {
			return asImages(b, x, func(x *gorgonia.Node) *gorgonia.Node { return b.Resize(x, 1, x.Shape()[2]*u.Factor, u.Mode) })
		}
		shape := expect(b, name, x, "batch", "height", "width", "channel")
		return b.Resize(x, shape[1]*u.Factor, shape[2]*u.Factor, u.Mode)
	}, x))
}

// ConvTranspose2D is the transpose of [Conv2D], which a stride makes enlarge its images. An axis of length n
// becomes (n − 1)·stride − 2·padding + dilation·(size − 1) + 1 + OutputPadding long.
//
// Its parameters are name.weight, of shape (height, width, filters ÷ groups, channels), and name.bias. The weights
// are drawn as [He], for the number of them that reach one output.
func ConvTranspose2D(b *graph.Builder, name string, x *gorgonia.Node, c Conv) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		shape := expect(b, name, x, "batch", "height", "width", "channel")
		channels, groups := shape[3], c.groups(b, name, shape[3])
		down, across := c.window(), cmp.Or(c.Across, c.window())
		if c.Across == (graph.Window{}) {
			c.OutputPaddingAcross = cmp.Or(c.OutputPaddingAcross, c.OutputPadding)
		}
		height := transposedLength(b, name, shape[1], down, c.OutputPadding)
		width := transposedLength(b, name, shape[2], across, c.OutputPaddingAcross)

		limit := math.Sqrt(6 / (overlap(down) * overlap(across) * float64(channels/groups)))
		filters := b.Param(paramName(name, "weight"), Uniform(-limit, limit), down.Size, across.Size, c.Filters/groups, channels)
		return c.withBias(b, name, b.ConvolveTransposed(x, filters, down, across, height, width, c.Filters))
	}, x)
}

func transposedLength(b *graph.Builder, name string, length int, w graph.Window, outputPadding int) int {
	stride, dilation := cmp.Or(w.Stride, 1), cmp.Or(w.Dilation, 1)
	if outputPadding < 0 || outputPadding >= stride {
		b.Failf("layer %q has an output padding of %d, but that must be at least 0 and below the stride of %d", name, outputPadding, stride)
	}
	return (length-1)*stride - 2*w.Padding + dilation*(w.Size-1) + 1 + outputPadding
}

// overlap is how many taps of a transposed window reach an output, on average.
func overlap(w graph.Window) float64 { return max(1, float64(w.Size)/float64(cmp.Or(w.Stride, 1))) }
