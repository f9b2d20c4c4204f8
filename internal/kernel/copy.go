package kernel

import (
	"encoding/binary"

	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/scratch"
	"github.com/godpp/godpp/internal/tiling"
)

const cacheLine = 64

// Copy copies src to the front of dst, which does not overlap it. With stream
// it may write past the cache, which saves reading the lines that it replaces.
func Copy[T any](dst, src []T, stream bool) {
	const fewestLines = 16 // that are worth a fence
	if !stream || len(src)*raw.SizeOf[T]() < fewestLines*cacheLine {
		copy(dst[:len(src)], src)
		return
	}
	CopyUnfenced(dst, src)
	Fence()
}

// CopyUnfenced is a streaming Copy that other goroutines may not see until after a Fence.
func CopyUnfenced[T any](dst, src []T) {
	dst = dst[:len(src)]
	if assembly == nil || len(src)*raw.SizeOf[T]() < cacheLine || raw.HasPointers[T]() {
		copy(dst, src)
		return
	}
	to, from := raw.Slice[byte](dst), raw.Slice[byte](src)
	lo := int(-raw.Address(to) % cacheLine)
	hi := lo + (len(from)-lo)&^(cacheLine-1)
	assembly.streamLines(to[lo:hi], from[lo:hi])
	if hi-lo < len(from) {
		copy(to, from[:lo])
		copy(to[hi:], from[hi:])
	}
}

// Fence completes the calls of CopyUnfenced before it.
func Fence() {
	if assembly != nil {
		assembly.fence()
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

// Reverse copies src to dst, which is as long and does not overlap it, in reverse order.
func Reverse[T any](dst, src []T) {
	dst = dst[:len(src)]
	done := 0
	switch size := raw.SizeOf[T](); {
	case size == 1:
		to, from := raw.Slice[byte](dst), raw.Slice[byte](src)
		for ; done+8 <= len(from); done += 8 {
			binary.BigEndian.PutUint64(to[len(to)-done-8:], binary.LittleEndian.Uint64(from[done:]))
		}
	case assembly == nil || raw.HasPointers[T]():
	case size == 4:
		done = wholeVectors[uint32](len(src))
		assembly.uint32.reverse(raw.Slice[uint32](dst[len(dst)-done:]), raw.Slice[uint32](src[:done]))
	case size == 8:
		done = wholeVectors[uint64](len(src))
		assembly.uint64.reverse(raw.Slice[uint64](dst[len(dst)-done:]), raw.Slice[uint64](src[:done]))
	}
	for i, x := range src[done:] {
		dst[len(dst)-done-1-i] = x
	}
}

// Mirror swaps s[lo:hi], which is in the first half, with the elements as far from the end.
func Mirror[T any](s []T, lo, hi int) {
	if raw.SizeOf[T]() == 0 {
		return
	}
	front, back := s[lo:hi], s[len(s)-hi:len(s)-lo]
	for i, j := 0, len(back)-1; i < len(front) && j >= 0; i, j = i+1, j-1 {
		front[i], back[j] = back[j], front[i]
	}
}

// Tabulator returns the function that sets each tile[i] to f(lo+i), or nil if f is nil.
func Tabulator[T any](f func(i int) T) func(tile []T, lo int) {
	if f == nil {
		return nil
	}
	return func(tile []T, lo int) {
		for i := range tile {
			tile[i] = f(lo + i)
		}
	}
}
