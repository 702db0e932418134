package onnx

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

func reduceOp(f func(b *graph.Builder, x *gorgonia.Node, axes ...int) *gorgonia.Node) declareOp {
	return func(im *importer, in []operand) operand {
		x, keep, skip := in[0], im.flag("keepdims", true), im.flag("noop_with_empty_axes", false)
		axes := im.axes(in[1], len(x.shape))
		if len(axes) == 0 && (skip || len(x.shape) == 0) {
			return x
		}
		if len(axes) == 0 {
			axes = x.order
		}
		shape := slices.Clone(x.shape)
		for _, axis := range axes {
			shape[axis] = 1
		}
		y := computedOperand(f(im.Builder, im.nodeOf(x, x.order), placesIn(x.order, axes)...), shape, x.order)
		if keep {
			return y
		}
		return im.squeezed(y, axes)
	}
}

// opBatchNorm follows the builder's mode, not training_mode, which says how the file was exported.
func (im *importer) opBatchNorm(in []operand) operand {
	im.flag("training_mode", false)
	x := in[0]
	im.need(len(x.shape) > 1, "it needs an axis of channels, but has shape %v", x.shape)
	for i, part := range in[1:] {
		if part.numbers == nil || part.whole {
			im.refuse("a scale, bias, mean or variance that the file does not store")
		}
		im.need(slices.Equal(part.shape, x.shape[1:2]), "%q has shape %v, but there are %d channels", im.step.inputs[i+1], part.shape, x.shape[1])
		part.weight = im.step.layer + batchNormParts[i]
		im.keep(part)
	}
	epsilon, momentum := im.number("epsilon", 1e-5), im.number("momentum", 0.9)
	im.need(epsilon >= 0 && momentum >= 0 && momentum <= 1, "it cannot have an epsilon of %v and a momentum of %v", epsilon, momentum)
	// To the layer, 0 means the default. Its momentum is the share of the batch, and ONNX's is the rest.
	norm := layers.Norm{Epsilon: max(epsilon, math.SmallestNonzeroFloat64), Momentum: max(1-momentum, math.SmallestNonzeroFloat64)}
	return im.alongAxis(x, 1, layers.Named(layers.BatchNorm, im.step.layer, norm))
}

func (im *importer) opLayerNorm(in []operand) operand {
	if stash := im.integer("stash_type", 1); stash != 1 {
		im.refuse("stash_type = %d", stash)
	}
	x, epsilon := in[0], im.number("epsilon", 1e-5)
	rows := im.rowsBefore(x, im.axis(im.integer("axis", -1), len(x.shape)))
	// layers.LayerNorm would declare a gain and a bias of its own, but these may be any tensors.
	y := im.alongAxis(rows, 1, func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		centred := b.Sub(x, b.Mean(x, 1))
		variance := b.Mean(b.Apply(gorgonia.Square, centred), 1)
		return b.Mul(centred, b.Div(b.Const(1), b.Apply(gorgonia.Sqrt, b.Add(variance, b.Const(epsilon)))))
	})
	y = im.combine((*graph.Builder).Mul, im.reshaped(y, x.shape...), in[1])
	if in[2].given() {
		y = im.combine((*graph.Builder).Add, y, in[2])
	}
	return y
}

// opDropout follows the builder's mode, as opBatchNorm does.
func (im *importer) opDropout(in []operand) operand {
	rate := im.knownNumber(in[1], "ratio", im.number("ratio", 0.5))
	im.need(rate >= 0 && rate < 1, "its ratio is %v, but must be at least 0 and below 1", rate)
	if im.knownNumber(in[2], "training_mode", 0) != 0 && rate > 0 && im.step.attributes["seed"] != nil {
		im.refuse("a seed for the mask")
	}
	return activationOp(layers.With(layers.Dropout, rate))(im, in)
}
