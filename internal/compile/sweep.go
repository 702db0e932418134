package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/kernel"
)

// writer appends regions of stages to one program.
type writer[T Float] struct {
	target
	mem     *memory[T]
	program *kernel.Program[T]
	spills  *spillSlots[T]
}

func newWriter[T Float](mem *memory[T], t target) *writer[T] {
	return &writer[T]{t, mem, kernel.NewProgram[T](t.tier), &spillSlots[T]{panel: t.panel}}
}

func (w *writer[T]) write(s *stage, r region) {
	if !s.onTiles() {
		w.writeTranspose(s, r)
		return
	}
	cols := s.shape.Cols()
	if s.isFolded(w.target) {
		cols = w.panel
	}
	body := emit(s, w.mem, w.spills, w.target)
	for _, panels := range w.panelSpans(r.panels, cols) {
		panels.Size = ceilDiv(panels.Size, w.lanes)
		w.program.Sweep(body, panels, rowSpans(r.rows)...)
	}
}

// rowSpans covers rows with the fewest tiles, of nearly equal height: a short tile has too few
// sums under way to keep the multipliers busy.
func rowSpans(rows interval) []kernel.Span {
	tiles := ceilDiv(rows.length(), kernel.MaxRows)
	height, taller := rows.length()/tiles, rows.length()%tiles
	return nonEmpty(
		kernel.Span{First: rows.from, Size: height + 1, Count: taller},
		kernel.Span{First: rows.from + taller*(height+1), Size: height, Count: tiles - taller},
	)
}

// panelSpans separates the full panels from a narrower last one. Sizes are in columns.
func (t target) panelSpans(panels interval, cols int) []kernel.Span {
	full := min(panels.to, cols/t.panel)
	return nonEmpty(
		kernel.Span{First: panels.from, Size: t.panel, Count: full - panels.from},
		kernel.Span{First: full, Size: cols % t.panel, Count: panels.to - full},
	)
}

func nonEmpty(spans ...kernel.Span) []kernel.Span {
	return slices.DeleteFunc(spans, func(s kernel.Span) bool { return s.Count == 0 })
}

// writeTranspose works in squares that lie within one panel of both matrices.
func (w *writer[T]) writeTranspose(s *stage, r region) {
	from, to := w.mem.of[s.head.Args[0].ID], w.mem.of[s.head.ID]
	in := kernel.Instruction[T]{
		Op: kernel.Transpose,
		A:  kernel.Operand[T]{Data: from.data, Down: from.across / w.panel, Across: from.pitch * w.panel, Pitch: from.pitch},
		B:  to.tiles(),
	}
	sourcePanels := interval{r.rows.from / w.panel, ceilDiv(r.rows.to, w.panel)}
	for _, panels := range w.panelSpans(r.panels, to.cols) {
		for _, rows := range w.panelSpans(sourcePanels, from.cols) {
			in.Rows, in.Depth = panels.Size, rows.Size
			rows.First *= w.panel
			w.program.Sweep([]kernel.Instruction[T]{in}, panels, rows)
		}
	}
}
