package policy_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// operands is all that an algorithm reads and writes.
type operands struct {
	x, keys, rising, order, offsets, dst, more, bins []int32
	flags                                            []bool
	result                                           any
}

// staleOperands are refused or give a wrong result if anything reads them before load.
func staleOperands(n int) *operands {
	stale := func(n int) []int32 { return slices.Repeat([]int32{-7}, n) }
	return &operands{stale(n), stale(n), stale(n), stale(n), stale(4), stale(n), stale(n), stale(3), make([]bool, n), nil}
}

func (o *operands) load() {
	n, s := len(o.x), testkit.NewSource(1)
	for i, to := range s.Perm(n) {
		o.x[i], o.keys[i], o.rising[i], o.order[i] = s.Int32N(1000), int32(i/5%3), int32(i), int32(to)
		o.dst[i], o.more[i], o.flags[i] = 1, int32(i), i%7 == 0
	}
	copy(o.offsets, []int32{0, int32(n / 3), int32(n / 2), int32(n)})
	copy(o.bins, []int32{1, 2, 3})
}

func (o *operands) keep(result any, err error) error {
	o.result = result
	return err
}

func (o *operands) algorithms(p policy.Policy) map[string]func() error {
	n, sum := len(o.x), op.Sum[int32]()
	twice, odd := func(v int32) int32 { return 2 * v }, func(v int32) bool { return v&1 != 0 }
	add := func(a, b int32) int32 { return a + b }
	return map[string]func() error{
		"vector.Fill":          func() error { return vector.Fill(p, o.dst, 5) },
		"vector.Sequence":      func() error { return vector.Sequence(p, o.dst, 5, 2) },
		"vector.Copy":          func() error { return vector.Copy(p, o.dst, o.x) },
		"vector.Axpy":          func() error { return vector.Axpy(p, o.dst, 2, o.x) },
		"vector.ForEach":       func() error { return vector.ForEach(p, n, func(i int) { o.x[i]++ }) },
		"vector.ForEachRange":  func() error { return vector.ForEachRange(p, n, func(lo, hi int) { clear(o.x[lo:hi]) }) },
		"vector.Tabulate":      func() error { return vector.Tabulate(p, o.dst, func(i int) int32 { return o.x[i] }) },
		"vector.Transform":     func() error { return vector.Transform(p, o.dst, o.x, twice) },
		"vector.Transform2":    func() error { return vector.Transform2(p, o.dst, o.x, o.keys, add) },
		"vector.Gather":        func() error { return vector.Gather(p, o.dst, o.x, o.order) },
		"vector.Scatter":       func() error { return vector.Scatter(p, o.dst, o.x, o.order) },
		"vector.ScatterUnique": func() error { return vector.ScatterUnique(p, o.dst, o.x, o.order) },

		"scan.Inclusive":          func() error { return scan.Inclusive(p, o.x, o.x, sum) },
		"scan.Exclusive":          func() error { return o.keep(scan.Exclusive(p, o.dst, o.x, 1, op.Func(0, add))) },
		"scan.TransformInclusive": func() error { return scan.TransformInclusive(p, o.dst, o.x, twice, sum) },
		"scan.TransformExclusive": func() error { return o.keep(scan.TransformExclusive(p, o.dst, o.x, twice, 1, sum)) },
		"scan.SegmentedInclusive": func() error { return scan.SegmentedInclusive(p, o.dst, o.x, o.flags, sum) },
		"scan.SegmentedExclusive": func() error { return scan.SegmentedExclusive(p, o.dst, o.x, o.flags, 1, sum) },
		"scan.InclusiveByKey":     func() error { return scan.InclusiveByKey(p, o.dst, o.keys, o.x, sum) },
		"scan.ExclusiveByKey":     func() error { return scan.ExclusiveByKey(p, o.x, o.keys, o.x, 1, sum) },

		"reduce.Reduce":    func() error { return o.keep(reduce.Reduce(p, o.x, op.Func(0, add))) },
		"reduce.Sum":       func() error { return o.keep(reduce.Sum(p, o.x)) },
		"reduce.Transform": func() error { return o.keep(reduce.Transform(p, o.x, twice, sum)) },
		"reduce.CountIf":   func() error { return o.keep(reduce.CountIf(p, o.x, odd)) },
		"reduce.Dot":       func() error { return o.keep(reduce.Dot(p, o.x, o.keys)) },
		"reduce.ArgMin":    func() error { return o.keep(reduce.ArgMin(p, o.x)) },
		"reduce.ArgMax":    func() error { return o.keep(reduce.ArgMax(p, o.x)) },
		"reduce.Segmented": func() error { return reduce.Segmented(p, o.bins, o.x, o.offsets, sum) },
		"reduce.Histogram": func() error { return reduce.Histogram(p, o.bins, o.x, 0, 900) },
		"reduce.Bincount":  func() error { return reduce.Bincount(p, o.bins, o.keys) },
		"reduce.ByKey": func() error {
			keys, vals, err := reduce.ByKey(p, o.keys, o.x, o.keys, o.x, sum)
			return o.keep([][]int32{keys, vals}, err)
		},

		"compact.Flagged": func() error { return o.keep(compact.Flagged(p, nil, o.x, o.flags)) },
		"compact.If":      func() error { return o.keep(compact.If(p, o.x, o.x, odd)) },
		"compact.Unique":  func() error { return o.keep(compact.Unique(p, o.keys, o.keys)) },
		"compact.Split":   func() error { return o.keep(compact.Split(p, o.dst, o.x, o.flags)) },
		"compact.Expand":  func() error { return o.keep(compact.Expand(p, nil, o.x, o.keys)) },

		"sort.Keys":              func() error { return sort.Keys(p, o.x) },
		"sort.KeysDescending":    func() error { return sort.KeysDescending(p, o.x) },
		"sort.Pairs":             func() error { return sort.Pairs(p, o.x, o.more) },
		"sort.PairsDescending":   func() error { return sort.PairsDescending(p, o.rising, o.more) },
		"sort.By":                func() error { return sort.By(p, o.x, twice) },
		"sort.ByDescending":      func() error { return sort.ByDescending(p, o.x, twice) },
		"sort.Indices":           func() error { return sort.Indices(p, o.dst, o.x) },
		"sort.IndicesDescending": func() error { return sort.IndicesDescending(p, o.dst, o.x) },
		"sort.RadixSort":         func() error { return sort.RadixSort(p, o.x) },
		"sort.RadixSortPairs":    func() error { return sort.RadixSortPairs(p, o.x, o.more) },
		"sort.MergeSort":         func() error { return sort.MergeSort(p, o.x) },
		"sort.MergeSortPairs":    func() error { return sort.MergeSortPairs(p, o.x, o.more) },
		"sort.Func":              func() error { return sort.Func(p, o.x, cmp.Compare) },
		"sort.StableFunc":        func() error { return sort.StableFunc(p, o.x, cmp.Compare) },
		"sort.Merge":             func() error { return sort.Merge(p, o.dst, o.rising[n/2:], o.rising[:n/2]) },
		"sort.MergeFunc":         func() error { return sort.MergeFunc(p, o.dst, o.rising[n/2:], o.rising[:n/2], cmp.Compare) },
	}
}

