//go:build gpu

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/orders"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// A sortTrial is one run of some of package sort. Its inputs depend only on n, so its outcomes can be compared with the CPU's.
type sortTrial struct {
	*testkit.Source
	t        *testing.T
	p        policy.Policy
	n        int
	resident func() bool // whether the next slice is
	outcomes []sortOutcome
}

type sortOutcome struct {
	name  string
	err   error
	bytes []byte
}

func newSortTrial(t *testing.T, p policy.Policy, n int, resident func() bool) *sortTrial {
	return &sortTrial{Source: testkit.NewSource(uint64(n)), t: t, p: p, n: n, resident: resident}
}

// placed returns a copy of xs that does not start its allocation.
func placed[T any](r *sortTrial, xs []T) []T {
	if !r.resident() || raw.SizeOf[T]() == 0 {
		return slices.Clone(xs)
	}
	whole, err := vector.Alloc[T](r.p, len(xs)+2)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, vector.Free(r.p, whole)) })
	part := whole[1 : 1+len(xs) : 1+len(xs)]
	require.NoError(r.t, vector.Copy(r.p, part, xs))
	return part
}

func blank[T any](r *sortTrial, n int) []T { return placed(r, make([]T, n)) }

func fetched[T any](r *sortTrial, xs []T) []T {
	copied := make([]T, len(xs))
	if raw.SizeOf[T]() > 0 {
		require.NoError(r.t, vector.Copy(r.p, copied, xs))
	}
	return copied
}

func record[T any](r *sortTrial, name string, err error, xs []T) {
	r.outcomes = append(r.outcomes, sortOutcome{name, err, raw.Slice[byte](fetched(r, xs))})
}

func recordPairs[K, V any](r *sortTrial, name string, err error, keys []K, vals []V) {
	record(r, name, err, keys)
	r.outcomes = append(r.outcomes, sortOutcome{name + "'s values", err, []byte{}})
	if raw.SizeOf[V]() > 0 {
		record(r, name+"'s values", err, vals)
	}
	record(r, name+"'s length", err, []int{len(vals)})
}

func randomBits[T any](r *sortTrial, n int) []T {
	xs := make([]T, n)
	if raw.SizeOf[T]() > 0 {
		for i := range raw.Slice[byte](xs) {
			raw.Slice[byte](xs)[i] = byte(r.Uint32())
		}
	}
	return xs
}

// halves returns two parts of xs, each sorted.
func halves[T any](r *sortTrial, xs []T, order func(a, b T) int) (a, b []T) {
	cut := testkit.Pick(r.Source, len(xs)/2, len(xs)/3, len(xs)-len(xs)/50)
	return slices.SortedStableFunc(slices.Values(xs[:cut]), order), slices.SortedStableFunc(slices.Values(xs[cut:]), order)
}

// broken returns a sorted slice with its first element also put at a later place.
func broken[T any](sorted []T, at int) []T {
	xs := slices.Clone(sorted)
	if at < len(xs) {
		xs[at] = xs[0]
	}
	return xs
}

func sortsByFunc[K, V any](r *sortTrial, xs []K, order func(a, b K) int) {
	keys := placed(r, xs)
	record(r, "StableFunc", sort.StableFunc(r.p, keys, order), keys)
	keys, vals := placed(r, xs), placed(r, randomBits[V](r, r.n))
	recordPairs(r, "PairsFunc", sort.PairsFunc(r.p, keys, vals, order), keys, vals)
}

