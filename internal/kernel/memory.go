package kernel

import "unsafe"

// LineBytes is the size of a cache line.
const LineBytes = 64

const hugePageBytes = 2 << 20

// Aligned returns zeros that start on a cache line or, if they fill one, on a huge page.
func Aligned[T Float](count int) []T {
	unit := LineBytes
	if count*sizeOf[T]() >= hugePageBytes {
		unit = hugePageBytes
	}
	data := make([]T, count+unit/sizeOf[T]())
	skip := int(-uintptr(unsafe.Pointer(&data[0]))%uintptr(unit)) / sizeOf[T]()
	if data = data[skip : skip+count]; unit == hugePageBytes {
		useHugePages(data)
	}
	return data
}
