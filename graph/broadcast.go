package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// BroadcastTo repeats x along new first axes, and along those of length 1, to fill the shape.
func (b *Builder) BroadcastTo(x *gorgonia.Node, shape ...int) *gorgonia.Node {
	x, target := b.adopt(x), ir.Shape(slices.Clone(shape))
	return b.Try(func() *gorgonia.Node {
		joint, ok := ir.Join(translate.ShapeOf(x), target)
		switch {
		case !ok || !joint.Equal(target):
			return b.Failf("cannot broadcast %s to %v", translate.Describe(x), target)
		case translate.ShapeOf(x).Equal(target):
			return x
		}
		return b.define("broadcast", func(g *ir.Graph, args []*ir.Node) *ir.Node { return g.Broadcast(args[0], target) }, x)
	}, x)
}

// jointShape returns the shape that both operands of an element-wise op broadcast to.
func (b *Builder) jointShape(verb string, x, y *gorgonia.Node) ir.Shape {
	left, right := translate.ShapeOf(x), translate.ShapeOf(y)
	shape, ok := ir.Join(left, right)
	switch {
	case !ok:
		b.Failf("cannot %s %s and %s: the shapes do not broadcast", verb, translate.Describe(x), translate.Describe(y))
	case isColumnOf(left, right) || isColumnOf(right, left):
		b.Failf("cannot %s %s and %s, which would give shape %v: to go row by row, Squeeze the column; for all pairs, give the vector a first axis with ExpandDims",
			verb, translate.Describe(x), translate.Describe(y), shape)
	}
	return shape
}

func isColumnOf(column, vector ir.Shape) bool {
	return len(vector) == 1 && vector[0] > 1 && column.Equal(ir.Shape{vector[0], 1})
}

// broadcastAxes is how many axes gorgonia.Broadcast can address.
const broadcastAxes = 4

// stretch repeats x to fill the shape, which it has jointly with like. Where gorgonia has an op for
// that it uses it, since gorgonia's own machines run their own ops far faster than ours.
func (b *Builder) stretch(x, like *gorgonia.Node, shape ir.Shape) *gorgonia.Node {
	if len(shape) > broadcastAxes || !translate.ShapeOf(like).Equal(shape) {
		return b.BroadcastTo(x, shape...)
	}
	for axis, length := range shape {
		if b.err == nil && x.Shape()[axis] < length {
			x = b.declare(func() (*gorgonia.Node, error) {
				stretched, _, err := gorgonia.Broadcast(x, like, gorgonia.NewBroadcastPattern([]byte{byte(axis)}, nil))
				return stretched, err
			}, x, like)
		}
	}
	return x
}