func allByFunc[K, V any](r *sortTrial, xs []K, order func(a, b K) int) {
	sortsByFunc[K, V](r, xs, order)
	p, n := r.p, r.n
	first, second := halves(r, xs, order)
	a, b, aVals, bVals := placed(r, first), placed(r, second), placed(r, randomBits[V](r, len(first))), placed(r, randomBits[V](r, len(second)))
	keys, vals := blank[K](r, n), blank[V](r, n)
	record(r, "MergeFunc", sort.MergeFunc(p, keys, a, b, order), keys)
	recordPairs(r, "MergePairsFunc", sort.MergePairsFunc(p, keys, vals, b, bVals, a, aVals, order), keys, vals)
	for i, combine := range []func(policy.Policy, []K, []V, []K, []V, []K, []V, func(a, b K) int) ([]K, []V, error){
		sort.UnionPairsFunc[K, V], sort.IntersectionPairsFunc[K, V], sort.DifferencePairsFunc[K, V], sort.SymmetricDifferencePairsFunc[K, V],
	} {
		keys, vals, err := combine(p, keys, vals, a, aVals, b, bVals, order)
		recordPairs(r, fmt.Sprint("set operation ", i), err, keys, vals)
	}
	union, err := sort.UnionFunc(p, nil, b, a, order)
	record(r, "UnionFunc", err, union)

	bad := placed(r, broken(second, len(second)*7/8))
	prefix, err := sort.IsSortedUntilFunc(p, bad, order)
	record(r, "IsSortedUntilFunc", err, []int{prefix})
	record(r, "MergeFunc of unsorted b", sort.MergeFunc(p, keys, a, bad, order), keys)
	union, err = sort.UnionFunc(p, nil, bad, a, order)
	record(r, "UnionFunc of unsorted a", err, union)
}

func (r *sortTrial) points() []orders.Point {
	limit := testkit.Pick[int32](r.Source, 3, 40, 20_000)
	return testkit.Make(r.n, func(i int) orders.Point {
		return orders.Point{X: r.Int32N(2*limit) - limit, Y: r.Int32N(limit), ID: int64(i)}
	})
}

func (r *sortTrial) byKeys() {
	sortsByFunc[orders.Point, int8](r, r.points(), orders.ByAll)
	sortsByFunc[orders.Point, struct{}](r, r.points(), orders.ByX)
	points := placed(r, r.points())
	record(r, "ByDescending", sort.ByDescending(r.p, points, orders.Distance), points)
	readings := placed(r, testkit.Make(r.n, func(i int) orders.Reading { return orders.Reading{Value: float32(r.IntN(99) - 50), Sensor: int16(i)} }))
	record(r, "StableFunc without NaNs", sort.StableFunc(r.p, readings, orders.ByValue), readings)
}

func (r *sortTrial) searchesByFunc() {
	points := slices.SortedFunc(slices.Values(r.points()), orders.ByDistance)
	for _, count := range []int{0, 5, r.n} {
		queries, places, found := placed(r, testkit.Small[int16](r.Source, count, 3000)), blank[uint32](r, count), blank[bool](r, count)
		for _, table := range [][]orders.Point{points, broken(points, r.n/2), broken(points, max(r.n-1, 0))} {
			table = placed(r, table)
			record(r, "LowerBoundFunc", sort.LowerBoundFunc(r.p, places, table, queries, orders.DistanceWith), places)
			record(r, "UpperBoundFunc", sort.UpperBoundFunc(r.p, places, table, queries, orders.DistanceWith), places)
			record(r, "ContainsFunc", sort.ContainsFunc(r.p, found, table, queries, orders.DistanceWith), found)
		}
	}
}

// numbers returns keys with few or many repeats, and for floats, NaNs and both zeros.
func numbers[K op.Real](r *sortTrial, n int) []K {
	xs, some := testkit.Numbers[K](r.Source, n), testkit.Awkward[K](r.Source, n/4+1)
	for i := range xs {
		if r.IntN(2) == 0 {
			xs[i] = testkit.Pick(r.Source, some...)
		}
	}
	return xs
}

func sortsOfPairs[K op.Real, V any](r *sortTrial) {
	p, n, xs := r.p, r.n, numbers[K](r, r.n)
	spacing := testkit.Pick(r.Source, 2, 30, 300)
	short, long := placed(r, r.Offsets(testkit.Make(n, func(int) bool { return r.IntN(spacing) == 0 }))), placed(r, []int{0, n / 9, n / 9, n})
	for i, pairs := range []func(policy.Policy, []K, []V) error{
		sort.Pairs[K, V], sort.PairsDescending[K, V], sort.MergeSortPairs[K, V],
		func(p policy.Policy, keys []K, vals []V) error {
			return sort.SegmentedPairsDescending(p, keys, vals, short)
		},
		func(p policy.Policy, keys []K, vals []V) error { return sort.SegmentedPairs(p, keys, vals, long) },
	} {
		keys, vals := placed(r, xs), placed(r, randomBits[V](r, n))
		recordPairs(r, fmt.Sprint("sort of pairs ", i), pairs(p, keys, vals), keys, vals)
	}
}

