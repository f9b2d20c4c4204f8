package callback

import (
	"bytes"
	"encoding/binary"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/scratch"
)

// bit is kernel.Bit, which lies above this package.
func bit[B ~bool](b B) int {
	if b {
		return 1
	}
	return 0
}

// Mark sets flags[i] to whether pred(src[i]) is want.
func Mark[T any](pred Func[func(T) bool], flags []bool, src []T, want bool) {
	if Map(pred, flags, src); !want {
		negate(flags[:len(src)])
	}
}

// MarkChanges sets flags[i] to whether keys[i] and keys[i+1] are not equal.
func MarkChanges[K any](equal Func[func(K, K) bool], flags []bool, keys []K) {
	Map2(equal, flags, keys[:len(flags)], keys[1:])
	negate(flags)
}

// negate takes eight flags at a time.
func negate(flags []bool) {
	for ; len(flags) >= 8; flags = flags[8:] {
		eight := raw.Slice[byte](flags[:8])
		binary.LittleEndian.PutUint64(eight, binary.LittleEndian.Uint64(eight)^0x0101010101010101)
	}
	for i, flag := range flags {
		flags[i] = !flag
	}
}

// Count returns for how many elements pred is true.
func Count[T any](pred Func[func(T) bool], src []T) (count int) {
	if !pred.IsCompiled() {
		plain := pred.Plain
		for _, x := range src {
			count += bit(plain(x))
		}
		return count
	}
	flags := scratch.Borrow[bool](nil, len(src))
	defer flags.Return()
	Map(pred, flags.Data, src)
	return bytes.Count(raw.Slice[byte](flags.Data), []byte{1})
}

// Find returns the first index for which pred is want, or -1. Past it, pred is not seen to be called.
func Find[T any](pred Func[func(T) bool], src []T, want bool) int {
	done := 0
	if vectors, has := avx2[vectorMap[T, bool]](pred); has { // which has no effect, and cannot panic
		flags := scratch.Borrow[bool](nil, len(src))
		defer flags.Return()
		done = vectors.MapAVX2(flags.Data, src)
		if i := bytes.IndexByte(raw.Slice[byte](flags.Data[:done]), byte(bit(want))); i >= 0 {
			return i
		}
	}
	if loops, has := Loops[interface{ Find(src []T, want bool) int }](pred); has {
		if i := loops.Find(src[done:], want); i >= 0 {
			return done + i
		}
		return -1
	}
	plain := pred.Plain
	for i, x := range src {
		if plain(x) == want {
			return i
		}
	}
	return -1
}

// Mismatch returns the first index at which a and b are not equal, or -1.
func Mismatch[A, B any](equal Func[func(A, B) bool], a []A, b []B) int {
	if loops, has := Loops[interface {
		Find2(a []A, b []B, want bool) int
	}](equal); has {
		return loops.Find2(a, b, false)
	}
	plain, b := equal.Plain, b[:len(a)]
	for i, x := range a {
		if !plain(x, b[i]) {
			return i
		}
	}
	return -1
}

// Select calls f on len(dst) indices from lo, packs the values that it keeps into dst, and returns their number.
func Select[T any](f Func[func(int) (T, bool)], dst []T, lo int) (kept int) {
	if loops, has := Loops[interface{ Select(dst []T, lo int) int }](f); has {
		return loops.Select(dst, lo)
	}
	plain := f.Plain
	for i := range dst {
		value, keep := plain(lo + i)
		dst[kept] = value
		kept += bit(keep)
	}
	return kept
}
