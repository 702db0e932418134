package graph

import (
	"errors"
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// ErrOneRow is the failure of a layer that compares the rows of a batch, but is given only one.
// A fit then adds a last batch of one row to the batch before.
var ErrOneRow = errors.New("cannot train on a batch of 1 row")

// placeholderAxes is more than any usual tensor has, so that code which reads the length of an axis
// goes on to where it checks the error.
const placeholderAxes = 8

func (b *Builder) placeholder() *gorgonia.Node {
	if b.failed != nil {
		return b.failed
	}
	g, dtype := b.graph, b.dtype
	if b.params == nil { // the graph is the caller's, who gets the error
		g, dtype = gorgonia.NewGraph(), tensor.Float64
	}
	b.failed = gorgonia.NewUniqueNode(
		gorgonia.WithType(gorgonia.TensorType{Dims: placeholderAxes, Of: dtype}), gorgonia.WithShape(slices.Repeat([]int{1}, placeholderAxes)...),
		gorgonia.WithOp(translate.FailureOp{Cause: b.err}), gorgonia.WithName("(failed: "+b.err.Error()+")"), gorgonia.In(g),
	)
	return b.failed
}

// placeholders stands for a list of results. It has so many, or as many as a caller may well index.
func (b *Builder) placeholders(count int) gorgonia.Nodes {
	const enough = 16
	return slices.Repeat(gorgonia.Nodes{b.placeholder()}, max(count, enough))
}

// result turns a builder's node into the results of a gorgonia function.
func (b *Builder) result(n *gorgonia.Node) (*gorgonia.Node, error) {
	if b.err != nil {
		return nil, b.err
	}
	return n, nil
}
