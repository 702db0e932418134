package graph

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Convert gives x another type, as Go converts numbers: a float loses its fraction. Any number but 0 is true.
func (b *Builder) Convert(x *gorgonia.Node, dtype tensor.Dtype) *gorgonia.Node {
	x = b.adopt(x)
	return b.declare(func() (*gorgonia.Node, error) { return translate.Convert(x, dtype) }, x)
}

// Where returns x where the condition is true or not 0, and y elsewhere. All three broadcast. What it
// leaves out may be NaN or infinite, and gets a gradient of 0.
func (b *Builder) Where(condition, x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.promoted(x, y)
	// The condition comes last, since the result has the type of the first operand that fits.
	return b.define("where", func(g *ir.Graph, args []*ir.Node) *ir.Node { return g.Where(args[2], args[0], args[1]) }, x, y, condition)
}

// ZeroWhere returns x with 0 wherever the condition, which holds 0s and 1s in x's shape, is 1. It is for
// points at which a formula should give 0 but gives NaN, as 0·log 0 does. So the gradient is that of x, there too.
func (b *Builder) ZeroWhere(condition, x *gorgonia.Node) *gorgonia.Node {
	return b.define("zeroWhere", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		if !args[0].Shape.Equal(args[1].Shape) {
			panic("both must have one shape")
		}
		return g.WithSlope(args[0], g.ZeroWhere(g.Map(ir.Stop, args[1]), args[0]), g.Const(1))
	}, x, condition)
}

// Softmax turns the logits along an axis into probabilities; −1 is the last axis.
func (b *Builder) Softmax(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.along(ir.Softmax, x, axis)
}

// LogSoftmax returns the logarithm of [Builder.Softmax], which is finite for all finite logits.
func (b *Builder) LogSoftmax(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.along(ir.LogSoftmax, x, axis)
}

// CumSum returns the running sums along an axis, each with its own element.
func (b *Builder) CumSum(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.along(ir.CumSum, x, axis)
}

// ArgMax returns, as a tensor.Int, the index of the first greatest element along an axis, which stays with
// length 1. As in NumPy, NaN is the greatest.
func (b *Builder) ArgMax(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.asInts(b.along(ir.ArgMax, x, axis))
}

// ArgMin is like [Builder.ArgMax] for the least element.
func (b *Builder) ArgMin(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.ArgMax(b.mirrored(x), axis)
}

// TopK returns the k greatest elements along an axis, from the greatest down, and their indices.
// Of equal elements the first comes first.
func (b *Builder) TopK(x *gorgonia.Node, k, axis int) (values, indices *gorgonia.Node) {
	indices = b.define("topK", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		axis := axisOf(args[0], axis)
		if length := args[0].Shape[axis]; k < 1 || k > length {
			panic(fmt.Sprintf("k is %d, but it must be from 1 to %d", k, length))
		}
		return g.TopK(args[0], axis, k)
	}, x)
	return b.TakeAlong(x, indices, axis), b.asInts(indices)
}

// asInts gives indices one type, whatever they point into.
func (b *Builder) asInts(indices *gorgonia.Node) *gorgonia.Node {
	if b.err != nil || indices.Dtype() == tensor.Int {
		return indices
	}
	return b.Convert(indices, tensor.Int)
}
