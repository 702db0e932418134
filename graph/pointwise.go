package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Pointwise returns f(x) for a function of each element alone, which uses no parameter. Its gradient
// is then one product with its slope, so a step stores that slope and not every part of the formula.
func (b *Builder) Pointwise(x *gorgonia.Node, f func(x *gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if b.mode != Training || x.IsScalar() {
			return f(x)
		}
		own := b.Apply(Fresh, x)
		y := f(own)
		if b.err != nil || !slices.Equal(y.Shape(), x.Shape()) {
			return b.Failf("a pointwise function must keep the shape of %s", translate.Describe(x))
		}
		slope := b.gradients(b.Sum(y), own)[0]
		return b.declare(func() (*gorgonia.Node, error) { return translate.WithSlope(x, y, slope) }, x, y, slope)
	}, x)
}
