// Package graph declares, differentiates, checks and runs gorgonia graphs.
//
// A [Builder] declares a graph safely, [Grad] adds its gradients, [Check] holds those against
// finite differences, and [NewMachine] compiles the graph into a gorgonia.VM. Each of them also
// works on its own, with graphs declared in plain gorgonia. [Store] is the lower level on which
// package train runs its steps.
//
// Gorgonia's stabilising rewrites change nodes that the caller still holds: after Log(p), a softmax p
// no longer holds probabilities. Importing this package replaces them, for the whole process, with
// rewrites that give gorgonia's machines the same numbers and leave every node as it was.
package graph

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() { hashSharedConstants() }

// hashSharedConstants uses, once, the constant nodes that gorgonia's rules share among all graphs.
// Each stores its hash on first use, which would be a race between graphs declared at once.
func hashSharedConstants() {
	for _, dtype := range []tensor.Dtype{tensor.Float32, tensor.Float64} {
		x := gorgonia.NewScalar(gorgonia.NewGraph(), dtype)
		cost := gorgonia.Must(gorgonia.BinaryXent(x, x))
		for _, f := range []func(*gorgonia.Node) (*gorgonia.Node, error){gorgonia.Rectify, gorgonia.Square, gorgonia.Cube} {
			cost = gorgonia.Must(f(cost))
		}
		_, _ = Grad(cost, x)
	}
}
