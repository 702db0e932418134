package translate

import (
	"errors"
	"fmt"
	"hash"
	"slices"

	"github.com/chewxy/hm"
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() {
	register(map[string]rule{
		"sliceOp": {forward: func(s site, args []*ir.Node) *ir.Node { return s.slice(args[0], s.shape) }},
		// Its own rule passes the gradient to the wrong operand.
		"sliceIncrOp": {spoiled: true, flows: only(1), forward: func(s site, args []*ir.Node) *ir.Node {
			return s.Pullback(args[0], args[1], func(x *ir.Node) *ir.Node { return s.slice(x, args[1].Shape) })
		}},
		"partOp": {forward: func(s site, args []*ir.Node) *ir.Node { return s.part(args[0], s.node.Op().(partOp).spans) }},
		"atOp":   {forward: elementAt, flows: only(0)},
		"concatOp": {forward: concat, spoiledIf: lostAPiece, gradient: func(s site, _ []*ir.Node, i int, grad *ir.Node) *ir.Node {
			return s.partAlong(grad, concatAxis(s.node), pieces(s.node)[i])
		}},
	})
}

// only says that just one operand has a gradient.
func only(operand int) func(int) bool { return func(i int) bool { return i == operand } }

// span is some evenly spaced positions on an axis.
type span struct{ start, count, step int }

// spanOf reads a slice of an axis. Like gorgonia, it lets the end lie past the axis.
func spanOf(slice tensor.Slice, length int) (span, error) {
	if slice == nil {
		return span{0, length, 1}, nil
	}
	start, end, step := slice.Start(), min(slice.End(), length), slice.Step()
	if start < 0 || start >= end || step < 0 || step == 0 && end-start > 1 {
		return span{}, fmt.Errorf("the slice [%d:%d:%d] selects nothing of an axis of length %d", start, slice.End(), step, length)
	}
	step = max(step, 1)
	return span{start, (end-start-1)/step + 1, step}, nil
}

// part takes a span of each axis.
func (s site) part(x *ir.Node, spans []span) *ir.Node {
	start, dims, strides := 0, make(ir.Shape, len(spans)), x.Shape.Strides()
	for axis, span := range spans {
		start += span.start * strides[axis]
		dims[axis], strides[axis] = span.count, span.step*strides[axis]
	}
	if dims.Equal(x.Shape) {
		return x
	}
	return s.Take(ir.NewTable(ir.Walk(start, dims, strides)), 0, dims, x)
}

// partAlong takes a span of one axis, and all of the others.
func (s site) partAlong(x *ir.Node, axis int, along span) *ir.Node {
	spans := make([]span, len(x.Shape))
	for i, length := range x.Shape {
		spans[i] = span{0, length, 1}
	}
	spans[axis] = along
	return s.part(x, spans)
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
	if shape := x.Shape.With(axis, along.count); shape.Size() != declared.Size() {
		s.refuse("the slice %v gives shape %v, but gorgonia declared %v: use graph.Slice", op, shape, declared)
	}
	return s.partAlong(x, axis, along)
}

func elementAt(s site, args []*ir.Node) *ir.Node {
	x, coordinates := args[0], s.op.Ints("coordinates")
	var spans []span
	for axis, at := range coordinates {
		if len(coordinates) == len(x.Shape) && 0 <= at && at < x.Shape[axis] {
			spans = append(spans, span{at, 1, 1})
		}
	}
	if len(spans) != len(x.Shape) {
		s.refuse("shape %v has no element at %v", x.Shape, coordinates)
	}
	return s.part(x, spans)
}

func concatAxis(n *gorgonia.Node) int { return max(0, FieldsOf(n).Int("axis")) }

// pieces says where each operand of a concatenation lies in the result.
func pieces(n *gorgonia.Node) (spans []span) {
	start, axis := 0, concatAxis(n)
	for _, child := range Children(n) {
		spans = append(spans, span{start, child.Shape()[axis], 1})
		start += child.Shape()[axis]
	}
	return spans
}

func concat(s site, args []*ir.Node) *ir.Node {
	if s.op.Int("axis") < 0 && len(s.shape) > 1 {
		s.refuse("gorgonia.Concat takes axis -1 for the first axis, not the last: count the axis from 0")
	}
	rows := s.shape[:concatAxis(s.node)].Size()
	at := make([]int32, 0, s.shape.Size())
	for row := range rows {
		start := 0
		for _, arg := range args {
			width := arg.Shape.Size() / rows
			for i := range width {
				at = append(at, int32(start+row*width+i))
			}
			start += arg.Shape.Size()
		}
	}
	return s.Take(ir.NewTable(at), 0, s.shape, args...)
}

// lostAPiece reports whether gorgonia.Grad, in slicing the gradient of a concatenation, merged
// slices that are equal modulo 256.
func lostAPiece(n *gorgonia.Node) bool {
	axis := concatAxis(n)
	if n.Deriv() == nil || n.Shape()[axis] <= 256 {
		return false
	}
	declared := map[span]bool{}
	for _, user := range n.Graph().AllNodes() {
		if op, ok := user.Op().(sliced); ok && Children(user)[0] == n.Deriv() && FieldsOf(user).Int("along") == axis {
			piece, _ := spanOf(op.IsSlice(), n.Shape()[axis])
			declared[piece] = true
		}
	}
	return slices.ContainsFunc(pieces(n), func(piece span) bool { return !declared[piece] })
}

// Slice declares a part of x. A slice with step 0 is a single index, whose axis is dropped.
func Slice(x *gorgonia.Node, ranges []tensor.Slice) (*gorgonia.Node, error) {
	if x == nil {
		return nil, errors.New("cannot slice a nil node")
	}
	if len(ranges) > len(x.Shape()) {
		return nil, fmt.Errorf("cannot slice %d axes of %s", len(ranges), Describe(x))
	}
	op := partOp{of: x.Type(), dtype: x.Dtype()}
	ranges = slices.Concat(ranges, make([]tensor.Slice, len(x.Shape())-len(ranges)))
	for axis, slice := range ranges {
		along, err := spanOf(slice, x.Shape()[axis])
		if err != nil {
			return nil, fmt.Errorf("cannot slice axis %d of %s: %w", axis, Describe(x), err)
		}
		if op.spans = append(op.spans, along); slice == nil || slice.Step() > 0 {
			op.shape = append(op.shape, along.count)
		}
	}
	return gorgonia.ApplyOp(op, x)
}

// partOp slices every axis at once.
type partOp struct {
	computed
	of    hm.Type
	dtype tensor.Dtype
	spans []span
	shape tensor.Shape
}

func (op partOp) String() string { return fmt.Sprint("part", op.spans, op.shape) }

func (partOp) Arity() int { return 1 }

func (op partOp) Type() hm.Type {
	if len(op.shape) == 0 {
		return hm.NewFnType(op.of, op.dtype)
	}
	return hm.NewFnType(op.of, gorgonia.TensorType{Dims: len(op.shape), Of: op.dtype})
}

func (op partOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return op.shape.Clone(), nil }

func (op partOp) WriteHash(h hash.Hash) { fmt.Fprint(h, op) }

func (op partOp) Hashcode() uint32 { return hashOf(op) }

func (partOp) DiffWRT(int) []bool { return []bool{true} }

func (op partOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) { return evaluate(op, values) }
