package radix

import (
	"cmp"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// SortKeys sorts up to MaxLeaf numbers from src into dst, which may be src. It
// overwrites src and spare, which is as long, or nil for up to NetworkMax. Equal floats that differ in
// their bits do not keep their order. With stream, dst may be written past the cache.
func SortKeys[K cmp.Ordered](dst, src, spare []K, descending, stream bool) {
	switch raw.SizeOf[K]() {
	case 1:
		sortKeysAs[uint8](dst, src, spare, descending, stream)
	case 2:
		sortKeysAs[uint16](dst, src, spare, descending, stream)
	case 4:
		sortKeysAs[uint32](dst, src, spare, descending, stream)
	default:
		sortKeysAs[uint64](dst, src, spare, descending, stream)
	}
}

// sortKeysAs sorts the keys' own bits, mapped one to one onto words in the same order.
func sortKeysAs[U word, K cmp.Ordered](dst, src, spare []K, descending, stream bool) {
	words, flip := raw.Slice[U](src), U(flipOf[K](Order{Descending: descending}))
	if IsFloat[K]() {
		encodeFloats(words, flip)
		words = sortWords(words, raw.Slice[U](spare), 0)
		decodeFloats(words, flip)
	} else {
		flipBits(words, flip)
		words = sortWords(words, raw.Slice[U](spare), 0)
		flipBits(words, flip)
	}
	if !raw.SameStart(dst, words) {
		kernel.Copy(raw.Slice[U](dst), words, stream)
	}
}

func flipBits[U word](words []U, flip U) {
	if flip == 0 {
		return
	}
	for i := range words {
		words[i] ^= flip
	}
}

// positiveNaNs is how many bit patterns lie above +Inf. Adding it wraps them
// round to the bottom, beside the negative NaNs.
func positiveNaNs[U word]() U { return ^signBit[U]() - infinity[U]() }

func encodeFloats[U word](words []U, flip U) {
	sign, nans := signBit[U](), positiveNaNs[U]()
	for i, x := range words {
		negative := -(x >> (8*raw.SizeOf[U]() - 1))
		words[i] = (x ^ (negative | sign) + nans) ^ flip
	}
}

func decodeFloats[U word](words []U, flip U) {
	sign, nans := signBit[U](), positiveNaNs[U]()
	for i, w := range words {
		x := w ^ flip - nans
		negative := x>>(8*raw.SizeOf[U]()-1) - 1
		words[i] = x ^ (negative | sign)
	}
}
