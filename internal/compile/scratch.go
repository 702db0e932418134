package compile

import "github.com/xigua-nn/xigua/internal/kernel"

// scratch is memory that one program has to itself: slots for spilled tiles, and one panel.
type scratch[T Float] struct {
	panel int
	all   [][]T
	free  []int
	strip []T
}

func (s *scratch[T]) take() int {
	if len(s.free) == 0 {
		s.free, s.all = append(s.free, len(s.all)), append(s.all, nil)
	}
	slot := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return slot
}

func (s *scratch[T]) release(slot int) { s.free = append(s.free, slot) }

func (s *scratch[T]) operand(slot int) kernel.Operand[T] {
	if s.all[slot] == nil {
		s.all[slot] = kernel.Aligned[T](kernel.MaxRows * s.panel)
	}
	return kernel.Operand[T]{Data: s.all[slot], Pitch: s.panel}
}

// panelOf returns room for a panel of so many rows, which stays in place as the tile moves across.
func (s *scratch[T]) panelOf(rows int) kernel.Operand[T] {
	if len(s.strip) < rows*s.panel {
		s.strip = kernel.Aligned[T](rows * s.panel)
	}
	return kernel.Operand[T]{Data: s.strip, Down: s.panel, Pitch: s.panel}
}
