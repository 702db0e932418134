package ir

// The constructors work out shapes and leave checking them to Verify.

// Leaf adds an Input or a Variable. The two kinds share one numbering of slots.
func (g *Graph) Leaf(op Op, slot int, shape Shape) *Node {
	return g.Add(Node{Op: op, Slot: slot, Shape: shape})
}

// Const adds a constant that fills shape.
func (g *Graph) Const(value float64, shape ...int) *Node {
	return g.Add(Node{Op: Const, Value: value, Shape: shape})
}

// Map adds an element-wise op.
func (g *Graph) Map(op Op, args ...*Node) *Node {
	shape, _ := Join(args[0].Shape, args[len(args)-1].Shape)
	return g.Add(Node{Op: op, Args: args, Shape: shape})
}

// Assign makes the variable in slot hold value after the run.
func (g *Graph) Assign(slot int, value *Node) *Node {
	return g.Add(Node{Op: Assign, Slot: slot, Args: []*Node{value}, Shape: value.Shape})
}

// Export has each run copy value out. Unlike an output, it then needs no place until the run ends.
func (g *Graph) Export(slot int, value *Node) *Node {
	return g.Add(Node{Op: Export, Slot: slot, Args: []*Node{value}, Shape: value.Shape})
}

// Broadcast repeats x to fill shape.
func (g *Graph) Broadcast(x *Node, shape Shape) *Node {
	if x.Op == Const || x.Shape.Size() == shape.Size() {
		return g.Reshape(x, shape)
	}
	if x.Op == Broadcast {
		x = x.Args[0]
	}
	return g.Add(Node{Op: Broadcast, Args: []*Node{x}, Shape: shape})
}

// Reshape gives x another shape of the same size.
func (g *Graph) Reshape(x *Node, shape Shape) *Node {
	switch {
	case x.Shape.Equal(shape):
		return x
	case x.Op == Const:
		return g.Const(x.Value, shape...)
	case x.Op == Reshape:
		return g.Reshape(x.Args[0], shape)
	}
	return g.Add(Node{Op: Reshape, Args: []*Node{x}, Shape: shape})
}

// Transpose swaps the axes of a matrix.
func (g *Graph) Transpose(x *Node) *Node {
	shape := Shape{x.Shape.Cols(), x.Shape.Rows()}
	switch {
	case x.Op == Transpose:
		return x.Args[0]
	case x.Shape.Equal(Shape{1, 1}):
		return x
	}
	return g.Add(Node{Op: Transpose, Args: []*Node{x}, Shape: shape})
}

// Permute reorders the axes of x: axis i of the result is axis order[i] of x.
func (g *Graph) Permute(x *Node, order ...int) *Node {
	if len(order) == 2 && order[0] == 1 {
		return g.Transpose(x)
	}
	dims, strides := make(Shape, len(order)), make([]int, len(order))
	for i, axis := range order {
		dims[i], strides[i] = x.Shape[axis], x.Shape.Strides()[axis]
	}
	return g.Gather(x, dims, strides, dims)
}

// Gather walks dims, reads x by strides, and gives the result shape.
func (g *Graph) Gather(x *Node, dims Shape, strides []int, shape Shape) *Node {
	return g.Take(NewTable(Walk(0, dims, strides)), 0, shape, x)
}

// Take picks the table's positions from args, laid end to end, with fill where there is none.
func (g *Graph) Take(table *Table, fill float64, shape Shape, args ...*Node) *Node {
	return g.Add(Node{Op: Take, Args: args, Table: table, Value: fill, Shape: shape})
}

// Put adds each element of x to its position in zeros of the given shape. It is the gradient of Take.
func (g *Graph) Put(x *Node, table *Table, shape Shape) *Node {
	return g.Add(Node{Op: Put, Args: []*Node{x}, Table: table, Shape: shape})
}

// PickRows picks rows of a matrix by numbers that are computed, and given as one row.
func (g *Graph) PickRows(x, numbers *Node) *Node {
	return g.Add(Node{Op: PickRows, Args: []*Node{x, numbers}, Shape: Shape{numbers.Shape.Size(), x.Shape.Cols()}})
}

// AddRows is the gradient of PickRows from a matrix of so many rows.
func (g *Graph) AddRows(x, numbers *Node, rows int) *Node {
	return g.Add(Node{Op: AddRows, Args: []*Node{x, numbers}, Shape: Shape{rows, x.Shape.Cols()}})
}

// Call adds a function whose result has the given shape.
func (g *Graph) Call(f *Function, shape Shape, args ...*Node) *Node {
	return g.Add(Node{Op: Call, Args: args, Function: f, Shape: shape})
}

// Sign adds −1, 0 or 1 for the sign of x.
func (g *Graph) Sign(x *Node) *Node {
	return g.Map(Sub, g.Map(Less, g.Const(0), x), g.Map(Less, x, g.Const(0)))
}

// Reduce adds a Sum or a Greatest along axis.
func (g *Graph) Reduce(op Op, x *Node, axis int) *Node {
	if x.Shape[axis] == 1 {
		return x
	}
	return g.Add(Node{Op: op, Args: []*Node{x}, Axis: axis, Shape: x.Shape.With(axis, 1)})
}

// MatMul multiplies two matrices.
func (g *Graph) MatMul(a, b *Node, transA, transB bool) *Node {
	rows, _ := oriented(a, transA)
	_, cols := oriented(b, transB)
	return g.Add(Node{Op: MatMul, Args: []*Node{a, b}, TransA: transA, TransB: transB, Shape: Shape{rows, cols}})
}

// Softplus adds log(1 + exp x) in a form that does not overflow.
func (g *Graph) Softplus(x *Node) *Node {
	small := g.Map(Exp, g.Map(Neg, g.Map(Abs, x)))
	return g.Map(Add, g.Map(Max, x, g.Const(0)), g.Map(Log1p, small))
}

// Depth is the number of terms that a product, a reduction or a SumRows combines for each element.
func (n *Node) Depth() int {
	switch n.Op {
	case MatMul:
		_, depth := oriented(n.Args[0], n.TransA)
		return depth
	case ViewMul:
		return len(n.View.Terms.At)
	case SumRows:
		return len(n.Table.At) / n.Shape.Rows()
	}
	return n.Args[0].Shape[n.Axis]
}

// Is reports whether n is the constant value.
func (n *Node) Is(value float64) bool { return n.Op == Const && n.Value == value }

func oriented(matrix *Node, transposed bool) (rows, cols int) {
	if transposed {
		return matrix.Shape.Cols(), matrix.Shape.Rows()
	}
	return matrix.Shape.Rows(), matrix.Shape.Cols()
}
