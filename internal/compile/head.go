package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Rounding errors grow with the length of a chain of additions. So a long sum is made of runs of at
// most longestSum terms, and a longer one of groups of at most mostRuns such runs.
const (
	longestSum = 4096
	mostRuns   = 64
)

// emitTerms leaves the result for some of the head's terms in the tile, and returns the op that
// combines two such results.
func (e *emitter[T]) emitTerms(terms interval) kernel.Op {
	if terms.length() <= longestSum {
		run, combine := e.runOfTerms(terms.from, terms.length())
		e.code = append(e.code, run)
		return combine
	}
	part := longestSum
	for ceilDiv(terms.length(), part) > mostRuns {
		part *= mostRuns
	}
	slot := e.free.take()
	defer e.free.release(slot)
	withSlot := func(op kernel.Op) {
		e.spills[len(e.code)] = slot
		e.code = append(e.code, kernel.Instruction[T]{Op: op})
	}
	combine := e.emitTerms(interval{terms.from, terms.from + part})
	for from := terms.from + part; from < terms.to; from += part {
		withSlot(kernel.Store)
		e.emitTerms(interval{from, min(from+part, terms.to)})
		withSlot(combine)
	}
	return combine
}

func (e *emitter[T]) runOfTerms(from, depth int) (in kernel.Instruction[T], combine kernel.Op) {
	if usesOffsets(e.head) {
		return e.offsetInstruction(from, depth), kernel.Add
	}
	in, combine = e.headInstruction()
	if e.transposesWeights() {
		e.turned[len(e.code)] = from
	}
	if in.Depth = depth; walksPanels(e.head) {
		in.A.Data, in.B.Data = in.A.Data[from/e.panel*in.A.Step:], in.B.Data[min(from, len(in.B.Data)):]
	} else {
		in.A.Data, in.B.Data = in.A.Data[from*in.A.Step:], in.B.Data[from*in.B.Step:]
	}
	return in, combine
}

func (e *emitter[T]) headInstruction() (in kernel.Instruction[T], combine kernel.Op) {
	switch a := e.mem.of[e.head.Args[0].ID]; {
	case e.head.Op == ir.ReduceMax && e.head.Axis == 0:
		return kernel.Instruction[T]{Op: kernel.MaxDown, B: a.folded()}, kernel.Max
	case a == nil:
		in.A = e.scalar(e.head.Args[0])
	case walksPanels(e.head):
		in.A = kernel.Operand[T]{Data: a.data, Down: a.pitch, Pitch: a.pitch, Step: a.across}
	case e.head.TransA:
		in.A = kernel.Operand[T]{Data: a.data, Down: 1, Pitch: 1, Step: a.pitch}
	default:
		in.A = kernel.Operand[T]{Data: a.data, Down: a.pitch, Pitch: a.pitch, Step: 1}
	}
	switch {
	case e.head.Op == ir.Sum:
		in.Op = kernel.SumAcross
		return in, kernel.Add
	case e.head.Op == ir.ReduceMax:
		in.Op = kernel.MaxAcross
		return in, kernel.Max
	case isDot(e.head):
		in.Op, in.B.Data = kernel.Dot, e.mem.of[e.head.Args[1].ID].data
		return in, kernel.Add
	}
	b := e.mem.of[e.head.Args[1].ID]
	in.Op, in.B = kernel.Gemm, kernel.Operand[T]{Data: b.data, Across: b.across, Step: b.pitch}
	switch {
	case e.transposesWeights():
		in.B = kernel.Operand[T]{}
	case e.isFolded(e.target):
		in.A.Down = 0
		in.Op, in.B = kernel.Gemv, b.folded()
	}
	return in, kernel.Add
}

// readsRows reports whether n walks along whole rows of its first argument.
func readsRows(n *ir.Node) bool {
	return n.Op == ir.MatMul || n.Op == ir.Sum || n.Op == ir.ReduceMax || usesOffsets(n)
}

// isDot reports whether n is the product of a matrix and one row, transposed.
func isDot(n *ir.Node) bool {
	return n.TransB && !n.TransA && n.Shape.Cols() == 1 && n.Args[0].Op != ir.Const
}

// walksPanels reports whether n can follow the rows of its first argument from panel to panel.
func walksPanels(n *ir.Node) bool {
	return (n.Op == ir.Sum || n.Op == ir.ReduceMax) && n.Axis == 1 || isDot(n)
}
