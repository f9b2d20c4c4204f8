package vector_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

func TestTryForEachReturnsTheFirstError(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		fails, visited := c.Flags(c.N), make([]bool, c.N)
		err := vector.TryForEach(c.Policy, c.N, func(i int) error {
			if visited[i] = true; fails[i] {
				return fmt.Errorf("item %d", i)
			}
			return nil
		})
		first := slices.Index(fails, true)
		if first < 0 {
			require.NoError(c, err)
			first = c.N
		} else {
			require.EqualError(c, err, fmt.Sprint("item ", first))
		}
		require.NotContains(c, visited[:first], false)
	})
}

func TestComposedAgainstSerial(t *testing.T) {
	t.Run("int8", testComposed[int8])
	t.Run("int32", testComposed[int32])
	t.Run("int", testComposed[int])
}

func testComposed[T op.Integer](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, n, src, flags := c.Policy, c.N, testkit.Small[T](c.Source, c.N, 5), c.Flags(c.N)
		// try starts dst as a copy of src, and may pass it as both.
		try := func(inPlace bool, want func(i int) T, call func(dst, src []T) error) {
			dst, intact := testkit.Guarded(c, n, T(99))
			in := dst[:copy(dst, src)]
			if !inPlace || c.IntN(2) == 0 {
				in = slices.Clone(src)
			}
			require.NoError(c, call(dst, in))
			testkit.Identical(c, testkit.Make(n, want), dst)
			intact(n)
		}
		changed := func(where func(i int) bool, to func(i int) T) func(int) T {
			return func(i int) T {
				if where(i) {
					return to(i)
				}
				return src[i]
			}
		}
		isThree, double := func(x T) bool { return x == 3 }, func(x T) T { return 2 * x }
		threes, flagged := changed(func(i int) bool { return src[i] == 3 }, func(int) T { return 6 }), func(i int) bool { return flags[i] }
		try(true, threes, func(dst, src []T) error { return vector.Replace(p, dst, src, 3, 6) })
		try(true, threes, func(dst, src []T) error { return vector.ReplaceIf(p, dst, src, 6, isThree) })
		try(true, threes, func(dst, src []T) error { return vector.TransformIf(p, dst, src, isThree, double) })
		try(true, changed(flagged, func(i int) T { return 2 * src[i] }), func(dst, src []T) error { return vector.TransformFlagged(p, dst, src, flags, double) })
		try(true, func(i int) T { return src[n-1-i] }, func(dst, src []T) error { return vector.Reverse(p, dst, src) })
		first := c.IntN(n + 1)
		try(true, func(i int) T { return src[(first+i)%n] }, func(dst, src []T) error { return vector.Rotate(p, dst, src, first) })
		differences := changed(func(i int) bool { return i > 0 }, func(i int) T { return src[i] - src[i-1] })
		try(true, differences, func(dst, src []T) error { return vector.AdjacentDifference(p, dst, src) })
		try(true, differences, func(dst, src []T) error {
			return vector.AdjacentDifferenceFunc(p, dst, src, func(a, b T) T { return a - b })
		})
		try(false, changed(func(i int) bool { return i%3 == 0 && i/3 < n/3 }, func(i int) T { return src[i/3*2] }),
			func(dst, src []T) error { return vector.CopyStrided(p, dst, 3, src, 2, n/3) })

		cols := testkit.Pick(c.Source, 1, 3, 17, 100, max(n/2, 1))
		rows := n / cols
		try(false, changed(func(i int) bool { return i < rows*cols }, func(i int) T { return src[i%rows*cols+i/rows] }),
			func(dst, src []T) error { return vector.Transpose(p, dst[:rows*cols], src[:rows*cols], rows, cols) })

		index, scattered := testkit.Small[int](c.Source, n, n), slices.Clone(src)
		for i, flag := range flags {
			if flag {
				scattered[index[i]] = src[i]
			} else {
				index[i] = testkit.Pick(c.Source, index[i], -1, n)
			}
		}
		try(false, changed(flagged, func(i int) T { return src[index[i]] }), func(dst, src []T) error { return vector.GatherFlagged(p, dst, src, index, flags) })
		try(false, func(i int) T { return scattered[i] }, func(dst, src []T) error { return vector.ScatterFlagged(p, dst, src, index, flags) })

		other, bounds := testkit.Numbers[T](c.Source, n), c.Offsets(flags)
		try(false, func(i int) T { return other[i] }, func(dst, _ []T) error {
			pieces := func(s []T) [][]T {
				return testkit.Make(len(bounds)-1, func(i int) []T { return s[bounds[len(bounds)-2-i]:bounds[len(bounds)-1-i]] })
			}
			return vector.CopyBatch(p, pieces(dst), pieces(other))
		})
		swapped := slices.Clone(other)
		try(false, func(i int) T { return other[i] }, func(dst, _ []T) error { return vector.Swap(p, dst, swapped) })
		testkit.Identical(c, src, swapped)

		require.NoError(c, vector.Mark(p, flags, src, op.InRange[T](1, 3)))
		testkit.Identical(c, testkit.Make(n, func(i int) bool { return src[i] == 1 || src[i] == 2 }), flags)
	})
}

