package kernel

import (
	"encoding/binary"

	"github.com/godpp/godpp/internal/base/raw"
)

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
	case assembly() == nil || raw.HasPointers[T]():
	case size == 4:
		done = wholeVectors[uint32](len(src))
		assembly().uint32.reverse(raw.Slice[uint32](dst[len(dst)-done:]), raw.Slice[uint32](src[:done]))
	case size == 8:
		done = wholeVectors[uint64](len(src))
		assembly().uint64.reverse(raw.Slice[uint64](dst[len(dst)-done:]), raw.Slice[uint64](src[:done]))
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
	if size := raw.SizeOf[T](); assembly() != nil && (size == 4 || size == 8) && !raw.HasPointers[T]() {
		front, back = mirrorVectors(front, back)
	}
	for i, j := 0, len(back)-1; i < len(front) && j >= 0; i, j = i+1, j-1 {
		front[i], back[j] = back[j], front[i]
	}
}

// mirrorVectors swaps the outer ends of front and back, and returns what is left.
func mirrorVectors[T any](front, back []T) (_, _ []T) {
	n := wholeVectors[T](len(front))
	if raw.SizeOf[T]() == 4 {
		assembly().uint32.mirror(raw.Slice[uint32](back[len(back)-n:]), raw.Slice[uint32](front[:n]))
	} else {
		assembly().uint64.mirror(raw.Slice[uint64](back[len(back)-n:]), raw.Slice[uint64](front[:n]))
	}
	return front[n:], back[:len(back)-n]
}
