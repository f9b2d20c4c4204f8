package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/merge"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// IsSorted reports whether keys never fall. It stops early.
func IsSorted[K cmp.Ordered](p policy.Policy, keys []K) (bool, error) {
	n, err := sortedPrefix(p, jobs.Builtin[K]("sort.IsSorted", len(keys)), keys, merge.Ordered[K]{})
	return n == len(keys) && err == nil, err
}

// IsSortedUntil returns the length of the longest sorted prefix of keys.
func IsSortedUntil[K cmp.Ordered](p policy.Policy, keys []K) (int, error) {
	return sortedPrefix(p, jobs.Builtin[K]("sort.IsSortedUntil", len(keys)), keys, merge.Ordered[K]{})
}

// IsSortedFunc is [IsSorted] in the order of cmp.
func IsSortedFunc[T any](p policy.Policy, xs []T, cmp func(a, b T) int) (bool, error) {
	n, err := sortedPrefixFunc(p, "sort.IsSortedFunc", xs, cmp)
	return n == len(xs) && err == nil, err
}

// IsSortedUntilFunc is [IsSortedUntil] in the order of cmp.
func IsSortedUntilFunc[T any](p policy.Policy, xs []T, cmp func(a, b T) int) (int, error) {
	return sortedPrefixFunc(p, "sort.IsSortedUntilFunc", xs, cmp)
}

func sortedPrefixFunc[T any](p policy.Policy, fn string, xs []T, cmp func(a, b T) int) (int, error) {
	if err := check.NotNil(fn, "cmp", cmp == nil); err != nil {
		return 0, err
	}
	return sortedPrefix(p, jobs.Callback[T](fn, len(xs)), xs, merge.OrderOf(cmp))
}

func sortedPrefix[T any](p policy.Policy, job policy.Job, xs []T, order merge.Order[T]) (int, error) {
	if err := jobs.Reach(p, job.Name, jobs.Slice("xs", xs), callbackOf(order)); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return backend.To(p, job.Name).SortedPrefix(backend.Named("xs", xs), comparatorOf(order))
	}
	i, err := jobs.Find(p, job, func(lo, hi int) int { return max(firstDescent(xs, lo, hi, order)-lo, -1) })
	if i < 0 && err == nil {
		return job.N, nil
	}
	return max(i, 0), err
}

// firstDescent returns the first index in [lo, hi) whose element belongs before its left neighbour, or -1.
func firstDescent[T any](xs []T, lo, hi int, order merge.Order[T]) int {
	lo = max(lo-1, 0)
	if i := lo + order.SortedPrefix(xs[lo:hi]); i < hi {
		return i
	}
	return -1
}
