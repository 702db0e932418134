package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Attention is the settings of [Builder.Attend].
type Attention struct {
	// Heads divides the features of the queries; default 1. The keys and the values may have fewer heads
	// of that width, each of which then serves a group of neighbouring heads.
	Heads int

	// Causal lets a query attend only to the keys up to its own position.
	Causal bool

	// Mask, if set, is above 0 for what may be attended to. Its axes are batch and key, or batch, query and
	// key. A query whose keys are all masked attends to them alike, though with Causal never to later ones.
	// Masked and later keys and values must still be finite: a NaN there spreads.
	Mask *gorgonia.Node

	// Start, if set, is one whole number: the position of the first query among the keys. The keys after the
	// last query's position are then left out and cost nothing, as suits a cache that is partly filled.
	Start *gorgonia.Node
}

// Attend returns softmax(queries·keysᵀ/√width)·values for each head, as PyTorch's scaled_dot_product_attention
// does. All have the axes batch, step and feature, with the heads side by side. Its memory is linear in the number of
// steps, and so is that of its gradient. A second derivative stores all the scores.
func (b *Builder) Attend(queries, keys, values *gorgonia.Node, a Attention) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		heads := cmp.Or(a.Heads, 1)
		if queries.Dims() != 3 || keys.Dims() != 3 || heads < 1 || queries.Shape()[2]%heads != 0 {
			return b.Failf("attention with %d heads needs the axes batch, step and feature, and features that the heads divide, but has %s and %s",
				heads, translate.Describe(queries), translate.Describe(keys))
		}
		width := queries.Shape()[2] / heads
		operands := gorgonia.Nodes{b.Scale(1/math.Sqrt(float64(width)), queries), keys, values, b.lastKeys(queries, keys, a)}
		if a.Mask != nil {
			operands = append(operands, b.keyMask(a.Mask, queries.Shape()[0], queries.Shape()[1], keys.Shape()[1]))
		}
		return b.define("attention", func(g *ir.Graph, args []*ir.Node) *ir.Node {
			return g.Make(ir.Node{Op: ir.Attention, Args: slices.Clone(args), Attr: ir.Heads{Count: heads}})
		}, operands...)
	}, queries, keys, values)
}

// lastKeys returns the last key that each query sees.
func (b *Builder) lastKeys(queries, keys *gorgonia.Node, a Attention) *gorgonia.Node {
	count, start := queries.Shape()[1], a.Start
	switch {
	case start == nil && a.Causal:
		start = b.Const(0)
	case start == nil: // so that every query stands after the last key
		start = b.Const(float64(keys.Shape()[1]))
	}
	return b.define("lastKeys", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		if args[0].Shape.Size() != 1 {
			panic("the start must be one number")
		}
		counts := g.Const(float64(count), count)
		if a.Causal {
			counts = g.Along(ir.CumSum, g.Const(1, count), 0)
		}
		before := g.Map(ir.Sub, g.Reshape(g.Convert(args[0], ir.Untyped), nil), g.Const(1))
		return g.Map(ir.Stop, g.Map(ir.Max, g.Map(ir.Add, before, counts), g.Const(0)))
	}, start)
}

// keyMask returns 1s and 0s with the axes batch, query or 1, and key.
func (b *Builder) keyMask(mask *gorgonia.Node, examples, queries, keys int) *gorgonia.Node {
	return b.define("attentionMask", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		short, full := ir.Shape{examples, keys}, ir.Shape{examples, queries, keys}
		shape := args[0].Shape
		if shape.Equal(short) {
			shape = full.With(1, 1)
		} else if !shape.Equal(full) {
			panic(fmt.Sprintf("an attention mask must have shape %v or %v", short, full))
		}
		return g.Map(ir.Stop, g.Reshape(g.Map(ir.Less, g.Const(0), g.Convert(args[0], ir.Untyped)), shape))
	}, mask)
}
