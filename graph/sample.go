package graph

import (
	"math"

	"gorgonia.org/gorgonia"
)

// Sample draws an index along the last axis, anew in each run, with the probabilities softmax(logits ÷ temperature).
// A temperature of 0 gives the likeliest, and a logit of −∞ is never drawn. As in [Builder.ArgMax], the result is a
// tensor.Int and the axis stays with length 1.
func (b *Builder) Sample(logits *gorgonia.Node, temperature float64) *gorgonia.Node {
	if !(temperature >= 0) || math.IsInf(temperature, 0) {
		return b.Failf("the temperature is %v, but it must be a number from 0 up", temperature)
	}
	if temperature == 0 {
		return b.ArgMax(logits, -1)
	}
	return b.Try(func() *gorgonia.Node {
		// This is the Gumbel-max trick. A draw of exactly 0 would make the noise infinite.
		uniform := b.Maximum(b.Uniform(logits.Shape()...), b.Const(1e-30))
		return b.ArgMax(b.Sub(logits, b.Scale(temperature, b.Log(b.Neg(b.Log(uniform))))), -1)
	}, logits)
}
