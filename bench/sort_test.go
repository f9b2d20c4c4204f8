package bench

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

var recordSizes = []int{1 << 10, 1 << 15, 1 << 20, 1 << 22}

func benchKeys[K cmp.Ordered](b *testing.B, name string, sizes []int, key func(s *testkit.Source, i, n int) K) {
	compete(b, name, sizes, func(s *testkit.Source, n int) contest {
		input := func(n int) []K { return testkit.Make(n, func(i int) K { return key(s, i, n) }) }
		return sorting(n, input, sort.Keys[K], slices.Sort[[]K])
	})
}

func BenchmarkSortKeys(b *testing.B) {
	benchKeys(b, "type=uint32", sizes, func(s *testkit.Source, _, _ int) uint32 { return s.Uint32() })
	benchKeys(b, "type=uint64", sizes, func(s *testkit.Source, _, _ int) uint64 { return s.Uint64() })
	benchKeys(b, "type=float64", sizes, func(s *testkit.Source, _, _ int) float64 { return s.NormFloat64() })
	benchKeys(b, "type=string", recordSizes, func(s *testkit.Source, _, _ int) string {
		return string(testkit.Make(4+s.IntN(17), func(int) byte { return 'a' + byte(s.IntN(26)) }))
	})
}

// BenchmarkSortPatterns tries the inputs on which slices.Sort is at its best, or radix sort at its worst.
func BenchmarkSortPatterns(b *testing.B) {
	zipf := rand.NewZipf(testkit.NewSource(1).Rand, 1.2, 1, 1<<40)
	for _, pattern := range []struct {
		name string
		key  func(s *testkit.Source, i, n int) uint64
	}{
		{"sorted", func(_ *testkit.Source, i, _ int) uint64 { return uint64(i) }},
		{"reversed", func(_ *testkit.Source, i, n int) uint64 { return uint64(n - i) }},
		{"equal", func(*testkit.Source, int, int) uint64 { return 7 }},
		{"two", func(s *testkit.Source, _, _ int) uint64 { return s.Uint64N(2) << 40 }},
		{"few", func(s *testkit.Source, _, _ int) uint64 { return s.Uint64N(16) * 0x9E3779B97F4A7C15 }},
		{"zipf", func(*testkit.Source, int, int) uint64 { return zipf.Uint64() }},
		{"exponential", func(s *testkit.Source, _, _ int) uint64 { return s.Uint64() >> s.IntN(64) }},
	} {
		benchKeys(b, "keys="+pattern.name, sizes, pattern.key)
	}
}

// BenchmarkSortPairs's plain Go sorts the keys alone.
func BenchmarkSortPairs(b *testing.B) {
	compete(b, "type=uint32", sizes, func(s *testkit.Source, n int) contest {
		vals := testkit.Numbers[uint32](s, n)
		c := sorting(n, func(n int) []uint32 { return testkit.Numbers[uint32](s, n) },
			func(p policy.Policy, keys []uint32) error { return sort.Pairs(p, keys, vals) }, slices.Sort[[]uint32])
		c.bytes *= 2
		return c
	})
}

type record struct{ key, payload uint64 }

func compareRecords(a, b record) int { return cmp.Compare(a.key, b.key) }

func benchRecords(b *testing.B, library func(policy.Policy, []record) error, plain func([]record, func(a, b record) int)) {
	compete(b, "type=record", recordSizes, func(s *testkit.Source, n int) contest {
		input := func(n int) []record {
			return testkit.Make(n, func(i int) record { return record{s.Uint64(), uint64(i)} })
		}
		return sorting(n, input, library, func(xs []record) { plain(xs, compareRecords) })
	})
}

func BenchmarkSortBy(b *testing.B) {
	benchRecords(b, func(p policy.Policy, xs []record) error {
		return sort.By(p, xs, func(r record) uint64 { return r.key })
	}, slices.SortFunc)
}

func BenchmarkSortFunc(b *testing.B) {
	benchRecords(b, func(p policy.Policy, xs []record) error { return sort.Func(p, xs, compareRecords) }, slices.SortFunc)
}

func BenchmarkSortStableFunc(b *testing.B) {
	benchRecords(b, func(p policy.Policy, xs []record) error { return sort.StableFunc(p, xs, compareRecords) }, slices.SortStableFunc)
}

func BenchmarkMerge(b *testing.B) {
	compete(b, "type=uint32", sizes, func(s *testkit.Source, n int) contest {
		x, y, dst := rising(s, n/2, 200), rising(s, n/2, 200), make([]uint32, n)
		return contest{bytes: 8,
			library: func(p policy.Policy) error { return sort.Merge(p, dst, x, y) },
			plain: func() {
				i, j := 0, 0
				for i < len(x) && j < len(y) {
					if y[j] < x[i] {
						dst[i+j] = y[j]
						j++
					} else {
						dst[i+j] = x[i]
						i++
					}
				}
				copy(dst[i+j+copy(dst[i+j:], x[i:]):], y[j:])
			}}
	})
}
