// Package layers has the parts of networks, as functions from nodes to nodes. Each declares
// ordinary gorgonia ops through a [graph.Builder], which also collects any error.
// The first axis of a batch counts the examples, and the last the features or channels.
package layers

import (
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Dense is a fully connected layer, x·W + b, with parameters name.weight of shape (inputs, units)
// and name.bias of shape (units). It acts on the last axis, so on each step of a sequence.
// The weights start as [Glorot] and the biases at zero. With an empty name the parameters get fresh ones.
func Dense(b *graph.Builder, name string, x *gorgonia.Node, units int) *gorgonia.Node {
	return DenseFrom(b, name, x, units, Glorot, nil)
}

// DenseFrom is [Dense] with other starting values. A nil [graph.Init] gives zeros.
func DenseFrom(b *graph.Builder, name string, x *gorgonia.Node, units int, weights, biases graph.Init) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node {
		return b.Add(weighted(b, name, x, units, weights), b.Param(paramName(name, "bias"), biases, units))
	})
}

// Linear is [Dense] without a bias, x·W.
func Linear(b *graph.Builder, name string, x *gorgonia.Node, units int) *gorgonia.Node {
	return LinearFrom(b, name, x, units, Glorot)
}

// LinearFrom is [Linear] with other starting values.
func LinearFrom(b *graph.Builder, name string, x *gorgonia.Node, units int, weights graph.Init) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node { return weighted(b, name, x, units, weights) })
}

// Threshold is the textbook's form of [Dense], x·W − θ, with parameters name.weight and
// name.threshold that both start from init.
func Threshold(b *graph.Builder, name string, x *gorgonia.Node, units int, init graph.Init) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node {
		return b.Sub(weighted(b, name, x, units, init), b.Param(paramName(name, "threshold"), init, units))
	})
}

func weighted(b *graph.Builder, name string, x *gorgonia.Node, units int, init graph.Init) *gorgonia.Node {
	return b.MatMul(x, b.Param(paramName(name, "weight"), init, x.Shape()[1], units))
}

// onLastAxis declares a layer that maps the rows of a matrix, for x of any further axes.
func onLastAxis(b *graph.Builder, name string, x *gorgonia.Node, layer func(rows *gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	return b.Name(name, b.Try(func() *gorgonia.Node {
		if x.Dims() < 2 {
			return b.Failf("layer %q needs a matrix with one row for each example, but its input has shape %v", name, []int(x.Shape()))
		}
		shape := slices.Clone(x.Shape())
		y := layer(asRows(b, x))
		shape[len(shape)-1] = y.Shape()[1]
		return b.Reshape(y, shape...)
	}, x))
}

// asRows merges all the axes but the last.
func asRows(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return b.Reshape(x, -1, x.Shape()[x.Dims()-1]) }, x)
}

// expect returns the shape of x, or fails unless it has the named axes.
func expect(b *graph.Builder, name string, x *gorgonia.Node, axes ...string) []int {
	if x.Dims() != len(axes) {
		b.Failf("layer %q needs the axes %s, but its input has shape %v", name, strings.Join(axes, ", "), []int(x.Shape()))
		return make([]int, len(axes))
	}
	return slices.Clone(x.Shape())
}

func paramName(layer, part string) string {
	if layer == "" {
		return ""
	}
	return layer + "." + part
}
