package compile

import "github.com/xigua-nn/xigua/internal/kernel"

// tileCode is the instructions that compute one tile of a stage. They are written once, and each program
// that runs a part of the stage then points them at its own scratch memory.
type tileCode[T Float] struct {
	code   []kernel.Instruction[T]
	spills map[int]int // the slot that is operand A of an instruction, by its index
	turned map[int]int // likewise, the row of the transposed panel at which operand B starts
}

// slots hands out the numbers of spill slots.
type slots struct {
	count int
	free  []int
}

func (s *slots) take() int {
	if len(s.free) == 0 {
		s.count++
		return s.count - 1
	}
	slot := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return slot
}

func (s *slots) release(slot int) { s.free = append(s.free, slot) }

// scratch is memory that one program has to itself: slots for spilled tiles, and one panel.
type scratch[T Float] struct {
	panel int
	tiles [][]T
	strip []T
}

// bind points the code at this memory, and returns it. It is valid until the code is bound again.
func (s *scratch[T]) bind(c *tileCode[T], turned kernel.Operand[T]) []kernel.Instruction[T] {
	for i, slot := range c.spills {
		for len(s.tiles) <= slot {
			s.tiles = append(s.tiles, kernel.Aligned[T](kernel.MaxRows*s.panel))
		}
		c.code[i].A = kernel.Operand[T]{Data: s.tiles[slot], Pitch: s.panel}
	}
	for i, row := range c.turned {
		c.code[i].B = kernel.Operand[T]{Data: turned.Data[row*s.panel:], Step: s.panel}
	}
	return c.code
}

// panelOf returns room for a panel of so many rows, which stays in place as the tile moves across.
func (s *scratch[T]) panelOf(rows int) kernel.Operand[T] {
	if len(s.strip) < rows*s.panel {
		s.strip = kernel.Aligned[T](rows * s.panel)
	}
	return kernel.Operand[T]{Data: s.strip, Down: s.panel, Pitch: s.panel}
}
