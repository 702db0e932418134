package layers

import (
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Layer is a function from a batch to a batch, such as [ReLU]. It can serve as a network's Forward.
type Layer = func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node

// Named makes a [Layer] of a function that has parameters: Named(Dense, "hidden", 64).
func Named[S any](f func(*graph.Builder, string, *gorgonia.Node, S) *gorgonia.Node, name string, settings S) Layer {
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return f(b, name, x, settings) }
}

// With makes a [Layer] of a function that has only settings: With(Dropout, 0.1).
func With[S any](f func(*graph.Builder, *gorgonia.Node, S) *gorgonia.Node, settings S) Layer {
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return f(b, x, settings) }
}

// Sequential applies the layers in turn.
func Sequential(layers ...Layer) Layer {
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		for _, layer := range layers {
			x = b.Try(func() *gorgonia.Node { return layer(b, x) }, x)
		}
		return x
	}
}

// Residual applies the layers in turn, and adds their result to x, whose shape it must have.
func Residual(layers ...Layer) Layer {
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		y := Sequential(layers...)(b, x)
		return b.Try(func() *gorgonia.Node {
			if !slices.Equal(x.Shape(), y.Shape()) {
				return b.Failf("a residual branch must keep the shape %v, but gives %v", []int(x.Shape()), []int(y.Shape()))
			}
			return b.Add(x, y)
		}, x, y)
	}
}

// Shaped returns the layer that gives each example a shape, such as 28, 28, 1 for a row of 784 pixels.
// One length may be −1, for what the others leave.
func Shaped(shape ...int) Layer {
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return b.Try(func() *gorgonia.Node { return b.Reshape(x, append([]int{x.Shape()[0]}, shape...)...) }, x)
	}
}

// Flatten makes each example one row.
func Flatten(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return Shaped(-1)(b, x) }
