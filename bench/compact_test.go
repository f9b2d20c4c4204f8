package bench

import (
	"testing"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

func BenchmarkFlagged(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst, keep := testkit.Numbers[int32](s, n), make([]int32, n), runsOf(s, n, 2)
		return contest{bytes: 7,
			library: func(p policy.Policy) error { return testkit.ErrorOf(compact.Flagged(p, dst, src, keep)) },
			plain: func() {
				out := dst[:0]
				for i, x := range src {
					if keep[i] {
						out = append(out, x)
					}
				}
				dst = out
			}}
	})
}

// negative is a variable so that the plain loop calls it too.
var negative = func(x int32) bool { return x < 0 }

func BenchmarkIf(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst := testkit.Numbers[int32](s, n), make([]int32, n)
		return contest{bytes: 6,
			library: func(p policy.Policy) error { return testkit.ErrorOf(compact.If(p, dst, src, negative)) },
			plain:   func() { dst = filterPlainly(dst, src, negative) }}
	})
}

func BenchmarkUnique(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst := testkit.RunKeys[int32](runsOf(s, n, 4)), make([]int32, n)
		return contest{bytes: 5,
			library: func(p policy.Policy) error { return testkit.ErrorOf(compact.Unique(p, dst, src)) },
			plain: func() {
				out := dst[:0]
				for i, x := range src {
					if i == 0 || x != src[i-1] {
						out = append(out, x)
					}
				}
				dst = out
			}}
	})
}

func BenchmarkSplit(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst, flags := testkit.Numbers[int32](s, n), make([]int32, n), runsOf(s, n, 2)
		return contest{bytes: 9,
			library: func(p policy.Policy) error { return testkit.ErrorOf(compact.Split(p, dst, src, flags)) },
			plain: func() {
				out := dst[:0]
				for _, side := range []bool{true, false} {
					for i, x := range src {
						if flags[i] == side {
							out = append(out, x)
						}
					}
				}
				dst = out
			}}
	})
}

func BenchmarkExpand(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst, counts := testkit.Numbers[int32](s, n), make([]int32, 3*n), testkit.Small[int32](s, n, 4)
		return contest{bytes: 14,
			library: func(p policy.Policy) error { return testkit.ErrorOf(compact.Expand(p, dst, src, counts)) },
			plain: func() {
				out := dst[:0]
				for i, x := range src {
					for range counts[i] {
						out = append(out, x)
					}
				}
				dst = out
			}}
	})
}