func sortsOfKeys[K op.Real](r *sortTrial) {
	p, n, xs := r.p, r.n, numbers[K](r, r.n)
	for i, alone := range []func(policy.Policy, []K) error{sort.RadixSort[K], sort.MergeSort[K]} {
		keys := placed(r, xs)
		record(r, fmt.Sprint("sort of keys ", i), alone(p, keys), keys)
	}
	for _, spacing := range []int{9, 70, 400, 2000, 30_000} {
		keys := placed(r, xs)
		offsets := r.Offsets(testkit.Make(n, func(int) bool { return r.IntN(spacing) == 0 }))
		record(r, "SegmentedPairs without values", sort.SegmentedPairs(p, keys, make([]struct{}, n), offsets), keys)
	}
	keys := placed(r, xs)
	for _, k := range []int{min(n, 1), min(n, 100), n / 2} {
		best, indices := blank[K](r, k), blank[int32](r, k)
		record(r, "TopK", sort.TopK(p, best, keys), best)
		record(r, "BottomKIndices", sort.BottomKIndices(p, indices, keys), indices)
		if k < n {
			key, err := sort.Kth(p, keys, k)
			if key != key {
				key = K(math.Inf(1)) // any NaN will do
			}
			record(r, "Kth", err, []K{key + 0})
		}
	}
	for _, bad := range [][]int{{}, {-1, n}, {0, 2, -1, n}, {0, n + 1}} {
		record(r, "Segmented with bad offsets", sort.Segmented(p, keys, placed(r, bad)), keys)
	}
}

func (r *sortTrial) narrowIndices() {
	n := min(r.n, 256)
	keys, indices := placed(r, numbers[int8](r, n)), blank[uint8](r, n)
	record(r, "IndicesDescending", sort.IndicesDescending(r.p, indices, keys), indices)
}

func mergesOfNumbers[K op.Real](r *sortTrial) {
	p, n := r.p, r.n
	first, second := halves(r, numbers[K](r, n), cmp.Compare[K])
	a, b, bad, dst := placed(r, first), placed(r, second), placed(r, broken(first, len(first)/2)), blank[K](r, n)
	record(r, "Merge", sort.Merge(p, dst, a, b), dst)
	record(r, "MergeMany", sort.MergeMany(p, dst, b[len(b)/2:], nil, a, b[:len(b)/2]), dst)
	record(r, "MergeMany of an unsorted run", sort.MergeMany(p, dst, b, nil, bad), dst)
	kept, err := sort.SymmetricDifference(p, dst, a, b)
	record(r, "SymmetricDifference", err, kept)
	record(r, "Merge of unsorted a", sort.Merge(p, dst, bad, b), dst)
	record(r, "Union of unsorted b", testkit.ErrorOf(sort.Union(p, dst, b, bad)), dst)
	aVals, bVals, vals := placed(r, randomBits[K](r, len(a))), placed(r, randomBits[K](r, len(b))), blank[K](r, n)
	recordPairs(r, "MergePairs", sort.MergePairs(p, dst, vals, a, aVals, b, bVals), dst, vals)
	kept, vals, err = sort.UnionPairs(p, dst, vals, a, aVals, b, bVals)
	recordPairs(r, "UnionPairs", err, kept, vals)
	kept, err = sort.Intersection(p, nil, a, a)
	record(r, "Intersection", err, kept)
	isSorted, err := sort.IsSorted(p, bad)
	record(r, "IsSorted", err, []bool{isSorted})
	if n < 20_000 { // the pairs grow as the square
		is, js, err := sort.Join[int32](p, nil, nil, a, b)
		recordPairs(r, "Join", err, is, js)
	}
	for _, count := range []int{0, 5, n} {
		queries := append(numbers[K](r, count), first[len(first)/2:][:min(len(first)/2, count, 2)]...)
		queries, places, found := placed(r, queries), blank[int](r, len(queries)), blank[bool](r, len(queries))
		for _, table := range [][]K{a, bad} {
			record(r, "LowerBound", sort.LowerBound(p, places, table, queries), places)
			record(r, "UpperBound", sort.UpperBound(p, places, table, queries), places)
			record(r, "Contains", sort.Contains(p, found, table, queries), found)
		}
	}
}

