// Package sort sorts, merges and searches slices, selects from them, and combines them as sets.
//
// Keys follow [cmp.Compare]: NaNs come first and are equal, -0 equals +0, and
// every element keeps its bits. Descending is the reverse of that order, and is
// stable wherever the ascending form is.
//
// Numbers and strings are sorted by radix sort, and 32- and 64-bit numbers with no
// values mostly by a quicksort in vector instructions. A comparator sorts by
// merging, or by radix if it is compiled and only compares fields.
//
// A sort takes scratch memory for at most one more copy of its data unless it says
// otherwise. However it is stopped, the slice still holds all its elements, with
// pairs still paired.
//
// Merges, set operations, [Join] and searches take sorted input. They refuse any
// other with an error that wraps [policy.ErrInvalid] and says where the order breaks.
package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// A request is what a caller asks of a sort by keys.
type request struct {
	name       string
	descending bool
	unstable   bool
	byDigits   bool // radix sort was asked for by name
}

func (r request) order() radix.Order {
	return radix.Order{Descending: r.descending, ByDigits: r.byDigits}
}

// Keys sorts keys by the fastest method. Equal keys end up in any order.
func Keys[K cmp.Ordered](p policy.Policy, keys []K) error {
	return sortKeys(p, request{name: "sort.Keys", unstable: true}, keys)
}

// KeysDescending is [Keys] with the greatest first.
func KeysDescending[K cmp.Ordered](p policy.Policy, keys []K) error {
	return sortKeys(p, request{name: "sort.KeysDescending", descending: true, unstable: true}, keys)
}

// Pairs stably sorts keys, and moves vals[i] with keys[i]. The two have the same length and do not overlap.
func Pairs[K cmp.Ordered, V any](p policy.Policy, keys []K, vals []V) error {
	return sortPairs(p, request{name: "sort.Pairs"}, keys, vals)
}

// PairsDescending is [Pairs] with the greatest key first.
func PairsDescending[K cmp.Ordered, V any](p policy.Policy, keys []K, vals []V) error {
	return sortPairs(p, request{name: "sort.PairsDescending", descending: true}, keys, vals)
}

// By stably sorts xs by key, which is called once for each element. It is several times faster
// than [Func] with an unmarked comparator, and takes scratch memory for two copies of the keys too.
func By[T any, K cmp.Ordered](p policy.Policy, xs []T, key func(T) K) error {
	return sortBy(p, request{name: "sort.By"}, xs, key)
}

// ByDescending is [By] with the greatest key first.
func ByDescending[T any, K cmp.Ordered](p policy.Policy, xs []T, key func(T) K) error {
	return sortBy(p, request{name: "sort.ByDescending", descending: true}, xs, key)
}

// Indices sets dst to the indices of keys in their stably sorted order (an
// argsort), and leaves keys alone. The two have the same length and do not
// overlap. It takes scratch memory for one copy of dst and two of keys.
func Indices[I op.Integer, K cmp.Ordered](p policy.Policy, dst []I, keys []K) error {
	return sortIndices(p, request{name: "sort.Indices"}, dst, keys)
}

// IndicesDescending is [Indices] with the greatest key first.
func IndicesDescending[I op.Integer, K cmp.Ordered](p policy.Policy, dst []I, keys []K) error {
	return sortIndices(p, request{name: "sort.IndicesDescending", descending: true}, dst, keys)
}

// RadixSort stably sorts keys by radix sort, in O(n) for numbers.
func RadixSort[K cmp.Ordered](p policy.Policy, keys []K) error {
	return sortKeys(p, request{name: "sort.RadixSort", byDigits: true}, keys)
}

// RadixSortPairs is [Pairs] by radix sort.
func RadixSortPairs[K cmp.Ordered, V any](p policy.Policy, keys []K, vals []V) error {
	return sortPairs(p, request{name: "sort.RadixSortPairs", byDigits: true}, keys, vals)
}

func sortKeys[K cmp.Ordered](p policy.Policy, r request, keys []K) error {
	if err := jobs.Reach(p, r.name, jobs.Slice("keys", keys)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, r.name).Sort(keysAlone("keys", keys), r.descending)
	}
	return sortRows(p, r, keys, make([]struct{}, len(keys)))
}

func sortPairs[K cmp.Ordered, V any](p policy.Policy, r request, keys []K, vals []V) error {
	if err := jobs.Reach(p, r.name, jobs.Slice("keys", keys), jobs.Slice("vals", vals)); err != nil {
		return err
	}
	if err := checkPairs(r.name, keys, vals); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, r.name).Sort(keysAndVals(keys, vals), r.descending)
	}
	return sortRows(p, r, keys, vals)
}

func checkPairs[K, V any](fn string, keys []K, vals []V) error {
	return check.First(check.SameLen(fn, "keys", keys, "vals", vals), check.Disjoint(fn, "keys", keys, "vals", vals))
}

func sortBy[T any, K cmp.Ordered](p policy.Policy, r request, xs []T, key func(T) K) error {
	if err := jobs.Reach(p, r.name, jobs.Slice("xs", xs), jobs.Func("key", key)); err != nil {
		return err
	}
	if err := check.NotNil(r.name, "key", key == nil); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, r.name).SortBy(backend.Named("xs", xs), backend.FuncOf("key", key), backend.ElemOf[K](), r.descending)
	}
	keys := policy.Borrow[K](p, len(xs))
	defer keys.Return()
	keyOf := callback.Of(key)
	if err := p.Run(jobs.Callback[T](r.name, len(xs)), func(t policy.Tile) { callback.Map(keyOf, keys.Data[t.Lo:t.Hi], xs[t.Lo:t.Hi]) }); err != nil {
		return err
	}
	return sortRows(p, r, keys.Data, xs)
}

func sortIndices[I op.Integer, K cmp.Ordered](p policy.Policy, r request, dst []I, keys []K) error {
	if err := jobs.Reach(p, r.name, jobs.Slice("dst", dst), jobs.Slice("keys", keys)); err != nil {
		return err
	}
	if err := check.First(
		check.SameLen(r.name, "dst", dst, "keys", keys),
		check.Disjoint(r.name, "dst", dst, "keys", keys),
		check.Fits[I](r.name, "dst", max(len(keys)-1, 0)),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return selectIndicesOnGPU(p, r, dst, keys)
	}
	loan := policy.Borrow[K](p, len(keys))
	defer loan.Return()
	copied := loan.Data
	if job := jobs.Builtin[K](r.name, len(keys)); jobs.FitsInline(p, job) {
		numberKeys(dst, copied, keys, 0, len(keys))
	} else if err := p.Run(job, func(t policy.Tile) { numberKeys(dst, copied, keys, t.Lo, t.Hi) }); err != nil {
		return err
	}
	return sortRows(p, r, copied, dst)
}

func numberKeys[I op.Integer, K any](indices []I, copied, keys []K, lo, hi int) {
	copy(copied[lo:hi], keys[lo:hi])
	for i := lo; i < hi; i++ {
		indices[i] = I(i)
	}
}
