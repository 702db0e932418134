package translate

import "gorgonia.org/gorgonia"

// FailureOp makes the node that a builder returns after a failure, and carries the cause.
type FailureOp struct {
	gorgonia.Iop
	Cause error
}

// FindFailure returns the error of the builder that declared the nodes, if it had one.
func FindFailure(nodes ...*gorgonia.Node) error {
	for _, n := range nodes {
		if op, ok := n.Op().(FailureOp); ok {
			return op.Cause
		}
	}
	return nil
}
