package scan

import (
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// InclusiveByOffsets is [Inclusive] within each segment src[offsets[i]:offsets[i+1]].
// offsets rises to len(src), and dst is not written before offsets[0].
func InclusiveByOffsets[T any, I op.Integer](p policy.Policy, dst, src []T, offsets []I, o op.Op[T]) error {
	return runOffsets(p, plain("scan.InclusiveByOffsets", dst, src, o), offsets)
}

// ExclusiveByOffsets is [Exclusive] within each segment src[offsets[i]:offsets[i+1]],
// each starting from init. offsets is as for [InclusiveByOffsets].
func ExclusiveByOffsets[T any, I op.Integer](p policy.Policy, dst, src []T, offsets []I, init T, o op.Op[T]) error {
	return runOffsets(p, plain("scan.ExclusiveByOffsets", dst, src, o).from(init), offsets)
}

func runOffsets[T any, I op.Integer](p policy.Policy, s scanner[noKey, T], offsets []I) error {
	if err := check.First(
		check.Elementwise(s.name, s.dst, "src", s.src),
		check.Disjoint(s.name, "dst", s.dst, "offsets", offsets),
		jobs.Reach(p, s.name, jobs.Slice("offsets", offsets)),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return s.segmentsOnGPU(p, backend.SegmentsOf(len(s.src), offsets))
	}
	if err := segments.CheckOffsets(p, s.name, offsets, "src", len(s.src)); err != nil {
		return err
	}
	start := int(offsets[0])
	s.dst, s.src = s.dst[start:], s.src[start:]
	s.mark = func(heads []bool, lo int) {
		const manyEmpty = 256 // segments in a row, which a search skips faster than the loop
		lo += start
		first, _ := slices.BinarySearch(offsets, I(lo))
		for i := first; int(offsets[i])-lo < len(heads); i++ {
			heads[int(offsets[i])-lo] = true
			if i%manyEmpty == 0 && i+manyEmpty < len(offsets) && offsets[i+manyEmpty] == offsets[i] {
				next, _ := slices.BinarySearch(offsets, offsets[i]+1)
				i = next - 1
			}
		}
	}
	_, err := s.run(p)
	return err
}
