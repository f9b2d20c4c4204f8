package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/quick"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// IsSorted reports whether keys never fall. It stops early.
func IsSorted[K cmp.Ordered](p policy.Policy, keys []K) (bool, error) {
	n, err := sortedPrefix(p, "sort.IsSorted", keys)
	return n == len(keys) && err == nil, err
}

// IsSortedUntil returns the length of the longest sorted prefix of keys.
func IsSortedUntil[K cmp.Ordered](p policy.Policy, keys []K) (int, error) {
	return sortedPrefix(p, "sort.IsSortedUntil", keys)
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

func sortedPrefix[K cmp.Ordered](p policy.Policy, fn string, keys []K) (int, error) {
	return firstFall(p, jobs.Builtin[K](fn, len(keys)), func(lo, hi int) int {
		if quick.Handles[K]() {
			lo += quick.OrderedPrefix(keys[lo-1:hi], false)
		}
		for i := lo; i < hi; i++ {
			if cmp.Less(keys[i], keys[i-1]) {
				return i
			}
		}
		return -1
	})
}

func sortedPrefixFunc[T any](p policy.Policy, fn string, xs []T, cmp func(a, b T) int) (int, error) {
	if err := check.NotNil(fn, "cmp", cmp == nil); err != nil {
		return 0, err
	}
	return firstFall(p, jobs.Callback[T](fn, len(xs)), func(lo, hi int) int {
		for i := lo; i < hi; i++ {
			if cmp(xs[i], xs[i-1]) < 0 {
				return i
			}
		}
		return -1
	})
}

// firstFall returns the first index that fall finds, or the length. fall is never given index 0.
func firstFall(p policy.Policy, job policy.Job, fall func(lo, hi int) int) (int, error) {
	i, err := jobs.Find(p, job, func(lo, hi int) int { return max(fall(max(lo, 1), hi)-lo, -1) })
	if i < 0 && err == nil {
		return job.N, nil
	}
	return max(i, 0), err
}
