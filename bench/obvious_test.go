package bench

import (
	"cmp"
	"math/bits"
	"slices"
	"testing"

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

// The callbacks are variables, so that the obvious loops call them too.
var (
	twice       = func(x int32) int32 { return 2 * x }
	lowByte     = func(x int32) int { return int(uint8(x)) }
	compareInts = cmp.Compare[int32]
	atIndex     = func(i int) int32 { return int32(i) }
	keptAt      = func(i int) (int32, bool) { return int32(i), bits.OnesCount(uint(i)*0x9E3779B1)%2 == 0 }
	countAt     = func(i int) int { return i % 2 }
	writeAt     = func(i int, out []int32) { kernel.Fill(out, int32(i)) }
)

// BenchmarkObvious sets the composed algorithms against the loops that a user
// would write. Its GB/s counts 8 bytes an element.
func BenchmarkObvious(b *testing.B) {
	made := map[int][]duel{}
	for i, d := range duels(cols) {
		compete(b, "func="+d.name, []int{1 << 20, 1 << 24}, func(_ *testkit.Source, n int) contest {
			if made[n] == nil {
				made[n] = duels(n)
			}
			return contest{bytes: 8, library: made[n][i].library, plain: made[n][i].plain}
		})
	}
}

type duel struct {
	name    string
	library func(policy.Policy) error
	plain   func()
}

const cols = 1024

func duels(n int) []duel {
	s := testkit.NewSource(1)
	src, flags, runs := testkit.Numbers[int32](s, n), runsOf(s, n, 2), testkit.RunKeys[int32](runsOf(s, n, 4))
	dst, more, same, merged := slices.Clone(src), slices.Clone(src), slices.Clone(src), make([]uint32, n)
	floats, factors := make([]float64, n), testkit.Make(n, func(int) float64 { return s.Float64() })
	dstRows, srcRows := slices.Collect(slices.Chunk(dst, cols)), slices.Collect(slices.Chunk(src, cols))
	a, b, edges := rising(s, n/2, 8), rising(s, n/2, 8), testkit.Make(65, func(i int) int32 { return int32(n / 64 * i) })
	offsets, _ := reduce.RunOffsets[int32](policy.Seq, nil, reduce.Key(runs))
	order, next := make([]int32, n), make([]int32, n)
	after := int32(-1)
	for i, node := range slices.Backward(s.Perm(n)) {
		order[i], next[node], after = int32(node), after, int32(node)
	}
	return []duel{
		{"vector.Replace", func(p policy.Policy) error { return vector.Replace(p, dst, src, 3, 4) }, func() {
			for i, x := range src {
				if x == 3 {
					x = 4
				}
				dst[i] = x
			}
		}},
		{"vector.TransformIf", func(p policy.Policy) error { return vector.TransformIf(p, dst, src, negative, twice) }, func() {
			for i, x := range src {
				if negative(x) {
					dst[i] = twice(x)
				}
			}
		}},
		{"vector.GatherFlagged", func(p policy.Policy) error { return vector.GatherFlagged(p, dst, src, order, flags) }, func() {
			for i, flag := range flags {
				if flag {
					dst[i] = src[order[i]]
				}
			}
		}},
		{"vector.ScatterFlagged", func(p policy.Policy) error { return vector.ScatterFlagged(p, dst, src, order, flags) }, func() {
			for i, flag := range flags {
				if flag {
					dst[order[i]] = src[i]
				}
			}
		}},
		{"vector.Reverse", func(p policy.Policy) error { return vector.Reverse(p, dst, dst) }, func() {
			slices.Reverse(dst)
		}},
		{"vector.Rotate", func(p policy.Policy) error { return vector.Rotate(p, dst, src, n/3) }, func() {
			copy(dst[copy(dst, src[n/3:]):], src)
		}},
		{"vector.Swap", func(p policy.Policy) error { return vector.Swap(p, dst, more) }, func() {
			for i := range dst {
				dst[i], more[i] = more[i], dst[i]
			}
		}},
		{"vector.Transpose", func(p policy.Policy) error { return vector.Transpose(p, dst, src, n/cols, cols) }, func() {
			for i, x := range src {
				dst[i%cols*(n/cols)+i/cols] = x
			}
		}},
		{"vector.AdjacentDifference", func(p policy.Policy) error { return vector.AdjacentDifference(p, dst, src) }, func() {
			previous := int32(0)
			for i, x := range src {
				dst[i], previous = x-previous, x
			}
		}},
		{"vector.CopyStrided", func(p policy.Policy) error { return vector.CopyStrided(p, dst, 1, src, 2, n/2) }, func() {
			for i := range n / 2 {
				dst[i] = src[2*i]
			}
		}},
		{"vector.CopyBatch", func(p policy.Policy) error { return vector.CopyBatch(p, dstRows, srcRows) }, func() {
			for i, row := range srcRows {
				copy(dstRows[i], row)
			}
		}},
		{"vector.FillUniform", func(p policy.Policy) error { return vector.FillUniform(p, floats, 0, 1, 1) }, func() {
			for i := range floats {
				floats[i] = s.Float64()
			}
		}},
		{"vector.FillNormal", func(p policy.Policy) error { return vector.FillNormal(p, floats, 0, 1, 1) }, func() {
			for i := range floats {
				floats[i] = s.NormFloat64()
			}
		}},
		{"vector.Shuffle", func(p policy.Policy) error { return vector.Shuffle(p, dst, dst, 1) }, func() {
			s.Shuffle(n, func(i, j int) {
				dst[i], dst[j] = dst[j], dst[i]
			})
		}},
		{"scan.InclusiveBackward", func(p policy.Policy) error { return scan.InclusiveBackward(p, dst, src, op.Sum[int32]()) }, func() {
			sum := int32(0)
			for i := n - 1; i >= 0; i-- {
				sum += src[i]
				dst[i] = sum
			}
		}},
		{"scan.InclusiveRows", func(p policy.Policy) error { return scan.InclusiveRows(p, dst, src, cols, op.Sum[int32]()) }, func() {
			for r, row := range srcRows {
				sum, out := int32(0), dstRows[r]
				for i, x := range row {
					sum += x
					out[i] = sum
				}
			}
		}},
		{"scan.InclusiveFromIndex", func(p policy.Policy) error { return scan.InclusiveFromIndex(p, dst, atIndex, op.Sum[int32]()) }, func() {
			sum := int32(0)
			for i := range dst {
				sum += atIndex(i)
				dst[i] = sum
			}
		}},
		{"scan.SummedArea", func(p policy.Policy) error { return scan.SummedArea(p, dst, src, cols) }, func() {
			above := more[:cols]
			for r, row := range srcRows {
				sum, out := int32(0), dstRows[r]
				for i, x := range row {
					sum += x
					out[i] = sum + above[i]
				}
				above = out
			}
		}},
		{"scan.LinearRecurrence", func(p policy.Policy) error { return scan.LinearRecurrence(p, floats, factors, factors, 0) }, func() {
			x := 0.0
			for i, a := range factors {
				x = a*x + a
				floats[i] = x
			}
		}},
		{"scan.Polynomial", func(p policy.Policy) error { return testkit.ErrorOf(scan.Polynomial(p, factors, 0.5)) }, func() {
			x := 0.0
			for _, c := range slices.Backward(factors) {
				x = x*0.5 + c
			}
			floats[0] = x
		}},
		{"scan.ListRank", func(p policy.Policy) error { return scan.ListRank(p, dst, next, int(order[0])) }, func() {
			for rank, node := int32(0), order[0]; node >= 0; rank, node = rank+1, next[node] {
				dst[node] = rank
			}
		}},
		{"reduce.MinMax", func(p policy.Policy) error { return testkit.ErrorOf2(reduce.MinMax(p, src)) }, func() {
			lo, hi := src[0], src[0]
			for _, x := range src {
				lo, hi = min(lo, x), max(hi, x)
			}
			dst[0], dst[1] = lo, hi
		}},
		{"reduce.ArgMinFunc", func(p policy.Policy) error { return testkit.ErrorOf(reduce.ArgMinFunc(p, src, compareInts)) }, func() {
			dst[0] = slices.MinFunc(src, compareInts)
		}},
		{"reduce.Find", func(p policy.Policy) error { return testkit.ErrorOf(reduce.Find(p, order, -1)) }, func() {
			dst[0] = int32(slices.Index(order, -1))
		}},
		{"reduce.Any", func(p policy.Policy) error { return testkit.ErrorOf(reduce.Any(p, order, negative)) }, func() {
			flags[0] = slices.ContainsFunc(order, negative)
		}},
		{"reduce.Equal", func(p policy.Policy) error { return testkit.ErrorOf(reduce.Equal(p, src, same)) }, func() {
			flags[0] = slices.Equal(src, same)
		}},
		{"reduce.Count", func(p policy.Policy) error { return testkit.ErrorOf(reduce.Count(p, src, 3)) }, func() {
			count := int32(0)
			for _, x := range src {
				if x == 3 {
					count++
				}
			}
			dst[0] = count
		}},
		{"reduce.SumAs", func(p policy.Policy) error { return testkit.ErrorOf(reduce.SumAs[int64](p, src)) }, func() {
			sum := int64(0)
			for _, x := range src {
				sum += int64(x)
			}
			floats[0] = float64(sum)
		}},
		{"reduce.FromIndex", func(p policy.Policy) error { return testkit.ErrorOf(reduce.FromIndex(p, n, atIndex, op.Sum[int32]())) }, func() {
			sum := int32(0)
			for i := range n {
				sum += atIndex(i)
			}
			dst[0] = sum
		}},
		{"reduce.HistogramEdges", func(p policy.Policy) error { return reduce.HistogramEdges(p, more[:len(edges)-1], order, edges) }, func() {
			for _, x := range order {
				bin, _ := slices.BinarySearch(edges, x+1)
				more[bin]++
			}
		}},
		{"reduce.RunOffsets", func(p policy.Policy) error {
			return testkit.ErrorOf(reduce.RunOffsets(p, dst, reduce.Key(runs), reduce.Key(runs)))
		}, func() {
			out := dst[:0]
			for i := range runs {
				if i == 0 || runs[i] != runs[i-1] {
					out = append(out, int32(i))
				}
			}
			more[0] = int32(len(out))
		}},
		{"compact.Remove", func(p policy.Policy) error { return testkit.ErrorOf(compact.Remove(p, dst, src, 3)) }, func() {
			more[0] = int32(len(filterPlainly(dst, src, func(x int32) bool {
				return x != 3
			})))
		}},
		{"compact.Indices", func(p policy.Policy) error { return testkit.ErrorOf(compact.Indices(p, dst, flags)) }, func() {
			out := dst[:0]
			for i, flag := range flags {
				if flag {
					out = append(out, int32(i))
				}
			}
			more[0] = int32(len(out))
		}},
		{"compact.Partition", func(p policy.Policy) error {
			return testkit.ErrorOf(compact.Partition(p, dst[:copy(dst, src)], negative))
		}, func() {
			front, back := dst[:0], more[:0]
			for _, x := range dst[:copy(dst, src)] {
				if negative(x) {
					front = append(front, x)
				} else {
					back = append(back, x)
				}
			}
			copy(dst[len(front):], back)
		}},
		{"compact.SplitBy", func(p policy.Policy) error { return compact.SplitBy(p, dst, more[:257], src, lowByte) }, func() {
			var places [257]int
			for _, x := range src {
				places[lowByte(x)+1]++
			}
			for i := range 256 {
				places[i+1] += places[i]
			}
			for _, x := range src {
				place := &places[lowByte(x)]
				dst[*place] = x
				*place++
			}
		}},
		{"compact.UniqueByKey", func(p policy.Policy) error { return testkit.ErrorOf2(compact.UniqueByKey(p, dst, more, runs, src)) }, func() {
			kept := 0
			for i, key := range runs {
				if i == 0 || key != runs[i-1] {
					dst[kept], more[kept] = key, src[i]
					kept++
				}
			}
		}},
		{"compact.RunLengthEncode", func(p policy.Policy) error { return testkit.ErrorOf2(compact.RunLengthEncode(p, dst, more, runs)) }, func() {
			kept, start := 0, 0
			for i, key := range runs {
				if i == n-1 || key != runs[i+1] {
					dst[kept], more[kept] = key, int32(i+1-start)
					kept, start = kept+1, i+1
				}
			}
		}},
		{"compact.FromIndex", func(p policy.Policy) error { return testkit.ErrorOf(compact.FromIndex(p, dst, n, keptAt)) }, func() {
			out := dst[:0]
			for i := range n {
				if x, keep := keptAt(i); keep {
					out = append(out, x)
				}
			}
			more[0] = int32(len(out))
		}},
		{"compact.Generate", func(p policy.Policy) error { return testkit.ErrorOf(compact.Generate(p, dst, n, countAt, writeAt)) }, func() {
			at := 0
			for i := range n {
				end := at + countAt(i)
				writeAt(i, dst[at:end])
				at = end
			}
		}},
		{"compact.SegmentIDs", func(p policy.Policy) error { return compact.SegmentIDs(p, dst, offsets) }, func() {
			for i, lo := range offsets[:len(offsets)-1] {
				for j := lo; j < offsets[i+1]; j++ {
					dst[j] = int32(i)
				}
			}
		}},
		{"sort.IsSorted", func(p policy.Policy) error { return testkit.ErrorOf(sort.IsSorted(p, a)) }, func() {
			flags[0] = slices.IsSorted(a)
		}},
		{"sort.QuickSort", func(p policy.Policy) error { return sort.QuickSort(p, dst[:copy(dst, src)]) }, func() {
			slices.Sort(dst[:copy(dst, src)])
		}},
		{"sort.Partial", func(p policy.Policy) error { return sort.Partial(p, dst[:copy(dst, src)], 1000) }, func() {
			slices.Sort(dst[:copy(dst, src)])
		}},
		{"sort.MergePairs", func(p policy.Policy) error { return sort.MergePairs(p, merged, dst, a, src[:n/2], b, src[n/2:]) }, func() {
			for i, j := 0, 0; i+j < n; {
				if i == len(a) || j < len(b) && b[j] < a[i] {
					merged[i+j], dst[i+j] = b[j], src[n/2+j]
					j++
				} else {
					merged[i+j], dst[i+j] = a[i], src[i]
					i++
				}
			}
		}},
		{"sort.MergeMany", func(p policy.Policy) error { return sort.MergeMany(p, merged, a[:n/4], a[n/4:], b[:n/4], b[n/4:]) }, func() {
			copy(merged[copy(merged, a):], b)
			slices.Sort(merged)
		}},
		{"sort.Join", func(p policy.Policy) error { return testkit.ErrorOf2(sort.Join(p, dst, more, a, b)) }, func() {
			pairs, first := 0, 0
			for i, x := range a {
				for first < len(b) && b[first] < x {
					first++
				}
				for j := first; j < len(b) && b[j] == x; j++ {
					dst[pairs], more[pairs] = int32(i), int32(j)
					pairs++
				}
			}
		}},
	}
}
