package graph

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Less returns 1 where x < y and 0 elsewhere. Like the other comparisons it takes operands of any types, and
// gives floats, which serve in [Builder.Where] and in arithmetic alike. No gradient flows through it.
func (b *Builder) Less(x, y *gorgonia.Node) *gorgonia.Node { return b.compare(ir.Less, x, y) }

// LessEqual returns 1 where x ≤ y and 0 elsewhere.
func (b *Builder) LessEqual(x, y *gorgonia.Node) *gorgonia.Node { return b.compare(ir.LessEq, x, y) }

// Greater returns 1 where x > y and 0 elsewhere.
func (b *Builder) Greater(x, y *gorgonia.Node) *gorgonia.Node { return b.Less(y, x) }

// GreaterEqual returns 1 where x ≥ y and 0 elsewhere.
func (b *Builder) GreaterEqual(x, y *gorgonia.Node) *gorgonia.Node { return b.LessEqual(y, x) }

// AtLeast is another name for [Builder.GreaterEqual].
func (b *Builder) AtLeast(x, y *gorgonia.Node) *gorgonia.Node { return b.GreaterEqual(x, y) }

// Equal returns 1 where x = y and 0 elsewhere.
func (b *Builder) Equal(x, y *gorgonia.Node) *gorgonia.Node { return b.compare(ir.Equal, x, y) }

// NotEqual returns 1 where x ≠ y and 0 elsewhere.
func (b *Builder) NotEqual(x, y *gorgonia.Node) *gorgonia.Node { return b.compare(ir.NotEqual, x, y) }

func (b *Builder) compare(op ir.Op, x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.promoted(x, y)
	return b.Try(func() *gorgonia.Node {
		b.jointShape("compare", x, y)
		if translate.IsFloat(x.Dtype()) && translate.IsFloat(y.Dtype()) {
			return b.elementwise(op.String(), func(x, y *gorgonia.Node) (*gorgonia.Node, error) { return comparisons[op](x, y, true) }, x, y)
		}
		truth := b.define(op.String(), func(g *ir.Graph, args []*ir.Node) *ir.Node { return g.Map(op, args...) }, x, y)
		if translate.IsFloat(truth.Dtype()) {
			return truth
		}
		return b.Convert(truth, b.dtype)
	}, x, y)
}

// comparisons has gorgonia's ops, which serve for floats.
var comparisons = map[ir.Op]func(x, y *gorgonia.Node, asFloats bool) (*gorgonia.Node, error){
	ir.Less: gorgonia.Lt, ir.LessEq: gorgonia.Lte, ir.Equal: gorgonia.Eq, ir.NotEqual: gorgonia.Ne,
}
