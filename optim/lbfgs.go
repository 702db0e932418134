package optim

import (
	"cmp"
	"errors"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/lbfgs"
	"gorgonia.org/gorgonia"
)

// LBFGS is the limited-memory quasi-Newton method, from gonum. Each iteration searches along a line
// for a lower cost on all the data, so it needs no learning rate, and suits small, smooth problems.
// Give it to a fit or to [Minimize], alone or within [Frozen].
type LBFGS struct {
	Memory    int     // how many past iterations shape the direction; default 15; at most 1,000
	Tolerance float64 // it has converged when no gradient is larger; default 1e-7
}

// LearningRate implements [Optimizer]. It is the length of step that a line search tries first.
func (LBFGS) LearningRate() float64 { return 1 }

// Step implements [Optimizer] by failing: a line search is no fixed graph.
func (LBFGS) Step(b *graph.Builder, _ *gorgonia.Node, _, _ gorgonia.Nodes) gorgonia.Nodes {
	b.Failf("L-BFGS takes no single steps: give it to Fit or Minimize, with no wrapper but Frozen")
	return nil
}

// FullBatch is how package train runs [LBFGS]. It returns nil unless o is that, alone or within [Frozen].
func FullBatch[T graph.Float](o Optimizer, store *graph.Store[T]) (*lbfgs.FullBatch[T], error) {
	for inner := o; ; {
		switch found := orAdam(inner).(type) {
		case Frozen, *Frozen:
			inner = found.(wrapper).inner()
		case *LBFGS:
			inner = *found
		case LBFGS:
			err := errors.Join(checkCount("L-BFGS's Memory", found.Memory, 1000), checkAmount("L-BFGS's Tolerance", found.Tolerance))
			return lbfgs.New(cmp.Or(found.Memory, 15), cmp.Or(found.Tolerance, 1e-7), Trainable(o), store), err
		default:
			return nil, nil
		}
	}
}