// reductionsOfNumbers has those that work on segments or use an order. Its sums are exact in any grouping.
func reductionsOfNumbers[K op.Real](r *sortTrial) {
	p, n, small, xs := r.p, r.n, placed(r, testkit.Small[K](r.Source, r.n, 9)), placed(r, numbers[K](r, r.n))
	for _, spacing := range []int{1, 5, 40, 700, 9000, 200_000} {
		offsets := r.Offsets(testkit.Make(n, func(int) bool { return r.IntN(spacing) == 0 }))
		totals := blank[K](r, len(offsets)-1)
		record(r, "Segmented sums", reduce.Segmented(p, totals, small, offsets, op.Sum[K]()), totals)
		record(r, "Segmented maxima", reduce.Segmented(p, totals, small, offsets, op.Max[K]()), totals)
	}
	least, err := reduce.ArgMin(p, xs)
	record(r, "ArgMin", err, []int{least})
	greatest, err := reduce.ArgMax(p, xs)
	record(r, "ArgMax", err, []int{greatest})
	for _, limits := range [][2]float64{{0, 8}, {-100.1, 99.7}, {-1e6, 3e6}} {
		counts := blank[int64](r, testkit.Pick(r.Source, 8, 1000, 8192))
		record(r, "Histogram", reduce.Histogram(p, counts, xs, limits[0], limits[1]), counts)
		record(r, "Histogram on its edges", reduce.Histogram(p, counts, small, limits[0], limits[1]), counts)
	}
	counts := blank[int64](r, 9)
	record(r, "Bincount", reduce.Bincount(p, counts, testkit.Small[uint8](r.Source, n, 9)), counts)
	record(r, "Bincount of negatives", reduce.Bincount(p, counts, slices.Repeat([]int8{-3}, n)), counts)
}

// sortTrials share their types where they can, since each pair of key and value compiles the CPU's sort again.
var sortTrials = map[string]func(*sortTrial){
	"points":   func(r *sortTrial) { allByFunc[orders.Point, int32](r, r.points(), orders.ByDistance) },
	"colours":  func(r *sortTrial) { allByFunc[[3]uint8, [5]uint16](r, randomBits[[3]uint8](r, r.n), orders.ByRed) },
	"keys":     (*sortTrial).byKeys,
	"searches": (*sortTrial).searchesByFunc,
	"pages": func(r *sortTrial) {
		r.n = min(r.n, 20_000)
		allByFunc[orders.Page, struct{}](r, testkit.Make(r.n, func(i int) orders.Page {
			return orders.Page{Text: [50]int32{49: int32(i)}, Number: r.Int32N(int32(r.n))}
		}), orders.ByChapter)
	},
	"table": func(r *sortTrial) {
		table := orders.Table(placed(r, testkit.Numbers[int32](r.Source, 500)))
		sortsByFunc[uint32, orders.Point](r, testkit.Make(r.n, func(int) uint32 { return r.Uint32N(500) }), table.Compare)
	},
	"pairs of int8":         sortsOfPairs[int8, int32],
	"pairs of float64":      sortsOfPairs[float64, int32],
	"large values":          sortsOfPairs[float64, [3]int64],
	"pairs of int32":        sortsOfPairs[int32, [2]int64],
	"keys of int32":         sortsOfKeys[int32],
	"keys of int8":          sortsOfKeys[int8],
	"keys of float64":       sortsOfKeys[float64],
	"reductions of int8":    reductionsOfNumbers[int8],
	"reductions of int32":   reductionsOfNumbers[int32],
	"reductions of float32": reductionsOfNumbers[float32],
	"narrow indices":        (*sortTrial).narrowIndices,
	"merges of int8":        mergesOfNumbers[int8],
	"merges of int32":       mergesOfNumbers[int32],
	"merges of float64":     mergesOfNumbers[float64],
}

