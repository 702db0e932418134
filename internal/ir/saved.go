package ir

// These serve whoever writes a graph down and makes it again.

// Ops lists all the ops.
func Ops() []Op {
	all := make([]Op, opCount)
	for i := range all {
		all[i] = Op(i)
	}
	return all
}

// InfersShape reports whether [Graph.Make] works out n's shape from the rest of n, and so need not be told it.
func (n *Node) InfersShape() bool {
	twin := *n
	twin.Shape = make(Shape, len(n.Shape))
	for axis, length := range n.Shape {
		twin.Shape[axis] = length + 1
	}
	shape, fits := ops[n.Op].shape(&twin)
	return fits && shape.Equal(n.Shape)
}

// InfersType is [Node.InfersShape] for the type.
func (n *Node) InfersType() bool {
	twin := *n
	twin.Type = Untyped
	return ops[n.Op].typeOf(&twin) == n.Type
}
