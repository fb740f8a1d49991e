package pages

import (
	"syscall"
	"unsafe"
)

// adviseHugePages asks for large pages under values.
func adviseHugePages[T any](values []T) {
	const hugePage = 2 << 20
	size := len(values) * int(unsafe.Sizeof(values[0]))
	if size >= 2*hugePage {
		// This is only advice, and so large an allocation starts on a page.
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size), syscall.MADV_HUGEPAGE)
	}
}
