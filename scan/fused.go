package scan

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// InclusiveFromIndex is [Inclusive] on f(0) to f(len(dst)-1), with no temporary
// slice. f is called once for each index, and of dst may read only dst[i].
func InclusiveFromIndex[T any](p policy.Policy, dst []T, f func(i int) T, o op.Op[T]) error {
	_, err := runTabulated(p, filled("scan.InclusiveFromIndex", dst, callback.Tabulator(f), o), f)
	return err
}

// ExclusiveFromIndex is [Exclusive] on elements made as for [InclusiveFromIndex].
func ExclusiveFromIndex[T any](p policy.Policy, dst []T, f func(i int) T, init T, o op.Op[T]) (total T, err error) {
	return runTabulated(p, filled("scan.ExclusiveFromIndex", dst, callback.Tabulator(f), o).from(init), f)
}

// InclusiveFromTiles is [Inclusive] on elements that fill makes a tile at a
// time: it sets each tile[i] to element lo+i. The loop is the caller's own, so
// its arithmetic is inlined. tile is a part of dst, and fill may read no other.
func InclusiveFromTiles[T any](p policy.Policy, dst []T, fill func(tile []T, lo int), o op.Op[T]) error {
	_, err := runFilled(p, filled("scan.InclusiveFromTiles", dst, fill, o), "fill")
	return err
}

// ExclusiveFromTiles is [Exclusive] on elements made as for [InclusiveFromTiles].
func ExclusiveFromTiles[T any](p policy.Policy, dst []T, fill func(tile []T, lo int), init T, o op.Op[T]) (total T, err error) {
	return runFilled(p, filled("scan.ExclusiveFromTiles", dst, fill, o).from(init), "fill")
}

func runTabulated[T any](p policy.Policy, s scanner[noKey, T], f func(i int) T) (total T, err error) {
	if err := jobs.Reach(p, s.name, jobs.Func("f", f)); err != nil {
		return total, err
	}
	if p.IsGPU() && f != nil {
		return s.runOnGPU(p, backend.Tabulate(len(s.dst), "f", f), backend.Source{})
	}
	return runFilled(p, s, "f")
}

func runFilled[T any](p policy.Policy, s scanner[noKey, T], name string) (total T, err error) {
	if err := check.NotNil(s.name, name, s.fill == nil); err != nil {
		return total, err
	}
	return s.run(p)
}
