// Package layers has the parts of networks, as functions from nodes to nodes. Each declares
// ordinary gorgonia ops through a [graph.Builder], which also collects any error.
// A batch is a matrix with one row for each example.
package layers

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Dense is a fully connected layer, x·W + b, with parameters name.weight of shape (inputs, units)
// and name.bias of shape (units). The weights start as [Glorot] and the biases at zero.
// With an empty name the parameters get fresh ones.
func Dense(b *graph.Builder, name string, x *gorgonia.Node, units int) *gorgonia.Node {
	return DenseFrom(b, name, x, units, Glorot, nil)
}

// DenseFrom is [Dense] with other starting values. A nil [graph.Init] gives zeros.
func DenseFrom(b *graph.Builder, name string, x *gorgonia.Node, units int, weights, biases graph.Init) *gorgonia.Node {
	sum := weighted(b, name, x, units, weights)
	return b.Name(name, b.Add(sum, b.Param(paramName(name, "bias"), biases, units)))
}

// Threshold is the textbook's form of [Dense], x·W − θ, with parameters name.weight and
// name.threshold that both start from init.
func Threshold(b *graph.Builder, name string, x *gorgonia.Node, units int, init graph.Init) *gorgonia.Node {
	sum := weighted(b, name, x, units, init)
	return b.Name(name, b.Sub(sum, b.Param(paramName(name, "threshold"), init, units)))
}

func weighted(b *graph.Builder, name string, x *gorgonia.Node, units int, init graph.Init) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if x.Dims() != 2 {
			return b.Failf("layer %q needs a matrix with one row for each example, but its input has shape %v", name, []int(x.Shape()))
		}
		return b.MatMul(x, b.Param(paramName(name, "weight"), init, x.Shape()[1], units))
	}, x)
}

func paramName(layer, part string) string {
	if layer == "" {
		return ""
	}
	return layer + "." + part
}
