package optim

import (
	"math"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// SparseAdam is [Adam] for large embeddings, as PyTorch's SparseAdam is. A row of a matrix that the step
// has not used keeps its weights and its moments, so a step costs no more for a larger table.
//
// Unlike PyTorch's it takes every parameter. Rows that are used, and parameters that are no matrices,
// follow Adam, except that Epsilon is added before the bias correction.
//
// A [Solver], and a fit among ranks, see only the numbers of the gradient. There a row counts as used
// unless its gradient is all zeros.
type SparseAdam struct {
	Rate         float64 // default 0.001
	Beta1, Beta2 float64 // default 0.9 and 0.999
	Epsilon      float64 // default 1e-8
}

// LearningRate implements [Optimizer].
func (o SparseAdam) LearningRate() float64 { return Adam(o).LearningRate() }

// Step implements [Optimizer].
func (o SparseAdam) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) (next gorgonia.Nodes) {
	defer b.Scope(o, namesOf(params))()
	beta1, beta2 := setting(b, "SparseAdam's Beta1", o.Beta1, 0.9, 1), setting(b, "SparseAdam's Beta2", o.Beta2, 0.999, 1)
	rate, _ = correctedRate(b, "sparseadam", rate, beta1, beta2)
	// As in Adam, the moments are kept as sums, which are 1/(1 − β) times the means.
	epsilon := b.Const(setting(b, "SparseAdam's Epsilon", o.Epsilon, 1e-8, unlimited) / math.Sqrt(1-beta2))
	for i, w := range params {
		inUsedRows := func(changed, _ *gorgonia.Node) *gorgonia.Node { return changed }
		if w.Dims() == 2 {
			used := b.RowsReached(grads[i])
			inUsedRows = func(changed, old *gorgonia.Node) *gorgonia.Node { return b.Where(used, changed, old) }
		}
		moment := func(name string, decay float64, term *gorgonia.Node) *gorgonia.Node {
			state := b.State("sparseadam/"+name+"/"+w.Name(), w.Shape()...)
			advanced := b.Add(b.Scale(decay, state), term)
			b.Update(state, inUsedRows(advanced, state))
			return advanced
		}
		sum, squares := moment("sum", beta1, grads[i]), moment("squares", beta2, b.Apply(gorgonia.Square, grads[i]))
		next = append(next, inUsedRows(descend(b, w, rate, overRoot(b, sum, squares, epsilon)), w))
	}
	return next
}

// goesByRows reports whether o, or the rule within it, must know the rows of a matrix.
func goesByRows(o Optimizer) bool {
	switch o := o.(type) {
	case SparseAdam, *SparseAdam:
		return true
	case wrapper:
		return goesByRows(o.inner())
	}
	return false
}
