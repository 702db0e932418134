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
