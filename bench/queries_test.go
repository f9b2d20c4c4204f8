package bench

import (
	"slices"
	"testing"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
)

func BenchmarkGroupBy(b *testing.B) {
	compete(b, "type=int64", []int{1 << 20, 1 << 24}, func(s *testkit.Source, n int) contest {
		keys, vals := testkit.Small[int64](s, n, 1e6), testkit.Small[int64](s, n, 100)
		dstKeys, dstVals := make([]int64, 1e6), make([]int64, 1e6)
		return contest{bytes: 16,
			library: func(p policy.Policy) error {
				return testkit.ErrorOf2(reduce.GroupBy(p, dstKeys, dstVals, keys, vals, op.Sum[int64]()))
			},
			plain: func() {
				sums := make(map[int64]int64)
				for i, key := range keys {
					sums[key] += vals[i]
				}
			}}
	})
}

// BenchmarkTop100's plain Go keeps the best so far in a sorted slice.
func BenchmarkTop100(b *testing.B) {
	compete(b, "type=float32", sizes, func(s *testkit.Source, n int) contest {
		keys, dst := testkit.Numbers[float32](s, n), make([]float32, 100)
		return contest{bytes: 4,
			library: func(p policy.Policy) error { return sort.TopK(p, dst, keys) },
			plain: func() {
				slices.Sort(dst[:copy(dst, keys)])
				for _, x := range keys[len(dst):] {
					if x > dst[0] {
						at, _ := slices.BinarySearch(dst, x)
						dst[copy(dst, dst[1:at])] = x
					}
				}
			}}
	})
}

// BenchmarkMedian's plain Go sorts a copy.
func BenchmarkMedian(b *testing.B) {
	compete(b, "type=uint32", sizes, func(s *testkit.Source, n int) contest {
		keys, copied := testkit.Numbers[uint32](s, n), make([]uint32, n)
		return contest{bytes: 4,
			library: func(p policy.Policy) error { return testkit.ErrorOf(sort.Kth(p, keys, n/2)) },
			plain:   func() { slices.Sort(copied[:copy(copied, keys)]) }}
	})
}

func BenchmarkWhere(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst := testkit.Numbers[int32](s, n), make([]int32, n)
		return contest{bytes: 6,
			library: func(p policy.Policy) error { return testkit.ErrorOf(compact.Where(p, dst, src, op.Less[int32](0))) },
			plain:   func() { dst = filterPlainly(dst, src, func(x int32) bool { return x < 0 }) }}
	})
}

func filterPlainly[T any](dst, src []T, keep func(T) bool) []T {
	dst = dst[:0]
	for _, x := range src {
		if keep(x) {
			dst = append(dst, x)
		}
	}
	return dst
}

func BenchmarkSortSegmentsOf32(b *testing.B) {
	compete(b, "type=uint32", sizes, func(s *testkit.Source, n int) contest {
		offsets := testkit.Make(n/32+1, func(i int) int { return 32 * i })
		return sorting(n, func(n int) []uint32 { return testkit.Numbers[uint32](s, n) },
			func(p policy.Policy, keys []uint32) error { return sort.Segmented(p, keys, offsets) },
			func(keys []uint32) {
				for segment := range slices.Chunk(keys, 32) {
					slices.Sort(segment)
				}
			})
	})
}

// BenchmarkMillionSearches looks for 2^20 keys among n.
func BenchmarkMillionSearches(b *testing.B) {
	compete(b, "type=uint32", sizes, func(s *testkit.Source, n int) contest {
		sorted, dst := rising(s, n, 200), make([]int32, 1<<20)
		queries := testkit.Make(len(dst), func(int) uint32 { return s.Uint32N(sorted[n-1]) })
		return contest{bytes: 8, elements: len(queries),
			library: func(p policy.Policy) error { return sort.LowerBound(p, dst, sorted, queries) },
			plain: func() {
				for i, query := range queries {
					place, _ := slices.BinarySearch(sorted, query)
					dst[i] = int32(place)
				}
			}}
	})
}

// rising returns sorted keys with gaps below the given one.
func rising(s *testkit.Source, n int, gap uint32) []uint32 {
	key := uint32(0)
	return testkit.Make(n, func(int) uint32 { key += s.Uint32N(gap); return key })
}

func BenchmarkSets(b *testing.B) {
	for _, set := range []struct {
		name               string
		library            func(p policy.Policy, dst, a, b []uint32) ([]uint32, error)
		both, onlyA, onlyB bool
	}{
		{"Union", sort.Union[uint32], true, true, true},
		{"Intersection", sort.Intersection[uint32], true, false, false},
		{"Difference", sort.Difference[uint32], false, true, false},
		{"SymmetricDifference", sort.SymmetricDifference[uint32], false, true, true},
	} {
		compete(b, "func="+set.name, sizes, func(s *testkit.Source, n int) contest {
			x, y, dst := rising(s, n/2, 8), rising(s, n/2, 8), make([]uint32, n)
			return contest{bytes: 6,
				library: func(p policy.Policy) error { return testkit.ErrorOf(set.library(p, dst, x, y)) },
				plain:   func() { dst = combinePlainly(dst[:0], x, y, set.both, set.onlyA, set.onlyB) }}
		})
	}
}

func combinePlainly(out, a, b []uint32, both, onlyA, onlyB bool) []uint32 {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		switch {
		case a[i] < b[j]:
			if onlyA {
				out = append(out, a[i])
			}
			i++
		case b[j] < a[i]:
			if onlyB {
				out = append(out, b[j])
			}
			j++
		default:
			if both {
				out = append(out, a[i])
			}
			i, j = i+1, j+1
		}
	}
	if onlyA {
		out = append(out, a[i:]...)
	}
	if onlyB {
		out = append(out, b[j:]...)
	}
	return out
}

// BenchmarkFusion finds a squared distance from a function of the index, and from a loop that fills a tile.
func BenchmarkFusion(b *testing.B) {
	for _, form := range []string{"index", "tiles"} {
		compete(b, "form="+form, sizes, func(s *testkit.Source, n int) contest {
			x, y, result := testkit.Small[float32](s, n, 100), testkit.Small[float32](s, n, 100), new(float32)
			return contest{bytes: 8,
				library: func(p policy.Policy) error {
					if form == "index" {
						return testkit.ErrorOf(reduce.FromIndex(p, n, func(i int) float32 { d := x[i] - y[i]; return d * d }, op.Sum[float32]()))
					}
					return testkit.ErrorOf(reduce.FromTiles(p, n, func(tile []float32, lo int) {
						x, y := x[lo:][:len(tile)], y[lo:][:len(tile)]
						for i := range tile {
							d := x[i] - y[i]
							tile[i] = d * d
						}
					}, op.Sum[float32]()))
				},
				plain: func() {
					var sum float32
					for i := range x {
						d := x[i] - y[i]
						sum += d * d
					}
					*result = sum
				}}
		})
	}
}
