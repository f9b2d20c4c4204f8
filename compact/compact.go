// Package compact selects, splits and repeats elements, keeping their order.
//
// A result of unknown length is returned as by append(dst[:0], ...): nil works,
// the length of dst is ignored, and nothing past the result is touched. The
// work is O(n).
package compact

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Flagged returns the elements of src for which keep is true. With src[:0] as
// dst it works in place. If cap(dst) < len(src), it counts the flags first.
func Flagged[T any](p policy.Policy, dst, src []T, keep []bool) ([]T, error) {
	const fn = "compact.Flagged"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("keep", keep)); err != nil {
		return nil, err
	}
	if err := checkFlags(fn, dst, src, "keep", keep); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return filterOnGPU(p, fn, dst, src, backend.Slice("keep", keep))
	}
	return compact(p, jobs.Builtin[T](fn, len(src)), dst, src, byFlags(keep), true)
}

// If returns the elements of src for which keep, called once for each, is true.
// With src[:0] as dst it works in place. It takes at most a byte of scratch
// memory for each element.
func If[T any](p policy.Policy, dst, src []T, keep func(T) bool) ([]T, error) {
	const fn = "compact.If"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("keep", keep)); err != nil {
		return nil, err
	}
	if err := check.NotNil(fn, "keep", keep == nil); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return filterOnGPU(p, fn, dst, src, backend.Map("src", src, "keep", keep))
	}
	return compactByCallback(p, fn, dst, src, byPredicate[T]{src, callback.Of(keep), true})
}

// Where is [If] for a built-in comparison, which is several times faster than a callback.
// If cap(dst) < len(src), it counts the elements that pass first.
func Where[T op.Real](p policy.Policy, dst, src []T, test op.Test[T]) ([]T, error) {
	const fn = "compact.Where"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return nil, err
	}
	selected := byTest[T]{src, kernel.Interval[T](test)}
	if err := selected.test.Check(fn); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return filterOnGPU(p, fn, dst, src, backend.Passing(src, selected.test))
	}
	return packer[T, byTest[T]]{src, selected, selected.test.Filter()}.compact(p, jobs.Builtin[T](fn, len(src)), dst, true)
}

// Remove returns the elements of src that are not == value. With src[:0] as dst it works in place.
func Remove[T comparable](p policy.Policy, dst, src []T, value T) ([]T, error) {
	const fn = "compact.Remove"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return selectOnGPU(fn, dst, src, func(out backend.Output, in backend.Array) error {
			return backend.To(p, fn).Remove(out, in, backend.BytesOf(value))
		})
	}
	return compact(p, jobs.Builtin[T](fn, len(src)), dst, src, allBut[T]{src, value}, raw.IsPlainComparable[T]())
}

// RemoveIf is [If] for the elements that drop is false for.
func RemoveIf[T any](p policy.Policy, dst, src []T, drop func(T) bool) ([]T, error) {
	const fn = "compact.RemoveIf"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("drop", drop)); err != nil {
		return nil, err
	}
	if err := check.NotNil(fn, "drop", drop == nil); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return filterOnGPU(p, fn, dst, src, backend.Map("src", src, "drop", drop).Not())
	}
	return compactByCallback(p, fn, dst, src, byPredicate[T]{src, callback.Of(drop), false})
}

// RemoveFlagged is [Flagged] for the elements that drop is false for.
func RemoveFlagged[T any](p policy.Policy, dst, src []T, drop []bool) ([]T, error) {
	const fn = "compact.RemoveFlagged"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Slice("drop", drop)); err != nil {
		return nil, err
	}
	if err := checkFlags(fn, dst, src, "drop", drop); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return selectOnGPU(fn, dst, src, func(out backend.Output, in backend.Array) error {
			return backend.To(p, fn).RemoveFlagged(out, in, backend.Named("drop", drop))
		})
	}
	return compact(p, jobs.Builtin[T](fn, len(src)), dst, src, byFalseFlags(drop), true)
}

// Unique returns the first element of each run of neighbours that are ==. With
// src[:0] as dst it works in place. If cap(dst) < len(src), it counts the runs first.
func Unique[T comparable](p policy.Policy, dst, src []T) ([]T, error) {
	const fn = "compact.Unique"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return filterOnGPU(p, fn, dst, src, backend.RunsOf("src", src, kernel.EqualRuns[T]{}))
	}
	return compact(p, jobs.Builtin[T](fn, len(src)), dst, src, byRuns[T]{src, kernel.EqualRuns[T]{}}, raw.IsPlainComparable[T]())
}

// UniqueFunc is [Unique] with runs of neighbours for which equal, given the
// earlier one first and called once for each pair, is true.
func UniqueFunc[T any](p policy.Policy, dst, src []T, equal func(a, b T) bool) ([]T, error) {
	const fn = "compact.UniqueFunc"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("equal", equal)); err != nil {
		return nil, err
	}
	if err := check.NotNil(fn, "equal", equal == nil); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return filterOnGPU(p, fn, dst, src, backend.RunsOf("src", src, kernel.FuncRuns(equal)))
	}
	return compactByCallback(p, fn, dst, src, byRuns[T]{src, kernel.FuncRuns(equal)})
}

// compactByCallback asks the selector once for each element.
func compactByCallback[T any, S selector](p policy.Policy, fn string, dst, src []T, s S) ([]T, error) {
	if err := checkInPlace(fn, dst, src); err != nil {
		return nil, err
	}
	job := jobs.Callback[T](fn, len(src))
	if cap(dst) >= len(src) && job.TileSize == tiling.SizeFor[T]() {
		return compact(p, job, dst, src, s, false)
	}
	// Keep the answers: the result must be counted before it is written, or the
	// tiles are too short to be worth chaining.
	flags := policy.Borrow[bool](p, len(src))
	defer flags.Return()
	if err := answers(p, job, flags.Data, s); err != nil {
		return nil, err
	}
	return compact(p, jobs.Builtin[T](fn, len(src)), dst, src, byFlags(flags.Data), true)
}

// answers sets dst to all the flags of a selector that builds them.
func answers[S selector](p policy.Policy, job policy.Job, dst []bool, s S) error {
	return p.Run(job, func(t policy.Tile) { s.flags(dst[t.Lo:t.Hi], t.Lo) })
}

func checkInPlace[T any](fn string, dst, src []T) error {
	return check.InPlaceOrDisjoint(fn, "dst", check.Room(dst, len(src)), "src", src)
}

func checkFlags[T any](fn string, dst, src []T, name string, flags []bool) error {
	return check.First(check.SameLen(fn, name, flags, "src", src), check.Disjoint(fn, "dst", check.Room(dst, len(src)), name, flags))
}
