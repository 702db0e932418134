package kernel

import "unsafe"

// LineBytes is the size of a cache line.
const LineBytes = 64

const hugePageBytes = 2 << 20

// Aligned returns zeros that start on a cache line or, if they fill one, on a huge page.
func Aligned[T Float](count int) []T {
	if count*sizeOf[T]() < hugePageBytes {
		return alignedTo[T](LineBytes, count)
	}
	data := alignedTo[T](hugePageBytes, count)
	useHugePages(data)
	return data
}

// Compact is [Aligned] without the spare 2 MB that it takes to start on a huge page. It is for many
// matrices that are allocated in a row, as a model's weights are, and so share such pages.
func Compact[T Float](count int) []T {
	data := make([]T, count)
	if elementsBefore(LineBytes, data) > 0 { // which is rare, since Go aligns all but some small sizes
		data = alignedTo[T](LineBytes, count)
	}
	if count*sizeOf[T]() >= hugePageBytes {
		useHugePages(data)
	}
	return data
}

func alignedTo[T Float](unit, count int) []T {
	data := make([]T, count+unit/sizeOf[T]())
	return data[elementsBefore(unit, data):][:count]
}

// elementsBefore counts the elements before the first whose address is a multiple of unit.
func elementsBefore[T Float](unit int, data []T) int {
	return int(-uintptr(unsafe.Pointer(unsafe.SliceData(data)))%uintptr(unit)) / sizeOf[T]()
}
