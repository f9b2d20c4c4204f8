package conformance

import (
	"cmp"
	"maps"
	"slices"

	"github.com/godpp/godpp/bitmap"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/kernel"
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

// data is the arguments for calls on n elements.
type data struct {
	n                                                int
	src, keys, ones, order, offsets, dst, more, bins []int32
	twoRuns, list, some, edges                       []int32
	zeros                                            []int32
	flags, marks                                     []bool
	floats                                           []float32

	// If probe has a slice, the callbacks are its compiled methods, and call no hook.
	probe probe
	// home is where the slices are, once moveTo has put them on a GPU.
	home policy.Policy

	results [2]result // of the last call
}

// A result is what a call returned beside its error.
type result struct {
	number int64
	slice  []int32
}

// resultOf copies x out of its interface, so that keeping it allocates nothing.
func resultOf(x any) (r result) {
	switch x := x.(type) {
	case nil:
	case bool:
		r.number = int64(kernel.Bit(x))
	case int:
		r.number = int64(x)
	case int32:
		r.number = int64(x)
	case int64:
		r.number = x
	case []int32:
		if len(x) > 0 {
			r.slice = x
		}
	default:
		panic("a call returned a type that resultOf lacks")
	}
	return r
}

func (d *data) keep(x any, err error) error { return d.keepBoth(x, nil, err) }

func (d *data) keepBoth(x, y any, err error) error {
	d.results = [2]result{resultOf(x), resultOf(y)}
	return err
}

func newData(n int) *data {
	s := testkit.NewSource(1)
	flags := testkit.Make(n, func(i int) bool { return i%5 == 0 })
	order, src := s.Perm(n), testkit.Numbers[int32](s, n)
	return &data{
		n: n, src: src, keys: testkit.RunKeys[int32](flags), flags: flags,
		ones:    testkit.Make(n, func(int) int32 { return 1 }),
		order:   testkit.Make(n, func(i int) int32 { return int32(order[i]) }),
		offsets: []int32{0, int32(n / 3), int32(n / 2), int32(n)},
		twoRuns: testkit.Make(n, func(i int) int32 { return int32(i % (n/2 + 1)) }),
		list:    testkit.Make(n, func(i int) int32 { return int32(min(i+1, n-1)) }),
		some:    append(slices.Clone(src), 0), edges: []int32{0, 1, 5, 9},
		dst: make([]int32, n), more: make([]int32, n), bins: make([]int32, 3),
		zeros: make([]int32, n), marks: make([]bool, n), floats: make([]float32, n),
	}
}

// skewedData has one run and one segment, and keys of which most are equal and the rest of every magnitude.
func skewedData(n int) *data {
	d, s := newData(n), testkit.NewSource(2)
	for i := range d.src {
		d.src[i] = testkit.Pick(s, 7, 7, 1+s.Int32N(1<<30)>>s.IntN(30))
	}
	copy(d.some, d.src)
	clear(d.keys)
	d.offsets = []int32{0, 0, int32(n), int32(n)}
	return d
}

func (d *data) fields() []*[]int32 {
	return []*[]int32{&d.src, &d.keys, &d.ones, &d.order, &d.offsets, &d.dst, &d.more, &d.bins, &d.twoRuns, &d.list, &d.some, &d.edges}
}

func (d *data) columns() [][]int32 {
	fields := d.fields()
	return testkit.Make(len(fields), func(i int) []int32 { return *fields[i] })
}

func (d *data) unsorted() []int32 {
	if !d.home.IsGPU() {
		copy(d.dst, d.src)
	} else if err := vector.Copy(d.home, d.dst, d.src); err != nil {
		panic(err)
	}
	return d.dst
}

// either returns what makes a callback from a hook: hooked, or if d has a probe, always its method.
func either[F any](d *data, method F, hooked func(hook func()) F) func(hook func()) F {
	if d.probe.seen == nil {
		return hooked
	}
	return func(func()) F { return method }
}

func builtinCalls(n int) map[string]call { return newData(n).builtinCalls() }

func callbackCalls(n int) map[string]callWithHook { return newData(n).callbackCalls() }

func everyCall(n int) map[string]call { return newData(n).everyCall(func() {}) }

func (d *data) builtinCalls() map[string]call {
	n, sum := d.n, op.Sum[int32]
	return map[string]call{
		"vector.Fill":          func(p policy.Policy) error { return vector.Fill(p, d.dst, 1) },
		"vector.Sequence":      func(p policy.Policy) error { return vector.Sequence(p, d.dst, 0, 1) },
		"vector.Copy":          func(p policy.Policy) error { return vector.Copy(p, d.dst, d.src) },
		"vector.Axpy":          func(p policy.Policy) error { return vector.Axpy(p, d.dst, 2, d.src) },
		"vector.Gather":        func(p policy.Policy) error { return vector.Gather(p, d.dst, d.src, d.order) },
		"vector.Scatter":       func(p policy.Policy) error { return vector.Scatter(p, d.dst, d.src, d.order) },
		"vector.ScatterUnique": func(p policy.Policy) error { return vector.ScatterUnique(p, d.dst, d.src, d.order) },

		"scan.Inclusive": func(p policy.Policy) error { return scan.Inclusive(p, d.dst, d.src, sum()) },
		"scan.Exclusive": func(p policy.Policy) error {
			return d.keep(scan.Exclusive(p, d.dst, d.src, 0, op.Max[int32]()))
		},
		"scan.SegmentedInclusive": func(p policy.Policy) error { return scan.SegmentedInclusive(p, d.dst, d.src, d.flags, sum()) },
		"scan.SegmentedExclusive": func(p policy.Policy) error { return scan.SegmentedExclusive(p, d.dst, d.src, d.flags, 0, sum()) },
		"scan.InclusiveByKey":     func(p policy.Policy) error { return scan.InclusiveByKey(p, d.dst, d.keys, d.src, sum()) },
		"scan.ExclusiveByKey":     func(p policy.Policy) error { return scan.ExclusiveByKey(p, d.dst, d.keys, d.src, 0, sum()) },

		"reduce.Reduce":    func(p policy.Policy) error { return d.keep(reduce.Reduce(p, d.src, op.Xor[int32]())) },
		"reduce.Sum":       func(p policy.Policy) error { return d.keep(reduce.Sum(p, d.src)) },
		"reduce.Dot":       func(p policy.Policy) error { return d.keep(reduce.Dot(p, d.src, d.keys)) },
		"reduce.ArgMin":    func(p policy.Policy) error { return d.keep(reduce.ArgMin(p, d.src)) },
		"reduce.ArgMax":    func(p policy.Policy) error { return d.keep(reduce.ArgMax(p, d.src)) },
		"reduce.Segmented": func(p policy.Policy) error { return reduce.Segmented(p, d.bins, d.src, d.offsets, sum()) },
		"reduce.Histogram": func(p policy.Policy) error { return reduce.Histogram(p, d.bins, d.src, -1e9, 1e9) },
		"reduce.Bincount":  func(p policy.Policy) error { return reduce.Bincount(p, d.bins, d.keys) },
		"reduce.ByKey": func(p policy.Policy) error {
			return d.keepBoth(reduce.ByKey(p, d.dst, d.more, d.keys, d.src, sum()))
		},

		"compact.Flagged": func(p policy.Policy) error { return d.keep(compact.Flagged(p, d.dst, d.src, d.flags)) },
		"compact.Unique":  func(p policy.Policy) error { return d.keep(compact.Unique(p, d.dst, d.keys)) },
		"compact.Split":   func(p policy.Policy) error { return d.keep(compact.Split(p, d.dst, d.src, d.flags)) },
		"compact.Expand":  func(p policy.Policy) error { return d.keep(compact.Expand(p, d.dst, d.src, d.ones)) },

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

func (d *data) callbackCalls() map[string]callWithHook {
	n := d.n
	same := either(d, d.probe.same, func(hook func()) func(int32) int32 { return func(x int32) int32 { hook(); return x } })
	odd := either(d, d.probe.odd, func(hook func()) func(int32) bool { return func(x int32) bool { hook(); return x&1 != 0 } })
	add := either(d, d.probe.add, func(hook func()) func(a, b int32) int32 { return func(a, b int32) int32 { hook(); return a + b } })
	compare := either(d, d.probe.compare, func(hook func()) func(a, b int32) int {
		return func(a, b int32) int { hook(); return cmp.Compare(a, b) }
	})
	visit := either(d, d.probe.visit, func(hook func()) func(int) { return func(int) { hook() } })
	piece := either(d, d.probe.piece, func(hook func()) func(_, _, _ int) { return func(_, _, _ int) { hook() } })
	one := either(d, d.probe.one, func(func()) func(int) int { return func(int) int { return 1 } })
	write := either(d, d.probe.write, func(hook func()) func(int, []int32) { return func(int, []int32) { hook() } })
	choose := either(d, d.probe.choose, func(hook func()) func(int) (int32, bool) { return func(int) (int32, bool) { hook(); return 0, true } })
	field := either(d, d.probe.field, func(hook func()) func(*int32) *int32 { return func(x *int32) *int32 { hook(); return x } })
	equal := either(d, d.probe.equal, func(hook func()) func(a, b int32) bool { return func(a, b int32) bool { hook(); return a == b } })
	index := either(d, d.probe.index, func(hook func()) func(int) int32 { return func(i int) int32 { hook(); return int32(i) } })
	low := either(d, d.probe.low, func(hook func()) func(int32) int { return func(x int32) int { hook(); return int(x & 1) } })
	fill := func(hook func()) func([]int32, int) { return func(tile []int32, _ int) { hook(); clear(tile) } }
	column := func(values []int32, hook func()) []vector.Column[int32] {
		return []vector.Column[int32]{vector.Field(values, field(hook))}
	}
	setCall := func(f func(p policy.Policy, dst, a, b []int32, cmp func(a, b int32) int) ([]int32, error)) callWithHook {
		return func(p policy.Policy, h func()) error { return d.keep(f(p, nil, d.ones, d.ones, compare(h))) }
	}
	pairsCall := func(f func(p policy.Policy, _, _, _, _, _, _ []int32, cmp func(a, b int32) int) ([]int32, []int32, error)) callWithHook {
		return func(p policy.Policy, h func()) error {
			return d.keepBoth(f(p, nil, nil, d.ones, d.src, d.ones, d.src, compare(h)))
		}
	}
	sum, zeros := op.Sum[int32](), d.zeros
	return map[string]callWithHook{
		"vector.ForEach":      func(p policy.Policy, h func()) error { return vector.ForEach(p, n, visit(h)) },
		"vector.ForEachRange": func(p policy.Policy, h func()) error { return vector.ForEachRange(p, n, func(int, int) { h() }) },
		"vector.Tabulate": func(p policy.Policy, h func()) error {
			return vector.Tabulate(p, d.dst, index(h))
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
			return d.keep(scan.TransformExclusive(p, d.dst, d.src, same(h), 0, op.Sum[int32]()))
		},

		"reduce.Reduce": func(p policy.Policy, h func()) error {
			return d.keep(reduce.Reduce(p, d.src, op.Func(0, add(h))))
		},
		"reduce.Transform": func(p policy.Policy, h func()) error {
			return d.keep(reduce.Transform(p, d.src, same(h), op.Sum[int32]()))
		},
		"reduce.CountIf": func(p policy.Policy, h func()) error { return d.keep(reduce.CountIf(p, d.src, odd(h))) },
		"reduce.Segmented": func(p policy.Policy, h func()) error {
			return reduce.Segmented(p, d.bins[:1], d.src, []int32{0, int32(n)}, op.Func(0, add(h)))
		},
		"reduce.ByKey": func(p policy.Policy, h func()) error {
			return d.keepBoth(reduce.ByKey(p, nil, nil, d.keys, d.src, op.Func(0, add(h))))
		},

		"compact.If": func(p policy.Policy, h func()) error { return d.keep(compact.If(p, d.dst, d.src, odd(h))) },

		"vector.TryForEach": func(p policy.Policy, h func()) error {
			return vector.TryForEach(p, n, func(int) error { h(); return nil })
		},
		"vector.ReplaceIf":   func(p policy.Policy, h func()) error { return vector.ReplaceIf(p, d.dst, d.src, 0, odd(h)) },
		"vector.TransformIf": func(p policy.Policy, h func()) error { return vector.TransformIf(p, d.dst, d.src, odd(h), same(h)) },
		"vector.TransformFlagged": func(p policy.Policy, h func()) error {
			return vector.TransformFlagged(p, d.dst, d.src, d.flags, same(h))
		},
		"vector.AdjacentDifferenceFunc": func(p policy.Policy, h func()) error { return vector.AdjacentDifferenceFunc(p, d.dst, d.src, add(h)) },
		"vector.ToColumns":              func(p policy.Policy, h func()) error { return vector.ToColumns(p, column(d.dst, h), d.src) },
		"vector.FromColumns":            func(p policy.Policy, h func()) error { return vector.FromColumns(p, d.dst, column(d.src, h)) },

		"scan.InclusiveBackward": func(p policy.Policy, h func()) error {
			return scan.InclusiveBackward(p, d.dst, d.src, op.Func(0, add(h)))
		},
		"scan.InclusiveByKeyFunc": func(p policy.Policy, h func()) error {
			return scan.InclusiveByKeyFunc(p, d.dst, d.keys, d.src, equal(h), sum)
		},
		"scan.ExclusiveByKeyFunc": func(p policy.Policy, h func()) error {
			return scan.ExclusiveByKeyFunc(p, d.dst, d.keys, d.src, 0, equal(h), sum)
		},
		"scan.InclusiveFromIndex": func(p policy.Policy, h func()) error { return scan.InclusiveFromIndex(p, d.dst, index(h), sum) },
		"scan.ExclusiveFromIndex": func(p policy.Policy, h func()) error {
			return d.keep(scan.ExclusiveFromIndex(p, d.dst, index(h), 0, sum))
		},
		"scan.InclusiveFromTiles": func(p policy.Policy, h func()) error { return scan.InclusiveFromTiles(p, d.dst, fill(h), sum) },
		"scan.ExclusiveFromTiles": func(p policy.Policy, h func()) error {
			return d.keep(scan.ExclusiveFromTiles(p, d.dst, fill(h), 0, sum))
		},

		"reduce.FromIndex": func(p policy.Policy, h func()) error { return d.keep(reduce.FromIndex(p, n, index(h), sum)) },
		"reduce.FromTiles": func(p policy.Policy, h func()) error { return d.keep(reduce.FromTiles(p, n, fill(h), sum)) },
		"reduce.FindIf":    func(p policy.Policy, h func()) error { return d.keep(reduce.FindIf(p, zeros, odd(h))) },
		"reduce.All":       func(p policy.Policy, h func()) error { return d.keep(reduce.All(p, d.ones, odd(h))) },
		"reduce.Any":       func(p policy.Policy, h func()) error { return d.keep(reduce.Any(p, zeros, odd(h))) },
		"reduce.None":      func(p policy.Policy, h func()) error { return d.keep(reduce.None(p, zeros, odd(h))) },
		"reduce.EqualFunc": func(p policy.Policy, h func()) error {
			return d.keep(reduce.EqualFunc(p, d.src, d.src, equal(h)))
		},
		"reduce.MismatchFunc": func(p policy.Policy, h func()) error {
			return d.keep(reduce.MismatchFunc(p, d.src, d.src, equal(h)))
		},
		"reduce.ArgMinFunc": func(p policy.Policy, h func()) error { return d.keep(reduce.ArgMinFunc(p, d.src, compare(h))) },
		"reduce.ArgMaxFunc": func(p policy.Policy, h func()) error { return d.keep(reduce.ArgMaxFunc(p, d.src, compare(h))) },
		"reduce.ArgMinMaxFunc": func(p policy.Policy, h func()) error {
			return d.keepBoth(reduce.ArgMinMaxFunc(p, d.src, compare(h)))
		},
		"reduce.CountRunsFunc": func(p policy.Policy, h func()) error {
			return d.keep(reduce.CountRunsFunc(p, d.keys, equal(h)))
		},
		"reduce.ByKeyFunc": func(p policy.Policy, h func()) error {
			return d.keepBoth(reduce.ByKeyFunc(p, nil, nil, d.keys, d.src, equal(h), sum))
		},
		"reduce.ByIndex": func(p policy.Policy, h func()) error {
			return reduce.ByIndex(p, d.bins, d.src, d.ones, op.Func(0, add(h)))
		},
		"reduce.Masked": func(p policy.Policy, h func()) error {
			return d.keep(reduce.Masked(p, d.src, d.dense(), op.Func(0, add(h))))
		},
		"bitmap.If": func(p policy.Policy, h func()) error { return bitmap.If(p, d.bits(d.dst, 5), d.src, odd(h)) },
		"reduce.GroupBy": func(p policy.Policy, h func()) error {
			return d.keepBoth(reduce.GroupBy(p, nil, nil, d.ones, d.src, op.Func(0, add(h))))
		},

		"compact.RemoveIf": func(p policy.Policy, h func()) error {
			return d.keep(compact.RemoveIf(p, d.dst, d.src, odd(h)))
		},
		"compact.UniqueFunc": func(p policy.Policy, h func()) error {
			return d.keep(compact.UniqueFunc(p, d.dst, d.keys, equal(h)))
		},
		"compact.UniqueByKeyFunc": func(p policy.Policy, h func()) error {
			return d.keepBoth(compact.UniqueByKeyFunc(p, d.dst, d.more, d.keys, d.src, equal(h)))
		},
		"compact.SplitIf": func(p policy.Policy, h func()) error {
			return d.keep(compact.SplitIf(p, d.dst, d.src, odd(h)))
		},
		"compact.IndicesIf": func(p policy.Policy, h func()) error {
			return d.keep(compact.IndicesIf(p, d.dst, d.src, odd(h)))
		},
		"compact.IsPartitioned": func(p policy.Policy, h func()) error {
			return d.keep(compact.IsPartitioned(p, d.ones, odd(h)))
		},
		"compact.Partition": func(p policy.Policy, h func()) error {
			return d.keep(compact.Partition(p, d.unsorted(), odd(h)))
		},
		"compact.Split3": func(p policy.Policy, h func()) error {
			return d.keepBoth(compact.Split3(p, d.dst, d.src, low(h)))
		},
		"compact.SplitBy": func(p policy.Policy, h func()) error { return compact.SplitBy(p, d.dst, d.bins, d.src, low(h)) },
		"compact.LoadBalance": func(p policy.Policy, h func()) error {
			return compact.LoadBalance(p, d.offsets, piece(h))
		},
		"compact.Generate": func(p policy.Policy, h func()) error {
			return d.keep(compact.Generate(p, d.dst, n, one(h), write(h)))
		},
		"compact.FromIndex": func(p policy.Policy, h func()) error {
			return d.keep(compact.FromIndex(p, d.dst, n, choose(h)))
		},
		"compact.FromTiles": func(p policy.Policy, h func()) error {
			return d.keep(compact.FromTiles(p, d.dst, n, func(out []int32, _, _ int) []int32 { h(); return out }))
		},

		"sort.IsSortedFunc": func(p policy.Policy, h func()) error {
			return d.keep(sort.IsSortedFunc(p, d.ones, compare(h)))
		},
		"sort.IsSortedUntilFunc": func(p policy.Policy, h func()) error {
			return d.keep(sort.IsSortedUntilFunc(p, d.ones, compare(h)))
		},
		"sort.LowerBoundFunc": func(p policy.Policy, h func()) error {
			return sort.LowerBoundFunc(p, d.dst, []int32{0}, d.src, compare(h))
		},
		"sort.UpperBoundFunc": func(p policy.Policy, h func()) error {
			return sort.UpperBoundFunc(p, d.dst, []int32{0}, d.src, compare(h))
		},
		"sort.ContainsFunc": func(p policy.Policy, h func()) error {
			return sort.ContainsFunc(p, d.marks, []int32{0}, d.src, compare(h))
		},
		"sort.UnionFunc":                    setCall(sort.UnionFunc[int32]),
		"sort.IntersectionFunc":             setCall(sort.IntersectionFunc[int32]),
		"sort.DifferenceFunc":               setCall(sort.DifferenceFunc[int32]),
		"sort.SymmetricDifferenceFunc":      setCall(sort.SymmetricDifferenceFunc[int32]),
		"sort.By":                           func(p policy.Policy, h func()) error { return sort.By(p, d.unsorted(), same(h)) },
		"sort.ByDescending":                 func(p policy.Policy, h func()) error { return sort.ByDescending(p, d.unsorted(), same(h)) },
		"sort.Func":                         func(p policy.Policy, h func()) error { return sort.Func(p, d.unsorted(), compare(h)) },
		"sort.StableFunc":                   func(p policy.Policy, h func()) error { return sort.StableFunc(p, d.unsorted(), compare(h)) },
		"sort.UnionPairsFunc":               pairsCall(sort.UnionPairsFunc[int32, int32]),
		"sort.IntersectionPairsFunc":        pairsCall(sort.IntersectionPairsFunc[int32, int32]),
		"sort.DifferencePairsFunc":          pairsCall(sort.DifferencePairsFunc[int32, int32]),
		"sort.SymmetricDifferencePairsFunc": pairsCall(sort.SymmetricDifferencePairsFunc[int32, int32]),
		"sort.PairsFunc":                    func(p policy.Policy, h func()) error { return sort.PairsFunc(p, d.unsorted(), d.more, compare(h)) },
		"sort.MergePairsFunc": func(p policy.Policy, h func()) error {
			return sort.MergePairsFunc(p, d.dst, d.more, d.ones[:n/2], d.src[:n/2], d.ones[n/2:], d.src[n/2:], compare(h))
		},
		"sort.ByWide": func(p policy.Policy, h func()) error {
			return sort.ByWide(p, d.unsorted(), func(x int32) [16]byte { h(); return wideKey(x) })
		},
		"sort.ByWideDescending": func(p policy.Policy, h func()) error {
			return sort.ByWideDescending(p, d.unsorted(), func(x int32) [16]byte { h(); return wideKey(x) })
		},
		"sort.MergeFunc": func(p policy.Policy, h func()) error {
			return sort.MergeFunc(p, d.dst, d.ones[:n/2], d.ones[n/2:], compare(h))
		},
	}
}

// everyCall has one call of each algorithm. Those that need a callback call hook in it.
func (d *data) everyCall(hook func()) map[string]call {
	calls := d.builtinCalls()
	calls["sort.MergeSortPairs"] = func(p policy.Policy) error { return sort.MergeSortPairs(p, d.unsorted(), d.more) }
	maps.Copy(calls, d.composedCalls())
	maps.Copy(calls, d.tableCalls())
	maps.Copy(calls, d.textCalls())
	for name, call := range d.callbackCalls() {
		if calls[name] == nil {
			calls[name] = func(p policy.Policy) error { return call(p, hook) }
		}
	}
	return calls
}

// composedCalls are the calls with no callback that may allocate a little at any size.
func (d *data) composedCalls() map[string]call {
	n, sum, test := d.n, op.Sum[int32](), op.Less[int32](0)
	marks, floats := d.marks, d.floats
	a, b := d.twoRuns[:min(n/2+1, n)], d.twoRuns[min(n/2+1, n):]
	return map[string]call{
		"vector.Mark":                     func(p policy.Policy) error { return vector.Mark(p, marks, d.src, test) },
		"vector.Replace":                  func(p policy.Policy) error { return vector.Replace(p, d.dst, d.src, 0, 1) },
		"vector.GatherFlagged":            func(p policy.Policy) error { return vector.GatherFlagged(p, d.dst, d.src, d.order, d.flags) },
		"vector.ScatterFlagged":           func(p policy.Policy) error { return vector.ScatterFlagged(p, d.dst, d.src, d.order, d.flags) },
		"vector.Reverse":                  func(p policy.Policy) error { return vector.Reverse(p, d.dst, d.src) },
		"vector.Rotate":                   func(p policy.Policy) error { return vector.Rotate(p, d.dst, d.src, n/3) },
		"vector.Swap":                     func(p policy.Policy) error { return vector.Swap(p, d.dst, d.more) },
		"vector.Transpose":                func(p policy.Policy) error { return vector.Transpose(p, d.dst, d.src, n, 1) },
		"vector.AdjacentDifference":       func(p policy.Policy) error { return vector.AdjacentDifference(p, d.dst, d.src) },
		"vector.CopyStrided":              func(p policy.Policy) error { return vector.CopyStrided(p, d.dst, 2, d.src, 1, n/2) },
		"vector.CopyBatch":                func(p policy.Policy) error { return vector.CopyBatch(p, [][]int32{d.dst}, [][]int32{d.src}) },
		"vector.FillUniform":              func(p policy.Policy) error { return vector.FillUniform(p, d.dst, 0, 9, 1) },
		"vector.FillNormal":               func(p policy.Policy) error { return vector.FillNormal(p, floats, 0, 1, 1) },
		"vector.Shuffle":                  func(p policy.Policy) error { return vector.Shuffle(p, d.dst, d.dst, 1) },
		"scan.ExclusiveBackward":          func(p policy.Policy) error { return d.keep(scan.ExclusiveBackward(p, d.dst, d.src, 0, sum)) },
		"scan.SegmentedInclusiveBackward": func(p policy.Policy) error { return scan.SegmentedInclusiveBackward(p, d.dst, d.src, d.flags, sum) },
		"scan.SegmentedExclusiveBackward": func(p policy.Policy) error { return scan.SegmentedExclusiveBackward(p, d.dst, d.src, d.flags, 0, sum) },
		"scan.InclusiveRows":              func(p policy.Policy) error { return scan.InclusiveRows(p, d.dst, d.src, n, sum) },
		"scan.ExclusiveRows":              func(p policy.Policy) error { return scan.ExclusiveRows(p, d.dst, d.src, n, 0, sum) },
		"scan.InclusiveByOffsets":         func(p policy.Policy) error { return scan.InclusiveByOffsets(p, d.dst, d.src, d.offsets, sum) },
		"scan.ExclusiveByOffsets":         func(p policy.Policy) error { return scan.ExclusiveByOffsets(p, d.dst, d.src, d.offsets, 0, sum) },
		"scan.SummedArea":                 func(p policy.Policy) error { return scan.SummedArea(p, d.dst, d.src, 1) },
		"scan.LinearRecurrence":           func(p policy.Policy) error { return scan.LinearRecurrence(p, d.dst, d.src, d.ones, 0) },
		"scan.Polynomial":                 func(p policy.Policy) error { return d.keep(scan.Polynomial(p, d.src, 3)) },
		"scan.ListRank":                   func(p policy.Policy) error { return scan.ListRank(p, d.dst, d.list, 0) },
		"reduce.MinMax":                   func(p policy.Policy) error { return d.keepBoth(reduce.MinMax(p, d.src)) },
		"reduce.ArgMinMax":                func(p policy.Policy) error { return d.keepBoth(reduce.ArgMinMax(p, d.src)) },
		"reduce.CountRuns":                func(p policy.Policy) error { return d.keep(reduce.CountRuns(p, d.keys)) },
		"reduce.Find":                     func(p policy.Policy) error { return d.keep(reduce.Find(p, d.src, 0)) },
		"reduce.Count":                    func(p policy.Policy) error { return d.keep(reduce.Count(p, d.src, 0)) },
		"reduce.CountWhere":               func(p policy.Policy) error { return d.keep(reduce.CountWhere(p, d.src, test)) },
		"reduce.Equal":                    func(p policy.Policy) error { return d.keep(reduce.Equal(p, d.src, d.src)) },
		"reduce.Mismatch":                 func(p policy.Policy) error { return d.keep(reduce.Mismatch(p, d.src, d.src)) },
		"reduce.SumAs":                    func(p policy.Policy) error { return d.keep(reduce.SumAs[int64](p, d.src)) },
		"reduce.HistogramEdges":           func(p policy.Policy) error { return reduce.HistogramEdges(p, d.bins, d.src, d.edges) },
		"reduce.RunOffsets":               func(p policy.Policy) error { return d.keep(reduce.RunOffsets(p, d.some, reduce.Key(d.keys))) },
		"compact.Where":                   func(p policy.Policy) error { return d.keep(compact.Where(p, d.dst, d.src, test)) },
		"compact.Remove":                  func(p policy.Policy) error { return d.keep(compact.Remove(p, d.dst, d.keys, 0)) },
		"compact.RemoveFlagged":           func(p policy.Policy) error { return d.keep(compact.RemoveFlagged(p, d.dst, d.src, d.flags)) },
		"compact.Indices":                 func(p policy.Policy) error { return d.keep(compact.Indices(p, d.dst, d.flags)) },
		"compact.IndicesWhere":            func(p policy.Policy) error { return d.keep(compact.IndicesWhere(p, d.dst, d.src, test)) },
		"compact.UniqueByKey": func(p policy.Policy) error {
			return d.keepBoth(compact.UniqueByKey(p, d.dst, d.more, d.keys, d.src))
		},
		"compact.RunLengthEncode": func(p policy.Policy) error {
			return d.keepBoth(compact.RunLengthEncode(p, d.dst, d.more, d.keys))
		},
		"compact.RunLengthDecode":       func(p policy.Policy) error { return d.keep(compact.RunLengthDecode(p, d.dst, d.src, d.ones)) },
		"compact.SegmentIDs":            func(p policy.Policy) error { return compact.SegmentIDs(p, d.dst, d.offsets) },
		"sort.Segmented":                func(p policy.Policy) error { return sort.Segmented(p, d.unsorted(), d.offsets) },
		"sort.SegmentedDescending":      func(p policy.Policy) error { return sort.SegmentedDescending(p, d.unsorted(), d.offsets) },
		"sort.SegmentedPairs":           func(p policy.Policy) error { return sort.SegmentedPairs(p, d.unsorted(), d.more, d.offsets) },
		"sort.SegmentedPairsDescending": func(p policy.Policy) error { return sort.SegmentedPairsDescending(p, d.unsorted(), d.more, d.offsets) },
		"sort.QuickSort":                func(p policy.Policy) error { return sort.QuickSort(p, d.unsorted()) },
		"sort.TopK":                     func(p policy.Policy) error { return sort.TopK(p, d.dst[:n/2], d.src) },
		"sort.BottomK":                  func(p policy.Policy) error { return sort.BottomK(p, d.dst[:n/2], d.src) },
		"sort.TopKIndices":              func(p policy.Policy) error { return sort.TopKIndices(p, d.dst[:n/9], d.src) },
		"sort.BottomKIndices":           func(p policy.Policy) error { return sort.BottomKIndices(p, d.dst[:n/9], d.src) },
		"sort.Partial":                  func(p policy.Policy) error { return sort.Partial(p, d.unsorted(), n/50) },
		"sort.Kth":                      func(p policy.Policy) error { return d.keep(sort.Kth(p, d.some, n/2)) },
		"sort.IsSorted":                 func(p policy.Policy) error { return d.keep(sort.IsSorted(p, d.twoRuns)) },
		"sort.IsSortedUntil":            func(p policy.Policy) error { return d.keep(sort.IsSortedUntil(p, d.twoRuns)) },
		"sort.LowerBound":               func(p policy.Policy) error { return sort.LowerBound(p, d.dst, a, d.src) },
		"sort.UpperBound":               func(p policy.Policy) error { return sort.UpperBound(p, d.dst, a, d.src) },
		"sort.Contains":                 func(p policy.Policy) error { return sort.Contains(p, marks, a, d.src) },
		"sort.MergePairs":               func(p policy.Policy) error { return sort.MergePairs(p, d.dst, d.more, a, a, b, b) },
		"sort.MergeMany":                func(p policy.Policy) error { return sort.MergeMany(p, d.dst, a, b[:len(b)/2], b[len(b)/2:]) },
		"sort.Join":                     func(p policy.Policy) error { return d.keepBoth(sort.Join(p, d.dst, d.more, a, b)) },
		"sort.Union":                    func(p policy.Policy) error { return d.keep(sort.Union(p, d.dst, a, b)) },
		"sort.UnionPairs":               func(p policy.Policy) error { return d.keepBoth(sort.UnionPairs(p, d.dst, d.more, a, a, b, b)) },
		"sort.Intersection":             func(p policy.Policy) error { return d.keep(sort.Intersection(p, d.dst, a, b)) },
		"sort.IntersectionPairs": func(p policy.Policy) error {
			return d.keepBoth(sort.IntersectionPairs(p, d.dst, d.more, a, a, b, b))
		},
		"sort.Difference": func(p policy.Policy) error { return d.keep(sort.Difference(p, d.dst, a, b)) },
		"sort.DifferencePairs": func(p policy.Policy) error {
			return d.keepBoth(sort.DifferencePairs(p, d.dst, d.more, a, a, b, b))
		},
		"sort.SymmetricDifference": func(p policy.Policy) error { return d.keep(sort.SymmetricDifference(p, d.dst, a, b)) },
		"sort.SymmetricDifferencePairs": func(p policy.Policy) error {
			return d.keepBoth(sort.SymmetricDifferencePairs(p, d.dst, d.more, a, a, b, b))
		},
	}
}
