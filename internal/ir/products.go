package ir

// MatMul multiplies two matrices, or each pair of matrices in two stacks.
func (g *Graph) MatMul(a, b *Node, transA, transB bool) *Node {
	op := MatMul
	if len(a.Shape) == 3 {
		op = BatchMatMul
	}
	return g.Make(Node{Op: op, Args: []*Node{a, b}, TransA: transA, TransB: transB})
}

// Depth is the number of terms that a product or a reduction combines for each element.
func (n *Node) Depth() int {
	switch n.Op {
	case MatMul, BatchMatMul:
		_, depth := oriented(n.Args[0].Shape, n.TransA)
		return depth
	case ViewMul, ChannelMul:
		return n.View().Terms.Len()
	}
	return n.Args[0].Shape[n.Axis]
}

// oriented returns the size of a matrix, or of each in a stack.
func oriented(s Shape, transposed bool) (rows, cols int) {
	rows, cols = s[len(s)-2], s[len(s)-1]
	if transposed {
		return cols, rows
	}
	return rows, cols
}

func productShape(n *Node) (Shape, bool) {
	a, b, rank := n.Args[0].Shape, n.Args[1].Shape, 2
	if n.Op == BatchMatMul {
		rank = 3
	}
	if len(a) != rank || len(b) != rank || !a[:rank-2].Equal(b[:rank-2]) || n.TouchesIntegers() {
		return nil, false
	}
	rows, depth := oriented(a, n.TransA)
	terms, cols := oriented(b, n.TransB)
	return append(a[:rank-2:rank-2], rows, cols), depth == terms
}

func evalProduct(n *Node) Evaluator {
	rows, cols := oriented(n.Shape, false)
	depth := n.Depth()
	aDown, aAcross, bDown, bAcross := depth, 1, cols, 1
	if n.TransA {
		aDown, aAcross = 1, rows
	}
	if n.TransB {
		bDown, bAcross = 1, depth
	}
	return func(result Value, args []Value) error {
		for i := range result.Floats {
			matrix, row, col := i/cols/rows, i/cols%rows, i%cols
			a, b := args[0].Floats[matrix*rows*depth:], args[1].Floats[matrix*depth*cols:]
			for k := range depth {
				result.Floats[i] += a[row*aDown+k*aAcross] * b[k*bDown+col*bAcross]
			}
		}
		return nil
	}
}

func productGradient(g *Graph, n *Node, i int, grad *Node) *Node {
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

// View is a stack of matrices that lie scattered in a value: element (i, k) of matrix g is at the
// position Groups.At(g) + Rows.At(i) + Terms.At(k). The patches of an image are such a view, and so
// is a transpose.
type View struct{ Groups, Rows, Terms Walk }

func (v *View) appendKey(key []byte) []byte {
	return v.Terms.appendKey(v.Rows.appendKey(v.Groups.appendKey(key)))
}

// View returns that of a ViewMul or a ChannelMul.
func (n *Node) View() *View { return n.Attr.(*View) }

// Fits reports whether the view lies within a value, so that the kernels can add its offsets.
func (v *View) Fits(shape Shape) bool {
	last := 0
	for _, w := range []Walk{v.Groups, v.Rows, v.Terms} {
		lowest, highest := w.Range()
		if lowest < 0 {
			return false
		}
		last += highest
	}
	return last < shape.Size() && StaysInRows(shape.Cols(), v.Groups, v.Rows, v.Terms)
}

// ViewMul adds a ViewMul or a ChannelMul. Its matrices lie one below the other.
func (g *Graph) ViewMul(op Op, a *Node, view *View, b *Node) *Node {
	return g.Make(Node{Op: op, Args: []*Node{a, b}, Attr: view})
}

func viewMulShape(n *Node) (Shape, bool) {
	v, a, b := n.View(), n.Args[0].Shape, n.Args[1].Shape
	fits := v.Fits(a) && b.Rows() == v.Groups.Len()*v.Terms.Len()
	if n.Op == ChannelMul {
		fits = fits && a.Cols() == b.Cols() && StaysInRows(a.Cols(), v.Groups, v.Rows, v.Terms, Steps(a.Cols(), 1))
	}
	return Shape{v.Groups.Len() * v.Rows.Len(), b.Cols()}, fits
}

func evalViewMul(n *Node) Evaluator {
	v, cols, depth := n.View(), n.Shape.Cols(), n.Depth()
	terms := make([]int, depth)
	for k := range terms {
		terms[k] = v.Terms.At(k)
	}
	return func(result Value, args []Value) error {
		for i := range result.Floats {
			group, row, col := i/cols/v.Rows.Len(), i/cols%v.Rows.Len(), i%cols
			start := v.Groups.At(group) + v.Rows.At(row)
			if n.Op == ChannelMul {
				start += col
			}
			for k, term := range terms {
				result.Floats[i] += args[0].Floats[start+term] * args[1].Floats[(group*depth+k)*cols+col]
			}
		}
		return nil
	}
}
