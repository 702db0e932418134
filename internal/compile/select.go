package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// selectOps leaves only ops that do not care how a value is cut into rows: whatever moves floats by
// strides becomes a Move, and whatever has no kernel becomes a Call.
func selectOps(g *ir.Graph, _ target) *ir.Graph {
	inPlace, selected := overwritesInPlace(g), make([]*ir.Node, len(g.Nodes))
	return g.Rewrite(func(to *ir.Graph, n ir.Node) (result *ir.Node) {
		defer func() { selected[n.ID] = result }()
		switch {
		case inPlace[g.Nodes[n.ID]]:
			return assignRows(to, &n)
		case n.Op == ir.Const && n.Type.IsInteger():
			return to.Literal(ir.Value{Ints: slices.Repeat([]int64{int64(n.Value)}, n.Shape.Size())}, n.Shape...)
		case n.Op == ir.Scan:
			for slot, input := range n.Loop().Inputs {
				if n.Loop().Roles[slot] == ir.Sequence {
					n.Args[slot] = to.Reshape(n.Args[slot], stackOf(input, n.Loop()))
				}
			}
		case n.Op == ir.Stack:
			shape := n.Shape
			n.Shape = stackOf(n.InBody(), n.Args[0].Loop())
			return to.Reshape(to.Add(n), shape)
		case n.Op == ir.Export && g.Nodes[n.ID].Args[0].Op == ir.Permute: // it moves the elements as it copies them
			permuted := g.Nodes[n.ID].Args[0]
			n.Args, n.Attr = []*ir.Node{selected[permuted.Args[0].ID]}, permuted.Blocks()
			dims := n.Blocks().List[0].Merged().To.Dims
			n.Shape = asMatrix(dims)
		case n.Op.IsLeaf(), n.Op.HasEffect(), n.Op == ir.Reshape, n.Op == ir.Final, n.Op == ir.Call:
		case n.TouchesIntegers():
			return to.Opaque(&n)
		case n.Op == ir.Permute:
			return permute(to, &n)
		case n.Op == ir.Slice || n.Op == ir.Pad || n.Op == ir.Concat:
			return to.Move(n.Blocks(), n.Shape, n.Value, n.Args...)
		case !n.Op.IsElementwise() && !slices.Contains(matrixOps, n.Op):
			return to.Opaque(&n)
		}
		return to.Add(n)
	})
}

var matrixOps = []ir.Op{ir.MatMul, ir.ViewMul, ir.ChannelMul, ir.Sum, ir.ReduceMax, ir.Transpose, ir.Move}

// stackOf is the matrix with the rows of a node of a loop's body for all the steps.
func stackOf(n *ir.Node, l *ir.Loop) ir.Shape {
	return ir.Shape{l.Steps * n.Shape.Rows(), n.Shape.Cols()}
}

// overwritesInPlace finds the variables that are assigned their own value with some rows overwritten.
// If nothing else uses the new value, the Assign writes just those rows. If nothing else uses the old
// one, the Overwrite does, and its users read the variable.
func overwritesInPlace(g *ir.Graph) map[*ir.Node]bool {
	if !g.Has(ir.Overwrite) {
		return nil
	}
	inPlace, users, live := map[*ir.Node]bool{}, g.Users(), g.Live(g.Outputs...)
	hasOneUse := func(n *ir.Node) bool {
		uses := slices.DeleteFunc(slices.Clone(users[n.ID]), func(user *ir.Node) bool { return !live[user.ID] })
		return len(uses) == 1 && !slices.Contains(g.Outputs, n)
	}
	for _, n := range g.Nodes {
		if n.Op != ir.Assign || n.Args[0].Op != ir.Overwrite || n.Type.IsInteger() {
			continue
		}
		switch next, old := n.Args[0], n.Args[0].Args[0]; {
		case old.Op != ir.Variable || old.Slot != n.Slot:
		case hasOneUse(next):
			inPlace[n] = true
		case hasOneUse(old):
			inPlace[n], inPlace[next] = true, true
		}
	}
	return inPlace
}

// assignRows takes an Overwrite, or the Assign of one.
func assignRows(g *ir.Graph, n *ir.Node) *ir.Node {
	if n.Op == ir.Assign {
		n = n.Args[0]
	}
	switch n.Op {
	case ir.AssignRows:
		return n
	case ir.Call:
		n = n.Function().Of
	}
	old := n.Args[0]
	return g.Make(ir.Node{Op: ir.AssignRows, Slot: old.Slot, Axis: old.Axis, Args: slices.Clone(n.Args[1:]), Attr: &ir.Bounds{Shape: old.Shape, Axis: n.Axis}, Type: old.Type, Shape: old.Shape})
}

// moved adds a Move onto zeros, which may have no blocks.
func moved(g *ir.Graph, blocks *ir.Blocks, shape ir.Shape, args ...*ir.Node) *ir.Node {
	if len(blocks.List) == 0 {
		return g.Const(0, shape...)
	}
	return g.Move(blocks, shape, 0, args...)
}

// strided adds the elements of x that a walk meets, in any shape.
func strided(g *ir.Graph, x *ir.Node, from ir.Walk, shape ir.Shape) *ir.Node {
	return g.Move(&ir.Blocks{List: []ir.Block{{From: from, To: ir.Whole(from.Dims)}}}, shape, 0, x)
}

// permute uses the Transpose kernel if the last axis changes, since moving single numbers is slow.
func permute(g *ir.Graph, n *ir.Node) *ir.Node {
	const leastSide = 8
	x, order, last := n.Args[0], n.Order(), len(n.Shape)-1
	from := n.Blocks().List[0].From
	switch merged := from.Merged(); {
	case len(merged.Dims) == 1:
		return g.Reshape(x, n.Shape)
	case min(x.Shape.Cols(), n.Shape.Cols()) < leastSide:
	case order[last] == last-1: // the transpose has the right rows, in another order
		strides := append(x.Shape[:last].Strides(), x.Shape.Rows())
		return strided(g, g.Transpose(pixels(g, x)), ir.Walk{Dims: n.Shape, Strides: ir.Permuted(strides, order)}, n.Shape)
	case order[last-1] == last:
		lastFirst := ir.Walk{Dims: slices.Concat(n.Shape[last:], n.Shape[:last]), Strides: slices.Concat(from.Strides[last:], from.Strides[:last])}
		return g.Reshape(g.Transpose(strided(g, x, lastFirst, ir.Shape{n.Shape.Cols(), n.Shape.Rows()})), n.Shape)
	}
	return strided(g, x, from, n.Shape)
}
