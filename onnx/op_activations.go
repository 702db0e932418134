package onnx

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

func activationOp(f layers.Layer) declareOp {
	return func(im *importer, in []operand) operand {
		return im.each(in[0], func(x *gorgonia.Node) *gorgonia.Node { return f(im.Builder, x) })
	}
}

func functionOp(f func(*gorgonia.Node) (*gorgonia.Node, error)) declareOp {
	return activationOp(func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Apply(f, x) })
}

func (im *importer) opLeakyRelu(in []operand) operand {
	return activationOp(layers.With(layers.LeakyReLU, im.number("alpha", 0.01)))(im, in)
}

func parametricReLU(b *graph.Builder, x, slope *gorgonia.Node) *gorgonia.Node {
	above := layers.ReLU(b, x)
	return b.Add(above, b.Mul(b.Sub(x, above), slope))
}

func (im *importer) opElu(in []operand) operand {
	alpha := im.number("alpha", 1)
	return im.each(in[0], func(x *gorgonia.Node) *gorgonia.Node {
		above := layers.ReLU(im.Builder, x)
		return im.Add(above, im.Scale(alpha, im.Apply(gorgonia.Expm1, im.Sub(x, above))))
	})
}

func clamped(b *graph.Builder, x *gorgonia.Node, least, most float64) *gorgonia.Node {
	return lesserOf(b, greaterOf(b, x, b.Const(least)), b.Const(most))
}

func hardSigmoid(b *graph.Builder, x *gorgonia.Node, alpha, beta float64) *gorgonia.Node {
	return clamped(b, b.Add(b.Scale(alpha, x), b.Const(beta)), 0, 1)
}

func (im *importer) opHardSigmoid(in []operand) operand {
	alpha, beta := im.number("alpha", 0.2), im.number("beta", 0.5)
	return im.each(in[0], func(x *gorgonia.Node) *gorgonia.Node { return hardSigmoid(im.Builder, x, alpha, beta) })
}

func hardSwish(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Mul(x, hardSigmoid(b, x, 1.0/6, 0.5))
}

// erfSeries is a polynomial P, lowest power first, fitted so that tanh(x·P(x²)) is erf(x) within 6e-8.
var erfSeries = []float64{1.12837970546, 0.102765481627, -0.000184384248067, -0.000625718891395, 8.97122264873e-05, -5.9856083243e-06, 1.58953644642e-07}

// erfArgument returns the number whose tanh is erf(x).
func erfArgument(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	x = clamped(b, x, -6, 6) // beyond, erf is ±1 in float64, and the powers could overflow
	square, sum := b.Apply(gorgonia.Square, x), b.Const(erfSeries[len(erfSeries)-1])
	for _, coefficient := range slices.Backward(erfSeries[:len(erfSeries)-1]) {
		sum = b.Add(b.Mul(sum, square), b.Const(coefficient))
	}
	return b.Mul(x, sum)
}

func errorFunction(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Pointwise(x, func(x *gorgonia.Node) *gorgonia.Node { return layers.Tanh(b, erfArgument(b, x)) })
}

func exactGELU(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Pointwise(x, func(x *gorgonia.Node) *gorgonia.Node {
		// ½(1 + tanh u) is the sigmoid of 2u.
		return b.Mul(x, layers.Sigmoid(b, b.Scale(2, erfArgument(b, b.Scale(1/math.Sqrt2, x)))))
	})
}

func (im *importer) opGelu(in []operand) operand {
	if im.choice("approximate", "none", "tanh") == "tanh" {
		return activationOp(layers.GELU)(im, in)
	}
	return activationOp(exactGELU)(im, in)
}

// softmaxOp applies f, which works on the rows of a matrix, along an axis.
func softmaxOp(f layers.Layer) declareOp {
	return func(im *importer, in []operand) operand {
		x := in[0]
		if im.model.opset < 13 { // then all the axes from that one on counted as one
			x = im.rowsBefore(x, im.axis(im.integer("axis", 1), len(x.shape)))
			return im.reshaped(im.alongAxis(x, 1, f), in[0].shape...)
		}
		return im.alongAxis(x, im.axis(im.integer("axis", -1), len(x.shape)), f)
	}
}

// rowsBefore flattens x for an op that works on all the axes from that one on.
func (im *importer) rowsBefore(x operand, axis int) operand {
	im.actOn(x, axis)
	return im.flattened(x, axis)
}

// alongAxis applies f to a matrix whose columns are that axis of x.
func (im *importer) alongAxis(x operand, axis int, f layers.Layer) operand {
	im.actOn(x, axis)
	order := movedLast(x.order, axis)
	return computedOperand(f(im.Builder, im.matrixOf(x, order, x.shape[axis])), x.shape, order)
}
