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
	// deepest is the number of terms from which a product counts as deep.
	deepest = 2048
	// longestCall keeps calls into assembly short, since the garbage collector waits for them.
	longestCall = 1_500_000
)

func (s *stage) cost(t target) (cost int) {
	for _, n := range s.nodes {
		switch {
		case isNoise(n):
			cost += s.shape.Size()
		case n.Op == ir.AssignRows:
			cost += costOf(ir.Input, n.Args[1].Shape, 0, t) + costOfRun*n.Args[0].Shape.Size()
		case isAttention(n):
			cost += costOfAttention(n, t)
		case isIndexing(n):
			cost += costOf(ir.Input, n.Shape, 0, t) + costOfRun*n.Args[1].Shape.Size()
		case sumsRows(n):
			cost += (1 + depthOf(n)) * costOf(ir.Add, s.shape, 0, t)
		case n.Op == ir.Move || n.Op == ir.Export && n.Attr != nil:
			cost += costOfMove(n)
		case !readsRows(n):
			cost += costOf(n.Op, s.shape, 0, t)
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

// costOfRun is that of starting to copy some elements in Go.
const costOfRun = 30

func costOfMove(n *ir.Node) (cost int) {
	for _, b := range n.Blocks().List {
		b = b.Merged()
		if last := len(b.To.Dims) - 1; b.To.Strides[last] == 1 && b.From.Strides[last] == 1 {
			cost += b.To.Len() / min(b.To.Dims[last], n.Shape.Cols(), n.Args[b.Arg].Shape.Cols()) * costOfRun
		} else {
			cost += 5 * b.To.Len()
		}
	}
	return cost + n.Shape.Size()/4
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
	case ir.Input, ir.Transpose, ir.Export:
		halfCycles = 4
	case ir.Call:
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
