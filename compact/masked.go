package compact

import (
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/masked"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Masked is [Flagged] for the elements that have a one in mask, which has a row for each.
func Masked[T any](p policy.Policy, dst, src []T, mask column.Bitmap) ([]T, error) {
	const fn = "compact.Masked"
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)),
		masked.CheckInput(p, fn, "mask", mask, "src", len(src), check.Room(dst, len(src))),
	); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		if err := checkInPlace(fn, dst, src); err != nil {
			return nil, err
		}
		return maskedOnGPU(p, fn, dst, backend.Slice("src", src), mask)
	}
	return compact(p, jobs.Builtin[T](fn, len(src)), dst, src, byMask(mask), true)
}

// IndicesMasked is [Indices] of the ones in mask.
func IndicesMasked[I op.Integer](p policy.Policy, dst []I, mask column.Bitmap) ([]I, error) {
	const fn = "compact.IndicesMasked"
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst)),
		masked.CheckInput(p, fn, "mask", mask, "mask", mask.Len, check.Room(dst, max(mask.Len, 0))),
		check.Fits[I](fn, "dst", max(mask.Len-1, 0)),
	); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return maskedOnGPU(p, fn, dst, backend.Indices[I](mask.Len), mask)
	}
	return jobs.Indices(p, jobs.Builtin[I](fn, mask.Len), dst, 0, masked.Flags(mask))
}

type byMask column.Bitmap

func (s byMask) flags(buffer []bool, lo int) []bool { return masks.Flags(buffer, column.Bitmap(s), lo) }
