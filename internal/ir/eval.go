package ir

// Eval is the reference evaluator: plain loops in float64, written to be obviously right.
// Given the row-major value of each slot, it returns that of each node, by ID.
// A node in pinned takes the value given there instead of its own.
func (g *Graph) Eval(slots [][]float64, pinned map[*Node][]float64) [][]float64 {
	values := make([][]float64, len(g.Nodes))
	for _, n := range g.Nodes {
		switch {
		case pinned[n] != nil:
			values[n.ID] = pinned[n]
		case n.Op == Input || n.Op == Variable:
			values[n.ID] = slots[n.Slot]
		default:
			element := definition(n, values)
			values[n.ID] = make([]float64, n.Shape.Size())
			for i := range values[n.ID] {
				values[n.ID][i] = element(i)
			}
		}
	}
	return values
}

// definition returns the function that gives the i'th element of n.
func definition(n *Node, values [][]float64) func(i int) float64 {
	if n.Op == Const {
		return func(int) float64 { return n.Value }
	}
	first, last := n.Args[0], n.Args[len(n.Args)-1]
	x, y := values[first.ID], values[last.ID]
	cols := n.Shape.Cols()
	switch n.Op {
	case Reshape:
		return func(i int) float64 { return x[i] }
	case Transpose:
		return func(i int) float64 { return entry(x, first, true, i/cols, i%cols) }
	case Gather:
		return func(i int) float64 { return x[Offset(i, n.Dims, n.Strides)] }
	case MatMul:
		return func(i int) (sum float64) {
			for k := range n.Depth() {
				sum += entry(x, first, n.TransA, i/cols, k) * entry(y, last, n.TransB, k, i%cols)
			}
			return sum
		}
	case Sum:
		return reduction(n, x, Add)
	case Greatest:
		return reduction(n, x, Max)
	}
	xStrides := first.Shape.Padded(len(n.Shape)).Strides()
	yStrides := last.Shape.Padded(len(n.Shape)).Strides()
	return func(i int) float64 {
		return n.Op.Apply(x[Offset(i, n.Shape, xStrides)], y[Offset(i, n.Shape, yStrides)])
	}
}

func reduction(n *Node, x []float64, combine Op) func(i int) float64 {
	strides := n.Args[0].Shape.Strides()
	return func(i int) float64 {
		start := Offset(i, n.Shape, strides)
		result := x[start]
		for k := 1; k < n.Depth(); k++ {
			result = combine.Apply(result, x[start+k*strides[n.Axis]])
		}
		return result
	}
}

func entry(values []float64, matrix *Node, transposed bool, row, col int) float64 {
	if transposed {
		row, col = col, row
	}
	return values[row*matrix.Shape[1]+col]
}
