package godpp_test

import (
	"cmp"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// The contract's tests run on these tables, which have a valid call of every algorithm.

type (
	call         = func(p policy.Policy) error
	callWithHook = func(p policy.Policy, hook func()) error // its callback calls hook
)

func errorOf[T any](_ T, err error) error { return err }

// data is the arguments for calls on n elements.
type data struct {
	src, keys, ones, order, offsets, dst, more, bins []int32
	flags                                            []bool
}

func newData(n int) *data {
	s := testkit.NewSource(1)
	flags := testkit.Make(n, func(i int) bool { return i%5 == 0 })
	order := s.Perm(n)
	return &data{
		src: testkit.Numbers[int32](s, n), keys: testkit.RunKeys[int32](flags), flags: flags,
		ones:    testkit.Make(n, func(int) int32 { return 1 }),
		order:   testkit.Make(n, func(i int) int32 { return int32(order[i]) }),
		offsets: []int32{0, int32(n / 3), int32(n / 2), int32(n)},
		dst:     make([]int32, n), more: make([]int32, n), bins: make([]int32, 3),
	}
}

func (d *data) unsorted() []int32 { return d.dst[:copy(d.dst, d.src)] }

func builtinCalls(n int) map[string]call {
	d, sum := newData(n), op.Sum[int32]
	return map[string]call{
		"vector.Fill":          func(p policy.Policy) error { return vector.Fill(p, d.dst, 1) },
		"vector.Sequence":      func(p policy.Policy) error { return vector.Sequence(p, d.dst, 0, 1) },
		"vector.Copy":          func(p policy.Policy) error { return vector.Copy(p, d.dst, d.src) },
		"vector.Axpy":          func(p policy.Policy) error { return vector.Axpy(p, d.dst, 2, d.src) },
		"vector.Gather":        func(p policy.Policy) error { return vector.Gather(p, d.dst, d.src, d.order) },
		"vector.Scatter":       func(p policy.Policy) error { return vector.Scatter(p, d.dst, d.src, d.order) },
		"vector.ScatterUnique": func(p policy.Policy) error { return vector.ScatterUnique(p, d.dst, d.src, d.order) },

		"scan.Inclusive":          func(p policy.Policy) error { return scan.Inclusive(p, d.dst, d.src, sum()) },
		"scan.Exclusive":          func(p policy.Policy) error { return errorOf(scan.Exclusive(p, d.dst, d.src, 0, op.Max[int32]())) },
		"scan.SegmentedInclusive": func(p policy.Policy) error { return scan.SegmentedInclusive(p, d.dst, d.src, d.flags, sum()) },
		"scan.SegmentedExclusive": func(p policy.Policy) error { return scan.SegmentedExclusive(p, d.dst, d.src, d.flags, 0, sum()) },
		"scan.InclusiveByKey":     func(p policy.Policy) error { return scan.InclusiveByKey(p, d.dst, d.keys, d.src, sum()) },
		"scan.ExclusiveByKey":     func(p policy.Policy) error { return scan.ExclusiveByKey(p, d.dst, d.keys, d.src, 0, sum()) },

		"reduce.Reduce":    func(p policy.Policy) error { return errorOf(reduce.Reduce(p, d.src, op.Xor[int32]())) },
		"reduce.Sum":       func(p policy.Policy) error { return errorOf(reduce.Sum(p, d.src)) },
		"reduce.Dot":       func(p policy.Policy) error { return errorOf(reduce.Dot(p, d.src, d.keys)) },
		"reduce.ArgMin":    func(p policy.Policy) error { return errorOf(reduce.ArgMin(p, d.src)) },
		"reduce.ArgMax":    func(p policy.Policy) error { return errorOf(reduce.ArgMax(p, d.src)) },
		"reduce.Segmented": func(p policy.Policy) error { return reduce.Segmented(p, d.bins, d.src, d.offsets, sum()) },
		"reduce.Histogram": func(p policy.Policy) error { return reduce.Histogram(p, d.bins, d.src, -1e9, 1e9) },
		"reduce.Bincount":  func(p policy.Policy) error { return reduce.Bincount(p, d.bins, d.keys) },
		"reduce.ByKey": func(p policy.Policy) error {
			_, _, err := reduce.ByKey(p, d.dst, d.more, d.keys, d.src, sum())
			return err
		},

		"compact.Flagged": func(p policy.Policy) error { return errorOf(compact.Flagged(p, d.dst, d.src, d.flags)) },
		"compact.Unique":  func(p policy.Policy) error { return errorOf(compact.Unique(p, d.dst, d.keys)) },
		"compact.Split":   func(p policy.Policy) error { return errorOf(compact.Split(p, d.dst, d.src, d.flags)) },
		"compact.Expand":  func(p policy.Policy) error { return errorOf(compact.Expand(p, d.dst, d.src, d.ones)) },

		"sort.Keys":              func(p policy.Policy) error { return sort.Keys(p, d.unsorted()) },
		"sort.KeysDescending":    func(p policy.Policy) error { return sort.KeysDescending(p, d.unsorted()) },
		"sort.Pairs":             func(p policy.Policy) error { return sort.Pairs(p, d.unsorted(), d.more) },
		"sort.PairsDescending":   func(p policy.Policy) error { return sort.PairsDescending(p, d.unsorted(), d.more) },
		"sort.Indices":           func(p policy.Policy) error { return sort.Indices(p, d.dst, d.src) },
		"sort.IndicesDescending": func(p policy.Policy) error { return sort.IndicesDescending(p, d.dst, d.src) },
		"sort.RadixSort":         func(p policy.Policy) error { return sort.RadixSort(p, d.unsorted()) },
		"sort.RadixSortPairs":    func(p policy.Policy) error { return sort.RadixSortPairs(p, d.unsorted(), d.more) },
		"sort.MergeSort":         func(p policy.Policy) error { return sort.MergeSort(p, d.unsorted()) },
		"sort.Merge":             func(p policy.Policy) error { return sort.Merge(p, d.dst, d.ones[:n/2], d.ones[n/2:]) },
	}
}

func callbackCalls(n int) map[string]callWithHook {
	d := newData(n)
	same := func(hook func()) func(int32) int32 { return func(x int32) int32 { hook(); return x } }
	odd := func(hook func()) func(int32) bool { return func(x int32) bool { hook(); return x&1 != 0 } }
	add := func(hook func()) func(a, b int32) int32 { return func(a, b int32) int32 { hook(); return a + b } }
	compare := func(hook func()) func(a, b int32) int {
		return func(a, b int32) int { hook(); return cmp.Compare(a, b) }
	}
	return map[string]callWithHook{
		"vector.ForEach":      func(p policy.Policy, h func()) error { return vector.ForEach(p, n, func(int) { h() }) },
		"vector.ForEachRange": func(p policy.Policy, h func()) error { return vector.ForEachRange(p, n, func(int, int) { h() }) },
		"vector.Tabulate": func(p policy.Policy, h func()) error {
			return vector.Tabulate(p, d.dst, func(int) int32 { h(); return 0 })
		},
		"vector.Transform":  func(p policy.Policy, h func()) error { return vector.Transform(p, d.dst, d.src, same(h)) },
		"vector.Transform2": func(p policy.Policy, h func()) error { return vector.Transform2(p, d.dst, d.src, d.keys, add(h)) },

		"scan.Inclusive": func(p policy.Policy, h func()) error { return scan.Inclusive(p, d.dst, d.src, op.Func(0, add(h))) },
		"scan.ExclusiveByKey": func(p policy.Policy, h func()) error {
			return scan.ExclusiveByKey(p, d.dst, d.keys, d.src, 0, op.Func(0, add(h)))
		},
		"scan.TransformInclusive": func(p policy.Policy, h func()) error {
			return scan.TransformInclusive(p, d.dst, d.src, same(h), op.Sum[int32]())
		},
		"scan.TransformExclusive": func(p policy.Policy, h func()) error {
			return errorOf(scan.TransformExclusive(p, d.dst, d.src, same(h), 0, op.Sum[int32]()))
		},

		"reduce.Reduce": func(p policy.Policy, h func()) error { return errorOf(reduce.Reduce(p, d.src, op.Func(0, add(h)))) },
		"reduce.Transform": func(p policy.Policy, h func()) error {
			return errorOf(reduce.Transform(p, d.src, same(h), op.Sum[int32]()))
		},
		"reduce.CountIf": func(p policy.Policy, h func()) error { return errorOf(reduce.CountIf(p, d.src, odd(h))) },
		"reduce.Segmented": func(p policy.Policy, h func()) error {
			return reduce.Segmented(p, d.bins[:1], d.src, []int{0, n}, op.Func(0, add(h)))
		},
		"reduce.ByKey": func(p policy.Policy, h func()) error {
			_, _, err := reduce.ByKey(p, nil, nil, d.keys, d.src, op.Func(0, add(h)))
			return err
		},

		"compact.If": func(p policy.Policy, h func()) error { return errorOf(compact.If(p, d.dst, d.src, odd(h))) },

		"sort.By":           func(p policy.Policy, h func()) error { return sort.By(p, d.unsorted(), same(h)) },
		"sort.ByDescending": func(p policy.Policy, h func()) error { return sort.ByDescending(p, d.unsorted(), same(h)) },
		"sort.Func":         func(p policy.Policy, h func()) error { return sort.Func(p, d.unsorted(), compare(h)) },
		"sort.StableFunc":   func(p policy.Policy, h func()) error { return sort.StableFunc(p, d.unsorted(), compare(h)) },
		"sort.MergeFunc": func(p policy.Policy, h func()) error {
			return sort.MergeFunc(p, d.dst, d.ones[:n/2], d.ones[n/2:], compare(h))
		},
	}
}

func everyCall(n int) map[string]call {
	calls, d := builtinCalls(n), newData(n)
	calls["sort.MergeSortPairs"] = func(p policy.Policy) error { return sort.MergeSortPairs(p, d.unsorted(), d.more) }
	for name, call := range callbackCalls(n) {
		if calls[name] == nil {
			calls[name] = func(p policy.Policy) error { return call(p, func() {}) }
		}
	}
	return calls
}
