package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// useHugePages asks for pages of 2 MB, which many systems give only on request. A sweep over a large
// matrix otherwise misses the TLB on every 4 KB. The request covers every page that the values touch, so
// neighbours in the heap share a page, and none needs room for aligning.
func useHugePages[T Float](values []T) {
	start := uintptr(unsafe.Pointer(&values[0]))
	end := start + uintptr(len(values)*sizeOf[T]())
	start &^= hugePageBytes - 1
	end = (end + hugePageBytes - 1) &^ (hugePageBytes - 1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_HUGEPAGE) // it is only advice
}
