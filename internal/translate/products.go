package translate

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

func matMul(s site, args []*ir.Node) *ir.Node {
	return s.product(args[0], args[1], s.op.Bool("transA"), s.op.Bool("transB"))
}

func matVec(s site, args []*ir.Node) *ir.Node {
	return s.product(s.asRow(args[1]), args[0], false, !s.op.Bool("transA"))
}

func dot(s site, args []*ir.Node) *ir.Node {
	return s.product(s.asRow(args[0]), s.asRow(args[1]), false, true)
}

func outer(s site, args []*ir.Node) *ir.Node {
	return s.product(s.asRow(args[0]), s.asRow(args[1]), true, false)
}

func (s site) asRow(x *ir.Node) *ir.Node { return s.Reshape(x, ir.Shape{1, x.Shape.Size()}) }

func batchedMatMul(s site, args []*ir.Node) *ir.Node {
	stack := func(x *ir.Node) *ir.Node {
		last := len(x.Shape) - 2
		return s.Reshape(x, ir.Shape{x.Shape[:last].Size(), x.Shape[last], x.Shape[last+1]})
	}
	a, b, transA, transB := stack(args[0]), stack(args[1]), s.op.Bool("transA"), s.op.Bool("transB")
	rows, cols := s.shape[len(s.shape)-2], s.shape.Cols()
	if depth := a.Shape[1:].Size() / rows; b.Shape[1:].Size() != depth*cols {
		s.refuse("the inner lengths of shapes %v and %v differ", args[0].Shape, args[1].Shape)
	}
	return s.product(a, b, transA, transB)
}

func tensordot(s site, args []*ir.Node) *ir.Node {
	a, transA := s.asMatrix(args[0], s.op.Ints("aAxes"))
	b, transB := s.asMatrix(args[1], s.op.Ints("bAxes"))
	return s.product(a, b, transA, !transB)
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

// product is ir.Graph.MatMul, also for integers, which no kernel multiplies.
func (s site) product(a, b *ir.Node, transA, transB bool) *ir.Node {
	if !a.Type.IsInteger() {
		return s.MatMul(a, b, transA, transB)
	}
	oriented := func(x *ir.Node, transposed bool) *ir.Node {
		if x = s.Reshape(x, x.Shape.Padded(3)); transposed {
			return s.Permute(x, 0, 2, 1)
		}
		return x
	}
	a, b = oriented(a, transA), oriented(b, transB)
	rows, depth, cols := a.Shape[1], a.Shape[2], b.Shape[2]
	if a.Shape[0] != b.Shape[0] || b.Shape[1] != depth {
		s.refuse("the inner lengths of shapes %v and %v differ", a.Shape, b.Shape)
	}
	multiply := func(result ir.Value, args []ir.Value) error {
		for i := range result.Ints {
			row, column := args[0].Ints[i/cols*depth:][:depth], args[1].Ints[i/cols/rows*depth*cols+i%cols:]
			result.Ints[i] = 0
			for k, x := range row {
				result.Ints[i] += x * column[k*cols]
			}
		}
		return nil
	}
	f := &ir.Function{Name: "a product of integers", Prepare: func() ir.Evaluator { return multiply }}
	return s.Call(f, a.Type, a.Shape.With(2, cols), a, b)
}
