package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// isFolded reports whether the stage is one long row. Its panels then serve as the rows of the
// tile, so that all the registers are used.
func (s *stage) isFolded(t target) bool {
	return s.shape.Rows() == 1 && s.shape.Cols() > t.panel && s.onTiles() && !s.transposesWeights() && (s.head == nil || !usesOffsets(s.head))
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

// nextOperand returns n as operand A of the next instruction.
func (e *emitter[T]) nextOperand(n *ir.Node) kernel.Operand[T] {
	if copied, ok := e.copies[n]; ok {
		if copied.Data == nil {
			e.spills[len(e.code)] = e.slots[n]
		}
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
