package graph

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Sum adds up x along the axes, which stay with length 1; −1 is the last axis.
// With no axes it adds up everything to a scalar.
func (b *Builder) Sum(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	return b.reduce(gorgonia.Sum, x, axes)
}

// Mean is like [Builder.Sum] for the mean.
func (b *Builder) Mean(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	sum := b.Sum(x, axes...)
	return b.Try(func() *gorgonia.Node {
		if !translate.IsFloat(x.Dtype()) {
			return b.Failf("cannot take the mean of %s, which is %v: use Convert", translate.Describe(x), x.Dtype())
		}
		return b.Scale(float64(sum.DataSize())/float64(x.DataSize()), sum)
	})
}

// Max is like [Builder.Sum] for the maximum. Each of several equal ones gets the whole gradient.
func (b *Builder) Max(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	return b.reduce(gorgonia.Max, x, axes)
}

// Min is like [Builder.Max] for the minimum.
func (b *Builder) Min(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	return b.mirrored(b.Max(b.mirrored(x), axes...))
}

// Variance is like [Builder.Sum] for the mean squared distance from the mean. It divides by the count,
// as NumPy does, and PyTorch with correction=0.
func (b *Builder) Variance(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	return b.Mean(b.Square(b.Sub(x, b.Mean(x, axes...))), axes...)
}

// LogSumExp is like [Builder.Sum] for log Σ eˣ. It does not overflow, and x may hold infinities.
func (b *Builder) LogSumExp(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	greatest := b.StopGradient(b.Max(x, axes...))
	shifted := b.Sub(b.finite(x), b.finite(greatest)) // ∞ − ∞ would be NaN
	return b.Add(b.Log(b.Sum(b.Exp(shifted), axes...)), greatest)
}

// finite returns x with the largest finite numbers in place of infinities. Its gradient stays as it was.
func (b *Builder) finite(x *gorgonia.Node) *gorgonia.Node {
	lowest := -math.MaxFloat64
	if b.dtype == tensor.Float32 {
		lowest = -math.MaxFloat32
	}
	return b.define("finite", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		raisedAndNegated := func(x *ir.Node) *ir.Node { return g.Map(ir.Neg, g.Map(ir.Max, x, g.Const(lowest))) }
		return g.WithSlope(args[0], raisedAndNegated(raisedAndNegated(args[0])), g.Const(1))
	}, x)
}

func (b *Builder) reduce(op func(*gorgonia.Node, ...int) (*gorgonia.Node, error), x *gorgonia.Node, axes []int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if len(axes) == 0 {
			return b.declare(func() (*gorgonia.Node, error) { return op(x) }, x)
		}
		kept, along := translate.ShapeOf(x), make([]int, len(axes))
		for i, axis := range axes {
			along[i] = b.axis(x, axis)
			if b.err != nil {
				return nil
			}
			kept[along[i]] = 1
		}
		slices.Sort(along)
		along = slices.Compact(along)
		return b.Reshape(b.declare(func() (*gorgonia.Node, error) { return op(x, along...) }, x), kept...)
	}, x)
}
