package jobs

import (
	"github.com/godpp/godpp/internal/base/hostmem"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// CheckPairs refuses a join of n pairs if its outputs could not be grown to hold them.
func CheckPairs[I any](fn string, dstA, dstB []I, n int) error {
	return hostmem.Check(fn, "the result", n, raw.SizeOf[I]()*(kernel.Bit(cap(dstA) < n)+kernel.Bit(cap(dstB) < n)))
}
