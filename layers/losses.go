package layers

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Each loss adds up over the columns and averages over the rows, with their weights if the fit has any.
// The target must have exactly the shape of the output.

// Loss is the type of the losses.
type Loss = func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node

// SquaredError is the mean over the rows of ½ Σ (output − target)².
func SquaredError(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
	return perRow(b, 0.5, output, target, func() *gorgonia.Node {
		return b.Apply(gorgonia.Square, b.Sub(output, target))
	})
}

// AbsoluteError is the mean over the rows of Σ |output − target|. Its slope at 0 is 0.
func AbsoluteError(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
	return perRow(b, 1, output, target, func() *gorgonia.Node {
		return b.Apply(gorgonia.Abs, b.Sub(output, target))
	})
}

// Huber returns the loss that is [SquaredError] for a miss of up to delta, and goes on in a straight
// line from there, so that outliers pull no harder than that.
func Huber(delta float64) Loss {
	return func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
		return perRow(b, 1, output, target, func() *gorgonia.Node {
			if !(delta > 0) || math.IsInf(delta, 0) {
				return b.Failf("the Huber loss's delta is %v, but it must be a positive number", delta)
			}
			// Choosing between the two formulas instead would square a large miss, which overflows.
			miss := b.Apply(gorgonia.Abs, b.Sub(output, target))
			capped := either(b, b.AtLeast(miss, b.Const(delta)), b.Const(delta), miss)
			return b.Mul(capped, b.Sub(miss, b.Scale(0.5, capped)))
		})
	}
}

// BinaryCrossEntropy is the mean over the rows of −Σ (y log p + (1 − y) log(1 − p)), where p is the
// [Sigmoid] of a logit and y is 0, 1 or a probability. It is finite for all finite logits, and 0 for an
// infinite one that is right.
func BinaryCrossEntropy(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
	return perRow(b, 1, logits, target, func() *gorgonia.Node {
		isCertain := b.AtLeast(b.Mul(b.AtLeast(target, b.Const(1)), logits), b.Const(math.Inf(1))) // or it would be ∞ − ∞
		return b.ZeroWhere(isCertain, b.Sub(Softplus(b, logits), timesTarget(b, logits, target)))
	})
}

// SoftmaxCrossEntropy is the mean over the rows of −Σ y log p, where p is the [Softmax] of the
// logits and y is one-hot or a distribution. It is finite for all finite logits, and a logit of −∞ rules
// its class out. A row whose softmax is NaN gives NaN.
func SoftmaxCrossEntropy(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
	return perRow(b, 1, logits, target, func() *gorgonia.Node {
		if logits.Shape()[logits.Dims()-1] == 1 {
			return b.Failf("a softmax over one column is always 1: give each class a column, or use BinaryCrossEntropy")
		}
		// This is −Σ y (shifted − log total), arranged so that the log-probabilities are never stored.
		shifted := belowZero(b, logits)
		logTotal := b.Apply(gorgonia.Log, b.Sum(b.Apply(gorgonia.Exp, shifted), -1))
		return b.Sub(b.Mul(b.Sum(target, -1), logTotal), b.Sum(timesTarget(b, shifted, target), -1))
	})
}

// timesTarget returns target·x, with 0·∞ as 0.
func timesTarget(b *graph.Builder, x, target *gorgonia.Node) *gorgonia.Node {
	isZero := func(y *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.Eq(y, b.Const(0), true) }
	return b.ZeroWhere(b.Apply(isZero, target), b.Mul(target, x))
}

// WithLabelSmoothing returns a loss that, in training, spreads a share of each target evenly over
// the classes. When predicting it is the loss itself, so that held-out rows measure only the fit.
func WithLabelSmoothing(loss Loss, share float64) Loss {
	return func(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
		return b.Try(func() *gorgonia.Node {
			if !(share >= 0 && share <= 1) {
				return b.Failf("the label smoothing is %v, but it must be from 0 to 1", share)
			}
			if classes := max(2, target.Shape()[target.Dims()-1]); b.Mode() == graph.Training { // one column stands for two
				target = b.Add(b.Scale(1-share, target), b.Const(share/float64(classes)))
			}
			return loss(b, logits, target)
		}, logits, target)
	}
}

// PerceptronLoss is the mean over the rows of Σ (ŷ − y)·net, where ŷ is the [Step] of the net input
// and counts as a constant. Gradient descent on it is the perceptron's rule.
func PerceptronLoss(b *graph.Builder, net, target *gorgonia.Node) *gorgonia.Node {
	return perRow(b, 1, net, target, func() *gorgonia.Node { return b.Mul(b.Sub(Step(b, net), target), net) })
}

func perRow(b *graph.Builder, factor float64, output, target *gorgonia.Node, terms func() *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if output.Dims() == 0 || !slices.Equal(output.Shape(), target.Shape()) {
			return b.Failf("a loss needs an output and a target of one shape, but %s has shape %v and %s has shape %v",
				output.Name(), output.Shape(), target.Name(), target.Shape())
		}
		return b.Scale(factor/float64(output.Shape()[0]), b.Sum(b.Weighted(terms())))
	}, output, target)
}
