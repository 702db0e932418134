package layers

import (
	"math"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Sigmoid returns 1/(1 + e⁻ˣ).
func Sigmoid(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Sigmoid(x) }

// Tanh returns the hyperbolic tangent.
func Tanh(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Tanh(x) }

// ReLU returns max(x, 0). As in gorgonia, its slope at 0 is 1.
func ReLU(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	// This is what gorgonia.Rectify declares, without its unguarded global counter.
	return b.Mul(x, Step(b, x))
}

// LeakyReLU returns x where it is above 0, and slope·x elsewhere. As in PyTorch, 0 has that slope too.
func LeakyReLU(b *graph.Builder, x *gorgonia.Node, slope float64) *gorgonia.Node {
	if math.IsNaN(slope) || math.IsInf(slope, 0) {
		return b.Failf("the slope of a leaky ReLU is %v, but it must be finite", slope)
	}
	return b.Mul(x, b.Where(b.LessEqual(x, b.Const(0)), b.Const(slope), b.Const(1)))
}

// Softplus returns log(1 + eˣ), a smooth [ReLU]. It is finite for all finite x.
func Softplus(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Softplus(x) }

// SiLU returns x times its [Sigmoid]. It is also called swish.
func SiLU(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Mul(x, Sigmoid(b, x)) }

// GELU returns x·Φ(x) in the usual approximation by tanh, PyTorch's approximate="tanh".
func GELU(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	// ½(1 + tanh u) is the sigmoid of 2u.
	factor := 2 * math.Sqrt(2/math.Pi)
	return b.Pointwise(x, func(x *gorgonia.Node) *gorgonia.Node {
		slope := b.Add(b.Scale(factor*0.044715, b.Square(x)), b.Const(factor))
		return b.Mul(x, Sigmoid(b, b.Mul(x, slope)))
	})
}

// ExactGELU returns x·Φ(x) by the error function, as PyTorch's gelu does by default.
func ExactGELU(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Pointwise(x, func(x *gorgonia.Node) *gorgonia.Node {
		return b.Mul(x, b.Add(b.Scale(0.5, b.Erf(b.Scale(1/math.Sqrt2, x))), b.Const(0.5)))
	})
}

// Step returns 1 where x ≥ 0 and 0 elsewhere. No gradient flows through it.
func Step(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.GreaterEqual(x, b.Const(0)) }

// Softmax turns each row of logits into probabilities. As in PyTorch, a logit of −∞ gives 0, and a row
// with no finite maximum gives NaN.
func Softmax(b *graph.Builder, logits *gorgonia.Node) *gorgonia.Node {
	return b.Softmax(logits, -1)
}

// LogSoftmax returns the logarithm of [Softmax], which is finite for all finite logits, and NaN where that is.
func LogSoftmax(b *graph.Builder, logits *gorgonia.Node) *gorgonia.Node {
	return b.LogSoftmax(logits, -1)
}
