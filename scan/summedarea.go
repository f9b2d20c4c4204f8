package scan

import (
	"reflect"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// SummedArea sets each element of the row-major matrix dst to the sum of the
// elements of src above and to the left of it, itself included. Integers wrap,
// so the sum of a rectangle is right whenever it fits.
func SummedArea[T op.Real](p policy.Policy, dst, src []T, cols int) error {
	const fn, narrowest = "scan.SummedArea", 128
	if p.IsGPU() {
		if err := checkRows(fn, dst, src, cols); err != nil {
			return err
		}
		return backend.To(p, fn).SummedArea(backend.Named("dst", dst), backend.Named("src", src), cols)
	}
	if err := runRows(p, plain(fn, dst, src, op.Sum[T]()), cols); err != nil || len(src) == 0 {
		return err
	}
	// A tile is a strip of whole columns, so it watches the context itself.
	rows, ctx := len(dst)/cols, p.Context()
	width := min(max(tiling.Count(cols, 2*p.Workers()), narrowest), tiling.Size())
	batch := tiling.Count(tiling.Size(), min(width, cols))
	return p.Run(policy.Job{Name: fn, N: cols, TileSize: width, MinPerWorker: tiling.MinPerWorker() / rows}, func(t policy.Tile) {
		var wide policy.Loan[float64] // running sums, where float32 would drift
		if raw.KindOf[T]() == reflect.Float32 {
			wide = policy.Borrow[float64](p, t.Hi-t.Lo)
			defer wide.Return()
			for i := range wide.Data {
				wide.Data[i] = float64(dst[t.Lo+i])
			}
		}
		for r := 1; r < rows && ctx.Err() == nil; r += batch {
			addRowsAbove(dst[(r-1)*cols+t.Lo:], cols, t.Hi-t.Lo, min(batch, rows-r), wide.Data)
		}
	})
}

// addRowsAbove adds to each of the rows after the strip's first the row above it.
func addRowsAbove[T op.Real](strip []T, stride, width, rows int, wide []float64) {
	const shortestVector = 32
	for ; rows > 0; rows, strip = rows-1, strip[stride:] {
		above, row := strip[:width], strip[stride:][:width]
		switch {
		case wide != nil:
			for i, x := range row[:len(wide)] {
				wide[i] += float64(x)
				row[i] = T(wide[i])
			}
		case width >= shortestVector:
			kernel.Axpy(row, above, 1)
		default:
			for i, x := range above {
				row[i] += x
			}
		}
	}
}
