package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// End is the end of any axis, for [Builder.SliceAlong].
const End = math.MaxInt

// SliceAlong returns x[start:end] along an axis, as in Python: a negative place counts from the end, and
// one beyond the axis stands for its edge. It must select something.
func (b *Builder) SliceAlong(x *gorgonia.Node, axis, start, end int) *gorgonia.Node {
	return b.define("slice", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		axis := axisOf(args[0], axis)
		length := args[0].Shape[axis]
		from, to := placeOn(length, start), placeOn(length, end)
		if from >= to {
			panic(fmt.Sprintf("[%d:%d] selects nothing of an axis of length %d", start, end, length))
		}
		return g.SliceAlong(args[0], axis, ir.Span{Start: from, Count: to - from, Step: 1})
	}, x)
}

func placeOn(length, place int) int {
	if place < 0 {
		return max(0, length+place)
	}
	return min(length, place)
}

// Select returns x at one index of an axis, which is dropped; an index of −1 is the last.
func (b *Builder) Select(x *gorgonia.Node, axis, index int) *gorgonia.Node {
	return b.define("select", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		axis, shape := axisOf(args[0], axis), args[0].Shape
		if index < -shape[axis] || index >= shape[axis] {
			panic(fmt.Sprintf("axis %d has no index %d", axis, index))
		}
		part := g.SliceAlong(args[0], axis, ir.Span{Start: placeOn(shape[axis], index), Count: 1, Step: 1})
		return g.Reshape(part, slices.Concat(shape[:axis], shape[axis+1:]))
	}, x)
}

// Slice is [Slice] in the builder's style. It takes steps, and several axes at once.
func (b *Builder) Slice(x *gorgonia.Node, ranges ...tensor.Slice) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return translate.Slice(x, ranges) }, x)
}

// Split cuts x along an axis into so many equal parts.
func (b *Builder) Split(x *gorgonia.Node, axis, parts int) gorgonia.Nodes {
	var size int
	b.Try(func() *gorgonia.Node {
		at := b.axis(x, axis)
		if b.err != nil || parts < 1 || x.Shape()[at]%parts != 0 {
			return b.Failf("cannot split axis %d of %s into %d equal parts", axis, translate.Describe(x), parts)
		}
		size = x.Shape()[at] / parts
		return x
	}, x)
	if b.err != nil {
		const most = 1 << 16 // the count may be what is wrong
		return b.placeholders(min(parts, most))
	}
	return b.SplitSizes(x, axis, slices.Repeat([]int{size}, parts)...)
}

// SplitSizes cuts x along an axis into parts of the given lengths, which must add up to its own.
func (b *Builder) SplitSizes(x *gorgonia.Node, axis int, sizes ...int) gorgonia.Nodes {
	var parts gorgonia.Nodes
	b.Try(func() *gorgonia.Node {
		at, total := b.axis(x, axis), 0
		for _, size := range sizes {
			total += min(size, ir.MaxSize+1)
		}
		if b.err != nil || total != x.Shape()[at] || slices.Min(sizes) < 1 {
			return b.Failf("cannot split axis %d of %s into the lengths %v", axis, translate.Describe(x), ir.Shape(sizes))
		}
		start := 0
		for _, size := range sizes {
			parts = append(parts, b.SliceAlong(x, at, start, start+size))
			start += size
		}
		return x
	}, x)
	if b.err != nil {
		return b.placeholders(len(sizes))
	}
	return parts
}
