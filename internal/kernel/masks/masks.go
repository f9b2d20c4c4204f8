// Package masks holds the tile loops on bitmaps. Each reads and writes only the
// bytes that hold its own rows, so that tiles can work side by side in place.
package masks

//go:generate go run -C ../../gen ./primitives -pkg masks -out ../kernel/masks/vectors_amd64.s -stubs ../kernel/masks/vectors_amd64.go

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/raw"
)

var (
	order = binary.LittleEndian
	ones  = bytes.Repeat([]byte{0xFF}, 256)
)

// ByteLen returns how many bytes hold n bits.
func ByteLen(n int) int { return int((uint(n) + 7) / 8) }

// Used returns the bytes that hold the rows of b.
func Used(b column.Bitmap) []byte {
	if b.Bytes == nil || b.Len == 0 {
		return nil
	}
	return b.Bytes[b.Offset/8 : ByteLen(b.Offset+b.Len)]
}

// Aligned returns the rows [lo, hi) of b from bit 0 on. It may build them in buffer,
// which has room for them. Bits past the last row are unspecified.
func Aligned(buffer []byte, b column.Bitmap, lo, hi int) []byte {
	dst := buffer[:ByteLen(hi-lo)]
	if b.Bytes == nil {
		for filled := 0; filled < len(dst); {
			filled += copy(dst[filled:], ones)
		}
		return dst
	}
	src, shift := b.Bytes[uint(b.Offset+lo)/8:ByteLen(b.Offset+hi)], uint(b.Offset+lo)%8
	if shift == 0 {
		return src
	}
	i := 0
	for ; i+8 < len(src); i += 8 {
		order.PutUint64(dst[i:], order.Uint64(src[i:])>>shift|uint64(src[i+8])<<(64-shift))
	}
	for ; i < len(dst); i++ {
		if dst[i] = src[i] >> shift; i+1 < len(src) {
			dst[i] |= src[i+1] << (8 - shift)
		}
	}
	return dst
}

// Store sets the rows [lo, hi) of b from aligned bits. They start on a byte of b, or lie within one.
func Store(b column.Bitmap, lo, hi int, aligned []byte) {
	dst, whole := Used(b.Slice(lo, hi)), (hi-lo)/8
	copy(dst, aligned[:whole])
	if rest, shift := (hi-lo)%8, (b.Offset+lo)%8; rest > 0 {
		own := byte(1<<rest-1) << shift
		dst[whole] = dst[whole]&^own | aligned[whole]<<shift&own
	}
}

// Count returns the number of ones in b.
func Count(b column.Bitmap) int {
	used := Used(b)
	if used == nil {
		return b.Len
	}
	before, last := used[0]&(1<<(b.Offset%8)-1), (b.Offset+b.Len-1)%8
	n := -bits.OnesCount8(before) - bits.OnesCount8(used[len(used)-1]>>last>>1)
	for ; len(used) >= 8; used = used[8:] {
		n += bits.OnesCount64(order.Uint64(used))
	}
	for _, eight := range used {
		n += bits.OnesCount8(eight)
	}
	return n
}

// eightFlags has the bools for each byte of a bitmap.
var eightFlags = func() (table [256][8]bool) {
	for eight := range table {
		for i := range 8 {
			table[eight][i] = eight>>i&1 != 0
		}
	}
	return table
}()

// Flags sets flags from the rows of b from lo on, and returns it.
func Flags(flags []bool, b column.Bitmap, lo int) []bool {
	var buffer [128]byte
	for rest := flags; len(rest) > 0; {
		n := min(len(rest), 8*len(buffer))
		aligned, eights := Aligned(buffer[:], b, lo, lo+n), raw.Slice[[8]bool](rest[:n])
		for i, eight := range aligned[:len(eights)] {
			eights[i] = eightFlags[eight]
		}
		if n%8 != 0 {
			copy(rest[n&^7:n], eightFlags[aligned[n/8]][:])
		}
		rest, lo = rest[n:], lo+n
	}
	return flags
}

// Pack sets aligned bits from flags.
func Pack(aligned []byte, flags []bool) {
	const gather = 0x0102040810204080 // moves the low bit of each byte into the top byte
	eights := raw.Slice[[8]byte](flags)
	for i := range aligned[:len(eights)] {
		aligned[i] = byte(order.Uint64(eights[i][:]) * gather >> 56)
	}
	if len(flags)%8 != 0 {
		var last [8]byte
		copy(last[:], raw.Slice[byte](flags[len(flags)&^7:]))
		aligned[len(eights)] = byte(order.Uint64(last[:]) * gather >> 56)
	}
}

// A Logic is a function of two bits, a&b&Both ^ a&A ^ b&B, whose terms are all ones or all zeros.
type Logic struct{ Both, A, B uint64 }

const allBits = ^uint64(0)

// These are the usual operations. First gives a.
var (
	And    = Logic{Both: allBits}
	Or     = Logic{Both: allBits, A: allBits, B: allBits}
	Xor    = Logic{A: allBits, B: allBits}
	AndNot = Logic{Both: allBits, A: allBits}
	First  = Logic{A: allBits}
)

// Apply sets dst from a and b, which are as long.
func (l Logic) Apply(dst, a, b []byte) {
	apply := func(x, y uint64) uint64 { return x&y&l.Both ^ x&l.A ^ y&l.B }
	words, x, y := raw.Slice[uint64](dst), raw.Slice[uint64](a), raw.Slice[uint64](b)
	for i := range words {
		words[i] = apply(x[i], y[i])
	}
	for i := 8 * len(words); i < len(dst); i++ {
		dst[i] = byte(apply(uint64(a[i]), uint64(b[i])))
	}
}
