package kernel

import "unsafe"

// LineBytes is the size of a cache line.
const LineBytes = 64

const hugePageBytes = 2 << 20

// Aligned returns zeros that start on a cache line. If they fill a huge page, they lie on such pages.
func Aligned[T Float](count int) []T {
	data := make([]T, count)
	if toNextLine(data) > 0 { // which is rare, since Go aligns all but some small sizes
		data = make([]T, count+LineBytes/sizeOf[T]())
		data = data[toNextLine(data):][:count]
	}
	if count*sizeOf[T]() >= hugePageBytes {
		useHugePages(data)
	}
	return data
}

// toNextLine is the number of elements before the first that starts a cache line.
func toNextLine[T Float](data []T) int {
	return int(-uintptr(unsafe.Pointer(unsafe.SliceData(data)))%LineBytes) / sizeOf[T]()
}
