package mma

import (
	"math/bits"

	"github.com/godpp/godpp/device"
)

const (
	// PackedSize is the side of the matrix that a warp's [Sums] make up.
	PackedSize = 8
	// PackedWords is the number of words in a row of A, or a column of B, whose elements are under a byte.
	PackedWords = 4
)

// Packed is one lane's part of 8 lines of 128 bits, which are the rows of A or
// the columns of B: lane l has word l%4 of line l/4. Low bits come first.
type Packed uint32

// LoadPacked returns the thread's part of the lines that start stride words apart, from src[0].
func LoadPacked(t *device.Thread, src []uint32, stride int) Packed {
	const fn = "mma.LoadPacked"
	return together(t, fn, 0, func(lanes []Packed) {
		checkExtent(t, fn, PackedSize, PackedWords, len(src), stride)
		for l := range lanes {
			lanes[l] = Packed(src[l/PackedWords*stride+l%PackedWords])
		}
	})
}

// Sums is one lane's part of an 8 x 8 accumulator: lane l has row l/4, from
// column 2*(l%4). The zero value is zeros.
type Sums [2]int32

// LoadSums returns the thread's part of the matrix that starts at src[0].
func LoadSums(t *device.Thread, src []int32, stride int, layout Layout) Sums {
	const fn = "mma.LoadSums"
	return together(t, fn, Sums{}, func(lanes []Sums) {
		down, across := steps(t, fn, PackedSize, len(src), stride, layout)
		for i := range PackedSize * PackedSize {
			lanes[i/2][i%2] = src[i/PackedSize*down+i%PackedSize*across]
		}
	})
}

// StoreSums writes the matrix of the warp's parts from dst[0].
func StoreSums(t *device.Thread, dst []int32, stride int, layout Layout, s Sums) {
	const fn = "mma.StoreSums"
	together(t, fn, s, func(lanes []Sums) {
		down, across := steps(t, fn, PackedSize, len(dst), stride, layout)
		for i := range PackedSize * PackedSize {
			dst[i/PackedSize*down+i%PackedSize*across] = lanes[i/2][i%2]
		}
	})
}

// MulAddInt4 returns the thread's part of A*B + C, for elements from -8 to 7.
func MulAddInt4(t *device.Thread, a, b Packed, c Sums) Sums {
	return packedProduct(t, "mma.MulAddInt4", a, b, c, func(x, y Packed) (dot int32) {
		for shift := 0; shift < 32; shift += 4 {
			dot += (int32(x<<shift) >> 28) * (int32(y<<shift) >> 28)
		}
		return dot
	})
}

// MulAddUint4 returns the thread's part of A*B + C, for elements from 0 to 15.
func MulAddUint4(t *device.Thread, a, b Packed, c Sums) Sums {
	return packedProduct(t, "mma.MulAddUint4", a, b, c, func(x, y Packed) (dot int32) {
		for shift := 0; shift < 32; shift += 4 {
			dot += int32((x >> shift & 15) * (y >> shift & 15))
		}
		return dot
	})
}

// XorPopcount returns the thread's part of C plus, at (i, j), the number of bits
// in which row i of A differs from column j of B.
func XorPopcount(t *device.Thread, a, b Packed, c Sums) Sums {
	return packedProduct(t, "mma.XorPopcount", a, b, c, func(x, y Packed) int32 { return int32(bits.OnesCount32(uint32(x ^ y))) })
}

func packedProduct(t *device.Thread, fn string, a, b Packed, c Sums, dot func(x, y Packed) int32) Sums {
	return product(t, fn, a, b, c, func(lanes []operands[Packed, Sums]) {
		for i := range PackedSize {
			for j := range PackedSize {
				sum := &lanes[i*PackedWords+j/2].c[j%2]
				for w := range PackedWords {
					*sum += dot(lanes[i*PackedWords+w].a, lanes[j*PackedWords+w].b)
				}
			}
		}
	})
}
