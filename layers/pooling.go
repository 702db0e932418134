package layers

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// The pools take sequences as [Conv1D] does, or images as [Conv2D] does.

// Pool is the settings of a pool, which hold along each axis.
type Pool struct {
	Size    int
	Stride  int // default Size
	Padding int
}

type pooler func(x *gorgonia.Node, down, across graph.Window) *gorgonia.Node

// MaxPool gives each channel's maximum under each stop of a window. It ignores the padding.
func MaxPool(b *graph.Builder, x *gorgonia.Node, p Pool) *gorgonia.Node {
	return p.apply(b, "(max pool)", x, b.MaxPool)
}

// AveragePool gives each channel's mean under each stop of a window. The padding counts as zeros.
func AveragePool(b *graph.Builder, x *gorgonia.Node, p Pool) *gorgonia.Node {
	return p.apply(b, "(average pool)", x, b.AveragePool)
}

func (p Pool) apply(b *graph.Builder, name string, x *gorgonia.Node, pool pooler) *gorgonia.Node {
	return b.Name(name, b.Try(func() *gorgonia.Node {
		w := graph.Window{Size: p.Size, Stride: cmp.Or(p.Stride, p.Size), Padding: p.Padding}
		if x.Dims() == 3 {
			return asImages(b, x, func(x *gorgonia.Node) *gorgonia.Node { return pool(x, still, w) })
		}
		return pool(x, w, w)
	}, x))
}

// GlobalAveragePool gives each channel's mean over a whole image or sequence, as a matrix.
func GlobalAveragePool(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return global(b, "(global average pool)", x, func(x *gorgonia.Node) *gorgonia.Node {
		return asImages(b, x, func(x *gorgonia.Node) *gorgonia.Node {
			return b.AveragePool(x, still, graph.Window{Size: x.Shape()[2]})
		})
	})
}

// GlobalMaxPool is like [GlobalAveragePool] for the maximum. Equal values share the gradient.
func GlobalMaxPool(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return global(b, "(global max pool)", x, func(x *gorgonia.Node) *gorgonia.Node {
		// The mean of the greatest, since b.Max would give each of them the whole gradient.
		wins := b.GreaterEqual(x, b.Max(x, 1))
		return b.Div(b.Sum(b.Mul(x, wins), 1), b.Sum(wins, 1))
	})
}

func global(b *graph.Builder, name string, x *gorgonia.Node, pool func(sequences *gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	return b.Name(name, b.Try(func() *gorgonia.Node {
		if x.Dims() < 3 {
			return b.Failf("a global pool needs sequences or images, but its input has shape %v", []int(x.Shape()))
		}
		examples, channels := x.Shape()[0], x.Shape()[x.Dims()-1]
		return b.Reshape(pool(b.Reshape(x, examples, -1, channels)), examples, channels)
	}, x))
}
