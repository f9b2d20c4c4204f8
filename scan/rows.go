package scan

import (
	"reflect"
	"slices"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/segments"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// InclusiveRows is [Inclusive] within each row of a row-major matrix with the given number of columns.
func InclusiveRows[T any](p policy.Policy, dst, src []T, cols int, o op.Op[T]) error {
	return runRows(p, plain("scan.InclusiveRows", dst, src, o), cols)
}

// ExclusiveRows is [Exclusive] within each row of a row-major matrix with the
// given number of columns, each starting from init.
func ExclusiveRows[T any](p policy.Policy, dst, src []T, cols int, init T, o op.Op[T]) error {
	return runRows(p, plain("scan.ExclusiveRows", dst, src, o).from(init), cols)
}

func runRows[T any](p policy.Policy, s scanner[noKey, T], cols int) error {
	if cols < 0 || len(s.src) > 0 && (cols == 0 || len(s.src)%cols != 0) {
		return check.Invalid(s.name, "len(src) is %d, which is not a whole number of rows when cols is %d", len(s.src), cols)
	}
	if err := check.Elementwise(s.name, s.dst, "src", s.src); err != nil {
		return err
	}
	s.mark = func(heads []bool, lo int) {
		for i := (cols - lo%cols) % cols; i < len(heads); i += cols {
			heads[i] = true
		}
	}
	_, err := s.run(p)
	return err
}

// InclusiveByOffsets is [Inclusive] within each segment src[offsets[i]:offsets[i+1]].
// offsets rises from 0 to len(src).
func InclusiveByOffsets[T any, I op.Integer](p policy.Policy, dst, src []T, offsets []I, o op.Op[T]) error {
	return runOffsets(p, plain("scan.InclusiveByOffsets", dst, src, o), offsets)
}

// ExclusiveByOffsets is [Exclusive] within each segment src[offsets[i]:offsets[i+1]],
// each starting from init. offsets rises from 0 to len(src).
func ExclusiveByOffsets[T any, I op.Integer](p policy.Policy, dst, src []T, offsets []I, init T, o op.Op[T]) error {
	return runOffsets(p, plain("scan.ExclusiveByOffsets", dst, src, o).from(init), offsets)
}

func runOffsets[T any, I op.Integer](p policy.Policy, s scanner[noKey, T], offsets []I) error {
	if err := check.First(
		check.Elementwise(s.name, s.dst, "src", s.src),
		check.Disjoint(s.name, "dst", s.dst, "offsets", offsets),
	); err != nil {
		return err
	}
	if err := segments.CheckOffsets(p, s.name, offsets, "src", len(s.src)); err != nil {
		return err
	}
	s.mark = func(heads []bool, lo int) {
		first, _ := slices.BinarySearch(offsets, I(lo))
		for i := first; int(offsets[i])-lo < len(heads); i++ {
			heads[int(offsets[i])-lo] = true
		}
	}
	_, err := s.run(p)
	return err
}

// SummedArea sets each element of the row-major matrix dst to the sum of the
// elements of src above and to the left of it, itself included. Integers wrap,
// so the sum of a rectangle is right whenever it fits.
func SummedArea[T op.Real](p policy.Policy, dst, src []T, cols int) error {
	const fn, narrowest = "scan.SummedArea", 128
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
