package layers

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Vocabulary is the settings of an [Embedding].
type Vocabulary struct {
	Size  int // the tokens are the whole numbers from 0 to Size − 1
	Width int // of the vector of each
}

// Embedding replaces each token in x by its row of name.weight, along a new last axis. A value that
// is no token is an error of the run. The weights start evenly within ±1.
func Embedding(b *graph.Builder, name string, x *gorgonia.Node, v Vocabulary) *gorgonia.Node {
	return b.Name(name, b.LookUp(b.Param(paramName(name, "weight"), Uniform(-1, 1), v.Size, v.Width), x))
}

// Positions adds to each step of some sequences its own learned vector, a row of name.weight.
func Positions(b *graph.Builder, name string, x *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		shape := expect(b, name, x, "batch", "step", "feature")
		vectors := b.Param(paramName(name, "weight"), Uniform(-0.5, 0.5), shape[1], shape[2])
		return b.Name(name, b.Add(x, vectors))
	}, x)
}
