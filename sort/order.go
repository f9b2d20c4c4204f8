package sort

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/merge"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// This file refuses input that should be sorted and is not.

// checkSorted refuses an input that is not sorted.
func checkSorted[T any](p policy.Policy, fn, name string, xs []T, order merge.Order[T]) (err error) {
	var sorted int
	if job := mergeJob(fn, len(xs), order); !isCallback(order) && jobs.FitsInline(p, job) {
		sorted = order.SortedPrefix(xs)
	} else if sorted, err = sortedPrefix(p, job, xs, order); err != nil {
		return err
	}
	if sorted < len(xs) {
		return check.Unsorted(fn, name, sorted-1, sorted)
	}
	return nil
}

// checkBothSorted refuses two inputs unless both are sorted.
func checkBothSorted[T any](p policy.Policy, fn string, names [2]string, a, b []T, order merge.Order[T]) error {
	if err := checkSorted(p, fn, names[0], a, order); err != nil {
		return err
	}
	return checkSorted(p, fn, names[1], b, order)
}

// The names of the two sorted arguments in the functions without values, and with them.
var (
	plainInputs  = [2]string{"a", "b"}
	pairedInputs = [2]string{"aKeys", "bKeys"}
)

// eachRun calls f on the pieces runs[run][from:to] that make up [lo, hi) of the
// concatenated runs, until it returns false. offsets has where each run starts.
func eachRun(offsets []int, lo, hi int, f func(run, from, to int) (more bool)) {
	next, _ := slices.BinarySearch(offsets, lo+1)
	for run := next - 1; lo < hi; run++ {
		end := min(offsets[run+1], hi)
		if !f(run, lo-offsets[run], end-offsets[run]) {
			return
		}
		lo = end
	}
}

// checkRuns refuses a run that is not sorted. It takes one launch, however many runs there are.
func checkRuns[K cmp.Ordered](p policy.Policy, fn string, runs [][]K, offsets []int) error {
	return jobs.Try(p, jobs.Builtin[K](fn, offsets[len(runs)]), func(lo, hi int) (err error) {
		eachRun(offsets, lo, hi, func(run, from, to int) bool {
			if at := firstDescent(runs[run], from, to, merge.Ordered[K]{}); at >= 0 {
				err = check.Unsorted(fn, "runs["+strconv.Itoa(run)+"]", at-1, at)
			}
			return err == nil
		})
		return err
	})
}

const (
	// shortTable is the length up to which a table is always checked in full.
	shortTable = 256
	// tableSamples is how many evenly spaced elements are checked in a table that is too long for that.
	tableSamples = 16
)

// affordsFullCheck reports whether reading all of a table takes no more steps than searching it does.
func affordsFullCheck(table, queries int) bool {
	return table <= shortTable || table/bits.Len(uint(table)) <= queries
}

// checkKeys is checkTable in the order of cmp.Compare.
func checkKeys[K cmp.Ordered](p policy.Policy, fn string, sorted []K, queries int) error {
	if affordsFullCheck(len(sorted), queries) {
		return checkSorted(p, fn, "sorted", sorted, merge.Ordered[K]{})
	}
	return checkTable(p, jobs.Builtin[K], fn, len(sorted), queries, func(earlier, later int) bool { return cmp.Less(sorted[later], sorted[earlier]) })
}

// checkTable refuses a table of n elements in which descends is true of two. It
// asks about all neighbours if the searches cost as much, and otherwise about a sample.
func checkTable(p policy.Policy, jobFor func(fn string, n int) policy.Job, fn string, n, queries int, descends func(earlier, later int) bool) error {
	pairs, place := max(n-1, 0), func(i int) int { return i }
	if !affordsFullCheck(n, queries) {
		pairs, place = tableSamples-1, func(i int) int { return int(int64(n-1) * int64(i) / (tableSamples - 1)) }
	}
	return jobs.Try(p, jobFor(fn, pairs), func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			if earlier, later := place(i), place(i+1); descends(earlier, later) {
				return check.Unsorted(fn, "sorted", earlier, later)
			}
		}
		return nil
	})
}

// checkAround refuses a table that is out of order within two keys of where a search ended. One wrong
// key that turns a search the wrong way makes all its later steps turn back, so it ends beside that key.
func checkAround[K cmp.Ordered](fn string, sorted []K, places []int) error {
	for _, place := range places {
		for i := max(place-1, 1); i < min(place+2, len(sorted)); i++ {
			if cmp.Less(sorted[i], sorted[i-1]) {
				return check.Unsorted(fn, "sorted", i-1, i)
			}
		}
	}
	return nil
}

// checkAroundFunc is checkAround by each search's own query. The search itself has compared the two
// elements beside its place, so they are asked about again only if the next one out looks wrong.
func checkAroundFunc[T, Q any](fn string, sorted []T, queries []Q, places []int, cmp func(T, Q) int) error {
	for i, place := range places {
		if place >= 2 {
			if outer := sign(cmp(sorted[place-2], queries[i])); outer >= 0 && outer > sign(cmp(sorted[place-1], queries[i])) {
				return check.Unsorted(fn, "sorted", place-2, place-1)
			}
		}
		if place+1 < len(sorted) {
			if outer := sign(cmp(sorted[place+1], queries[i])); outer <= 0 && outer < sign(cmp(sorted[place], queries[i])) {
				return check.Unsorted(fn, "sorted", place, place+1)
			}
		}
	}
	return nil
}

// fillOrRefuse has fill set each tile of out, which is copied to dst only if no tile fails.
func fillOrRefuse[R any](p policy.Policy, job policy.Job, dst []R, fill func(out []R, lo, hi int) error) error {
	out := policy.Borrow[R](p, len(dst))
	defer out.Return()
	if err := jobs.Try(p, job, func(lo, hi int) error { return fill(out.Data, lo, hi) }); err != nil {
		return err
	}
	return p.Run(jobs.Builtin[R](job.Name, len(dst)), func(t policy.Tile) { copy(dst[t.Lo:t.Hi], out.Data[t.Lo:]) })
}
