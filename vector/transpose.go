package vector

import (
	"math"
	"math/bits"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Transpose copies the row-major matrix src, of the given shape, to dst with
// its rows as columns. The two do not overlap.
func Transpose[T any](p policy.Policy, dst, src []T, rows, cols int) error {
	const fn = "vector.Transpose"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return err
	}
	if high, low := bits.Mul(uint(rows), uint(cols)); min(rows, cols) < 0 || high != 0 || low != uint(len(src)) {
		return check.Invalid(fn, "rows is %d and cols is %d, but len(src) is %d", rows, cols, len(src))
	}
	if err := check.Apart(fn, dst, src); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Transpose(backend.Named("dst", dst), backend.Named("src", src), rows, cols)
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
