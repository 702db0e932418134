package weights

import "github.com/xigua-nn/xigua/internal/ir"

// Outline returns a copy of a packed set in which a new parameter gets a shape but no memory. It serves to
// learn what a network declares, before a file gives the values. Nothing may be computed with it.
func (s *Set) Outline() *Set {
	outline := s.Packed()
	outline.isOutline = true
	return outline
}

func (s *Set) outlineOf(shape ir.Shape) *Packed {
	p := New(s.dtype, ir.Shape{1})
	p.shape = append(ir.Shape{}, shape...)
	return p
}
