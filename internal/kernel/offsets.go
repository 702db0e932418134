package kernel

import (
	"math"
	"unsafe"
)

// Offsets says where GemmAt, MulAt and SumAt read, in numbers from the start of operand A. Rows counts
// from row 0 of the sweep's matrix.
type Offsets struct {
	Rows, Terms []int
	PerRow      int // how many entries of Rows a row of SumAt has
	highest     int // of the entries of Rows, plus that of Terms
}

// NewOffsets returns tables that keep rows and terms, which must not change afterwards.
// It panics if an offset is negative, which is a fault in the caller.
func NewOffsets(rows, terms []int, perRow int) Offsets {
	o := Offsets{Rows: rows, Terms: terms, PerRow: perRow}
	for _, list := range [][]int{rows, terms} {
		highest := uint(0)
		for _, offset := range list {
			highest = max(highest, uint(offset))
		}
		if int(highest) < 0 {
			panic("kernel: an offset is negative")
		}
		o.highest += int(highest)
	}
	return o
}

// From returns the offsets without so many terms at the start of each sum.
func (o Offsets) From(term int) Offsets {
	if o.Terms != nil {
		o.Terms = o.Terms[term:]
	} else {
		o.Rows = o.Rows[term:]
	}
	return o
}

const offsetBytes = int(unsafe.Sizeof(0))

// encodeOffsets points e at the entries for the first of the rows.
func encodeOffsets[T Float](e *encoded, in *Instruction[T], rows Span) {
	if in.Op != SumAt {
		e.masks, e.terms = unsafe.Pointer(&in.Offsets.Rows[rows.First]), unsafe.Pointer(&in.Offsets.Terms[0])
		return
	}
	perRow := in.Offsets.PerRow * offsetBytes
	e.b = address{base: unsafe.Pointer(&in.Offsets.Rows[rows.First*in.Offsets.PerRow]), down: perRow, pitch: perRow}
}

// reach returns how many numbers of operand A an instruction needs for some rows of a tile so wide.
func reach[T Float](in *Instruction[T], rows Span, width int) int {
	o, lastRow := in.Offsets, rows.First+rows.Size*rows.Count-1
	fits := lastRow < len(o.Rows) && in.Depth <= len(o.Terms)
	if in.Op == SumAt {
		fits = lastRow*o.PerRow+in.Depth <= len(o.Rows)
	}
	if !fits {
		panic("kernel: there are too few offsets")
	}
	if in.Op == GemmAt {
		return o.highest + 1
	}
	return o.highest + width
}

func (m *machine[T]) gemmAt(in *encoded, r int, t []T) {
	row := unsafe.Add(m.at(&in.a, 0), *(*int)(unsafe.Add(in.masks, (m.row+r)*offsetBytes))*sizeOf[T]())
	b := m.at(&in.b, 0)
	clear(t)
	for k, term := range unsafe.Slice((*int)(in.terms), in.depth) {
		x := *(*T)(unsafe.Add(row, term*sizeOf[T]()))
		for i, y := range unsafe.Slice((*T)(unsafe.Add(b, k*in.b.step)), len(t)) {
			t[i] += x * y
		}
	}
}

func (m *machine[T]) mulAt(in *encoded, r int, t []T) {
	row := unsafe.Add(m.at(&in.a, 0), *(*int)(unsafe.Add(in.masks, (m.row+r)*offsetBytes))*sizeOf[T]())
	b := m.at(&in.b, 0)
	clear(t)
	for k, term := range unsafe.Slice((*int)(in.terms), in.depth) {
		xs := unsafe.Slice((*T)(unsafe.Add(row, term*sizeOf[T]())), len(t))
		for i, y := range unsafe.Slice((*T)(unsafe.Add(b, k*in.b.step)), len(t)) {
			t[i] += xs[i] * y
		}
	}
}

func (m *machine[T]) sumAt(in *encoded, r int, t []T) {
	fill(t, T(math.Copysign(0, -1)))
	for _, offset := range unsafe.Slice((*int)(m.at(&in.b, r)), in.depth) {
		applyBinary(Add, t, unsafe.Slice((*T)(unsafe.Add(m.at(&in.a, 0), offset*sizeOf[T]())), len(t)), 0)
	}
}
