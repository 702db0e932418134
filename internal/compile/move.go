package compile

import (
	"slices"
	"sort"

	"github.com/xigua-nn/xigua/internal/ir"
)

// cursor is a row-major position in a matrix, or a step from one to another. Stepping needs no division.
type cursor struct{ row, col int }

func (l *layout) cursorAt(position int) cursor {
	c := cursor{position / l.cols, position % l.cols}
	if c.col < 0 {
		return cursor{c.row - 1, c.col + l.cols}
	}
	return c
}

func (l *layout) next(c, step cursor) cursor {
	if c.col+step.col >= l.cols {
		return cursor{c.row + step.row + 1, c.col + step.col - l.cols}
	}
	return cursor{c.row + step.row, c.col + step.col}
}

// from returns the elements that lie side by side in memory from a cursor on.
func (m *Matrix[T]) from(c cursor) []T {
	if m.across == m.panel {
		return m.data[c.row*m.pitch:][c.col:m.cols]
	}
	within := c.col & (m.panel - 1)
	return m.data[m.offsetAt(c):][:min(m.panel-within, m.cols-c.col)]
}

// moveRun copies, or adds, so many elements that follow each other in row-major order.
func moveRun[T Float](to *Matrix[T], at cursor, from *Matrix[T], source cursor, count int, adds bool) {
	for {
		results, values := to.from(at), from.from(source)
		length := min(count, len(results), len(values))
		if adds {
			for i, x := range values[:length] {
				results[i] += x
			}
		} else {
			copy(results, values[:length])
		}
		if count -= length; count == 0 {
			return
		}
		at, source = to.next(at, cursor{0, length}), from.next(source, cursor{0, length})
	}
}

// move returns the Go code for some rows of a Move.
func (p *Plan[T]) move(n *ir.Node, rows interval) func() {
	to, fill, blocks := p.mem.of[n.ID], T(n.Value), n.Blocks()
	var movers []mover[T]
	for _, b := range blocks.List {
		if m := newMover(ascending(b).Merged(), to, p.mem.of[n.Args[b.Arg].ID], rows); m.elements.length() > 0 {
			movers = append(movers, m)
		}
	}
	fillsFirst := blocks.Adds || !fillsAll(n)
	return func() {
		if all := to.data[rows.from*to.pitch : rows.to*to.pitch]; fillsFirst && fill == 0 {
			clear(all)
		} else if fillsFirst {
			for i := range all {
				all[i] = fill
			}
		}
		for i := range movers {
			movers[i].run(blocks.Adds)
		}
	}
}

// ascending returns the same pairs in the order of their places in the result.
func ascending(b ir.Block) ir.Block {
	b.From.Strides, b.To.Strides = slices.Clone(b.From.Strides), slices.Clone(b.To.Strides)
	for axis, stride := range b.To.Strides {
		if stride < 0 {
			for _, w := range []*ir.Walk{&b.From, &b.To} {
				w.Start += (w.Dims[axis] - 1) * w.Strides[axis]
				w.Strides[axis] *= -1
			}
		}
	}
	return b
}

// mover moves the elements of one block that belong to some rows of the result. The block's places in the result
// must ascend. One whose places repeat is a Move of rows, which runs on tiles.
type mover[T Float] struct {
	ir.Block
	to, from *Matrix[T]
	elements interval

	// The steps along the block's last axis, and along the one before it.
	toStep, fromStep, toLine, fromLine cursor
	length, lines                      int

	// The lines run along rows of the result and down columns of the source, side by side in both.
	transposes bool
}

func newMover[T Float](b ir.Block, to, from *Matrix[T], rows interval) mover[T] {
	firstIn := func(row int) int {
		return sort.Search(b.To.Len(), func(i int) bool { return b.To.At(i) >= row*to.cols })
	}
	last := len(b.To.Dims) - 1
	m := mover[T]{
		Block: b, to: to, from: from, elements: interval{firstIn(rows.from), firstIn(rows.to)},
		toStep: to.cursorAt(b.To.Strides[last]), fromStep: from.cursorAt(b.From.Strides[last]), length: b.To.Dims[last], lines: 1,
	}
	if last > 0 {
		m.toLine, m.fromLine, m.lines = to.cursorAt(b.To.Strides[last-1]), from.cursorAt(b.From.Strides[last-1]), b.To.Dims[last-1]
		m.transposes = m.toStep == cursor{0, 1} && m.fromLine == cursor{0, 1} && m.fromStep.col == 0 && m.fromStep.row > 0 &&
			m.length == to.cols && m.toLine == cursor{1, 0} && m.lines == from.cols && from.run() == from.cols &&
			ir.StaysInRows(from.cols, b.From) && ir.StaysInRows(to.cols, b.To)
	}
	return m
}

func (m *mover[T]) run(adds bool) {
	last := len(m.To.Dims) - 1
	isContiguous := m.To.Strides[last] == 1 && m.From.Strides[last] == 1
	for i := m.elements.from; i < m.elements.to; {
		at, source := m.to.cursorAt(m.To.At(i)), m.from.cursorAt(m.From.At(i))
		count, lines := m.length-i%m.length, m.lines-i/m.length%m.lines
		if count < m.length {
			lines = 1
		}
		for ; lines > 0 && i < m.elements.to; lines-- {
			count = min(count, m.elements.to-i)
			if m.transposes && !adds && lines >= linesAtOnce && m.elements.to-i >= linesAtOnce*m.length {
				at, source = m.transposeLines(at, source)
				lines, i = lines-(linesAtOnce-1), i+linesAtOnce*m.length
				continue
			}
			if isContiguous {
				moveRun(m.to, at, m.from, source, count, adds)
			} else {
				m.moveEach(at, source, count, adds)
			}
			at, source, i = m.to.next(at, m.toLine), m.from.next(source, m.fromLine), i+count
		}
	}
}

const linesAtOnce = 8

// transposeLines moves linesAtOnce lines, so that it uses more of each cache line that it reads. It returns
// where the next starts.
func (m *mover[T]) transposeLines(at, source cursor) (nextAt, nextSource cursor) {
	line := func(k int) []T { return m.to.data[(at.row+k)*m.to.pitch:][:m.length] }
	a, b, c, d, e, f, g, h := line(0), line(1), line(2), line(3), line(4), line(5), line(6), line(7)
	values, offset, step := m.from.data, m.from.offsetAt(source), m.fromStep.row*m.from.pitch
	for i := range a {
		x := (*[linesAtOnce]T)(values[offset:])
		a[i], b[i], c[i], d[i], e[i], f[i], g[i], h[i] = x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
		offset += step
	}
	return cursor{row: at.row + linesAtOnce}, m.from.next(source, cursor{0, linesAtOnce})
}

func (m *mover[T]) moveEach(at, source cursor, count int, adds bool) {
	to, from := m.to, m.from
	for range count {
		x, place := from.data[from.offsetAt(source)], &to.data[to.offsetAt(at)]
		if adds {
			x += *place
		}
		*place = x
		at, source = to.next(at, m.toStep), from.next(source, m.fromStep)
	}
}

func (p *Plan[T]) export(n *ir.Node, rows interval) func() {
	to, from := p.mem.of[n.ID], p.mem.of[n.Args[0].ID]
	return func() { from.readRows(rows, to.data) }
}
