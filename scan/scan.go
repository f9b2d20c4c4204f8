// Package scan computes running results, or prefix sums, most of them in one pass.
//
// Unless a function says otherwise, dst has the length of src, and may be src itself; any other
// overlap is refused. The work is O(n), and scratch memory is a few elements for
// each tile. An [op.Func] is called about twice for each element.
//
// A running float sum of non-negative elements never decreases, and in float32
// is within 1e-4 of the exact sum at any length.
package scan

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Inclusive sets dst[i] to src[0] through src[i], combined by o.
func Inclusive[T any](p policy.Policy, dst, src []T, o op.Op[T]) error {
	const fn = "scan.Inclusive"
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	_, err := plain(fn, dst, src, o).run(p)
	return err
}

// Exclusive sets dst[i] to init and src[0] through src[i-1], combined by o. The
// total combines init and all of src.
func Exclusive[T any](p policy.Policy, dst, src []T, init T, o op.Op[T]) (total T, err error) {
	const fn = "scan.Exclusive"
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return total, err
	}
	return plain(fn, dst, src, o).from(init).run(p)
}

// TransformInclusive is [Inclusive] on f of each element, with no temporary
// slice. f is called once for each element, and the sums are made in U.
func TransformInclusive[T, U any](p policy.Policy, dst []U, src []T, f func(T) U, o op.Op[U]) error {
	_, err := runTransformed(p, plain("scan.TransformInclusive", dst, dst, o), src, f)
	return err
}

// TransformExclusive is [Exclusive] on f of each element, with no temporary
// slice. f is called once for each element, and the sums are made in U.
func TransformExclusive[T, U any](p policy.Policy, dst []U, src []T, f func(T) U, init U, o op.Op[U]) (total U, err error) {
	return runTransformed(p, plain("scan.TransformExclusive", dst, dst, o).from(init), src, f)
}

// runTransformed scans f of each element of src.
func runTransformed[T, U any](p policy.Policy, s scanner[noKey, U], src []T, f func(T) U) (total U, err error) {
	if err := check.First(
		check.Elementwise(s.name, s.dst, "src", src),
		check.NotNil(s.name, "f", f == nil),
		jobs.Reach(p, s.name, jobs.Slice("src", src), jobs.Func("f", f)),
	); err != nil {
		return total, err
	}
	if p.IsGPU() {
		return s.runOnGPU(p, backend.Map("src", src, "f", f), backend.Source{})
	}
	s.fill = callback.Mapper(src, f)
	return s.run(p)
}
