package vector_test

import (
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestForEachVisitsEachIndexOnce(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		visits := make([]int32, c.N)
		require.NoError(c, vector.ForEach(c.Policy, c.N, func(i int) { atomic.AddInt32(&visits[i], 1) }))
		require.NoError(c, vector.ForEachRange(c.Policy, c.N, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				atomic.AddInt32(&visits[i], 10)
			}
		}))
		testkit.Identical(c, slices.Repeat([]int32{11}, c.N), visits)
	})
}

func TestElementwise(t *testing.T) {
	t.Run("int8", testElementwise[int8])
	t.Run("int32", testElementwise[int32])
	t.Run("float64", testElementwise[float64])
}

func testElementwise[T op.Real](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, a, b := c.Policy, testkit.Numbers[T](c.Source, c.N), testkit.Numbers[T](c.Source, c.N)
		scale := testkit.Numbers[T](c.Source, 1)[0]
		dst, intact := testkit.Guarded(c, c.N, T(99))
		expect := func(err error, want func(i int) T) {
			require.NoError(c, err)
			testkit.Identical(c, testkit.Make(c.N, want), dst)
			intact(c.N)
		}
		expect(vector.Fill(p, dst, scale), func(int) T { return scale })
		expect(vector.Sequence(p, dst, 3, scale), func(i int) T { return 3 + T(scale*T(i)) })
		expect(vector.Tabulate(p, dst, func(i int) T { return b[i] }), func(i int) T { return b[i] })
		expect(vector.Transform(p, dst, dst, func(x T) T { return -x }), func(i int) T { return -b[i] })
		expect(vector.Transform2(p, dst, a, dst, func(x, y T) T { return x - y }), func(i int) T { return a[i] + b[i] })
		expect(vector.Copy(p, dst, a), func(i int) T { return a[i] })
		expect(vector.Axpy(p, dst, scale, b), func(i int) T { return a[i] + T(scale*b[i]) })
	})
}

func TestGatherAndScatter(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, size := c.Policy, testkit.Pick(c.Source, 1, 50, 20000)
		src, table := testkit.Make(c.N, strconv.Itoa), slices.Repeat([]string{"old"}, size)
		index := testkit.Small[int32](c.Source, c.N, size)

		want := slices.Clone(table)
		for i, to := range index {
			want[to] = src[i]
		}
		require.NoError(c, vector.Scatter(p, table, src, index))
		testkit.Identical(c, want, table)

		dst, intact := testkit.Guarded(c, c.N, "marker")
		if c.N > 0 {
			bad, at := slices.Clone(index), c.IntN(c.N)
			bad[at] = testkit.Pick(c.Source, -1, int32(size))
			where := "index[" + strconv.Itoa(at) + "]"
			testkit.Invalid(c, vector.Gather(p, dst, table, bad), "vector.Gather", where)
			testkit.Invalid(c, vector.Scatter(p, table, dst, bad), "vector.Scatter", where)
			testkit.Invalid(c, vector.ScatterUnique(p, table, dst, bad), "vector.ScatterUnique", where)
			testkit.Identical(c, want, table)
			intact(0)
		}
		require.NoError(c, vector.Gather(p, dst, table, index))
		testkit.Identical(c, testkit.Make(c.N, func(i int) string { return table[index[i]] }), dst)

		order := c.Perm(c.N)
		require.NoError(c, vector.ScatterUnique(p, dst, src, order))
		testkit.Identical(c, src, testkit.Make(c.N, func(i int) string { return dst[order[i]] }))
		intact(c.N)
	})
}

func TestScatterUniqueRefusesEqualIndices(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		n, spread := c.N%300+2, testkit.Pick(c.Source, 1, 20, 300)
		index := c.Perm(n)
		for i := range index {
			index[i] = 5 + spread*index[i]
		}
		dst, intact := testkit.Guarded(c, 5+spread*n, -1)
		later := 1 + c.IntN(n-1)
		earlier, bad := c.IntN(later), slices.Clone(index)
		bad[later] = bad[earlier]
		testkit.Invalid(c, vector.ScatterUnique(c.Policy, dst, index, bad), fmt.Sprintf("index[%d] and index[%d]", earlier, later), "distinct")
		intact(0)
		require.NoError(c, vector.ScatterUnique(c.Policy, dst, index, index))
		testkit.Identical(c, index, testkit.Make(n, func(i int) int { return dst[index[i]] }))
	})
}

func TestAlgorithmsRefuseBadArguments(t *testing.T) {
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		a := []int{0, 1, 0, 1}
		add := func(x, y int) int { return x + y }
		testkit.Invalid(t, vector.ForEach(p, -1, func(int) {}), "vector.ForEach", "n is -1")
		testkit.Invalid(t, vector.ForEach(p, 0, nil), "f is nil")
		testkit.Invalid(t, vector.ForEachRange(p, 1, nil), "vector.ForEachRange", "f is nil")
		testkit.Invalid(t, vector.Tabulate(p, a, nil), "vector.Tabulate", "f is nil")
		testkit.Invalid(t, vector.Transform(p, a[1:], a[:3], func(int) int { return 9 }), "vector.Transform", "overlaps src")
		testkit.Invalid(t, vector.Transform2(p, a, a, a[:3], add), "vector.Transform2", "len(b) is 3")
		testkit.Invalid(t, vector.Copy(p, a[1:], a[:3]), "vector.Copy", "overlaps src")
		testkit.Invalid(t, vector.Copy(p, a[:1], a[2:]), "len(dst) is 1", "len(src) is 2")
		testkit.Invalid(t, vector.Axpy(p, a[1:], 2, a[:3]), "vector.Axpy", "overlaps x")
		testkit.Invalid(t, vector.Gather(p, a[:2], []int{7, 8}, a[:2]), "overlaps index")
		testkit.Invalid(t, vector.Scatter(p, a, a[:2], []int{0, 1}), "overlaps src")
		testkit.Invalid(t, vector.Gather(p, a[:1], []int{7}, []uint64{1 << 63}), "9223372036854775808")
		require.Equal(t, []int{0, 1, 0, 1}, a)
	})
}
