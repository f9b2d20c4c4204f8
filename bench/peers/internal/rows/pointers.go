package rows

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"

	"github.com/twotwotwo/sorts"
	"github.com/twotwotwo/sorts/sortutil"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

// Elements with pointers live in the Go heap, so only Go peers can compete on them.

var seed = maphash.MakeSeed()

func name(i int) string { return strconv.FormatUint(random(0, i), 36) }

// onHeap is unsorted, for elements with pointers.
func onHeap[T any](b *bench, element func(i int) T) (data []T, reset func()) {
	data, source := make([]T, b.n), fill(make([]T, b.n), element)
	return data, func() { restore(data, source) }
}

func sortingStrings(b *bench) {
	s, reset := onHeap(b, name)
	b.expectSorted(reset, func(i int) bool { return s[i-1] <= s[i] }, func(i int) uint64 { return maphash.String(seed, s[i]) })
	b.library(func(p policy.Policy, _ int) error { return sort.Keys(p, s) })
	b.goPeer(slicesSort, func(int) { slices.Sort(s) })
	b.goPeer(twotwotwo, func(int) { sortutil.Strings(s) })
}

type person struct {
	id   uint64
	name string
}

type people []person

func (s people) Len() int           { return len(s) }
func (s people) Key(i int) uint64   { return s[i].id }
func (s people) Less(i, j int) bool { return s[i].id < s[j].id }
func (s people) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }

func sortingPeople(b *bench) {
	s, reset := onHeap(b, func(i int) person { return person{random(1, i), name(i)} })
	b.expectSorted(reset, func(i int) bool { return s[i-1].id < s[i].id }, func(i int) uint64 { return maphash.Comparable(seed, s[i]) })
	b.library(func(p policy.Policy, _ int) error { return sort.By(p, s, func(x person) uint64 { return x.id }) })
	b.goPeer(slicesSort, func(int) { slices.SortFunc(s, func(x, y person) int { return cmp.Compare(x.id, y.id) }) })
	b.goPeer(twotwotwo, func(int) { sorts.ByUint64(people(s)) })
}

type pointerPairs struct {
	keys   []uint64
	values []*int
}

func (s pointerPairs) Len() int           { return len(s.keys) }
func (s pointerPairs) Key(i int) uint64   { return s.keys[i] }
func (s pointerPairs) Less(i, j int) bool { return s.keys[i] < s.keys[j] }
func (s pointerPairs) Swap(i, j int) {
	s.keys[i], s.keys[j] = s.keys[j], s.keys[i]
	s.values[i], s.values[j] = s.values[j], s.values[i]
}

func sortingPointerPairs(b *bench) {
	keys, resetKeys := onHeap(b, func(i int) uint64 { return random(0, i) })
	values, resetValues := onHeap(b, func(i int) *int { return &i })
	b.expectSorted(func() { resetKeys(); resetValues() }, func(i int) bool { return keys[i-1] < keys[i] },
		func(i int) uint64 { return keys[i] + maphash.Comparable(seed, values[i]) })
	b.library(func(p policy.Policy, _ int) error { return sort.Pairs(p, keys, values) })
	b.goPeer(twotwotwo, func(int) { sorts.ByUint64(pointerPairs{keys, values}) })
}

func keepingStrings(b *bench) {
	src, dst, count := fill(make([]string, b.n), name), make([]string, b.n), make([]int64, 1)
	flags := fill(make([]bool, b.n), func(i int) bool { return startsRun(i, 2) })
	loop := func(dst []string) []string {
		for i, x := range src {
			if flags[i] {
				dst = append(dst, x)
			}
		}
		return dst
	}
	want := loop(nil)
	b.Reset = func() { clear(dst); clear(count) }
	b.Check = func() error { return sameCounted(dst, count, want) }
	b.library(func(p policy.Policy, _ int) error {
		kept, err := compact.Flagged(p, dst, src, flags)
		count[0] = int64(len(kept))
		return err
	})
	b.goPeer(plainGo, func(int) { count[0] = int64(len(loop(dst[:0]))) })
}