func never() bool { return false }

func always() bool { return true }

func openCard(t *testing.T) policy.Policy {
	g, err := Open(0)
	if err == nil {
		t.Cleanup(func() { require.NoError(t, g.Close()) })
		_, err = loadNVRTC()
	}
	if (errors.Is(err, ErrNoGPU) || errors.Is(err, ErrNoLibrary)) && os.Getenv("GODPP_GPU") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	return policy.On(g)
}

func TestSortingGivesTheCPUsResults(t *testing.T) {
	// A tile has 256 times an odd number of rows, up to 15. The longest takes several rounds, and more than one block to plan them.
	p, lengths := openCard(t), []int{0, 1, 2, 16, 257, 1791, 1792, 1793, 2304, 2305, 3840, 3841, 3328, 3329, 4095, 4608, 7681, 8192, 8193, 16_382, 19_000, 1_000_003}
	if testing.Short() {
		lengths = []int{1, 3841, 12_000}
	}
	for name, run := range sortTrials {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, n := range lengths {
				want, mixed := newSortTrial(t, policy.Par, n, never), testkit.NewSource(uint64(n))
				run(want)
				places := []func() bool{func() bool { return mixed.IntN(2) == 0 }, always, never}
				if testing.Short() || n > 20_000 {
					places = places[:1]
				}
				for i, resident := range places {
					got := newSortTrial(t, p, n, resident)
					run(got)
					require.Len(t, got.outcomes, len(want.outcomes))
					for j, o := range got.outcomes {
						assert.Equal(t, fmt.Sprint(want.outcomes[j].err), fmt.Sprint(o.err), "%s, n = %d, placing %d", o.name, n, i)
						assert.True(t, slices.Equal(want.outcomes[j].bytes, o.bytes), "%s, n = %d, placing %d", o.name, n, i)
					}
					if t.Failed() {
						return
					}
				}
			}
		})
	}
}

func TestSortingLosesNoElement(t *testing.T) {
	p, byID := openCard(t), func(a, b orders.Point) int { return cmp.Compare(a.ID, b.ID) }
	for _, n := range []int{100, 2305, 30_000} {
		r := newSortTrial(t, p, n, always)
		given := r.points()
		points, ids := placed(r, given), testkit.Make(n, func(i int) int64 { return int64(i) })
		require.NoError(t, sort.PairsFunc(p, points, ids, orders.ByChance))
		testkit.Identical(t, testkit.Make(n, func(i int) orders.Point { return given[ids[i]] }), fetched(r, points))
		require.NoError(t, sort.Func(p, points, orders.ByChance))
		testkit.Identical(t, given, slices.SortedFunc(slices.Values(fetched(r, points)), byID))

		// Each half looks sorted, but the two do not compare consistently.
		a, b := placed(r, given[:n/2]), placed(r, given[n/2:])
		require.NoError(t, sort.MergeFunc(p, points, a, b, orders.ByChanceIfApart))
		kept, err := sort.IntersectionFunc(p, blank[orders.Point](r, n/2), a, b, orders.ByChanceIfApart)
		require.NoError(t, err)
		for _, point := range fetched(r, kept) {
			require.Equal(t, given[:n/2][point.ID], point)
		}
		testkit.Identical(t, given, slices.SortedFunc(slices.Values(fetched(r, points)), byID))

		readings := testkit.Make(n, func(i int) orders.Reading { return orders.Reading{Value: r.Float32(), Sensor: int16(i)} })
		for i := 0; i < n; i += 97 {
			readings[i].Value = float32(math.NaN())
		}
		sorted := slices.Clone(readings)
		require.NoError(t, sort.Func(p, sorted, orders.ByValue))
		slices.SortFunc(sorted, func(a, b orders.Reading) int { return cmp.Compare(a.Sensor, b.Sensor) })
		testkit.Identical(t, raw.Slice[byte](readings), raw.Slice[byte](sorted))

		table, rows := orders.Table(testkit.Numbers[int32](r.Source, n-1)), testkit.Make(n, func(i int) uint32 { return uint32(i) })
		keys, vals := placed(r, rows), slices.Clone(rows)
		for i, panics := range []func() error{
			func() error { return sort.PairsFunc(p, keys, vals, table.Compare) },
			func() error { return sort.Func(p, vals, table.Compare) },
			func() error { return sort.Func(p, keys, table.Compare) },
		} {
			func() {
				defer func() {
					require.ErrorContains(t, recover().(*policy.PanicError), fmt.Sprintf("index out of range [%d]", n-1), i)
				}()
				_ = panics()
			}()
			testkit.Identical(t, rows, vals)
			testkit.Identical(t, rows, slices.Sorted(slices.Values(fetched(r, keys))))
		}
	}
}

