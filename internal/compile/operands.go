package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// isFolded reports whether the stage is one long row. Its panels then serve as the rows of the
// tile, so that all the registers are used.
func (s *stage) isFolded(t target) bool {
	return s.shape.Rows() == 1 && s.shape.Cols() > t.panel && s.onTiles() && !s.turnsOperand()
}

// isScalar and isColumn report how n has to be spread over the tile, if no full copy is at hand.
func (e *emitter[T]) isScalar(n *ir.Node) bool { return isScalar(n) && e.isOutside(n) }

func (e *emitter[T]) isColumn(n *ir.Node) bool {
	return !isScalar(n) && n.Shape.Cols() < e.shape.Cols() && e.isOutside(n)
}

func (e *emitter[T]) isOutside(n *ir.Node) bool {
	_, copied := e.copies[n]
	return !copied && (n.Op == ir.Const || e.mem.of[n.ID] != nil)
}

func (e *emitter[T]) scalar(n *ir.Node) kernel.Operand[T] {
	if n.Op == ir.Const {
		return kernel.Operand[T]{Data: []T{T(n.Value)}}
	}
	return kernel.Operand[T]{Data: e.mem.of[n.ID].data}
}

func (e *emitter[T]) operand(n *ir.Node) kernel.Operand[T] {
	if copied, ok := e.copies[n]; ok {
		return copied
	}
	return e.follow(e.mem.of[n.ID])
}

// follow returns the operand for the part of m that matches the tile.
func (e *emitter[T]) follow(m *Matrix[T]) kernel.Operand[T] {
	switch {
	case e.isFolded(e.target):
		return m.folded()
	case m.rows < e.shape.Rows():
		return kernel.Operand[T]{Data: m.data, Across: m.across}
	case m.rows == 1:
		return kernel.Operand[T]{Data: m.data, Across: m.across, Pitch: min(m.pitch, m.panel)}
	}
	return m.tiles()
}

// longestChain is the most terms that are added up in one run. Longer sums are made of such runs,
// which keeps their rounding error small.
const longestChain = 4096

// emitHead leaves the head's value in the tile.
func (e *emitter[T]) emitHead() {
	in, combine := e.headInstruction()
	slot := e.spills.take()
	for from, depth := 0, e.head.Depth(); from < depth; from += longestChain {
		run := in
		run.Depth = min(longestChain, depth-from)
		if walksPanels(e.head) {
			run.A.Data, run.B.Data = in.A.Data[from/e.panel*in.A.Step:], in.B.Data[min(from, len(in.B.Data)):]
		} else {
			run.A.Data, run.B.Data = in.A.Data[from*in.A.Step:], in.B.Data[from*in.B.Step:]
		}
		if from == 0 {
			e.code = append(e.code, run)
			continue
		}
		sofar := e.spills.operand(slot)
		e.code = append(e.code, kernel.Instruction[T]{Op: kernel.Store, A: sofar}, run, kernel.Instruction[T]{Op: combine, A: sofar})
	}
	e.spills.release(slot)
}

func (e *emitter[T]) headInstruction() (in kernel.Instruction[T], combine kernel.Op) {
	switch a := e.mem.of[e.head.Args[0].ID]; {
	case e.head.Op == ir.Greatest && e.head.Axis == 0:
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
	case e.head.Op == ir.Greatest:
		in.Op = kernel.MaxAcross
		return in, kernel.Max
	case isDot(e.head):
		in.Op, in.B.Data = kernel.Dot, e.mem.of[e.head.Args[1].ID].data
		return in, kernel.Add
	}
	b := e.mem.of[e.head.Args[1].ID]
	in.Op, in.B = kernel.Gemm, kernel.Operand[T]{Data: b.data, Across: b.across, Step: b.pitch}
	switch {
	case e.turnsOperand():
		in.B = kernel.Operand[T]{Data: e.turned.Data, Step: e.turned.Pitch}
	case e.isFolded(e.target):
		in.A.Down = 0
		in.Op, in.B = kernel.Gemv, b.folded()
	}
	return in, kernel.Add
}
