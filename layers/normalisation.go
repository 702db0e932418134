package layers

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Norm is the settings of a normalisation. The zero value has the defaults of PyTorch's BatchNorm and LayerNorm.
type Norm struct {
	Epsilon  float64 // added to the variance; default 1e-5
	Momentum float64 // the share of a batch in the running statistics; default 0.1
	Groups   int     // into which [GroupNorm] divides the channels
}

// scale returns 1/√(variance + ε).
func (n Norm) scale(b *graph.Builder, variance *gorgonia.Node) *gorgonia.Node {
	if !(n.Epsilon >= 0 && n.Momentum >= 0 && n.Momentum <= 1) {
		return b.Failf("a normalisation cannot have an epsilon of %v and a momentum of %v", n.Epsilon, n.Momentum)
	}
	return b.Div(b.Const(1), b.Sqrt(b.Add(variance, b.Const(cmp.Or(n.Epsilon, 1e-5)))))
}

func gainAndBias(b *graph.Builder, name string, channels int) (gain, bias *gorgonia.Node) {
	return b.Param(paramName(name, "weight"), Constant(1), channels), b.Param(paramName(name, "bias"), nil, channels)
}

// LayerNorm gives the last axis of x a mean of 0 and a variance of 1, and then multiplies by
// name.weight and adds name.bias.
func LayerNorm(b *graph.Builder, name string, x *gorgonia.Node, n Norm) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node {
		gain, bias := gainAndBias(b, name, x.Shape()[1])
		centred := b.Sub(x, b.Mean(x, 1))
		return b.Add(b.Mul(b.Mul(centred, n.scale(b, b.Mean(b.Square(centred), 1))), gain), bias)
	})
}

// RMSNorm divides the last axis of x by its root mean square, and then multiplies by name.weight.
func RMSNorm(b *graph.Builder, name string, x *gorgonia.Node, n Norm) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node {
		gain := b.Param(paramName(name, "weight"), Constant(1), x.Shape()[1])
		return b.Mul(b.Mul(x, n.scale(b, b.Mean(b.Square(x), 1))), gain)
	})
}

// GroupNorm is like [LayerNorm] for each group of neighbouring channels, over a whole image or sequence.
// It needs Norm.Groups.
func GroupNorm(b *graph.Builder, name string, x *gorgonia.Node, n Norm) *gorgonia.Node {
	return onLastAxis(b, name, x, func(rows *gorgonia.Node) *gorgonia.Node {
		examples, channels := x.Shape()[0], rows.Shape()[1]
		if n.Groups < 1 || channels%n.Groups != 0 {
			return b.Failf("layer %q cannot divide %d channels into %d groups: set Groups", name, channels, n.Groups)
		}
		// Going by way of each channel's mean keeps the rows of the large tensors whole, which suits the kernels.
		groupMean := func(pixels *gorgonia.Node) *gorgonia.Node {
			grouped := b.Reshape(b.Mean(pixels, 1), examples, n.Groups, -1)
			return b.Reshape(b.BroadcastTo(b.Mean(grouped, -1), grouped.Shape()...), examples, 1, channels)
		}
		gain, bias := gainAndBias(b, name, channels)
		pixels := b.Reshape(x, examples, -1, channels)
		centred := b.Sub(pixels, groupMean(pixels))
		factor := b.Mul(gain, n.scale(b, groupMean(b.Square(centred))))
		return b.Add(asRows(b, b.Mul(centred, factor)), bias)
	})
}

// BatchNorm is like [LayerNorm] for each channel, over all the other axes. In training it uses the
// batch's own mean and variance, and moves the buffers name.running_mean and name.running_var towards
// them, once for each use of the layer. It uses those when predicting. Training on just one value for
// each channel fails with [graph.ErrOneRow].
func BatchNorm(b *graph.Builder, name string, x *gorgonia.Node, n Norm) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node {
		count, channels := x.Shape()[0], x.Shape()[1]
		gain, bias := gainAndBias(b, name, channels)
		runningMean, runningVariance := b.Buffer(paramName(name, "running_mean"), nil, channels), b.Buffer(paramName(name, "running_var"), Constant(1), channels)
		if b.Mode() != graph.Training {
			return b.Add(b.Mul(b.Sub(x, runningMean), b.Mul(gain, n.scale(b, runningVariance))), bias)
		}
		if count == 1 {
			return b.Failf("BatchNorm layer %q %w: use larger batches, or LayerNorm", name, graph.ErrOneRow)
		}
		mean := func(x *gorgonia.Node) *gorgonia.Node { return b.Reshape(b.Mean(x, 0), channels) }
		// With x measured from a fixed point, the gradient needs only two sums over the batch.
		centre := mean(x)
		fixed := b.StopGradient(centre)
		offsets, drift := b.Sub(x, fixed), b.Sub(centre, fixed)
		variance := b.Sub(mean(b.Square(offsets)), b.Square(drift))

		share := cmp.Or(n.Momentum, 0.1)
		b.Update(runningMean, b.Add(b.Scale(1-share, runningMean), b.Scale(share, centre)))
		b.Update(runningVariance, b.Add(b.Scale(1-share, runningVariance), b.Scale(share*float64(count)/float64(count-1), variance)))
		factor := b.Mul(gain, n.scale(b, variance))
		return b.Add(b.Mul(offsets, factor), b.Sub(bias, b.Mul(drift, factor)))
	})
}
