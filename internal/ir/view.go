package ir

import "slices"

// View is a stack of matrices that lie scattered in a value: element (i, k) of matrix g is at the
// position Groups.At[g] + Rows.At[i] + Terms.At[k]. The patches of an image are such a view, and so
// is a transpose.
type View struct{ Groups, Rows, Terms *Table }

// Steps returns the table 0, stride, 2·stride, ...
func Steps(count, stride int) *Table { return NewTable(Walk(0, Shape{count}, []int{stride})) }

// StackView views a value as it lies: so many matrices of rows by cols.
func StackView(groups, rows, cols int) *View {
	return &View{Steps(groups, rows*cols), Steps(rows, cols), Steps(cols, 1)}
}

// Transposed views each matrix's transpose.
func (v *View) Transposed() *View { return &View{v.Groups, v.Terms, v.Rows} }

func (v *View) shape() Shape { return Shape{len(v.Groups.At), len(v.Rows.At), len(v.Terms.At)} }

// Fits reports whether the view lies within a value, and no sum of its positions carries from a
// row's end into the next row. The kernels can then add the offsets, whatever the rows' padding.
func (v *View) Fits(shape Shape) bool {
	last, column := 0, 0
	for _, t := range []*Table{v.Groups, v.Rows, v.Terms} {
		farthest := 0
		for _, position := range t.At {
			if position < 0 {
				return false
			}
			farthest = max(farthest, int(position)%shape.Cols())
		}
		last, column = last+int(slices.Max(t.highest)), column+farthest
	}
	return last < shape.Size() && column < shape.Cols()
}

// positions lists every element of the view.
func (v *View) positions() *Table {
	at := make([]int32, 0, v.shape().Size())
	for _, group := range v.Groups.At {
		for _, row := range v.Rows.At {
			for _, term := range v.Terms.At {
				at = append(at, group+row+term)
			}
		}
	}
	return NewTable(at)
}

// ViewMul multiplies each matrix of a view of a by its own matrix of the stack b, and stacks the results.
func (g *Graph) ViewMul(a *Node, view *View, b *Node) *Node {
	return g.Add(Node{Op: ViewMul, Args: []*Node{a, b}, View: view, Shape: Shape{view.shape()[:2].Size(), b.Shape.Cols()}})
}

func (g *Graph) viewMulGradient(n *Node, i int, grad *Node) *Node {
	a, b, dims := n.Args[0], n.Args[1], n.View.shape()
	if i == 1 {
		return g.Reshape(g.ViewMul(a, n.View.Transposed(), grad), b.Shape)
	}
	turned := g.Permute(g.Reshape(b, Shape{dims[0], dims[2], b.Shape.Cols()}), 0, 2, 1)
	return g.Put(g.ViewMul(grad, StackView(dims[0], dims[1], b.Shape.Cols()), turned), n.View.positions(), a.Shape)
}

// SumRows makes so many rows, each the sum of some rows of args, which are counted end to end. The
// table has equally many entries for each. A later pass may give it arguments with several such rows
// in each of their own.
func (g *Graph) SumRows(table *Table, rows int, args ...*Node) *Node {
	return g.Add(Node{Op: SumRows, Args: args, Table: table, Shape: Shape{rows, args[0].Shape.Cols()}})
}

// Inverses takes the table of a SumRows of so many rows, from arguments with the given numbers of
// rows. For each argument it returns the table that sums the gradient's rows back.
func (t *Table) Inverses(rows int, argRows []int) []*Table {
	owners, depths := []int32{}, slices.Repeat([]int{1}, len(argRows)) // of each row, and of each table
	firsts := make([]int, len(argRows))
	for i, count := range argRows {
		firsts[i], owners = len(owners), append(owners, slices.Repeat([]int32{int32(i)}, count)...)
	}
	uses := make([]int32, len(owners))
	for _, source := range t.At {
		if source >= 0 {
			uses[source]++
			depths[owners[source]] = max(depths[owners[source]], int(uses[source]))
		}
	}
	ats := make([][]int32, len(argRows))
	for i, count := range argRows {
		ats[i] = slices.Repeat([]int32{-1}, count*depths[i])
	}
	for i, source := range slices.Backward(t.At) {
		if source >= 0 {
			owner := owners[source]
			uses[source]--
			ats[owner][(int(source)-firsts[owner])*depths[owner]+int(uses[source])] = int32(i / (len(t.At) / rows))
		}
	}
	tables := make([]*Table, len(ats))
	for i, at := range ats {
		tables[i] = NewTable(at)
	}
	return tables
}

// RaggedTable is the table of a SumRows whose rows have lists of any length.
func RaggedTable(lists [][]int32) *Table {
	depth := 1
	for _, list := range lists {
		depth = max(depth, len(list))
	}
	at := slices.Repeat([]int32{-1}, depth*len(lists))
	for row, list := range lists {
		copy(at[row*depth:], list)
	}
	return NewTable(at)
}

// RowsOf lists the number of rows of each node.
func RowsOf(nodes []*Node) (rows []int) {
	for _, n := range nodes {
		rows = append(rows, n.Shape.Rows())
	}
	return rows
}
