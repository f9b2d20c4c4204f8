// Package compact selects, splits and repeats elements, keeping their order.
//
// A result of unknown length is returned as by append(dst[:0], ...): nil works,
// the length of dst is ignored, and nothing past the result is touched. The
// work is O(n).
package compact

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/policy"
)

// Flagged returns the elements of src for which keep is true. With src[:0] as
// dst it works in place. If cap(dst) < len(src), it counts the flags first.
func Flagged[T any](p policy.Policy, dst, src []T, keep []bool) ([]T, error) {
	const fn = "compact.Flagged"
	if err := check.First(
		check.SameLen(fn, "keep", keep, "src", src),
		check.Disjoint(fn, "dst", check.Room(dst, len(src)), "keep", keep),
	); err != nil {
		return nil, err
	}
	return compact(p, jobs.Builtin[T](fn, len(src)), dst, src, byFlags(keep), true)
}

// If returns the elements of src for which keep, called once for each, is true.
// With src[:0] as dst it works in place. It takes at most a byte of scratch
// memory for each element.
func If[T any](p policy.Policy, dst, src []T, keep func(T) bool) ([]T, error) {
	const fn = "compact.If"
	if err := check.First(check.NotNil(fn, "keep", keep == nil), checkInPlace(fn, dst, src)); err != nil {
		return nil, err
	}
	job := jobs.Callback[T](fn, len(src))
	selected := byPredicate[T]{src, keep}
	if cap(dst) >= len(src) && job.TileSize == tiling.SizeFor[T]() {
		return compact(p, job, dst, src, selected, false)
	}
	// Keep the answers: the result must be counted before it is written, or the
	// tiles are too short to be worth chaining.
	flags := policy.Borrow[bool](p, len(src))
	defer flags.Return()
	if err := p.Run(job, func(t policy.Tile) { selected.flags(flags.Data[t.Lo:t.Hi], t.Lo) }); err != nil {
		return nil, err
	}
	return compact(p, jobs.Builtin[T](fn, len(src)), dst, src, byFlags(flags.Data), true)
}

// Unique returns the first element of each run of neighbours that are ==. With
// src[:0] as dst it works in place. If cap(dst) < len(src), it counts the runs first.
func Unique[T comparable](p policy.Policy, dst, src []T) ([]T, error) {
	return compact(p, jobs.Builtin[T]("compact.Unique", len(src)), dst, src, byRuns[T](src), raw.IsPlainComparable[T]())
}

func checkInPlace[T any](fn string, dst, src []T) error {
	return check.InPlaceOrDisjoint(fn, "dst", check.Room(dst, len(src)), "src", src)
}

// A selector says which elements to keep.
type selector interface {
	// flags returns the flags of len(buffer) elements from lo on. It may build them in buffer.
	flags(buffer []bool, lo int) []bool
}

type byFlags []bool

func (s byFlags) flags(buffer []bool, lo int) []bool { return s[lo:][:len(buffer)] }

type byRuns[T comparable] []T

func (s byRuns[T]) flags(buffer []bool, lo int) []bool {
	kernel.MarkHeads(buffer, s, lo)
	return buffer
}

type byPredicate[T any] struct {
	src  []T
	keep func(T) bool
}

func (s byPredicate[T]) flags(buffer []bool, lo int) []bool {
	for i, x := range s.src[lo:][:len(buffer)] {
		buffer[i] = s.keep(x)
	}
	return buffer
}
