package onnx

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

func (e *exporter) permute(n *ir.Node) batchValue {
	x, order, kind := n.Args[0], n.Order(), e.computedAs(n.Type)
	if slices.IsSorted(slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return x.Shape[axis] == 1 })) {
		return e.value(x) // only axes of length 1 move
	}
	dropped, perm := leadingOnes(x.Shape, len(order)), []int{0}
	var shape ir.Shape
	for _, axis := range order {
		if axis >= dropped {
			perm, shape = append(perm, 1+axis-dropped), append(shape, x.Shape[axis])
		}
	}
	return batchValue{e.opWith("Transpose", opSettings{"perm": perm}, e.operand(x, x.Shape[dropped:], kind)), shape, kind}
}

func (e *exporter) slice(n *ir.Node) batchValue {
	x, kind := n.Args[0], e.computedAs(n.Type)
	if part := slicedPart(n); part != nil {
		return e.valueOf(part)
	}
	from := trimmed(x.Shape)
	dropped := len(x.Shape) - len(from)
	to := n.Shape[dropped:]
	var starts, ends, axes, steps []int
	for axis, span := range n.Attr.(ir.Spans)[dropped:] {
		if span == (ir.Span{Count: from[axis], Step: 1}) {
			continue
		}
		end := span.Start + span.Count*span.Step
		if end < 0 { // which would count from the other end
			end = math.MinInt32
		}
		starts, ends, axes, steps = append(starts, span.Start), append(ends, end), append(axes, 1+axis), append(steps, span.Step)
	}
	if len(axes) == 0 {
		return e.value(x)
	}
	if slices.Equal(axes, []int{1}) && to[0] == 1 { // as for a step of a loop, which then needs no Reshape
		step := trimmed(to[1:])
		all := e.operand(x, slices.Concat(from[:1], step), kind)
		return batchValue{e.opWith("Gather", opSettings{"axis": 1}, all, e.integer(starts[0])), step, kind}
	}
	name := e.operand(x, from, kind)
	return batchValue{e.op("Slice", name, e.ints(starts...), e.ints(ends...), e.ints(axes...), e.ints(steps...)), to, kind}
}

// slicedPart returns the argument of a Concat that a Slice takes out again, as between two recurrent layers, or nil.
func slicedPart(n *ir.Node) *ir.Node {
	whole, start := n.Args[0], 0
	if whole.Op != ir.Concat {
		return nil
	}
	for _, part := range whole.Args {
		span := ir.Span{Start: start, Count: part.Shape[whole.Axis], Step: 1}
		if slices.Equal(n.Attr.(ir.Spans), ir.SpansOf(whole.Shape).With(whole.Axis, span)) {
			return part
		}
		start += span.Count
	}
	return nil
}

// pad gives an axis with gaps one filler at its end, and then picks each of its places.
func (e *exporter) pad(n *ir.Node) batchValue {
	to, kind := trimmed(n.Shape), e.computedAs(n.Type)
	dropped, rank := max(len(n.Shape)-len(to), 0), 1+len(to)
	spans, pads := n.Attr.(ir.Spans)[dropped:], make([]int, 2*rank)
	for axis, span := range spans {
		pads[1+axis], pads[rank+1+axis] = span.Start, to[axis]-span.Start-span.Count
		if span.Step != 1 {
			pads[1+axis], pads[rank+1+axis] = 0, 1
		}
	}
	filler := e.operand(e.ConstLike(n, n.Value, nil), nil, kind)
	name := e.op("Pad", e.operand(n.Args[0], n.Args[0].Shape[dropped:], kind), e.ints(pads...), filler)
	for axis, span := range spans {
		if span.Step != 1 {
			places := slices.Repeat([]int{span.Count}, to[axis])
			for i := range span.Count {
				places[span.Start+i*span.Step] = i
			}
			name = e.pick(name, 1+axis, places)
		}
	}
	return batchValue{name, to, kind}
}

func (e *exporter) join(n *ir.Node) batchValue {
	first, to, axis := trimmedAlong(n)
	kind, dropped := e.computedAs(n.Type), len(n.Shape)-len(to)
	shapeOf := func(x *ir.Node) ir.Shape { return x.Shape[dropped:] }
	if axis == 1 && first[0] == 1 { // as for the steps of a loop, which then need no Reshape
		shapeOf = func(x *ir.Node) ir.Shape { return ir.Shape{x.Shape.Size()} }
	}
	var parts []string
	for _, arg := range n.Args {
		parts = append(parts, e.batch(arg, shapeOf(arg), kind))
	}
	return batchValue{e.concat(axis, parts...), shapeOf(n), kind}
}
