package translate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func slice(s site, args []*ir.Node) *ir.Node {
	return s.slice(args[0], s.shape)
}

func sliceGradient(s site, args []*ir.Node) *ir.Node {
	return s.Pullback(args[0], args[1], func(x *ir.Node) *ir.Node { return s.slice(x, args[1].Shape) })
}

// spanOf reads a slice of an axis. Like gorgonia, it lets the end lie past the axis.
func spanOf(slice tensor.Slice, length int) (ir.Span, error) {
	if slice == nil {
		return ir.Span{Start: 0, Count: length, Step: 1}, nil
	}
	start, end, step := slice.Start(), min(slice.End(), length), slice.Step()
	if start < 0 || start >= end || step < 0 || step == 0 && end-start > 1 {
		return ir.Span{}, fmt.Errorf("the slice [%d:%d:%d] selects nothing of an axis of length %d", start, slice.End(), step, length)
	}
	step = max(step, 1)
	return ir.Span{Start: start, Count: (end-start-1)/step + 1, Step: step}, nil
}

// sliced is gorgonia's slice op, or its gradient.
type sliced interface{ IsSlice() tensor.Slice }

// slice applies the slice that the op now holds: gorgonia.UnsafeLet may change it between runs.
func (s site) slice(x *ir.Node, declared ir.Shape) *ir.Node {
	op, axis := s.node.Op().(sliced), s.op.Int("along")
	along, err := spanOf(op.IsSlice(), x.Shape[axis])
	if err != nil {
		s.refuse("%v", err)
	}
	s.watch(func() bool {
		now, _ := spanOf(op.IsSlice(), x.Shape[axis])
		return now == along
	})
	if shape := x.Shape.With(axis, along.Count); shape.Size() != declared.Size() {
		s.refuse("the slice %v gives shape %v, but gorgonia declared %v: use graph.Slice", op, shape, declared)
	}
	return s.SliceAlong(x, axis, along)
}

func elementAt(s site, args []*ir.Node) *ir.Node {
	x, coordinates := args[0], s.op.Ints("coordinates")
	var spans []ir.Span
	for axis, at := range coordinates {
		if len(coordinates) == len(x.Shape) && 0 <= at && at < x.Shape[axis] {
			spans = append(spans, ir.Span{Start: at, Count: 1, Step: 1})
		}
	}
	if len(spans) != len(x.Shape) {
		s.refuse("shape %v has no element at %v", x.Shape, coordinates)
	}
	return s.Slice(x, spans)
}

func concatAxis(n *gorgonia.Node) int { return max(0, FieldsOf(n).Int("axis")) }

// pieces says where each operand of a concatenation lies in the result.
func pieces(n *gorgonia.Node) (spans []ir.Span) {
	start, axis := 0, concatAxis(n)
	for _, child := range Children(n) {
		spans = append(spans, ir.Span{Start: start, Count: child.Shape()[axis], Step: 1})
		start += child.Shape()[axis]
	}
	return spans
}

func concat(s site, args []*ir.Node) *ir.Node {
	if s.op.Int("axis") < 0 && len(s.shape) > 1 {
		s.refuse("gorgonia.Concat takes axis -1 for the first axis, not the last: count the axis from 0")
	}
	axis := concatAxis(s.node)
	for i, arg := range args { // gorgonia takes (n, 1) and (n) for the same shape
		args[i] = s.Reshape(arg, s.shape.With(axis, arg.Shape.Size()*s.shape[axis]/s.shape.Size()))
	}
	return s.Concat(axis, args...)
}

// lostAPiece reports whether gorgonia.Grad, in slicing the gradient of a concatenation, merged
// slices that are equal modulo 256.
func lostAPiece(n *gorgonia.Node) bool {
	axis := concatAxis(n)
	if n.Deriv() == nil || n.Shape()[axis] <= 256 {
		return false
	}
	declared := map[ir.Span]bool{}
	for _, user := range n.Graph().AllNodes() {
		if op, ok := user.Op().(sliced); ok && Children(user)[0] == n.Deriv() && FieldsOf(user).Int("along") == axis {
			piece, _ := spanOf(op.IsSlice(), n.Shape()[axis])
			declared[piece] = true
		}
	}
	return slices.ContainsFunc(pieces(n), func(piece ir.Span) bool { return !declared[piece] })
}

// Slice declares a part of x. A slice with step 0 is a single index, whose axis is dropped.
func Slice(x *gorgonia.Node, ranges []tensor.Slice) (*gorgonia.Node, error) {
	if x == nil {
		return nil, errors.New("cannot slice a nil node")
	}
	if len(ranges) > len(x.Shape()) {
		return nil, fmt.Errorf("cannot slice %d axes of %s", len(ranges), Describe(x))
	}
	var spans ir.Spans
	var shape ir.Shape
	ranges = slices.Concat(ranges, make([]tensor.Slice, len(x.Shape())-len(ranges)))
	for axis, slice := range ranges {
		along, err := spanOf(slice, x.Shape()[axis])
		if err != nil {
			return nil, fmt.Errorf("cannot slice axis %d of %s: %w", axis, Describe(x), err)
		}
		spans = append(spans, along)
		if slice == nil || slice.Step() > 0 {
			shape = append(shape, along.Count)
		}
	}
	return Define("slice", x.Dtype(), func(g *ir.Graph, args []*ir.Node) *ir.Node { return g.Reshape(g.Slice(args[0], spans), shape) }, x)
}
