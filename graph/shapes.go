package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Reshape gives x another shape with as many elements. One length may be −1, for what the others leave.
func (b *Builder) Reshape(x *gorgonia.Node, shape ...int) *gorgonia.Node {
	x = b.adopt(x)
	return b.Try(func() *gorgonia.Node {
		size := translate.ShapeOf(x).Size()
		full := completed(shape, size)
		switch {
		case translate.ShapeOf(x).Equal(full):
			return x
		case len(full) > 0 && checkShape(full) != nil || full.Size() != size:
			return b.Failf("cannot reshape %s to %v", translate.Describe(x), ir.Shape(shape))
		case len(full) == 0:
			return b.Sum(x) // gorgonia's own machines cannot run a reshape to a scalar
		}
		return b.declare(func() (*gorgonia.Node, error) { return gorgonia.Reshape(x, []int(full)) }, x)
	}, x)
}

// completed returns a copy of shape, with its −1 replaced so as to come closest to the size.
func completed(shape ir.Shape, size int) ir.Shape {
	open := slices.Index(shape, -1)
	if open < 0 || ir.CheckSize(shape.With(open, 1)) != nil {
		return slices.Clone(shape)
	}
	return shape.With(open, size/shape.With(open, 1).Size())
}

// Squeeze drops an axis of length 1.
func (b *Builder) Squeeze(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		shape, at := translate.ShapeOf(x), b.axis(x, axis)
		if b.err != nil || shape[at] != 1 {
			return b.Failf("cannot squeeze axis %d of %s, whose length is not 1", axis, translate.Describe(x))
		}
		return b.Reshape(x, slices.Concat(shape[:at], shape[at+1:])...)
	}, x)
}

// ExpandDims adds an axis of length 1, which is that axis of the result; −1 is a new last one.
func (b *Builder) ExpandDims(x *gorgonia.Node, axis int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		shape := translate.ShapeOf(x)
		rank := len(shape) + 1
		if axis < -rank || axis >= rank {
			return b.Failf("%s cannot have a new axis %d", translate.Describe(x), axis)
		}
		at := (axis + rank) % rank
		return b.Reshape(x, slices.Concat(shape[:at], ir.Shape{1}, shape[at:])...)
	}, x)
}

// Transpose reorders the axes of x: axis i of the result is axis order[i] of x. With no order it reverses them.
func (b *Builder) Transpose(x *gorgonia.Node, order ...int) *gorgonia.Node {
	x = b.adopt(x)
	return b.Try(func() *gorgonia.Node {
		var axes []int
		for _, axis := range order {
			axes = append(axes, b.axis(x, axis))
		}
		if len(axes) > 0 && !slices.Equal(slices.Sorted(slices.Values(axes)), axesOf(x)) {
			return b.Failf("cannot transpose %s to the order %v: name each axis once, or use SwapAxes", translate.Describe(x), ir.Shape(order))
		}
		return b.declare(func() (*gorgonia.Node, error) { return gorgonia.Transpose(x, axes...) }, x)
	}, x)
}

// SwapAxes exchanges two axes of x, as PyTorch's transpose does.
func (b *Builder) SwapAxes(x *gorgonia.Node, first, second int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		order, i, j := axesOf(x), b.axis(x, first), b.axis(x, second)
		if b.err != nil {
			return nil
		}
		order[i], order[j] = j, i
		return b.Transpose(x, order...)
	}, x)
}

func axesOf(x *gorgonia.Node) []int {
	axes := make([]int, len(x.Shape()))
	for i := range axes {
		axes[i] = i
	}
	return axes
}