func TestSortedResultMustFitAResidentSlice(t *testing.T) {
	r := newSortTrial(t, openCard(t), 0, always)
	a, b, dst := []int32{1, 2, 2}, []int32{2, 2, 5}, placed(r, []int32{7, 7, 7})
	testkit.Invalid(t, testkit.ErrorOf(sort.Union(r.p, dst, a, b)), "4 elements", "capacity of 3")
	testkit.Invalid(t, testkit.ErrorOf2(sort.Join(r.p, dst, nil, a, b)), "4 elements", "capacity of 3")
	require.Equal(t, []int32{7, 7, 7}, fetched(r, dst))
	kept, err := sort.SymmetricDifference(r.p, dst, a, b)
	require.NoError(t, err)
	require.Equal(t, []int32{1, 5, 7}, fetched(r, kept[:3]))
}

func TestSortingNumbersNeedsNoCompiler(t *testing.T) {
	g := newFakeGPU(t)
	replace(t, &loadNVRTC, func() (*driver.NVRTC, error) { return nil, ErrNoLibrary })
	t.Setenv("GODPP_CUDA_CACHE", t.TempDir())
	g.api.CopyToHost = func(dst []byte, _ driver.Ptr, bytes uint64, _ driver.Handle) driver.Result {
		if clear(dst[:bytes]); bytes == 24 { // what inspect_offsets finds in good offsets
			raw.Slice[int64](dst)[2] = minNarrowed
		}
		return 0
	}
	for _, name := range []string{"pairs of int32", "keys of int32", "merges of int32", "merges of float64"} {
		r := newSortTrial(t, policy.On(g), minNarrowed, never)
		sortTrials[name](r)
		for _, o := range r.outcomes {
			require.NotErrorIs(t, o.err, ErrNoLibrary, o.name)
		}
	}
}

// TestSortingCompilesForAT4 needs NVRTC, but no card. The compiler refuses more static shared memory than a T4 has.
func TestSortingCompilesForAT4(t *testing.T) {
	if _, err := loadNVRTC(); err != nil {
		t.Skip(err)
	}
	t.Setenv("GODPP_CUDA_CACHE", t.TempDir())
	g := newFakeGPU(t)
	g.properties.Major, g.properties.Minor = 7, 5
	for _, name := range []string{"points", "pages", "keys", "searches", "pairs of int8", "keys of int8", "merges of int8"} {
		r := newSortTrial(t, policy.On(g), minNarrowed, never)
		sortTrials[name](r)
		for _, o := range r.outcomes {
			if o.err != nil {
				require.ErrorContains(t, o.err, "sort.Segmented", "only offsets are checked in a way that a fake card fails")
				require.NotContains(t, o.err.Error(), "compile")
			}
		}
	}
	require.NoError(t, g.do(t.Context(), "segments", func(c *call) {
		keys, starts := c.scratchFor(backend.ElemOf[int16](), 9), c.scratchFor(intElem, 2)
		c.sortShortSegments(keys, operand{}, starts, 9, false)
		c.sortLongSegments(keys, operand{}, starts, false)
		c.argExtreme(keys, true)
	}))
}
