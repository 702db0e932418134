package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// A tile of a deep product would read so much of both operands that the next tile finds none of it in the cache.
// So a whole block of the result takes a slab of the terms at a time, and adds that to what it has stored. Nothing
// can be fused onto such a product, but the next pass over its result is short beside it.

// isDeep reports whether n is such a product. One with few rows or columns reads its operands only once anyway.
// A large weight matrix times a vector counts too: each of its panels is a stream from memory, and a CPU follows only a few at once.
func isDeep(n *ir.Node) bool {
	const leastSide = 32
	switch {
	case n == nil || n.Op != ir.MatMul || n.Args[0].Op == ir.Const:
		return false
	case isDot(n):
		return isExternal(n.Args[0]) && n.Args[0].Shape.Size() >= deepest*deepest/4 && n.Shape.Rows() >= leastSide
	}
	return !n.TransB && n.Depth() >= deepest && min(n.Shape.Rows(), n.Shape.Cols()) >= leastSide
}

// slabOf returns how many terms are taken at a time. It does not depend on the threads, so neither does the sum.
func slabOf(n *ir.Node, t target) int {
	const mostSlabs = 512 // bounds the code, and the rounding error
	least := ceilDiv(n.Depth(), mostSlabs)
	if isDot(n) {
		return roundUp(least, 3*t.panel)
	}
	return max(deepest/8, least)
}

// deepBlocks is [stage.blocks] for a deep product. A block, and its slab of the first operand, stay in the cache.
func (s *stage) deepBlocks(t target, threads int) (down, across, unit int) {
	const tallestBlock, widestBlock, tallestColumn = 144, 384, 2048
	rows, panels := s.shape.Rows(), ceilDiv(s.shape.Cols(), t.panel)
	down, across = ceilDiv(rows, tallestBlock), ceilDiv(s.shape.Cols(), widestBlock)
	if isDot(s.head) {
		down = ceilDiv(rows, tallestColumn)
	}
	for down*across < threads && across < panels && rows/down < 2*s.shape.Cols()/across {
		across++
	}
	if across%threads != 0 {
		down = roundUp(down, threads)
	}
	return min(down, ceilDiv(rows, kernel.MaxRows)), across, kernel.MaxRows
}

// inSlabs returns the pieces that do a region of a stage, one after another.
func inSlabs(s *stage, r region, cost int, t target) (pieces []piece) {
	if !isDeep(s.head) {
		return []piece{{stage: s, region: r, cost: cost}}
	}
	depth, slab := s.head.Depth(), slabOf(s.head, t)
	for from := 0; from < depth; from += slab {
		pieces = append(pieces, piece{s, r, interval{from, min(from+slab, depth)}, cost / ceilDiv(depth, slab)})
	}
	return pieces
}

// addSlab writes the code that adds some terms of a deep product to its result.
func (w *writer[T]) addSlab(s *stage, r region, terms interval) {
	e := emitter[T]{stage: s, target: w.target, mem: w.mem}
	product, combine := e.runOfTerms(terms.from, terms.length())
	result, body := w.mem.of[s.head.ID].tiles(), []kernel.Instruction[T]{product}
	if terms.from > 0 {
		body = append(body, kernel.Instruction[T]{Op: combine, A: result})
	}
	body = append(body, kernel.Instruction[T]{Op: kernel.Store, A: result})
	w.sweep(s, r, s.shape.Cols(), body, kernel.Operand[T]{})
}
