package kernel

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/internal/exec/tiling"
)

// CacheLine is the size of a cache line in bytes.
const CacheLine = 64

// Copy copies src to the front of dst, which does not overlap it. With stream
// it may write past the cache, which saves reading the lines that it replaces.
func Copy[T any](dst, src []T, stream bool) {
	const fewestLines = 16 // that are worth a fence
	if !stream || len(src)*raw.SizeOf[T]() < fewestLines*CacheLine {
		copy(dst[:len(src)], src)
		return
	}
	CopyUnfenced(dst, src)
	Fence()
}

// CopyUnfenced is a streaming Copy that other goroutines may not see until after a Fence.
func CopyUnfenced[T any](dst, src []T) {
	dst = dst[:len(src)]
	if raw.HasPointers[T]() {
		copy(dst, src)
	} else {
		StreamBytes(raw.Slice[byte](dst), raw.Slice[byte](src))
	}
}

// StreamBytes is CopyUnfenced for memory that holds no pointers.
func StreamBytes(to, from []byte) {
	if assembly() == nil || len(from) < CacheLine {
		copy(to, from)
		return
	}
	lo := int(-raw.Address(to) % CacheLine)
	hi := lo + (len(from)-lo)&^(CacheLine-1)
	assembly().streamLines(to[lo:hi], from[lo:hi])
	if hi-lo < len(from) {
		copy(to, from[:lo])
		copy(to[hi:], from[hi:])
	}
}

// Fence completes the calls of CopyUnfenced before it.
func Fence() {
	if assembly() != nil {
		assembly().fence()
	}
}

// CopyStrided sets dst[i*dstStride] to src[i*srcStride] for each i below n, which is positive.
func CopyStrided[T any](dst []T, dstStride int, src []T, srcStride, n int) {
	_, _ = dst[(n-1)*dstStride], src[(n-1)*srcStride]
	to, from, toStep, fromStep := uint(0), uint(0), uint(dstStride), uint(srcStride)
	for ; n >= 2; n, to, from = n-2, to+2*toStep, from+2*fromStep {
		*raw.At(dst, to), *raw.At(dst, to+toStep) = *raw.At(src, from), *raw.At(src, from+fromStep)
	}
	if n == 1 {
		dst[to] = src[from]
	}
}

// Fill sets every element of dst to x.
func Fill[T any](dst []T, x T) {
	const seed = 16
	for i := range dst[:min(seed, len(dst))] {
		dst[i] = x
	}
	for filled := seed; filled < len(dst); filled *= 2 {
		copy(dst[filled:], dst[:filled])
	}
}

// Grow returns dst[:n] if dst has the capacity, and otherwise a new slice.
func Grow[T any](dst []T, n int) []T {
	if n <= cap(dst) {
		return dst[:n]
	}
	dst = make([]T, n)
	scratch.AdviseHugePages(dst)
	return dst
}

// Place copies kept, the elements that a compaction keeps of the tile that
// ends at src[hi-1], to dst[at].
//
// In place, the next tile may still be reading this tile's last element as its
// left neighbour. The output reaches that far only if nothing has been dropped,
// and then there is nothing to move.
func Place[T any](dst []T, at int, kept, src []T, hi int) {
	inPlace := raw.SameStart(dst, src)
	if inPlace && at+len(kept) == hi {
		return
	}
	Copy(dst[at:], kept, !inPlace && tiling.Streams[T](len(src)))
}
