package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify returns the first fault among the nodes from ID from onwards.
func (g *Graph) Verify(from int) error {
	for _, n := range g.Nodes[from:] {
		if err := g.verify(n); err != nil {
			return fmt.Errorf("%v: %w", n, err)
		}
	}
	return nil
}

func (g *Graph) verify(n *Node) error {
	if arity := ops[n.Op].arity; arity != anyArity && len(n.Args) != arity {
		return fmt.Errorf("takes %d arguments", ops[n.Op].arity)
	}
	if slices.ContainsFunc(n.Shape, func(length int) bool { return length < 1 }) {
		return errors.New("has an empty axis")
	}
	var shapes []Shape
	for _, arg := range n.Args {
		if arg.ID >= n.ID || g.Nodes[arg.ID] != arg {
			return errors.New("has an argument that is not an earlier node of this graph")
		}
		shapes = append(shapes, arg.Shape)
	}
	if len(shapes) > 0 && !fits(n, shapes[0], shapes[len(shapes)-1]) {
		return fmt.Errorf("does not fit arguments of shapes %v", shapes)
	}
	return nil
}

// fits reports whether n's shape follows from those of its first and last argument.
func fits(n *Node, first, last Shape) bool {
	switch n.Op {
	case Broadcast:
		joined, ok := Join(first, n.Shape)
		return ok && joined.Equal(n.Shape)
	case MatMul:
		depth, _ := oriented(n.Args[1], n.TransB)
		return len(first) == 2 && len(last) == 2 && depth == n.Depth()
	case ViewMul:
		return n.View.Fits(first) && last.Rows() == len(n.View.Groups.At)*n.Depth()
	case SumRows:
		cutsRows := func(arg *Node) bool { return arg.Shape.Cols()%n.Shape.Cols() != 0 }
		return len(n.Table.At)%n.Shape.Rows() == 0 && !slices.ContainsFunc(n.Args, cutsRows) && int(slices.Max(n.Table.highest)) < totalSize(n.Args)/n.Shape.Cols()
	case Sum, Greatest:
		return n.Shape.Equal(first.With(n.Axis, 1))
	case Reshape:
		return first.Size() == n.Shape.Size()
	case Transpose:
		return len(first) == 2
	case Take:
		return len(n.Table.At) == n.Shape.Size() && int(slices.Max(n.Table.highest)) < totalSize(n.Args)
	case Put:
		return len(n.Table.At) == first.Size() && int(slices.Max(n.Table.highest)) < n.Shape.Size()
	case PickRows, AddRows:
		return len(first) == 2 && last.Rows() == 1 && (n.Op == PickRows || first.Rows() == last.Size())
	case Call:
		return true
	}
	joined, ok := Join(first, last)
	return ok && joined.Equal(n.Shape)
}
