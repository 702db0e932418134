package graph

import (
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// WeighRows gives [Builder.Weighted] a weight for each row of the batch, as a column.
// Package train calls it for a fit with weights.
func (b *Builder) WeighRows(weights *gorgonia.Node) { b.rowWeights = weights }

// Weighted multiplies each row of terms by its weight. Without weights it is terms.
// A loss calls it before it adds up its terms.
func (b *Builder) Weighted(terms *gorgonia.Node) *gorgonia.Node {
	if b.rowWeights == nil {
		return terms
	}
	return b.Try(func() *gorgonia.Node {
		rows := b.rowWeights.DataSize()
		if terms.Dims() == 0 || terms.Shape()[0] != rows {
			return b.Failf("cannot weigh %s: it needs a row for each of the %d examples", translate.Describe(terms), rows)
		}
		return b.Reshape(b.Mul(b.Reshape(terms, rows, terms.DataSize()/rows), b.rowWeights), terms.Shape()...)
	}, terms)
}
