package translate

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

func init() {
	register(map[string]rule{
		"matmul": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.MatMul(args[0], args[1], s.op.Bool("transA"), s.op.Bool("transB"))
		}},
		"matvec": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.MatMul(s.asRow(args[1]), args[0], false, !s.op.Bool("transA"))
		}},
		"dot": {trusted: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.MatMul(s.asRow(args[0]), s.asRow(args[1]), false, true)
		}},
		"outer": {spoiled: true, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.MatMul(s.asRow(args[0]), s.asRow(args[1]), true, false)
		}},
		"batched matmul": {trusted: true, forward: batchedMatMul},
		"tensordotOp":    {forward: tensordot},
	})
}

func (s site) asRow(x *ir.Node) *ir.Node { return s.Reshape(x, ir.Shape{1, x.Shape.Size()}) }

// smallProduct is the number of multiplications up to which a matrix product is not worth a kernel
// call of its own.
const smallProduct = 512

func batchedMatMul(s site, args []*ir.Node) *ir.Node {
	stack := func(x *ir.Node) *ir.Node {
		last := len(x.Shape) - 2
		return s.Reshape(x, ir.Shape{x.Shape[:last].Size(), x.Shape[last], x.Shape[last+1]})
	}
	a, b, transA, transB := stack(args[0]), stack(args[1]), s.op.Bool("transA"), s.op.Bool("transB")
	batch, rows, cols := a.Shape[0], s.shape[len(s.shape)-2], s.shape.Cols()
	depth := a.Shape[1:].Size() / rows
	if b.Shape[1:].Size() != depth*cols {
		s.refuse("the inner lengths of shapes %v and %v differ", args[0].Shape, args[1].Shape)
	}
	view := ir.StackView(batch, a.Shape[1], a.Shape[2])
	if transA {
		view = view.Transposed()
	}
	if transB {
		b = s.Permute(b, 0, 2, 1)
	}
	if rows*depth*cols > smallProduct {
		return s.ViewMul(a, view, b)
	}
	if transA {
		a = s.Permute(a, 0, 2, 1)
	}
	terms := s.Map(ir.Mul, s.Reshape(a, ir.Shape{batch, rows, depth, 1}), s.Reshape(b, ir.Shape{batch, 1, depth, cols}))
	return s.Reduce(ir.Sum, terms, 2)
}

func tensordot(s site, args []*ir.Node) *ir.Node {
	a, transA := s.asMatrix(args[0], s.op.Ints("aAxes"))
	b, transB := s.asMatrix(args[1], s.op.Ints("bAxes"))
	return s.MatMul(a, b, transA, !transB)
}

// asMatrix gives x a column for each position on the axes. It returns the transpose of that if it
// need not move any element then.
func (s site) asMatrix(x *ir.Node, axes []int) (matrix *ir.Node, transposed bool) {
	var others []int
	rows := 1
	for axis, length := range x.Shape {
		if !slices.Contains(axes, axis) {
			others, rows = append(others, axis), rows*length
		}
	}
	cols := x.Shape.Size() / rows
	if order := slices.Concat(others, axes); !slices.IsSorted(order) {
		if slices.IsSorted(slices.Concat(axes, others)) {
			return s.Reshape(x, ir.Shape{cols, rows}), true
		}
		x = s.Permute(x, order...)
	}
	return s.Reshape(x, ir.Shape{rows, cols}), false
}
