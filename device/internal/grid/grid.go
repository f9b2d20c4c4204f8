// Package grid is the arithmetic of a launch's indices: sizes in three
// dimensions, and masks of a warp's lanes.
package grid

import (
	"fmt"
	"iter"
	"math/bits"
)

// WarpSize is the number of lanes in a warp.
const WarpSize = 32

// A Dim is a size or an index in three dimensions. A size has no zero Y or Z.
type Dim struct{ X, Y, Z int }

// String returns "(X, Y, Z)".
func (d Dim) String() string { return fmt.Sprintf("(%d, %d, %d)", d.X, d.Y, d.Z) }

// Volume returns the number of points in the size d.
func (d Dim) Volume() int { return d.X * d.Y * d.Z }

// Point returns the i-th index in the size d, with X varying fastest.
func (d Dim) Point(i int) Dim {
	if i < d.X {
		return Dim{X: i}
	}
	return Dim{i % d.X, i / d.X % d.Y, i / d.X / d.Y}
}

// Lanes yields the lanes that a mask names, lowest first.
func Lanes(mask uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for left := mask; left != 0 && yield(bits.TrailingZeros32(left)); {
			left &= left - 1
		}
	}
}

// LanesBelow returns the mask of the lanes less than n, which may be any number.
func LanesBelow(n int) uint32 { return uint32(uint64(1)<<min(max(n, 0), WarpSize) - 1) }
