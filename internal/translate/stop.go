package translate

import (
	"fmt"
	"hash"

	"gorgonia.org/gorgonia"
)

// StopGradient declares a node with the value of x that gradients treat as a constant.
func StopGradient(x *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.ApplyOp(stopOp{}, x) }

// stopOp is gorgonia's identity without a derivative.
type stopOp struct{ gorgonia.Iop }

func (stopOp) String() string { return "stopGradient" }

func (op stopOp) WriteHash(h hash.Hash) { fmt.Fprint(h, op) }

func (op stopOp) Hashcode() uint32 { return hashOf(op) }

func (stopOp) ReturnsPtr() bool { return false }

func (stopOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	return gorgonia.CloneValue(values[0])
}

func (stopOp) DiffWRT(int) []bool { return []bool{false} }

func (stopOp) SymDiff(gorgonia.Nodes, *gorgonia.Node, *gorgonia.Node) (gorgonia.Nodes, error) {
	return gorgonia.Nodes{nil}, nil
}
