package ir

import "slices"

// Pullback returns the gradient of f with respect to its argument, at x, given the gradient for its
// result. The new nodes are like any others, so it can be applied to its own results.
func (g *Graph) Pullback(x, grad *Node, f func(x *Node) *Node) *Node {
	// A fresh copy tells f's uses of x apart from those that were there before.
	x = g.Add(Node{Op: Copy, Slot: len(g.Nodes), Args: []*Node{x}, Shape: x.Shape})
	result := f(x)
	nodes := g.Nodes[x.ID+1:]
	varies := map[*Node]bool{x: true}
	for _, n := range nodes {
		varies[n] = slices.ContainsFunc(n.Args, func(arg *Node) bool { return varies[arg] })
	}
	sums := map[*Node]*Node{result: g.Reshape(grad, result.Shape)}
	for _, n := range slices.Backward(nodes) {
		for i, arg := range n.Args {
			if sums[n] == nil || !varies[arg] {
				continue
			}
			if term := g.derivative(n, i, sums[n]); term != nil {
				if term = g.sumTo(term, arg.Shape); sums[arg] != nil {
					term = g.Map(Add, sums[arg], term)
				}
				sums[arg] = term
			}
		}
	}
	if sums[x] == nil {
		return g.Const(0, x.Shape...)
	}
	return sums[x]
}

// sumTo undoes a broadcast.
func (g *Graph) sumTo(x *Node, shape Shape) *Node {
	if x.Shape.Size() != shape.Size() {
		for axis, length := range slices.Backward(shape.Padded(len(x.Shape))) {
			if length == 1 {
				x = g.Reduce(Sum, x, axis)
			}
		}
	}
	return g.Reshape(x, shape)
}

// derivative returns the gradient for n's i'th argument, before any broadcast is undone, or nil if
// n is flat in it.
func (g *Graph) derivative(n *Node, i int, grad *Node) *Node {
	x, other := n.Args[i], n.Args[len(n.Args)-1-i]
	one := g.Const(1)
	times := func(factor *Node) *Node { return g.Map(Mul, grad, factor) }
	switch n.Op {
	case Copy, Broadcast, Reshape, Add:
		return grad
	case Neg:
		return g.Map(Neg, grad)
	case Sub:
		return times(g.Const(float64(1 - 2*i)))
	case Mul:
		return times(other)
	case Div:
		if i == 0 {
			return g.Map(Div, grad, other)
		}
		return g.Map(Neg, times(g.Map(Div, n, x)))
	case Pow:
		if i == 0 {
			return times(g.Map(Mul, other, g.Map(Pow, x, g.Map(Sub, other, one))))
		}
		return times(g.Map(Mul, n, g.Map(Log, other)))
	case Max: // the first argument wins a tie
		if i == 0 {
			return times(g.Map(LessEq, other, x))
		}
		return times(g.Map(Sub, one, g.Map(LessEq, x, other))) // the same mask, so that only one is stored
	case Abs:
		return times(g.Sign(x))
	case Sqrt:
		return g.Map(Div, grad, g.Map(Add, n, n))
	case Exp:
		return times(n)
	case Expm1:
		return times(g.Map(Exp, x))
	case Log:
		return g.Map(Div, grad, x)
	case Log1p:
		return g.Map(Div, grad, g.Map(Add, x, one))
	case Tanh:
		return times(g.Map(Sub, one, g.Map(Mul, n, n)))
	case Sigmoid:
		return times(g.Map(Mul, n, g.Map(Sub, one, n)))
	case Sin:
		return times(g.Map(Cos, x))
	case Cos:
		return g.Map(Neg, times(g.Map(Sin, x)))
	case Sum:
		return g.Broadcast(grad, x.Shape)
	case Greatest: // every tie gets the whole gradient
		return times(g.Map(Equal, x, n))
	case Transpose:
		return g.Transpose(grad)
	case MatMul:
		return g.productGradient(n, i, grad)
	case ViewMul:
		return g.viewMulGradient(n, i, grad)
	case SumRows:
		return g.SumRows(n.Table.Inverses(n.Shape.Rows(), RowsOf(n.Args))[i], x.Shape.Rows(), grad)
	case Take:
		return g.Put(grad, n.Table.within(n.Args, i), x.Shape)
	case Put:
		return g.Take(n.Table, 0, x.Shape, grad)
	case PickRows:
		if i == 0 {
			return g.AddRows(grad, other, x.Shape.Rows())
		}
	case AddRows:
		if i == 0 {
			return g.PickRows(grad, other)
		}
	case Call:
		if n.Function.Gradient != nil {
			return n.Function.Gradient(g, n, i, grad)
		}
	}
	return nil
}

func (g *Graph) productGradient(n *Node, i int, grad *Node) *Node {
	switch a, b := n.Args[0], n.Args[1]; {
	case i == 0 && n.TransA:
		return g.MatMul(b, grad, n.TransB, true)
	case i == 0:
		return g.MatMul(grad, b, false, !n.TransB)
	case n.TransB:
		return g.MatMul(grad, a, true, n.TransA)
	default:
		return g.MatMul(a, grad, !n.TransA, false)
	}
}

// within returns the positions that lie in the i'th of args, counted from its start.
func (t *Table) within(args []*Node, i int) *Table {
	if len(args) == 1 {
		return t
	}
	start, size := int32(totalSize(args[:i])), int32(args[i].Shape.Size())
	at := slices.Clone(t.At)
	for j := range at {
		if at[j] -= start; at[j] < 0 || at[j] >= size {
			at[j] = -1
		}
	}
	return NewTable(at)
}

func totalSize(nodes []*Node) (size int) {
	for _, n := range nodes {
		size += n.Shape.Size()
	}
	return size
}
