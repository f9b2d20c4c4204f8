package rows

import (
	"cmp"
	"slices"

	"github.com/twotwotwo/sorts"
	"github.com/twotwotwo/sorts/sortutil"

	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

const (
	vqsort     = "vqsort"
	slicesSort = "slices"
	twotwotwo  = "twotwotwo"
)

// unsorted returns a shared array, and the function that fills it anew.
func unsorted[T any](b *bench, element func(i int) T) (data []T, reset func()) {
	total := b.vary()
	b.Calls = b.inputs // an input is unsorted only once
	data, source := shared[T](b, total), fill(private[T](b, total), element)
	return data, func() { restore(data, source) }
}

func (b *bench) nativeSorts(task string) {
	b.nativeAs(vqsort, task, native.Highway)
	b.natives(task, native.IPS4o, native.ThrustOMP, native.ThrustTBB, native.ParUnseq)
}

func sortingKeys[K uint32 | uint64 | float64](key distribution[K]) func(*bench) {
	return func(b *bench) {
		keys, reset := unsorted(b, func(i int) K { return key(i, b.n) })
		var digest func(i int) uint64
		var goRadix func(k int)
		switch keys := any(keys).(type) {
		case []uint32:
			digest, goRadix = func(i int) uint64 { return uint64(keys[i]) }, func(k int) { sortutil.Uint32s(part(b, keys, k)) }
		case []uint64:
			digest, goRadix = func(i int) uint64 { return keys[i] }, func(k int) { sortutil.Uint64s(part(b, keys, k)) }
		case []float64:
			bits := raw.Slice[uint64](keys)
			digest, goRadix = func(i int) uint64 { return bits[i] }, func(k int) { sortutil.Float64s(part(b, keys, k)) }
		}
		b.expectSorted(reset, func(i int) bool { return keys[i-1] <= keys[i] }, digest)
		b.library(func(p policy.Policy, k int) error { return sort.Keys(p, part(b, keys, k)) })
		b.nativeSorts(typed[K]("sort"))
		b.goPeer(slicesSort, func(k int) { slices.Sort(part(b, keys, k)) })
		b.goPeer(twotwotwo, goRadix)
	}
}

// sortingPairs gives each key its place as its value, which shows whether a sort was stable.
func sortingPairs(key distribution[uint32]) func(*bench) {
	return func(b *bench) {
		keys, resetKeys := unsorted(b, func(i int) uint32 { return key(i, b.n) })
		values, resetValues := unsorted(b, func(i int) uint32 { return uint32(i) })
		both := func(i int) uint64 { return uint64(keys[i])<<32 | uint64(values[i]) }
		b.expectSorted(func() { resetKeys(); resetValues() }, func(i int) bool { return both(i-1) < both(i) }, both)
		b.library(func(p policy.Policy, k int) error { return sort.Pairs(p, part(b, keys, k), part(b, values, k)) })
		b.natives("sort/pairs", thrust...)
	}
}

// A record has the layout of the harnesses' Record. Keys are distinct, so unstable sorts can compete.
type record struct{ value, key uint64 }

func compareRecords(x, y record) int { return cmp.Compare(x.key, y.key) }

// unsortedRecords returns records that each contestant must put in the given order.
func unsortedRecords(b *bench, order func(x, y record) int) []record {
	rs, reset := unsorted(b, func(i int) record { return record{uint64(i), random(0, i)} })
	b.expectSorted(reset, func(i int) bool { return order(rs[i-1], rs[i]) < 0 }, func(i int) uint64 { return rs[i].key + mix(rs[i].value) })
	return rs
}

func sortByKey(p policy.Policy, rs []record) error {
	return sort.By(p, rs, func(r record) uint64 { return r.key })
}

func sortingRecords(library func(policy.Policy, []record) error) func(*bench) {
	return func(b *bench) {
		rs := unsortedRecords(b, compareRecords)
		b.library(func(p policy.Policy, k int) error { return library(p, part(b, rs, k)) })
		b.nativeSorts("sort/records")
		b.goPeer(slicesSort, func(k int) { slices.SortFunc(part(b, rs, k), compareRecords) })
		b.goPeer(twotwotwo, func(k int) { sorts.ByUint64(recordsByKey(part(b, rs, k))) })
	}
}

var (
	sortingBy   = sortingRecords(sortByKey)
	sortingFunc = sortingRecords(func(p policy.Policy, rs []record) error { return sort.Func(p, rs, compareRecords) })
)

type recordsByKey []record

func (s recordsByKey) Len() int           { return len(s) }
func (s recordsByKey) Key(i int) uint64   { return s[i].key }
func (s recordsByKey) Less(i, j int) bool { return s[i].key < s[j].key }
func (s recordsByKey) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
