package kernel

import (
	"bytes"
	"encoding/binary"

	"github.com/godpp/godpp/internal/base/raw"
)

// Bit returns 1 for true and 0 for false, without a branch.
//
// It is generic only to be inlined. Generic code is compiled in the user's
// package, which cannot inline a plain function from one that it does not import.
func Bit[B ~bool](b B) int {
	if b {
		return 1
	}
	return 0
}

// CountTrue returns the number of true flags.
func CountTrue(flags []bool) int {
	return bytes.Count(raw.Slice[byte](flags), []byte{1})
}

// FirstTrue returns the index of the first true flag, or len(flags).
func FirstTrue(flags []bool) int {
	if i := bytes.IndexByte(raw.Slice[byte](flags), 1); i >= 0 {
		return i
	}
	return len(flags)
}

// LastTrue returns the index of the last true flag, or -1.
func LastTrue(flags []bool) int {
	b := raw.Slice[byte](flags)
	for word := binary.LittleEndian.Uint64; len(b) >= 32; b = b[:len(b)-32] {
		if last := b[len(b)-32:]; word(last)|word(last[8:])|word(last[16:])|word(last[24:]) != 0 {
			break
		}
	}
	return bytes.LastIndexByte(b, 1)
}

// Positions lists the indices of the true flags in dst, and returns how many
// there are. It may write to all of dst[:len(flags)].
func Positions(dst []int32, flags []bool) int { return PositionsWarming(dst, flags, dst) }

// PositionsWarming is Positions, which meanwhile starts to bring next into cache.
func PositionsWarming[T any](dst []int32, flags []bool, next []T) int {
	dst = dst[:len(flags)]
	n, done := 0, 0
	if assembly() != nil {
		done = wholeVectors[int32](len(flags))
		n = assembly().positions(dst, flags[:done], raw.Address(next))
	}
	for i := done; i < len(flags); i++ {
		dst[n] = int32(i)
		n += Bit(flags[i])
	}
	return n
}

// Compress copies the elements whose flag is want to the front of dst, and
// returns how many there are. It may write to all of dst[:len(src)], which may be src.
func Compress[T any](dst, src []T, flags []bool, want bool) int {
	return CompressWarming(dst, src, flags, want, src)
}

// CompressWarming is Compress, which meanwhile starts to bring next into cache.
func CompressWarming[T any](dst, src []T, flags []bool, want bool, next []T) int {
	dst, flags = dst[:len(src)], flags[:len(src)]
	n, done := 0, 0
	switch size := raw.SizeOf[T](); {
	case size > 32 || raw.HasPointers[T](): // a needless copy costs more than a branch
		for i, flag := range flags {
			if flag == want {
				dst[n] = src[i]
				n++
			}
		}
		return n
	case assembly() != nil && size == 4:
		done = wholeVectors[uint32](len(src))
		n = assembly().uint32.compress(raw.Slice[uint32](dst), raw.Slice[uint32](src), flags[:done], want, raw.Address(next))
	case assembly() != nil && size == 8:
		done = wholeVectors[uint64](len(src))
		n = assembly().uint64.compress(raw.Slice[uint64](dst), raw.Slice[uint64](src), flags[:done], want, raw.Address(next))
	}
	end := len(src)
	for end > done && flags[end-1] != want { // so that the loop's last write is kept
		end--
	}
	for i := done; i < end; i++ {
		dst[n] = src[i]
		n += Bit(flags[i] == want)
	}
	return n
}

// PacksExactly reports whether Compress and a Filter write nothing past their
// results, and so may write to a user's slice. dst may then start at or before src.
func PacksExactly[T any]() bool {
	size := raw.SizeOf[T]()
	return assembly() != nil && assembly().packsExactly && (size == 4 || size == 8) && !raw.HasPointers[T]()
}

// OrFlags sets each of flags that is set in more.
func OrFlags(flags, more []bool) {
	to, from := raw.Slice[byte](flags), raw.Slice[byte](more)
	for order := binary.LittleEndian; len(to) >= 8; to, from = to[8:], from[8:] {
		order.PutUint64(to, order.Uint64(to)|order.Uint64(from))
	}
	for i := range to {
		to[i] |= from[i]
	}
}
