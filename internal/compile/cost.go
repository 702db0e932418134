package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Costs are rough counts of CPU cycles. Tests lower these, so that small graphs are cut up too.
var (
	// leastPlan is the least work in a run for which helpers are worth starting.
	leastPlan = 20_000
	// leastShare is the least work that repays handing it to a helper that is waiting.
	leastShare = 2_000
	// stealable is the least work that is worth cutting in two, so that a thread that is done
	// early can take the other half.
	stealable = 40_000
	// tallest is the number of rows from which a matrix counts as tall.
	tallest = 4096
	// longestCall keeps calls into assembly short, since the garbage collector waits for them.
	longestCall = 1_500_000
)

func (s *stage) cost(t target) (cost int) {
	for _, n := range s.nodes {
		switch {
		case n.Op == ir.Put:
			cost += costOf(n.Op, n.Args[0].Shape, 0, t)
		case isNoise(n):
			cost += s.shape.Size()
		case !readsRows(n.Op):
			cost += costOf(n.Op, s.shape, 0, t)
		case n.Op == ir.SumRows:
			cost += (1 + n.Depth()) * costOf(ir.Add, s.shape, 0, t)
		case walksPanels(n):
			cost += costOf(ir.Sum, s.shape, n.Depth(), t)
		default:
			cost += costOf(ir.MatMul, s.shape, n.Depth(), t)
		}
	}
	if s.transposesWeights() {
		cost += costOf(ir.Transpose, s.head.Args[1].Shape, 0, t)
	}
	return cost
}

// costOf is the cost of an op with a result of the given shape. A Sum stands for any reduction of rows.
func costOf(op ir.Op, shape ir.Shape, depth int, t target) int {
	halfCycles := 2 // for each vector of the result
	switch op {
	case ir.MatMul:
		if halfCycles = depth; shape.Rows() < kernel.MaxRows/2 { // loads are the limit then
			halfCycles += 2 * depth / shape.Rows()
		}
	case ir.Sum:
		halfCycles = 2*depth/t.lanes + 14
	case ir.Input, ir.Transpose, ir.PickRows, ir.AddRows, ir.Export:
		halfCycles = 4
	case ir.Take, ir.Put, ir.Call:
		halfCycles = 4 * t.lanes
	case ir.Div, ir.Sqrt:
		halfCycles = 8
	case ir.Exp, ir.Expm1, ir.Tanh, ir.Sigmoid:
		halfCycles = 7 * t.size
	case ir.Log, ir.Log1p:
		halfCycles = 10 * t.size
	default:
		if !hasTileOp(op) { // a plain loop
			halfCycles = 40 * t.lanes
		}
	}
	return shape.Rows() * ceilDiv(shape.Cols(), t.lanes) * halfCycles / 2
}

func totalCost(stages []*stage, t target) (cost int) {
	for _, s := range stages {
		cost += s.cost(t)
	}
	return cost
}
