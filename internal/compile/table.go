package compile

import "unsafe"

// table is a matrix of which whole rows are read and written by their indices, as an embedding's are. Those
// rows are rarely in the cache, so the time goes in waiting for memory.
type table[T Float] struct {
	*Matrix[T]
	touched T // keeps the loads of touch from being optimised away
}

// eachStrip calls do with the columns that lie side by side in both matrices, from their first row on.
func eachStrip[T Float](a, b *Matrix[T], do func(inA, inB []T, cols int)) {
	strip := min(a.run(), b.run())
	for col := 0; col < a.cols; col += strip {
		do(a.data[a.offsetAt(cursor{0, col}):], b.data[b.offsetAt(cursor{0, col}):], min(strip, a.cols-col))
	}
}

// readRows fills some rows of a matrix with those that the indices name.
func (t *table[T]) readRows(to *Matrix[T], rows interval, indices []int64) {
	indices = indices[rows.from:rows.to]
	eachStrip(t.Matrix, to, func(values, results []T, cols int) {
		t.touch(values, cols, indices)
		for i, index := range indices {
			result := results[(rows.from+i)*to.pitch:][:cols]
			if isWithin(index, t.rows) {
				copy(result, values[int(index)*t.pitch:])
			} else {
				clear(result)
			}
		}
	})
}

// touch reads a number from each cache line of some rows. These loads do not wait for each other, as those of
// one copy after another would.
func (t *table[T]) touch(strip []T, cols int, indices []int64) {
	size := int(unsafe.Sizeof(t.touched))
	if t.size*size <= level2Bytes {
		return
	}
	var sum T
	for col := 0; col < cols; col += lineBytes / size {
		for _, index := range indices {
			if isWithin(index, t.rows) {
				sum += strip[int(index)*t.pitch+col]
			}
		}
	}
	t.touched = sum
}

// writeRows copies each row of a matrix to where its index says, if that is among some rows.
func (t *table[T]) writeRows(rows interval, from *Matrix[T], indices []int64) {
	eachStrip(t.Matrix, from, func(results, values []T, cols int) {
		for i, index := range indices {
			if isWithin(index-int64(rows.from), rows.length()) {
				copy(results[int(index)*t.pitch:][:cols], values[i*from.pitch:])
			}
		}
	})
}
