package bench

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

var sizes = []int{1 << 10, 1 << 15, 1 << 20, 1 << 25}

// A contest is one piece of work, done by the library and by plain Go.
type contest struct {
	bytes    int // read and written for each element, at the least
	elements int // in one call, if that is not n
	library  func(p policy.Policy) error
	plain    func()
	prepare  func(b *testing.B) // if not nil, runs before each call
}

func sizeName(n int) string {
	if n >= 1<<20 {
		return fmt.Sprint(n>>20, "M")
	}
	return fmt.Sprint(n>>10, "K")
}

// compete runs a contest at each size, under each policy. Inputs are made only for the sizes that -bench selects.
func compete(b *testing.B, name string, sizes []int, setup func(s *testkit.Source, n int) contest) {
	b.Run(name, func(b *testing.B) {
		for _, n := range sizes {
			b.Run("n="+sizeName(n), func(b *testing.B) {
				c := setup(testkit.NewSource(1), n)
				for _, p := range []policy.Policy{policy.Seq, policy.Par, policy.Device} {
					b.Run("policy="+p.String(), func(b *testing.B) { c.measure(b, n, true, func() error { return c.library(p) }) })
				}
				b.Run("policy=go", func(b *testing.B) { c.measure(b, n, c.prepare == nil, func() error { c.plain(); return nil }) })
			})
		}
	})
}

// measure times call. A warm-up call first touches the output and the scratch memory.
func (c contest) measure(b *testing.B, n int, warmUp bool, call func() error) {
	step := func() {
		if c.prepare != nil {
			c.prepare(b)
		}
		if err := call(); err != nil {
			b.Fatal(err)
		}
	}
	if warmUp {
		step()
	}
	b.ReportAllocs()
	for b.Loop() {
		step()
	}
	elements := float64(cmp.Or(c.elements, n)) * float64(b.N) / b.Elapsed().Seconds()
	b.ReportMetric(elements*float64(c.bytes)/1e9, "GB/s")
	b.ReportMetric(elements, "elements/s")
}

func typeName[T any]() string { return fmt.Sprintf("type=%T", *new(T)) }

// runsOf returns heads at random places, on average the given distance apart.
func runsOf(s *testkit.Source, n, length int) []bool {
	return testkit.Make(n, func(int) bool { return s.IntN(length) == 0 })
}

// sorting returns a contest whose every call gets unsorted input. Short inputs
// are taken in turn from a long one, so the branch predictor cannot learn them.
func sorting[T any](n int, input func(n int) []T, library func(policy.Policy, []T) error, plain func([]T)) contest {
	var source []T
	for len(source) < max(n, 1<<20) {
		source = append(source, input(n)...)
	}
	work := slices.Clone(source)
	var unsorted, current []T
	return contest{
		bytes: 2 * raw.SizeOf[T](),
		prepare: func(b *testing.B) {
			if len(unsorted) == 0 {
				b.StopTimer()
				unsorted = work[:copy(work, source)]
				b.StartTimer()
			}
			current, unsorted = unsorted[:n], unsorted[n:]
		},
		library: func(p policy.Policy) error { return library(p, current) },
		plain:   func() { plain(current) },
	}
}
