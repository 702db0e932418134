package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// Zeros declares a constant of zeros, such as the first state of a loop. It takes no memory.
func (b *Builder) Zeros(shape ...int) *gorgonia.Node { return b.filled("zeros", 0, shape) }

// Ones is like [Builder.Zeros] for ones.
func (b *Builder) Ones(shape ...int) *gorgonia.Node { return b.filled("ones", 1, shape) }

// Full is like [Builder.Zeros] for any value.
func (b *Builder) Full(value float64, shape ...int) *gorgonia.Node {
	return b.filled("full", value, shape)
}

func (b *Builder) filled(name string, value float64, shape []int) *gorgonia.Node {
	shape = slices.Clone(shape)
	return b.define(name, func(g *ir.Graph, _ []*ir.Node) *ir.Node { return g.Const(value, shape...) }, b.Const(0))
}

// Range declares the vector 0, 1, …, count − 1, as tensor.Int.
func (b *Builder) Range(count int) *gorgonia.Node {
	return b.define("range", func(g *ir.Graph, _ []*ir.Node) *ir.Node {
		// With no table of numbers, the count is only a shape.
		ones := g.ConstLike(&ir.Node{Type: ir.Int64}, 1, ir.Shape{count})
		return g.Map(ir.Sub, g.Along(ir.CumSum, ones, 0), ones)
	}, b.Const(0))
}
