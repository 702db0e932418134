package layers

import (
	"cmp"
	"math"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Rotation is the settings of [Rotary].
type Rotation struct {
	Heads int            // into which the features divide, each of an even width; default 1
	Base  float64        // of the wavelengths; default 10000
	Start *gorgonia.Node // if set, one number: the position of the first step
}

// Rotary gives queries or keys, with the axes batch, step and feature, rotary position embeddings. As in Hugging
// Face's Llama, feature i of a head pairs with feature i + width/2, and the pair turns by position ÷ base^(2i/width).
func Rotary(b *graph.Builder, x *gorgonia.Node, r Rotation) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		shape, heads, base := expect(b, "(rotary)", x, "batch", "step", "feature"), cmp.Or(r.Heads, 1), cmp.Or(r.Base, 10000)
		if heads < 1 || shape[2]%(2*heads) != 0 || !(base > 0) {
			return b.Failf("rotary positions need heads of an even width and a base above 0, but have %d features, %d heads and the base %v", shape[2], heads, base)
		}
		half := shape[2] / heads / 2
		frequencies := make([]float64, half)
		for i := range frequencies {
			frequencies[i] = math.Pow(base, -float64(i)/float64(half))
		}
		angles := b.Mul(b.Reshape(positions(b, x, r.Start), -1, 1), b.Table(frequencies, 1, half))
		forEachHead := func(first, second *gorgonia.Node) *gorgonia.Node {
			pairs := b.Reshape(b.Concat(1, first, second), shape[1], 1, 2*half)
			return b.Reshape(b.BroadcastTo(pairs, shape[0], shape[1], heads, 2*half), shape...)
		}
		cosines, sines := b.Cos(angles), b.Sin(angles)
		partners := b.Reshape(b.Flip(b.Reshape(x, -1, 2, half), 1), shape...)
		return b.Add(b.Mul(x, forEachHead(cosines, cosines)), b.Mul(partners, forEachHead(b.Neg(sines), sines)))
	}, x)
}
