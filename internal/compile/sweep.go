package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// writer writes the programs of a plan, one at a time.
type writer[T Float] struct {
	target
	mem     *memory[T]
	program *kernel.Program[T]
	scratch *scratch[T]
	bodies  map[*stage]*tileCode[T]
}

func newWriter[T Float](mem *memory[T], t target) *writer[T] {
	return &writer[T]{target: t, mem: mem, program: kernel.NewProgram[T](t.tier), bodies: map[*stage]*tileCode[T]{}}
}

func (w *writer[T]) programFor(pieces []piece) *kernel.Program[T] {
	w.scratch = &scratch[T]{panel: w.panel}
	for _, piece := range pieces {
		if isDeep(piece.stage.head) {
			w.addSlab(piece.stage, piece.region, piece.terms)
		} else {
			w.write(piece.stage, piece.region)
		}
	}
	return w.program.Take()
}

func (w *writer[T]) write(s *stage, r region) {
	if s.isInput() {
		w.gather(s.head, r.rows)
		return
	}
	cols := s.shape.Cols()
	if s.isFolded(w.target) {
		r, cols = region{rows: r.panels, panels: interval{0, 1}}, w.panel
	}
	var body []kernel.Instruction[T]
	var turned kernel.Operand[T]
	if s.transposesWeights() {
		turned = w.scratch.panelOf(s.head.Depth())
	}
	if s.onTiles() {
		if w.bodies[s] == nil {
			w.bodies[s] = emit(s, w.mem, w.target)
		}
		body = w.scratch.bind(w.bodies[s], turned)
	}
	w.inGroups(s, r.rows, body, func(rows interval, body []kernel.Instruction[T]) {
		w.sweep(s, region{rows, r.panels}, cols, body, turned)
	})
}

func (w *writer[T]) sweep(s *stage, r region, cols int, body []kernel.Instruction[T], turned kernel.Operand[T]) {
	if w.goesAcross(s) {
		var passes []kernel.Pass[T]
		for _, panels := range w.panelSpans(r.panels, cols) {
			panels.Size = ceilDiv(panels.Size, w.lanes)
			passes = append(passes, kernel.Pass[T]{Body: body, Span: panels})
		}
		for _, rows := range rowSpans(r.rows) {
			w.program.SweepAcross(rows, passes...)
		}
		return
	}
	for _, panels := range w.panelSpans(r.panels, cols) {
		var passes []kernel.Pass[T]
		switch {
		case s.isTranspose():
			passes = w.transpose(w.mem.of[s.head.Args[0].ID], w.mem.of[s.head.ID].tiles(), r.rows, panels.Size)
		case s.transposesWeights():
			passes = w.transpose(w.mem.of[s.head.Args[1].ID], turned, interval{0, s.head.Depth()}, panels.Size)
		}
		if s.onTiles() {
			for _, rows := range rowSpans(r.rows) {
				passes = append(passes, kernel.Pass[T]{Body: body, Span: rows})
			}
		}
		panels.Size = ceilDiv(panels.Size, w.lanes)
		w.program.Sweep(panels, passes...)
	}
}

// goesAcross reports whether to finish some rows before the next, as suits matrices that lie by
// rows. A product with large weights goes down the panels instead, to read each panel only once.
func (w *writer[T]) goesAcross(s *stage) bool {
	if !w.panelsDiffer(s.shape) || !s.onTiles() || s.transposesWeights() || s.hasLargeWeights(w.target) {
		return false
	}
	return !slices.ContainsFunc(s.nodes, func(n *ir.Node) bool { return n.Op == ir.Assign })
}

// transposesWeights reports whether the stage transposes its product's second operand itself, a panel at
// a time.
func (s *stage) transposesWeights() bool { return s.head != nil && s.head.TransB && !isDot(s.head) }

// rowSpans covers rows with the fewest tiles, of nearly equal height: a short tile has too few
// sums under way to keep the multipliers busy.
func rowSpans(rows interval) []kernel.Span { return spansOf(rows, kernel.MaxRows) }

func spansOf(rows interval, tallest int) []kernel.Span {
	tiles := ceilDiv(rows.length(), tallest)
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

// transpose fills some rows of the current panel, which is so wide, from the columns of a matrix.
// It works in squares that lie within one panel of that matrix too.
func (w *writer[T]) transpose(from *Matrix[T], to kernel.Operand[T], rows interval, width int) (passes []kernel.Pass[T]) {
	source := kernel.Operand[T]{Data: from.data, Down: from.across / w.panel, Across: from.pitch * w.panel, Pitch: from.pitch}
	for _, span := range w.panelSpans(interval{rows.from / w.panel, ceilDiv(rows.to, w.panel)}, from.cols) {
		in := kernel.Instruction[T]{Op: kernel.Transpose, A: source, B: to, Rows: width, Depth: span.Size}
		span.First *= w.panel
		passes = append(passes, kernel.Pass[T]{Body: []kernel.Instruction[T]{in}, Span: span})
	}
	return passes
}

// gather copies some rows of an input into the arena.
func (w *writer[T]) gather(n *ir.Node, rows interval) {
	to := w.mem.of[n.ID]
	in := kernel.Instruction[T]{Op: kernel.Gather, A: to.tiles(), Source: w.mem.sources[n]}
	panels := []kernel.Span{{Size: to.cols, Count: 1}}
	if to.run() < to.cols {
		panels = w.panelSpans(interval{0, ceilDiv(to.cols, w.panel)}, to.cols)
	}
	// A few rows at a time, since each panel returns to them.
	for _, span := range spansOf(rows, 4*kernel.MaxRows) {
		var passes []kernel.Pass[T]
		for _, across := range panels {
			in.Rows, in.Depth = span.Size, across.Size
			passes = append(passes, kernel.Pass[T]{Body: []kernel.Instruction[T]{in}, Span: across})
		}
		w.program.SweepAcross(span, passes...)
	}
}
