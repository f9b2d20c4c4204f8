package kernel_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// twins requires f to give the same bits with the assembly as without.
func twins[T comparable](c testkit.Case, f func() []T) {
	defer isa.Use(isa.Portable)()
	want := f()
	for _, set := range isa.Supported() {
		defer isa.Use(set)()
		testkit.Same(c, want, f())
	}
}

func TestAssemblyMatchesItsTwin(t *testing.T) {
	if !kernel.Vectorized() {
		t.Skip("this build or processor has no assembly")
	}
	t.Run("int32", testTwins[int32])
	t.Run("uint32", testTwins[uint32])
	t.Run("int64", testTwins[int64])
	t.Run("uint64", testTwins[uint64])
	t.Run("float32", testTwins[float32])
	t.Run("float64", testTwins[float64])
}

func testTwins[T kernel.Real](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		n := c.N%3000 + 1
		src, other, flags := testkit.Awkward[T](c.Source, n), testkit.Numbers[T](c.Source, n), c.Flags(n)
		output := func(write func(dst []T)) func() []T {
			return func() []T {
				dst, intact := testkit.Guarded(c, n, T(99))
				kernel.Fill(dst, 99)
				write(dst)
				intact(n)
				return dst
			}
		}
		positions := func() []int32 {
			dst, intact := testkit.Guarded(c, n, int32(-1))
			defer intact(n)
			return dst[:kernel.Positions(dst, flags)]
		}
		bounds := slices.Concat([]int32{0, 0}, positions(), []int32{int32(n), int32(n)})

		for _, newOp := range []func() kernel.Operator[T]{kernel.Sum[T], kernel.Min[T], kernel.Max[T]} {
			twins(c, func() []T { return []T{newOp().Fold(src), newOp().Fold(src[:0])} })
			twins(c, func() []T {
				dst := make([]T, len(bounds)-1)
				newOp().FoldRuns(dst, src, bounds, n)
				return dst
			})
			for _, heads := range [][]bool{nil, flags} {
				tile := kernel.ScanTile[T]{Src: src, Heads: heads, Exclusive: c.IntN(2) == 0, Init: other[0], Stream: c.IntN(2) == 0}
				var in kernel.Carry[T]
				if tile.Exclusive || c.IntN(2) == 0 {
					in = newOp().Join(kernel.Carry[T]{Value: other[n-1], Valid: true}, kernel.Carry[T]{Value: other[n/2], Valid: true})
				}
				twins(c, output(func(dst []T) {
					tile.Dst = dst
					want, got := newOp().Join(in, newOp().Total(tile)), newOp().Scan(tile, in)
					testkit.Same(c, []T{want.Value}, []T{got.Value})
					require.Equal(c, want.Residue, got.Residue)
				}))
			}
		}

		twins(c, positions)
		twins(c, output(func(dst []T) { kernel.Reverse(dst, src) }))
		twins(c, output(func(dst []T) { kernel.Mirror(dst[:copy(dst, src)], n/8, n/2) }))
		interval := kernel.NewInterval(src[0], src[n-1], c.IntN(2) == 0)
		twins(c, func() []bool {
			marks, intact := testkit.Guarded(c, n, true)
			interval.Mark(marks, src)
			intact(n)
			return marks
		})
		twins(c, output(func(dst []T) {
			kept := slices.DeleteFunc(slices.Clone(src), interval.Not().Holds)
			if filter := interval.Filter(); filter.Runs() {
				whole := filter.Takes(n)
				kept = slices.Concat(dst[:filter.Pack(dst, src[:whole], src)], slices.DeleteFunc(slices.Clone(src[whole:]), interval.Not().Holds))
			}
			if rest := dst[copy(dst, kept):]; !kernel.PacksExactly[T]() {
				kernel.Fill(rest, 99)
			}
		}))
		twins(c, func() []T { return []T{kernel.Dot(src, other)} })
		twins(c, output(func(dst []T) { kernel.Axpy(dst, src, other[0]) }))
		twins(c, output(func(dst []T) { kernel.Copy(dst, src, true) }))
		for _, want := range []bool{false, true} {
			twins(c, output(func(dst []T) {
				if rest := dst[kernel.Compress(dst, src, flags, want):]; !kernel.PacksExactly[T]() {
					kernel.Fill(rest, 99)
				}
			}))
		}
		twins(c, func() []bool {
			heads, intact := testkit.Guarded(c, n-n/4, true)
			kernel.MarkHeads(heads, src, n/4)
			intact(len(heads))
			return heads
		})
	})
}
