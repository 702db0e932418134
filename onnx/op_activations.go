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

func exactGELU(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Mul(b.Scale(0.5, x), b.Add(b.Erf(b.Scale(1/math.Sqrt2, x)), b.Const(1)))
}

func (im *importer) opGelu(in []operand) operand {
	if im.choice("approximate", "none", "tanh") == "tanh" {
		return activationOp(layers.GELU)(im, in)
	}
	return activationOp(exactGELU)(im, in)
}

func softmaxOp(f func(b *graph.Builder, x *gorgonia.Node, axis int) *gorgonia.Node) declareOp {
	along := func(im *importer, x operand, axis int) operand {
		im.actOn(x, axis)
		return im.each(x, func(n *gorgonia.Node) *gorgonia.Node { return f(im.Builder, n, slices.Index(x.order, axis)) })
	}
	return func(im *importer, in []operand) operand {
		x := in[0]
		if im.model.opset < 13 { // then all the axes from that one on counted as one
			x = im.rowsBefore(x, im.axis(im.integer("axis", 1), len(x.shape)))
			return im.reshaped(along(im, x, 1), in[0].shape...)
		}
		return along(im, x, im.axis(im.integer("axis", -1), len(x.shape)))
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
