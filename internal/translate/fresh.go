package translate

import (
	"fmt"
	"hash"

	"gorgonia.org/gorgonia"
)

// Fresh declares a node with the value of x that is equal to no other node.
func Fresh(x *gorgonia.Node) (*gorgonia.Node, error) {
	return gorgonia.ApplyOp(freshOp{place: len(x.Graph().AllNodes())}, x)
}

// freshOp is the identity, told apart by the size of the graph that it joined.
type freshOp struct {
	stopOp
	place int
}

func (freshOp) String() string { return "fresh" }

func (op freshOp) WriteHash(h hash.Hash) { fmt.Fprint(h, "fresh", op.place) }

func (op freshOp) Hashcode() uint32 { return hashOf(op) }

func (freshOp) DiffWRT(int) []bool { return []bool{true} }

func (freshOp) SymDiff(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	return gorgonia.Nodes{grad}, nil
}

// DoDiff is for gorgonia's LispMachine.
func (freshOp) DoDiff(_ gorgonia.ExecutionContext, operands gorgonia.Nodes, n *gorgonia.Node) error {
	return addGradient(operands[0], n)
}
