package layers

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Vocabulary is the settings of an [Embedding].
type Vocabulary struct {
	Size  int // the tokens are the whole numbers from 0 to Size − 1
	Width int // of the vector of each
	// Init makes the starting values, by default evenly within ±1. With [Unembed] they must be small,
	// such as Normal(0, 0.02), or the first logits are huge.
	Init graph.Init
}

func (v Vocabulary) table(b *graph.Builder, name string) *gorgonia.Node {
	if v.Init == nil {
		v.Init = Uniform(-1, 1)
	}
	return b.Param(paramName(name, "weight"), v.Init, v.Size, v.Width)
}

// Embedding replaces each token in x by its row of name.weight, along a new last axis. A value that
// is no token is an error of the run.
func Embedding(b *graph.Builder, name string, x *gorgonia.Node, v Vocabulary) *gorgonia.Node {
	return b.Name(name, b.LookUp(v.table(b, name), x))
}

// Unembed turns each vector on the last axis of x into a logit for each token: its product with that token's
// row of name.weight. Under the name of an [Embedding] it is an output that is tied to that.
func Unembed(b *graph.Builder, name string, x *gorgonia.Node, v Vocabulary) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node { return b.MatMul(x, b.Transpose(v.table(b, name))) })
}

// Positions adds to each step of some sequences its own learned vector, a row of name.weight. All
// sequences must have one length.
func Positions(b *graph.Builder, name string, x *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		return PositionsUpTo(b, name, x, expect(b, name, x, "batch", "step", "feature")[1])
	}, x)
}

// PositionsUpTo is [Positions] for sequences of any length up to the capacity, which is the number of rows.
func PositionsUpTo(b *graph.Builder, name string, x *gorgonia.Node, capacity int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		shape := expect(b, name, x, "batch", "step", "feature")
		steps, features := shape[1], shape[2]
		if steps > capacity {
			return b.Failf("layer %q has %d positions, but its input has %d steps", name, capacity, steps)
		}
		vectors := b.Param(paramName(name, "weight"), Uniform(-0.5, 0.5), capacity, features)
		return b.Name(name, b.Add(x, b.SliceAlong(vectors, 0, 0, steps)))
	}, x)
}