// Earlier work in the stream writes the operands, so an algorithm may touch none before its turn.
func TestEveryAlgorithmKeepsStreamOrder(t *testing.T) {
	testkit.ShrinkTiles(t, 32)
	for name := range staleOperands(0).algorithms(policy.Seq) {
		t.Run(name, func(t *testing.T) {
			for _, n := range []int{0, 1, 20, 1000} {
				s, want := newStream(t), staleOperands(n)
				want.load()
				require.NoError(t, want.algorithms(policy.Seq)[name]())

				got := staleOperands(n)
				enqueueLoad := func() {
					require.NoError(t, s.Call("load", func() error {
						time.Sleep(500 * time.Microsecond)
						got.load()
						return nil
					}))
				}
				enqueueLoad()
				require.NoError(t, got.algorithms(policy.On(s))[name]())
				require.True(t, s.Done())
				require.Equal(t, want, got, "under On, n = %d", n)

				enqueue := func() {
					*got = *staleOperands(n)
					enqueueLoad()
					require.NoError(t, policy.Enqueue(s, func(p policy.Policy) error { return got.algorithms(p)[name]() }))
				}
				enqueue()
				require.NoError(t, s.Synchronize())
				require.Equal(t, want, got, "enqueued, n = %d", n)

				require.NoError(t, s.BeginCapture())
				enqueue()
				testkit.Invalid(t, got.algorithms(policy.On(s))[name](), name, "is capturing")
				got.result = nil
				require.Equal(t, staleOperands(n), got, "refused, n = %d", n)
				g, err := s.EndCapture()
				require.NoError(t, err)
				exec, err := g.Instantiate()
				require.NoError(t, err)
				require.NoError(t, s.LaunchGraph(exec))
				require.NoError(t, s.LaunchGraph(exec))
				require.NoError(t, s.Synchronize())
				require.Equal(t, want, got, "replayed, n = %d", n)
			}
		})
	}
}