func TestScatterFlaggedWithSeveralOwners(t *testing.T) {
	testkit.ShrinkTiles(t, 4)
	s, want, got := testkit.NewSource(1), make([]int, 5000), make([]int, 5000)
	src, index := testkit.Numbers[int](s, 9000), testkit.Small[int](s, 9000, len(want))
	flags := testkit.Make(len(src), func(i int) bool { return i%3 > 0 })
	for i, flag := range flags {
		if flag {
			want[index[i]] = src[i]
		}
	}
	require.NoError(t, vector.ScatterFlagged(policy.Par.WithWorkers(5), got, src, index, flags))
	require.Equal(t, want, got)
}

func TestColumnsAndBack(t *testing.T) {
	type row struct {
		name  string
		score float32
	}
	testkit.Check(t, func(c testkit.Case) {
		rows := testkit.Make(c.N, func(i int) row { return row{strconv.Itoa(i), float32(i)} })
		names, scores, back := make([]string, c.N), make([]float32, c.N), make([]row, c.N)
		columns := []vector.Column[row]{
			vector.Field(names, func(r *row) *string { return &r.name }),
			vector.Field(scores, func(r *row) *float32 { return &r.score }),
		}
		require.NoError(c, vector.ToColumns(c.Policy, columns, rows))
		testkit.Identical(c, testkit.Make(c.N, strconv.Itoa), names)
		require.NoError(c, vector.FromColumns(c.Policy, back, columns))
		testkit.Identical(c, rows, back)
	})
}

func TestRandomIsTheSameEverywhere(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		seed, sorted := c.Uint64(), testkit.Make(c.N, func(i int) float64 { return float64(i) })
		draw := func(p policy.Policy, inPlace bool) []float64 {
			uniform, normal, shuffled := make([]float64, c.N), make([]float64, c.N), slices.Clone(sorted)
			require.NoError(c, vector.FillUniform(p, uniform, -1, 1, seed))
			require.NoError(c, vector.FillNormal(p, normal, 0, 1, seed))
			require.NoError(c, vector.Shuffle(p, shuffled, map[bool][]float64{true: shuffled, false: sorted}[inPlace], seed))
			testkit.Identical(c, sorted, slices.Sorted(slices.Values(shuffled)))
			return slices.Concat(uniform, normal, shuffled)
		}
		testkit.Identical(c, draw(policy.Seq, false), draw(c.Policy, true))
	})
}

// chiSquare measures how far counts are from being equal. It averages len(counts)-1.
func chiSquare[K comparable](counts map[K]int, total int) (sum float64) {
	expected := float64(total) / float64(len(counts))
	for _, n := range counts {
		sum += (float64(n) - expected) * (float64(n) - expected) / expected
	}
	return sum
}

