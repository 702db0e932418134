package graph

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gorgonia.org/gorgonia"
)

// reference is a graph with the value of each node in float64, computed without the kernels.
type reference struct {
	*translate.Translator
	values []ir.Value // by ID
	live   []bool
}

// decisions holds the results that compiled code got for a graph's comparisons.
type decisions map[*gorgonia.Node][]float64

var comparisonKinds = []string{"<", "<=", ">", ">=", "==", "!="}

// newReference evaluates the outputs. If cut is not nil it becomes the first leaf, with its own value.
func newReference(made decisions, cut *gorgonia.Node, outputs ...*gorgonia.Node) (*reference, error) {
	r := &reference{Translator: translate.New(ir.Input, &translate.Stream{})}
	r.Unrolls = true // so that comparisons and stopped gradients show in every step
	var slots []ir.Value
	if cut != nil {
		before, err := newReference(made, nil, cut)
		if err != nil {
			return nil, err
		}
		r.Leaf(ir.Input, cut)
		slots = append(slots, before.values[before.Outputs[0].ID])
	}
	if err := r.Output(outputs...); err != nil {
		return nil, err
	}
	others, err := r.LeafValues(len(slots))
	if err != nil {
		return nil, err
	}
	slots = append(slots, others...)

	compiled := map[*ir.Node][]float64{}
	for n, results := range made {
		compiled[r.Of(n)] = results
	}
	r.values = make([]ir.Value, len(r.Nodes))
	r.live = r.Live(r.Outputs...)
	for _, n := range r.Nodes {
		if n.Op == ir.Input {
			r.values[n.ID] = slots[n.Slot]
			continue
		}
		if !r.live[n.ID] {
			continue
		}
		if r.values[n.ID], err = compute(n, r.values); err != nil {
			return nil, err
		}
		if n.Op.IsComparison() && compiled[n] != nil && !n.TouchesIntegers() {
			r.settleTies(n, compiled[n])
		}
	}
	return r, nil
}

// settleTies takes the compiled result of a comparison wherever rounding could decide it. A net
// input of 0 in float32 may be −1e-9 in float64, and both sides of that kink are right.
func (r *reference) settleTies(comparison *ir.Node, compiled []float64) {
	difference := *comparison
	difference.Op = ir.Sub
	near := 1e-4 * max(1, magnitude(r.values[comparison.Args[0].ID].Floats), magnitude(r.values[comparison.Args[1].ID].Floats))
	for i, margin := range recompute(&difference, r.values).Floats {
		if math.Abs(margin) <= near {
			r.values[comparison.ID].Floats[i] = compiled[i]
		}
	}
}

// magnitude is the largest absolute value, or NaN if there is one.
func magnitude(values []float64) (most float64) {
	for _, v := range values {
		most = max(most, math.Abs(v))
	}
	return most
}

// isFlat reports whether n passes on no gradient. Such a node keeps its value when others move.
func isFlat(n *ir.Node) bool {
	return !n.Type.HasGradient() || n.Op == ir.Stop || n.Op == ir.Floor || n.Op == ir.Ceil
}

// sensitivities estimates, for each output, how far it moves per unit of relative error in every
// node. Where terms cancel, as in 1 − f for a saturated unit, that is far more than its own size.
func (r *reference) sensitivities(roundoff float64) []float64 {
	const draws = 2
	jitter := max(roundoff, 1e-10) // no less than the real errors, so that their products show too
	random := rand.New(rand.NewPCG(1, 1))
	most := make([]float64, len(r.Outputs))
	for range draws {
		shaken := slices.Clone(r.values)
		for _, n := range r.Nodes {
			if n.Op.IsLeaf() || isFlat(n) || !r.live[n.ID] {
				continue
			}
			shaken[n.ID] = recompute(n, shaken)
			for i := range shaken[n.ID].Floats {
				shaken[n.ID].Floats[i] *= 1 + jitter*randomFactor(random)
			}
		}
		for k, n := range r.Outputs {
			for i, value := range r.values[n.ID].Floats {
				if moved := math.Abs(shaken[n.ID].Floats[i]-value) / jitter; moved <= math.MaxFloat64 {
					most[k] = max(most[k], moved, math.Abs(value))
				}
			}
		}
	}
	return most
}

// randomFactor has either sign and a size from 1 to 2, so it neither hides a term nor cancels another.
func randomFactor(random *rand.Rand) float64 {
	x := 2*random.Float64() - 1
	return x + math.Copysign(1, x)
}

// recompute is compute at a point that has moved. If an op fails there, the result is NaN.
func recompute(n *ir.Node, values []ir.Value) ir.Value {
	result, err := compute(n, values)
	if err != nil {
		return ir.Value{Floats: slices.Repeat([]float64{math.NaN()}, n.Shape.Size())}
	}
	return result
}

// compute returns n's value in new memory, given those of its arguments by ID. A check runs it
// very often, so the commonest cases do not go through the IR's own evaluator.
func compute(n *ir.Node, values []ir.Value) (ir.Value, error) {
	size := n.Shape.Size()
	switch {
	case n.Op == ir.MatMul:
		product := blas64.General{Rows: n.Shape[0], Cols: n.Shape[1], Stride: n.Shape[1], Data: make([]float64, size)}
		blas64.Gemm(blasTranspose[n.TransA], blasTranspose[n.TransB], 1, general(n.Args[0], values), general(n.Args[1], values), 0, product)
		return ir.Value{Floats: product.Data}, nil
	case n.Op.IsElementwise() && !slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return len(values[arg.ID].Floats) != size }):
		x, y, result := values[n.Args[0].ID].Floats, values[n.Args[len(n.Args)-1].ID].Floats, make([]float64, size)
		for i := range result {
			result[i] = n.Op.Apply(x[i], y[i])
		}
		return ir.Value{Floats: result}, nil
	}
	return n.Eval(values)
}

var blasTranspose = map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}

func general(n *ir.Node, values []ir.Value) blas64.General {
	return blas64.General{Rows: n.Shape[0], Cols: n.Shape[1], Stride: n.Shape[1], Data: values[n.ID].Floats}
}
