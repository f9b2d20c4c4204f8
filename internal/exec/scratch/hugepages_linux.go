package scratch

import (
	"syscall"

	"github.com/godpp/godpp/internal/base/raw"
)

const hugePage = 2 << 20

// AdviseHugePages asks for huge pages under a new, large slice. They make its
// first touch about ten times faster, and scattered writes miss the TLB less.
func AdviseHugePages[T any](s []T) {
	if len(s)*raw.SizeOf[T]() < 2*hugePage {
		return
	}
	bytes := raw.Slice[byte](s)
	bytes = bytes[-raw.Address(bytes)%hugePage:]
	_ = syscall.Madvise(bytes[:len(bytes)&^(hugePage-1)], syscall.MADV_HUGEPAGE) // only a hint
}
