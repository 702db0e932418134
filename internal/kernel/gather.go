package kernel

import "unsafe"

// Source is a row-major table from which Gather reads. It may be pointed at another table between
// runs.
type Source[T Float] struct {
	source
}

type source struct {
	table    unsafe.Pointer
	rows     *int
	rowBytes int
	count    int
	ahead    int // how many rows before its turn a row is asked for
}

// NewSource returns a source of so many rows and columns, which is not pointed anywhere yet.
func NewSource[T Float](rows, cols int) *Source[T] {
	return &Source[T]{source{rowBytes: cols * sizeOf[T](), count: rows, ahead: 1 + 2048/max(cols*sizeOf[T](), 32)}}
}

// Point makes the source's rows the given rows of table, and reports whether they all exist and are
// as many as it has. If not, no program that uses the source may run.
func (s *Source[T]) Point(table []T, rows []int) bool {
	for _, row := range rows {
		if uint(row) >= uint(len(table)) || (int64(row)+1)*int64(s.rowBytes) > int64(len(table))*int64(sizeOf[T]()) {
			return false
		}
	}
	s.table, s.rows = unsafe.Pointer(unsafe.SliceData(table)), unsafe.SliceData(rows)
	return len(rows) == s.count
}

// Forget lets go of the table and the rows.
func (s *Source[T]) Forget() { s.table, s.rows = nil, nil }

// gather is the twin of Gather. Operand B holds only offsets: down the list of rows, and across the
// table.
func (m *machine[T]) gather(in *encoded) {
	s := (*source)(in.b.base)
	first, column := in.b.pitch+m.row, in.b.step+m.panel*in.b.across
	for r, row := range unsafe.Slice(s.rows, s.count)[first:][:in.rows] {
		to := m.numbers(&in.a, r, padded(in.depth, m.lanes))
		clear(to[copy(to, unsafe.Slice((*T)(unsafe.Add(s.table, row*s.rowBytes+column)), in.depth)):])
	}
}
