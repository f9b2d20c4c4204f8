package vector

import (
	"math"
	"math/bits"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/policy"
)

// Reverse copies src to dst in reverse order. dst may be src.
func Reverse[T any](p policy.Policy, dst, src []T) error {
	const fn = "vector.Reverse"
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	if raw.SameStart(dst, src) {
		return mirror(p, fn, dst)
	}
	n := len(src)
	return p.Run(jobs.Builtin[T](fn, n), func(t policy.Tile) { kernel.Reverse(dst[t.Lo:t.Hi], src[n-t.Hi:n-t.Lo]) })
}

func mirror[T any](p policy.Policy, fn string, s []T) error {
	return p.Run(jobs.Builtin[T](fn, len(s)/2), func(t policy.Tile) { kernel.Mirror(s, t.Lo, t.Hi) })
}

// Rotate copies src to dst starting from src[first], and wrapping round. first
// is from 0 to len(src). dst may be src.
func Rotate[T any](p policy.Policy, dst, src []T, first int) error {
	const fn = "vector.Rotate"
	if first < 0 || first > len(src) {
		return check.Invalid(fn, "first is %d, outside 0 to len(src), which is %d", first, len(src))
	}
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	if !raw.SameStart(dst, src) {
		if err := copyTiles(p, fn, dst, src[first:]); err != nil {
			return err
		}
		return copyTiles(p, fn, dst[len(src)-first:], src[:first])
	}
	for _, part := range [][]T{dst[:first], dst[first:], dst} {
		if err := mirror(p, fn, part); err != nil {
			return err
		}
	}
	return nil
}

// Swap exchanges the elements of a and b, which have the same length and do not overlap.
func Swap[T any](p policy.Policy, a, b []T) error {
	const fn = "vector.Swap"
	if err := check.First(check.SameLen(fn, "a", a, "b", b), check.Disjoint(fn, "a", a, "b", b)); err != nil {
		return err
	}
	return p.Run(jobs.Builtin[T](fn, len(a)), func(t policy.Tile) {
		held := policy.Borrow[T](p, t.Hi-t.Lo)
		defer held.Return()
		copy(held.Data, a[t.Lo:])
		copy(a[t.Lo:t.Hi], b[t.Lo:])
		copy(b[t.Lo:], held.Data)
	})
}

// Transpose copies the row-major matrix src, of the given shape, to dst with
// its rows as columns. The two do not overlap.
func Transpose[T any](p policy.Policy, dst, src []T, rows, cols int) error {
	const fn = "vector.Transpose"
	if high, low := bits.Mul(uint(rows), uint(cols)); min(rows, cols) < 0 || high != 0 || low != uint(len(src)) {
		return check.Invalid(fn, "rows is %d and cols is %d, but len(src) is %d", rows, cols, len(src))
	}
	if err := check.Apart(fn, dst, src); err != nil {
		return err
	}
	// A tile is a block that is square if it can be, and is read in bands of a few rows.
	const band = 16
	area := tiling.SizeFor[T]()
	width := max(min(cols, max(int(math.Sqrt(float64(area))), area/max(rows, 1))), 1)
	height, across := max(area/width, 1), tiling.Count(cols, width)
	job := policy.Job{Name: fn, N: tiling.Count(rows, height) * across, TileSize: 1, MinPerWorker: tiling.TilesPerWorker}
	return p.Run(job, func(t policy.Tile) {
		top, left := t.Index/across*height, t.Index%across*width
		for r, bottom := top, min(top+height, rows); r < bottom; r += band {
			for c := left; c < min(left+width, cols); c++ {
				kernel.CopyStrided(dst[c*rows+r:], 1, src[r*cols+c:], cols, min(band, bottom-r))
			}
		}
	})
}
