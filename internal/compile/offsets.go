package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// usesOffsets reports whether op finds its operands through tables.
func usesOffsets(op ir.Op) bool { return op == ir.ViewMul || op == ir.SumRows }

// offsetsOf turns a node's tables of positions into places in memory, once.
func (mem *memory[T]) offsetsOf(n *ir.Node) *kernel.Offsets {
	if mem.offsets[n] == nil {
		if n.Op == ir.ViewMul {
			mem.offsets[n] = viewOffsets(n.View, &mem.of[n.Args[0].ID].layout)
		} else {
			mem.offsets[n] = mem.rowOffsets(n)
		}
	}
	return mem.offsets[n]
}

func viewOffsets(v *ir.View, l *layout) *kernel.Offsets {
	o := &kernel.Offsets{Rows: make([]int, 0, len(v.Groups.At)*len(v.Rows.At))}
	for _, group := range v.Groups.At {
		for _, row := range v.Rows.At {
			o.Rows = append(o.Rows, int(l.offset(int(group+row))))
		}
	}
	for _, term := range v.Terms.At {
		o.Terms = append(o.Terms, int(l.offset(int(term))))
	}
	return o
}

// rowOffsets counts from the start of the arena, which holds all the arguments and a row of zeros.
func (mem *memory[T]) rowOffsets(n *ir.Node) *kernel.Offsets {
	starts := []int{mem.zeros}
	for _, arg := range n.Args {
		m := mem.of[arg.ID]
		for row, start := 0, mem.starts[m]; row < m.rows; row, start = row+1, start+m.pitch {
			for col := 0; col < m.cols; col += n.Shape.Cols() {
				starts = append(starts, start+col)
			}
		}
	}
	o := &kernel.Offsets{Rows: make([]int, len(n.Table.At))}
	for i, source := range n.Table.At {
		o.Rows[i] = starts[source+1]
	}
	return o
}

// offsetInstruction returns the instruction for some terms of a head that uses offsets.
func (e *emitter[T]) offsetInstruction(from, depth int) kernel.Instruction[T] {
	all := e.mem.offsetsOf(e.head)
	if e.head.Op == ir.SumRows {
		return kernel.Instruction[T]{Op: kernel.SumAt, A: kernel.Operand[T]{Data: e.mem.arena, Across: e.panel}, Depth: depth, Offsets: *all}
	}
	a, b := e.mem.of[e.head.Args[0].ID], e.mem.of[e.head.Args[1].ID]
	return kernel.Instruction[T]{
		Op: kernel.GemmAt, Depth: depth, Offsets: kernel.Offsets{Rows: all.Rows, Terms: all.Terms[from:]},
		A: kernel.Operand[T]{Data: a.data}, B: kernel.Operand[T]{Data: b.data[from*b.pitch:], Across: b.across, Step: b.pitch},
	}
}

// inGroups cuts some rows of a stage where a ViewMul moves on to its next matrix, and calls write
// with each piece and the body for it.
func (w *writer[T]) inGroups(s *stage, rows interval, body []kernel.Instruction[T], write func(interval, []kernel.Instruction[T])) {
	if s.head == nil || s.head.Op != ir.ViewMul {
		write(rows, body)
		return
	}
	height, b := len(s.head.View.Rows.At), w.mem.of[s.head.Args[1].ID]
	for group := rows.from / height; group*height < rows.to; group++ {
		own := append([]kernel.Instruction[T]{}, body...)
		for i := range own {
			if own[i].Op == kernel.GemmAt {
				own[i].B.Data = own[i].B.Data[group*s.head.Depth()*b.pitch:]
			}
		}
		write(interval{max(rows.from, group*height), min(rows.to, (group+1)*height)}, own)
	}
}
