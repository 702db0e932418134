package graph

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// define declares an op by what it means in the IR. Its shape, its type and its gradients follow from that.
// The definition may panic with the reason why it cannot take the operands.
func (b *Builder) define(name string, definition translate.Definition, operands ...*gorgonia.Node) *gorgonia.Node {
	for i, n := range operands {
		operands[i] = b.adopt(n)
	}
	return b.declare(func() (*gorgonia.Node, error) { return translate.Define(name, b.dtype, definition, operands...) }, operands...)
}

// mapped defines an element-wise op of one operand.
func (b *Builder) mapped(op ir.Op, x *gorgonia.Node) *gorgonia.Node {
	return b.define(op.String(), func(g *ir.Graph, args []*ir.Node) *ir.Node { return g.Map(op, args[0]) }, x)
}

// along defines an op on each line of elements along an axis.
func (b *Builder) along(op ir.Op, x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.define(op.String(), func(g *ir.Graph, args []*ir.Node) *ir.Node {
		if args[0].Type.IsInteger() && (op == ir.Softmax || op == ir.LogSoftmax) {
			panic("it needs floats")
		}
		return g.Along(op, args[0], axisOf(args[0], axis))
	}, x)
}

// matchesBut reports whether two operands have one shape, but for the length of an axis.
func matchesBut(axis int, x, y *ir.Node) bool {
	return len(x.Shape) == len(y.Shape) && x.Shape.With(axis, 0).Equal(y.Shape.With(axis, 0))
}

// axisOf is for a definition. It counts a negative axis from the end.
func axisOf(x *ir.Node, axis int) int {
	rank := len(x.Shape)
	if axis < -rank || axis >= rank {
		panic(fmt.Sprintf("shape %v has no axis %d", x.Shape, axis))
	}
	return (axis + rank) % rank
}

// Apply returns f(x) for a gorgonia function that is no method, such as gorgonia.Mish.
func (b *Builder) Apply(f func(*gorgonia.Node) (*gorgonia.Node, error), x *gorgonia.Node) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return f(x) }, x)
}

// declare is the one way in which the builder calls gorgonia to add an op.
func (b *Builder) declare(op func() (*gorgonia.Node, error), operands ...*gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return b.Do(translate.DeclareOne(op, operands...)) }, operands...)
}

// adopt brings a constant from gorgonia.NewConstant into the builder's graph and precision.
func (b *Builder) adopt(n *gorgonia.Node) *gorgonia.Node {
	if n == nil || n.Graph() != nil {
		return n
	}
	return b.Try(func() *gorgonia.Node { return b.constantFrom(n) })
}

// axis counts a negative axis of x from the end.
func (b *Builder) axis(x *gorgonia.Node, axis int) int {
	rank := len(x.Shape())
	if axis < -rank || axis >= rank {
		b.Failf("%s has no axis %d", translate.Describe(x), axis)
		return 0
	}
	return (axis + rank) % rank
}
