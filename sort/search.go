package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// LowerBound sets dst[i] to the first place in sorted at which queries[i] could
// be inserted. dst is as long as queries and overlaps neither input, and I must
// hold len(sorted). The queries may be in any order, and each costs
// O(log len(sorted)).
//
// An unsorted table is an error. All of it is checked if it has at most 256 keys, or
// no more than the searches take steps. A few queries of a long table cannot pay for
// that. They check 16 evenly spaced keys and the four around each answer, which finds
// any one key that has led a search astray. [IsSorted] checks them all.
func LowerBound[I op.Integer, K cmp.Ordered](p policy.Policy, dst []I, sorted, queries []K) error {
	return bounds(p, "sort.LowerBound", dst, sorted, queries, false)
}

// UpperBound is [LowerBound] for the last such place.
func UpperBound[I op.Integer, K cmp.Ordered](p policy.Policy, dst []I, sorted, queries []K) error {
	return bounds(p, "sort.UpperBound", dst, sorted, queries, true)
}

// Contains sets dst[i] to whether sorted has a key equal to queries[i].
// The arguments and the cost are as for [LowerBound].
func Contains[K cmp.Ordered](p policy.Policy, dst []bool, sorted, queries []K) error {
	return search(p, "sort.Contains", dst, sorted, queries, false, func(out []bool, batch []K, places []int) {
		for i, place := range places {
			out[i] = place < len(sorted) && cmp.Compare(sorted[place], batch[i]) == 0
		}
	})
}

func bounds[I op.Integer, K cmp.Ordered](p policy.Policy, fn string, dst []I, sorted, queries []K, upper bool) error {
	if err := check.Fits[I](fn, "dst", len(sorted)); err != nil {
		return err
	}
	return search(p, fn, dst, sorted, queries, upper, func(out []I, _ []K, places []int) {
		for i, place := range places {
			out[i] = I(place)
		}
	})
}

func search[R any, K cmp.Ordered](p policy.Policy, fn string, dst []R, sorted, queries []K, upper bool, answer func(out []R, batch []K, places []int)) error {
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("sorted", sorted), jobs.Slice("queries", queries)); err != nil {
		return err
	}
	if err := checkSearch(fn, dst, sorted, queries); err != nil {
		return err
	}
	if p.IsGPU() {
		return searchOnGPU(p, fn, dst, sorted, queries, nil, upper)
	}
	if err := checkKeys(p, fn, sorted, len(queries)); err != nil {
		return err
	}
	// A search costs as much as dozens of elements of streaming work.
	job := policy.Job{Name: fn, N: len(queries), TileSize: tiling.Count(tiling.Size(), 16), MinPerWorker: tiling.MinPerWorker() / 32}
	checked := affordsFullCheck(len(sorted), len(queries))
	find := func(out []R, from, to int) error {
		var places [kernel.SearchBatch]int
		for lo := from; lo < to; lo += len(places) {
			batch := queries[lo:min(lo+len(places), to)]
			kernel.Search(places[:], sorted, batch, upper)
			if !checked {
				if err := checkAround(fn, sorted, places[:len(batch)]); err != nil {
					return err
				}
			}
			answer(out[lo:], batch, places[:len(batch)])
		}
		return nil
	}
	if checked {
		return p.Run(job, func(t policy.Tile) { _ = find(dst, t.Lo, t.Hi) })
	}
	return fillOrRefuse(p, job, dst, find)
}

// LowerBoundFunc is [LowerBound] in the order of cmp, which compares an element with a query.
// Since cmp cannot compare two elements, the check for an unsorted table compares
// them with the queries, and finds the disorder that this shows, which includes any one
// element that has led a search astray. It takes scratch memory for a copy of dst.
func LowerBoundFunc[I op.Integer, T, Q any](p policy.Policy, dst []I, sorted []T, queries []Q, cmp func(T, Q) int) error {
	return boundsFunc(p, "sort.LowerBoundFunc", dst, sorted, queries, cmp, 0)
}

// UpperBoundFunc is [UpperBound] in the order of cmp, which compares an element with a query.
func UpperBoundFunc[I op.Integer, T, Q any](p policy.Policy, dst []I, sorted []T, queries []Q, cmp func(T, Q) int) error {
	return boundsFunc(p, "sort.UpperBoundFunc", dst, sorted, queries, cmp, 1)
}

// ContainsFunc is [Contains] in the order of cmp, which compares an element with a query.
func ContainsFunc[T, Q any](p policy.Policy, dst []bool, sorted []T, queries []Q, cmp func(T, Q) int) error {
	return searchFunc(p, "sort.ContainsFunc", dst, sorted, queries, cmp, 0, func(dst []bool, queries []Q, places []int) {
		for i, place := range places {
			dst[i] = place < len(sorted) && cmp(sorted[place], queries[i]) == 0
		}
	})
}

// boundsFunc finds the first element that compares with the query as least or more.
func boundsFunc[I op.Integer, T, Q any](p policy.Policy, fn string, dst []I, sorted []T, queries []Q, cmp func(T, Q) int, least int) error {
	if err := check.Fits[I](fn, "dst", len(sorted)); err != nil {
		return err
	}
	return searchFunc(p, fn, dst, sorted, queries, cmp, least, func(dst []I, _ []Q, places []int) {
		for i, place := range places {
			dst[i] = I(place)
		}
	})
}

func searchFunc[R, T, Q any](p policy.Policy, fn string, dst []R, sorted []T, queries []Q, cmp func(T, Q) int, least int, answer func(dst []R, queries []Q, places []int)) error {
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("sorted", sorted), jobs.Slice("queries", queries), jobs.Func("cmp", cmp)); err != nil {
		return err
	}
	if err := check.First(checkSearch(fn, dst, sorted, queries), check.NotNil(fn, "cmp", cmp == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return searchOnGPU(p, fn, dst, sorted, queries, comparator(cmp), least > 0)
	}
	if len(queries) > 0 {
		if err := checkTable(p, jobs.Callback[T], fn, len(sorted), len(queries), func(earlier, later int) bool {
			query := queries[later%len(queries)]
			return sign(cmp(sorted[later], query)) < sign(cmp(sorted[earlier], query))
		}); err != nil {
			return err
		}
	}
	order := callback.Of(cmp)
	return fillOrRefuse(p, jobs.Callback[Q](fn, len(queries)), dst, func(out []R, lo, hi int) error {
		places := policy.Borrow[int](p, hi-lo)
		defer places.Return()
		callback.Search(order, places.Data, sorted, queries[lo:hi], least)
		answer(out[lo:], queries[lo:], places.Data)
		return checkAroundFunc(fn, sorted, queries[lo:], places.Data, cmp)
	})
}

func sign(x int) int { return cmp.Compare(x, 0) }

func checkSearch[R, T, Q any](fn string, dst []R, sorted []T, queries []Q) error {
	return check.First(
		check.SameLen(fn, "dst", dst, "queries", queries),
		check.Disjoint(fn, "dst", dst, "sorted", sorted),
		check.Disjoint(fn, "dst", dst, "queries", queries),
	)
}
