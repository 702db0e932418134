package layers

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Each loss averages over the rows, with their weights if the fit has any. Most add up over the columns.
// The target must have exactly the shape of the output, unless the loss takes class numbers.

// Loss is the type of the losses.
type Loss = func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node

// SquaredError is the mean over the rows of ½ Σ (output − target)².
func SquaredError(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
	return perRow(b, 0.5, output, target, func() *gorgonia.Node {
		return b.Square(b.Sub(output, target))
	})
}

// MeanSquaredError is the mean of (output − target)² over all the elements, as PyTorch's mse_loss is.
func MeanSquaredError(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
	sum := SquaredError(b, output, target)
	return b.Try(func() *gorgonia.Node { return b.Scale(2*float64(output.Shape()[0])/float64(output.DataSize()), sum) })
}

// AbsoluteError is the mean over the rows of Σ |output − target|. Its slope at 0 is 0.
func AbsoluteError(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
	return perRow(b, 1, output, target, func() *gorgonia.Node {
		return b.Abs(b.Sub(output, target))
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
			miss := b.Abs(b.Sub(output, target))
			capped := b.Minimum(b.Const(delta), miss)
			return b.Mul(capped, b.Sub(miss, b.Scale(0.5, capped)))
		})
	}
}

// BinaryCrossEntropy is the mean over the rows of −Σ (y log p + (1 − y) log(1 − p)), where p is the
// [Sigmoid] of a logit and y is 0, 1 or a probability. It is finite for all finite logits, and 0 for an
// infinite one that is right.
func BinaryCrossEntropy(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
	return perRow(b, 1, logits, target, func() *gorgonia.Node {
		isCertain := b.GreaterEqual(b.Mul(b.GreaterEqual(target, b.Const(1)), logits), b.Const(math.Inf(1))) // or it would be ∞ − ∞
		return b.ZeroWhere(isCertain, b.Sub(Softplus(b, logits), timesTarget(b, logits, target)))
	})
}

// SoftmaxCrossEntropy is the mean over the rows of −log p, where p is what the [Softmax] of the logits
// gives the target's class. The target holds class numbers, counted from 0, in the logits' shape with
// the last axis left out or of length 1. A number that is no class is an error of the run. A target y of
// the logits' own shape is one-hot or a distribution, and gives −Σ y log p.
//
// The loss is finite for all finite logits, and a logit of −∞ rules its class out. A row whose softmax
// is NaN gives NaN. Over the steps of a sequence it adds up, where [CrossEntropy] averages.
func SoftmaxCrossEntropy(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return meanOverRows(b, 1, logits, crossEntropies(b, logits, target)) }, logits)
}

// CrossEntropy is [SoftmaxCrossEntropy] as a mean over all the tokens, as PyTorch's cross_entropy is. It is the
// loss of a language model, whose logits have the axes batch, step and class, and of a class for each pixel.
func CrossEntropy(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
	return b.Mean(b.Weighted(crossEntropies(b, logits, target)))
}

// CrossEntropyIgnoring returns the [CrossEntropy] of the tokens whose target is not the given number, such as
// that of padding. The number need not be a class. With no token left the loss is 0.
func CrossEntropyIgnoring(ignored int) Loss {
	return func(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
		return b.Try(func() *gorgonia.Node {
			if !holdsClassNumbers(logits, target) {
				return b.Failf("to ignore a target, logits of shape %v need a class number for each token, but %s has shape %v",
					logits.Shape(), target.Name(), target.Shape())
			}
			target, zero := b.Reshape(target, classNumbersShape(logits)...), b.Const(0)
			counts := b.NotEqual(target, b.Const(float64(ignored)))
			terms := b.Where(counts, crossEntropies(b, logits, b.Where(counts, target, zero)), zero)
			return b.Div(b.Sum(b.Weighted(terms)), b.Maximum(b.Sum(counts), b.Const(1)))
		}, logits, target)
	}
}

// crossEntropies returns that of each token, in the logits' shape with a last axis of length 1.
func crossEntropies(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		switch {
		case logits.Dims() == 0 || classesOf(logits) == 1:
			return b.Failf("a softmax over one column is always 1: give each class a column, or use BinaryCrossEntropy")
		case !holdsClassNumbers(logits, target) && !slices.Equal(logits.Shape(), target.Shape()):
			return b.Failf("%s has shape %v, so its target must be class numbers of shape %v or one-hot rows of its own shape, but %s has shape %v",
				logits.Name(), logits.Shape(), classNumbersShape(logits), target.Name(), target.Shape())
		}
		// log p is shifted − logTotal, which is never stored. No gradient needs to flow through the shift.
		largest := b.StopGradient(b.Max(logits, -1))
		shifted := b.Sub(logits, largest)
		logTotal := b.Log(b.Sum(b.Exp(shifted), -1))
		if holdsClassNumbers(logits, target) {
			own := b.TakeAlong(logits, b.Reshape(target, classNumbersShape(logits)...), -1)
			return b.Sub(logTotal, b.Sub(own, largest))
		}
		return b.Sub(b.Mul(b.Sum(target, -1), logTotal), b.Sum(timesTarget(b, shifted, target), -1))
	}, logits, target)
}

// holdsClassNumbers reports whether the target has one number where the logits have several classes.
func holdsClassNumbers(logits, target *gorgonia.Node) bool {
	if logits.Dims() == 0 || classesOf(logits) == 1 {
		return false
	}
	column := classNumbersShape(logits)
	return slices.Equal(target.Shape(), column) || slices.Equal(target.Shape(), column[:len(column)-1])
}

func classesOf(n *gorgonia.Node) int { return n.Shape()[n.Dims()-1] }

// classNumbersShape is the logits' shape with a last axis of length 1.
func classNumbersShape(logits *gorgonia.Node) tensor.Shape {
	return append(slices.Clone(logits.Shape()[:logits.Dims()-1]), 1)
}

// timesTarget returns target·x, with 0·∞ as 0.
func timesTarget(b *graph.Builder, x, target *gorgonia.Node) *gorgonia.Node {
	return b.ZeroWhere(b.Equal(target, b.Const(0)), b.Mul(target, x))
}

// WithLabelSmoothing returns a loss that, in training, spreads a share of each target evenly over
// the classes. When predicting it is the loss itself, so that held-out rows measure only the fit.
// The target may hold class numbers, as for [SoftmaxCrossEntropy]; the loss then gets them one-hot.
func WithLabelSmoothing(loss Loss, share float64) Loss {
	return func(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
		return b.Try(func() *gorgonia.Node {
			if !(share >= 0 && share <= 1) {
				return b.Failf("the label smoothing is %v, but it must be from 0 to 1", share)
			}
			if holdsClassNumbers(logits, target) {
				target = b.Reshape(b.OneHot(target, classesOf(logits)), logits.Shape()...)
			}
			if classes := max(2, classesOf(target)); b.Mode() == graph.Training { // one column stands for two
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
		return meanOverRows(b, factor, output, terms())
	}, output, target)
}

func meanOverRows(b *graph.Builder, factor float64, output, terms *gorgonia.Node) *gorgonia.Node {
	return b.Scale(factor/float64(output.Shape()[0]), b.Sum(b.Weighted(terms)))
}