func TestRandomDistributions(t *testing.T) {
	const n = 60_000
	dice, counts := make([]int8, n), map[int8]int{}
	require.NoError(t, vector.FillUniform(policy.Par, dice, -100, 100, 1))
	for _, x := range dice {
		counts[x]++
	}
	require.Equal(t, []int8{-100, 99}, []int8{slices.Min(dice), slices.Max(dice)})
	require.InDelta(t, 199, chiSquare(counts, n), 80)

	narrow := make([]float32, n)
	require.NoError(t, vector.FillUniform(policy.Par, narrow, 1, math.Nextafter32(1, 2), 1))
	require.Equal(t, float32(1), slices.Max(narrow), "rounding never reaches hi")

	moments := func(xs []float64) (m [3]float64) {
		for _, x := range xs {
			m[0], m[1], m[2] = m[0]+x/n, m[1]+x*x/n, m[2]+x*x*x*x/n
		}
		return m
	}
	xs := make([]float64, n)
	require.NoError(t, vector.FillUniform(policy.Par, xs, 0, 1, 2))
	m := moments(xs)
	require.InDeltaSlice(t, []float64{1. / 2, 1. / 3, 1. / 5}, m[:], 0.005)
	require.NoError(t, vector.FillNormal(policy.Par, xs, 0, 1, 3))
	m = moments(xs)
	require.InDeltaSlice(t, []float64{0, 1}, m[:2], 0.025)
	require.InDelta(t, 3, m[2], 0.15)

	testkit.ShrinkTiles(t, 1) // so that four elements take three buckets
	orders := map[[4]int]int{}
	for seed := range uint64(4800) {
		order := [4]int{0, 1, 2, 3}
		require.NoError(t, vector.Shuffle(policy.Seq, order[:], order[:], seed))
		orders[order]++
	}
	require.Len(t, orders, 24)
	require.Less(t, chiSquare(orders, 4800), 50.0)
}

func TestComposedRefuseBadArguments(t *testing.T) {
	p, a, b := policy.Par, []int{0, 1, 2, 3}, []int{4, 5, 6, 7}
	self := func(x *int) *int { return x }
	testkit.Invalid(t, vector.Rotate(p, a, b, 5), "vector.Rotate", "first is 5")
	testkit.Invalid(t, vector.Reverse(p, a[1:], a[:3]), "overlaps")
	testkit.Invalid(t, vector.Swap(p, a, a), "overlaps")
	testkit.Invalid(t, vector.Transpose(p, a, b, 3, 1), "rows is 3 and cols is 1")
	testkit.Invalid(t, vector.Transpose(p, a, b, -2, -2), "rows is -2")
	testkit.Invalid(t, vector.CopyStrided(p, a, 2, b, 1, 3), "len(dst) is 4, too short")
	testkit.Invalid(t, vector.CopyStrided(p, a, 1, b, 0, 3), "srcStride is 0")
	testkit.Invalid(t, vector.CopyBatch(p, [][]int{a[:2], a[1:3]}, [][]int{b[:2], b[2:]}), "dsts[0] overlaps dsts[1]")
	testkit.Invalid(t, vector.CopyBatch(p, [][]int{a[:2], b[:2]}, [][]int{b[1:3], a[2:]}), "dsts[1] overlaps srcs[0]")
	testkit.Invalid(t, vector.CopyBatch(p, [][]int{a}, [][]int{b[1:]}), "len(srcs[0]) is 3")
	testkit.Invalid(t, vector.GatherFlagged(p, a[:2], b, []int{9, 8}, []bool{false, true}), "index[1] is 8")
	testkit.Invalid(t, vector.Mark(p, make([]bool, 4), a, op.Test[int]{}), "zero Test")
	testkit.Invalid(t, vector.ToColumns(p, []vector.Column[int]{vector.Field(a, self), vector.Field(a, self)}, b), "columns[0] overlaps columns[1]")
	testkit.Invalid(t, vector.FromColumns(p, a, []vector.Column[int]{vector.Field(b[1:], self)}), "columns[0] has 3")
	testkit.Invalid(t, vector.FromColumns(p, a, []vector.Column[int]{{}}), "zero Column")
	testkit.Invalid(t, vector.FillUniform(p, a, 1, 1, 0), "lo < hi")
	testkit.Invalid(t, vector.FillUniform(p, []float64{0}, 0, math.NaN(), 0), "finite")
	testkit.Invalid(t, vector.FillNormal(p, []float64{0}, 0, -1, 0), "deviation is -1")
	require.Equal(t, []int{0, 1, 2, 3, 4, 5, 6, 7}, append(a, b...))
}

func TestTryForEachStopsAnEndlessLoop(t *testing.T) {
	found := errors.New("found")
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		require.Same(t, found, vector.TryForEach(p, math.MaxInt, func(i int) error {
			if i == 10 {
				return found
			}
			return nil
		}))
	})
}
