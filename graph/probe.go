package graph

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// probe evaluates a cost, with the reference evaluator, as a function of one node's value.
type probe struct {
	graph *ir.Graph
	slots [][]float64 // the first holds the probed node
	held  map[*ir.Node][]float64
	base  float64 // the cost
}

func newProbe(cost, n *gorgonia.Node) (*probe, error) {
	whole := newImporter(cost.Dtype())
	if err := whole.output(ir.Input, n); err != nil {
		return nil, err
	}
	slots, err := leafValues(whole.leaves)
	if err != nil {
		return nil, err
	}
	value := whole.Eval(slots, nil)[whole.Outputs[0].ID]

	cut := newImporter(cost.Dtype())
	cut.leaf(ir.Input, n)
	if err := cut.output(ir.Input, cost); err != nil {
		return nil, err
	}
	if slots, err = leafValues(cut.leaves[1:]); err != nil {
		return nil, err
	}
	p := &probe{graph: cut.Graph, slots: append([][]float64{value}, slots...), held: map[*ir.Node][]float64{}}
	values := p.graph.Eval(p.slots, nil)
	p.base = values[p.graph.Outputs[0].ID][0]
	// Hold all that has no gradient with respect to n. That also saves computing it again.
	moves := make([]bool, len(values))
	for _, node := range p.graph.Nodes {
		flat := node.Op.IsComparison() || node.Op == ir.Copy || node.Op == ir.Floor || node.Op == ir.Ceil
		moves[node.ID] = node.ID == 0 || !flat && slices.ContainsFunc(node.Args, func(arg *ir.Node) bool { return moves[arg.ID] })
		if !moves[node.ID] {
			p.held[node] = values[node.ID]
		}
	}
	return p, nil
}

func leafValues(leaves gorgonia.Nodes) ([][]float64, error) {
	slots := make([][]float64, len(leaves))
	for i, n := range leaves {
		err := checkValue(n, n.Dtype(), shapeOf(n).Size())
		if err == nil {
			slots[i], err = Float64s(n.Value())
		}
		if err != nil {
			return nil, err
		}
	}
	return slots, nil
}

// slope is the difference quotient for moving one element by step.
func (p *probe) slope(index int, step float64) float64 {
	element := &p.slots[0][index]
	before := *element
	*element += step
	step = *element - before
	cost := p.graph.Eval(p.slots, p.held)[p.graph.Outputs[0].ID][0]
	*element = before
	return (cost - p.base) / step
}

// nearestSlope returns the central difference for one element. If that disagrees with symbolic, it
// looks for the slope nearest to it that a kink, or another step size, allows.
func (p *probe) nearestSlope(index int, symbolic, tolerance float64) float64 {
	nearest := math.NaN()
	const widest = 4
	for i, step := range []float64{1e-5, 1e-7, 1e-9, 1e-11, widest: 1e-3} {
		step *= max(1, math.Abs(p.slots[0][index]))
		left, right := p.slope(index, -step), p.slope(index, step)
		slope := (left + right) / 2
		if disagreement(symbolic, slope) > tolerance && p.isKink(index, step, right-left) {
			slope = min(max(symbolic, min(left, right)), max(left, right))
		}
		if i == widest { // no step does better against the rounding of a large cost
			noise := 0x1p-51 * math.Abs(p.base) / step
			slope = min(max(symbolic, slope-noise), slope+noise)
		}
		if math.IsNaN(nearest) || disagreement(symbolic, slope) < disagreement(symbolic, nearest) {
			nearest = slope
		}
		if disagreement(symbolic, nearest) <= tolerance {
			break
		}
	}
	return nearest
}

// isKink reports whether the jump from the left slope to the right one stays the same when the step
// grows. On a curve it would grow too, and if it were rounding noise it would shrink.
func (p *probe) isKink(index int, step, jump float64) bool {
	return math.Abs(p.slope(index, 4*step)-p.slope(index, -4*step)-jump) < math.Abs(jump)/10
}

// sampleOf picks the elements of a gradient to compare: all of a small one, and otherwise the
// first, the last, the largest and some others.
func sampleOf(grad []float64) []int {
	const most = 64
	indices := rand.New(rand.NewPCG(1, 1)).Perm(len(grad))
	if len(grad) <= most {
		return indices
	}
	largest := 0
	for i, g := range grad {
		if math.Abs(g) > math.Abs(grad[largest]) || math.IsNaN(g) {
			largest = i
		}
	}
	return append(indices[:most-3], 0, len(grad)-1, largest)
}

// evaluate computes nodes with the compiler, without setting their values.
func evaluate[T Float](nodes gorgonia.Nodes) ([][]float64, error) {
	r := &runner[T]{}
	values := make([][]float64, len(nodes))
	for i, n := range nodes {
		r.want(n, n, func(v gorgonia.Value) (err error) {
			values[i], err = Float64s(v)
			return err
		})
	}
	if err := r.compile(0); err != nil {
		return nil, err
	}
	return values, r.run()
}
