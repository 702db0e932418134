package compile

import (
	"math/bits"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

const (
	lineBytes   = kernel.LineBytes
	level1Bytes = 32 << 10
	level2Bytes = 512 << 10
)

// Matrix is a value in the padded form that the kernels work on. It lies either row after row,
// or in panels: strips as wide as a tile, each contiguous. The padding holds no meaning.
type Matrix[T Float] struct {
	layout
	data []T
	ints []int64 // in place of data, for an integer type; they lie in row-major order
}

func newMatrix[T Float](l layout, of ir.Type) *Matrix[T] {
	if of.IsInteger() {
		return &Matrix[T]{layout: l, ints: make([]int64, l.rows*l.cols)}
	}
	return &Matrix[T]{layout: l, data: kernel.Aligned[T](l.size)}
}

type layout struct {
	rows, cols int
	panel      int // columns in a panel
	pitch      int // from a row to the next
	across     int // from a panel to the next
	size       int
}

// panelsDiffer reports whether a matrix of this shape lies differently in panels and by rows.
func (t target) panelsDiffer(s ir.Shape) bool { return s.Rows() > 1 && s.Cols() > t.panel }

func (t target) layoutOf(s ir.Shape, inPanels bool) layout {
	l := layout{rows: s.Rows(), cols: s.Cols(), panel: t.panel, pitch: roundUp(s.Cols(), t.panel), across: t.panel}
	l.size = l.rows * l.pitch
	switch {
	case l.cols <= t.panel:
		l.pitch = roundUp(l.cols, t.lanes)
		l.size = l.rows * l.pitch
	case !t.panelsDiffer(s):
	case inPanels:
		l.pitch, l.across = t.panel, l.rows*t.panel
	case l.pitch*t.size%(4*lineBytes) == 0: // or a column would fall into few sets of the cache
		l.pitch += lineBytes / t.size
		l.size = l.rows * l.pitch
	}
	l.size = roundUp(l.size, lineBytes/t.size)
	return l
}

// NewCompactVariable is [CPU.NewBuffer] for floats, with no memory to spare: see [kernel.Compact].
func NewCompactVariable[T Float](shape ir.Shape) *Matrix[T] {
	l := targetFor[T](1).layoutOf(shape, true)
	return &Matrix[T]{layout: l, data: kernel.Compact[T](l.size)}
}

// PaddedSize is how many numbers [CPU.NewBuffer] allocates.
func PaddedSize[T Float](shape ir.Shape) int { return targetFor[T](1).layoutOf(shape, true).size }

// NewBlock is [CPU.NewBuffer] for several that lie side by side, with the memory that holds them all.
func NewBlock[T Float](shapes []ir.Shape) (variables []*Matrix[T], block []T) {
	size := 0
	for _, shape := range shapes {
		m := &Matrix[T]{layout: targetFor[T](1).layoutOf(shape, true)}
		variables, size = append(variables, m), size+m.size
	}
	block = kernel.Aligned[T](size)
	for rest, i := block, 0; i < len(variables); i++ {
		variables[i].data, rest = rest[:variables[i].size], rest[variables[i].size:]
	}
	return variables, block[:size]
}

// Size is the number of elements, padding aside.
func (m *Matrix[T]) Size() int { return m.rows * m.cols }

// offset returns where the i'th element in row-major order lies.
func (l *layout) offset(i int) int { return l.offsetAt(cursor{i / l.cols, i % l.cols}) }

func (l *layout) offsetAt(c cursor) int {
	if l.across == l.panel {
		return c.row*l.pitch + c.col
	}
	return c.row*l.pitch + c.col>>bits.TrailingZeros(uint(l.panel))*l.across + c.col&(l.panel-1)
}

// row returns a row of a matrix that lies by rows.
func (m *Matrix[T]) row(i int) []T { return m.data[i*m.pitch:][:m.cols] }

// First returns the first element.
func (m *Matrix[T]) First() T {
	if m.ints != nil {
		return T(m.ints[0])
	}
	return m.data[0]
}

// Clear sets the matrix to zero.
func (m *Matrix[T]) Clear() {
	clear(m.data)
	clear(m.ints)
}

func (m *Matrix[T]) clearRows(rows interval) {
	if m.ints != nil {
		clear(m.ints[rows.from*m.cols : rows.to*m.cols])
		return
	}
	for row := rows.from; row < rows.to; row++ {
		for col := 0; col < m.cols; col += m.run() {
			clear(m.from(cursor{row, col}))
		}
	}
}

// copyFrom sets the matrix from one with as many elements.
func (m *Matrix[T]) copyFrom(other *Matrix[T]) {
	if m.ints != nil {
		copy(m.ints, other.ints)
	} else {
		moveRun(m, cursor{}, other, cursor{}, m.Size(), false)
	}
}

// WriteInts sets a matrix of integers from row-major values.
func (m *Matrix[T]) WriteInts(values []int64) { copy(m.ints, values) }

// ReadInts copies a matrix of integers into values.
func (m *Matrix[T]) ReadInts(values []int64) { copy(values, m.ints) }

// Write sets the matrix from row-major values.
func (m *Matrix[T]) Write(values []T) {
	for row := range m.rows {
		rest := values[row*m.cols:][:m.cols]
		for at := row * m.pitch; len(rest) > 0; at += m.across {
			rest = rest[copy(m.data[at:at+m.run()], rest):]
		}
	}
}

// Read copies the matrix into values, in row-major order.
func (m *Matrix[T]) Read(values []T) {
	if m.ints != nil {
		for i, x := range m.ints {
			values[i] = T(x)
		}
	} else {
		m.readRows(interval{0, m.rows}, values)
	}
}

// WriteAt sets the elements that start at a position in row-major order.
func (m *Matrix[T]) WriteAt(values []float64, from int) {
	at := m.cursorAt(from)
	for _, x := range values {
		m.data[m.offsetAt(at)] = T(x)
		at = m.next(at, cursor{0, 1})
	}
}

// ReadAt copies the elements that start at a position in row-major order.
func (m *Matrix[T]) ReadAt(values []float64, from int) {
	at := m.cursorAt(from)
	for i := range values {
		values[i] = float64(m.data[m.offsetAt(at)])
		at = m.next(at, cursor{0, 1})
	}
}

// readRows copies some rows to their places in values.
func (m *Matrix[T]) readRows(rows interval, values []T) {
	if m.pitch == m.cols {
		copy(values[rows.from*m.cols:rows.to*m.cols], m.data[rows.from*m.cols:])
		return
	}
	for row := rows.from; row < rows.to; row++ {
		m.readRow(row, values[row*m.cols:])
	}
}

func (m *Matrix[T]) readRow(row int, values []T) {
	values = values[:m.cols]
	for at := row * m.pitch; len(values) > 0; at += m.across {
		values = values[copy(values, m.data[at:at+m.run()]):]
	}
}

// run is how many elements of a row lie side by side.
func (l *layout) run() int {
	if l.across == l.panel {
		return l.cols
	}
	return l.panel
}

// tiles is the matrix as an operand that follows the tile.
func (m *Matrix[T]) tiles() kernel.Operand[T] {
	return kernel.Operand[T]{Data: m.data, Down: m.pitch, Across: m.across, Pitch: m.pitch}
}

// folded is the matrix as an operand whose panels serve as the rows of the tile, and whose rows are
// the terms of a sum.
func (m *Matrix[T]) folded() kernel.Operand[T] {
	return kernel.Operand[T]{Data: m.data, Down: m.across, Pitch: m.across, Step: m.pitch}
}
