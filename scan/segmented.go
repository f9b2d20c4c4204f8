package scan

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// SegmentedInclusive is [Inclusive] within each segment. A segment starts at
// element 0, and wherever heads is true.
func SegmentedInclusive[T any](p policy.Policy, dst, src []T, heads []bool, o op.Op[T]) error {
	s := plain("scan.SegmentedInclusive", dst, src, o)
	s.heads = heads
	return runSegments(p, s, "heads", heads, nil)
}

// SegmentedExclusive is [Exclusive] within each segment, each starting from
// init. A segment starts at element 0, and wherever heads is true.
func SegmentedExclusive[T any](p policy.Policy, dst, src []T, heads []bool, init T, o op.Op[T]) error {
	s := plain("scan.SegmentedExclusive", dst, src, o).from(init)
	s.heads = heads
	return runSegments(p, s, "heads", heads, nil)
}

// InclusiveByKey is [Inclusive] within each run of neighbouring keys that are ==.
func InclusiveByKey[K comparable, T any](p policy.Policy, dst []T, keys []K, src []T, o op.Op[T]) error {
	return runSegments(p, keyed("scan.InclusiveByKey", dst, keys, src, o), "keys", keys, kernel.EqualRuns[K]{})
}

// ExclusiveByKey is [Exclusive] within each run of neighbouring keys that are
// ==, each starting from init.
func ExclusiveByKey[K comparable, T any](p policy.Policy, dst []T, keys []K, src []T, init T, o op.Op[T]) error {
	return runSegments(p, keyed("scan.ExclusiveByKey", dst, keys, src, o).from(init), "keys", keys, kernel.EqualRuns[K]{})
}

// InclusiveByKeyFunc is [InclusiveByKey] with runs of neighbours for which
// equal, given the earlier key first and called once for each pair, is true.
func InclusiveByKeyFunc[K, T any](p policy.Policy, dst []T, keys []K, src []T, equal func(a, b K) bool, o op.Op[T]) error {
	return runByEquality(p, plain("scan.InclusiveByKeyFunc", dst, src, o), keys, equal)
}

// ExclusiveByKeyFunc is [ExclusiveByKey] with runs as for [InclusiveByKeyFunc].
func ExclusiveByKeyFunc[K, T any](p policy.Policy, dst []T, keys []K, src []T, init T, equal func(a, b K) bool, o op.Op[T]) error {
	return runByEquality(p, plain("scan.ExclusiveByKeyFunc", dst, src, o).from(init), keys, equal)
}

func runByEquality[K, T any](p policy.Policy, s scanner[noKey, T], keys []K, equal func(a, b K) bool) error {
	if err := check.NotNil(s.name, "equal", equal == nil); err != nil {
		return err
	}
	runs := kernel.FuncRuns(equal)
	s.mark, s.markCallsBack = func(heads []bool, lo int) { runs.MarkHeads(heads, keys, lo) }, true
	return runSegments(p, s, "keys", keys, runs)
}

// runSegments checks and runs a scan whose segments are given by marks, which are heads if runs is nil.
func runSegments[K comparable, T, M any](p policy.Policy, s scanner[K, T], name string, marks []M, runs kernel.Runs[M]) error {
	err := check.First(
		check.Elementwise(s.name, s.dst, "src", s.src),
		check.SameLen(s.name, name, marks, "src", s.src),
		check.Disjoint(s.name, "dst", s.dst, name, marks),
		jobs.Reach(p, s.name, jobs.Slice(name, marks), jobs.Func("equal", kernel.EqualityOf(runs))),
	)
	if err != nil {
		return err
	}
	if p.IsGPU() {
		return marksOnGPU(p, s, name, marks, runs)
	}
	_, err = s.run(p)
	return err
}
