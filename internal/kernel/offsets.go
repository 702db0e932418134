package kernel

import (
	"slices"
	"unsafe"
)

// Offsets says where GemmAt and SumAt read, in numbers from the start of operand A. Rows counts
// from row 0 of the sweep's matrix.
type Offsets struct{ Rows, Terms []int }

const offsetBytes = int(unsafe.Sizeof(0))

// encodeOffsets points e at the entries for the first of the rows.
func encodeOffsets[T Float](e *encoded, in Instruction[T], rows Span) {
	if in.Op == GemmAt {
		e.masks, e.terms = unsafe.Pointer(&in.Offsets.Rows[rows.First]), unsafe.Pointer(&in.Offsets.Terms[0])
		return
	}
	perRow := in.Depth * offsetBytes
	e.b = address{base: unsafe.Pointer(&in.Offsets.Rows[rows.First*in.Depth]), down: perRow, pitch: perRow}
}

// reach returns how many numbers of operand A an instruction needs for some rows of a tile so wide.
func reach[T Float](in Instruction[T], rows Span, width int) int {
	each, beyond := in.Depth, []int{0, width - 1}
	if in.Op == GemmAt {
		each, beyond = 1, in.Offsets.Terms[:in.Depth]
	}
	used := in.Offsets.Rows[rows.First*each:][:rows.Size*rows.Count*each]
	if slices.Min(used) < 0 || slices.Min(beyond) < 0 {
		panic("kernel: an offset is negative")
	}
	return slices.Max(used) + slices.Max(beyond) + 1
}

func (m *machine[T]) gemmAt(in *encoded, r int, t []T) {
	row := unsafe.Add(in.a.base, *(*int)(unsafe.Add(in.masks, (m.row+r)*offsetBytes))*sizeOf[T]())
	b := m.at(&in.b, 0)
	clear(t)
	for k, term := range unsafe.Slice((*int)(in.terms), in.depth) {
		x := *(*T)(unsafe.Add(row, term*sizeOf[T]()))
		for i, y := range unsafe.Slice((*T)(unsafe.Add(b, k*in.b.step)), len(t)) {
			t[i] += x * y
		}
	}
}

func (m *machine[T]) sumAt(in *encoded, r int, t []T) {
	clear(t)
	for _, offset := range unsafe.Slice((*int)(m.at(&in.b, r)), in.depth) {
		applyBinary(Add, t, unsafe.Slice((*T)(unsafe.Add(m.at(&in.a, 0), offset*sizeOf[T]())), len(t)), 0)
	}
}
