package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// useHugePages asks for pages of 2 MB, which many systems give only on request. A sweep over a large
// matrix otherwise misses the TLB on every 4 KB.
func useHugePages[T Float](values []T) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // it is only advice
}
