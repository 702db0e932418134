package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Costs are rough counts of CPU cycles.
const (
	// leastPlan is the least work in a run for which helpers are worth starting.
	leastPlan = 20_000
	// leastShare is the least work that repays handing it to a helper that is waiting.
	leastShare = 2_000
	// stealable is the least work that is worth cutting in two, so that a thread that is done
	// early can take the other half.
	stealable = 40_000
	// longestCall keeps calls into assembly short, since the garbage collector waits for them.
	longestCall = 1_500_000
)

func (s *stage) cost(t target) int {
	halfCycles := 0 // for each vector of the result
	for _, n := range s.nodes {
		op := n.Op
		if isDot(n) {
			op = ir.Sum
		}
		switch op {
		case ir.MatMul:
			halfCycles += n.Depth()
			if s.shape.Rows() < kernel.MaxRows/2 || n.TransB { // loads are the limit then
				halfCycles += 3 * n.Depth() / s.shape.Rows()
			}
		case ir.Sum, ir.Greatest:
			halfCycles += 2*n.Depth()/t.lanes + 8
		case ir.Div, ir.Sqrt, ir.Transpose:
			halfCycles += 8
		case ir.Exp, ir.Expm1, ir.Log, ir.Log1p, ir.Tanh, ir.Sigmoid:
			halfCycles += 30
		case ir.Input:
			halfCycles += 4
		default:
			if halfCycles += 2; isHead(n) { // a plain loop
				halfCycles += 40 * t.lanes
			}
		}
	}
	return s.shape.Rows() * ceilDiv(s.shape.Cols(), t.lanes) * halfCycles / 2
}

func totalCost(stages []*stage, t target) (cost int) {
	for _, s := range stages {
		cost += s.cost(t)
	}
	return cost
}
