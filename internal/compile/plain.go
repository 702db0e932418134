package compile

import "github.com/xigua-nn/xigua/internal/ir"

// plainLoop computes, element by element in Go, a node for which there is no kernel.
func (p *Plan[T]) plainLoop(n *ir.Node, rows interval) func() {
	mem, to := p.mem, p.mem.of[n.ID]
	var element func(i int) T
	switch n.Op {
	case ir.Reshape:
		element = reader(n.Args[0], ir.Shape{n.Shape.Size()}, []int{1}, mem)
	case ir.Gather:
		element = reader(n.Args[0], n.Dims, n.Strides, mem)
	default:
		first, last := n.Args[0], n.Args[len(n.Args)-1]
		x := reader(first, n.Shape, first.Shape.Padded(len(n.Shape)).Strides(), mem)
		y := reader(last, n.Shape, last.Shape.Padded(len(n.Shape)).Strides(), mem)
		element = func(i int) T { return T(n.Op.Apply(float64(x(i)), float64(y(i)))) }
	}
	return func() {
		for i := rows.from * to.cols; i < rows.to*to.cols; i++ {
			*to.At(i) = element(i)
		}
	}
}

func reader[T Float](n *ir.Node, dims ir.Shape, strides []int, mem *memory[T]) func(i int) T {
	if n.Op == ir.Const {
		return func(int) T { return T(n.Value) }
	}
	from := mem.of[n.ID]
	return func(i int) T { return *from.At(ir.Offset(i, dims, strides)) }
}
