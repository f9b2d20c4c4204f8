package hashmap_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func ExampleJoin() {
	ordered, stocked := []string{"tea", "salt", "rice"}, []string{"rice", "tea", "tea"}
	fmt.Println(hashmap.Join[int](policy.Par, nil, nil, ordered, stocked))
	fmt.Println(hashmap.LeftJoin[int](policy.Par, nil, nil, ordered, stocked))
	fmt.Println(hashmap.AntiJoin[int](policy.Par, nil, ordered, stocked))
	// Output:
	// [0 0 2] [1 2 0] <nil>
	// [0 0 1 2] [1 2 -1 0] <nil>
	// [1] <nil>
}

func ExampleLookup() {
	table, _ := hashmap.Build(policy.Par, []string{"rice", "tea"})
	rows := make([]int, 3)
	fmt.Println(hashmap.Lookup(policy.Par, rows, table, []string{"tea", "salt", "rice"}), rows)
	// Output: <nil> [1 -1 0]
}

type pairs struct{ a, b []int }

func (p *pairs) add(i, j int) { p.a, p.b = append(p.a, i), append(p.b, j) }

func (p *pairs) are(c testkit.Case) func(a, b []int, err error) {
	return func(a, b []int, err error) {
		testkit.Yields(c, p.a)(a, err)
		testkit.Identical(c, p.b, b)
	}
}

func checkJoins[K comparable](c testkit.Case, key func(int) K) {
	n := min(c.N, 1200)
	numbersA, numbersB := c.Keys(n), c.Keys(testkit.Pick(c.Source, 0, 1, n/10, n/3))
	if c.IntN(2) == 0 {
		numbersB = c.Perm(testkit.Pick(c.Source, len(numbersB), c.N))
	}
	if c.IntN(3) == 0 {
		slices.Sort(numbersB)
	}
	a, b := testkit.Make(n, func(i int) K { return key(numbersA[i]) }), testkit.Make(len(numbersB), func(i int) K { return key(numbersB[i]) })
	p, maskA, maskB := c.Policy, column.Ones(len(a)), column.Ones(len(b))
	if c.IntN(2) == 0 {
		maskA, maskB = c.Bitmap(len(a)), c.Bitmap(len(b))
	}
	rows := map[K][]int{}
	for j, key := range b {
		if maskB.At(j) {
			rows[key] = append(rows[key], j)
		}
	}
	var inner, left pairs
	var semi, anti, firsts []int
	for i, key := range a {
		if len(rows[key]) == 0 || !maskA.At(i) {
			left.add(i, -1)
			anti, firsts = append(anti, i), append(firsts, -1)
			continue
		}
		for _, j := range rows[key] {
			inner.add(i, j)
			left.add(i, j)
		}
		semi, firsts = append(semi, i), append(firsts, rows[key][0])
	}
	output := func(want []int) []int { return testkit.Output(c, len(want), len(a), -7) }
	inner.are(c)(hashmap.JoinMasked(p, output(inner.a), output(inner.a), a, b, maskA, maskB))
	left.are(c)(hashmap.LeftJoinMasked(p, output(left.a), output(left.a), a, b, maskA, maskB))
	testkit.Yields(c, semi)(hashmap.SemiJoinMasked(p, output(semi), a, b, maskA, maskB))
	testkit.Yields(c, anti)(hashmap.AntiJoinMasked(p, output(anti), a, b, maskA, maskB))

	table, err := hashmap.BuildMasked(p, b, maskB)
	require.NoError(c, err)
	clear(b)
	require.Equal(c, len(rows), table.Len())
	inner.are(c)(hashmap.LookupAllMasked[int](p, nil, nil, table, a, maskA))
	got := make([]int, len(a))
	testkit.Yields(c, firsts)(got, hashmap.LookupMasked(p, got, table, a, maskA))
}

func TestJoinsAgainstAMap(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		checkJoins(c, func(x int) int16 { return int16(x) })
		first, step := testkit.Pick[int64](c.Source, 0, -9, math.MaxInt64-9), testkit.Pick[int64](c.Source, 1, -3, 1<<40)
		checkJoins(c, func(x int) int64 { return first + int64(x)*step })
		checkJoins(c, c.Words())
		if c.IntN(2) == 0 {
			checkJoins(c, func(x int) float64 { return []float64{1, 0, math.Copysign(0, -1), math.NaN(), 1, 1}[x%6] * float64(x) })
		} else { // the runtime gives an int and a uint the same hash under every seed
			checkJoins(c, func(x int) any { return []any{x / 3, uint(x / 3), math.NaN()}[x%3] })
		}
	})
}

func TestADigestAloneIsNoMatch(t *testing.T) {
	testkit.Yields(t, []int{1})(hashmap.SemiJoin[int](policy.Seq, nil, []any{uint(1), 1}, []any{1}))
}

func TestTooLargeAJoinIsRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the machine's memory is not known")
	}
	same, dst := make([]int16, 250_000), []int{7} // 1e12 bytes of pairs, which is under the limit of every result
	testkit.Invalid(t, testkit.ErrorOf2(hashmap.Join(policy.Par, dst, nil, same, same)), "hashmap.Join")
	require.Equal(t, []int{7}, dst)
}

func TestBadInput(t *testing.T) {
	p, keys, dst := policy.Par, []int{1, 2}, []int{7, 7}
	table, err := hashmap.Build(p, keys)
	require.NoError(t, err)
	testkit.Invalid(t, hashmap.Lookup(p, dst[:1], table, keys), "len(dst) is 1")
	testkit.Invalid(t, hashmap.Lookup(p, dst, table, dst), "overlaps keys")
	testkit.Invalid(t, hashmap.Lookup(p, dst, nil, keys), "t is nil")
	testkit.Invalid(t, hashmap.Lookup(p, dst, new(hashmap.Table[int]), keys), "zero Table")
	testkit.Invalid(t, testkit.ErrorOf2(hashmap.LeftJoin[uint8](p, nil, nil, keys, keys)), "cannot hold -1")
	testkit.Invalid(t, testkit.ErrorOf2(hashmap.Join[uint8](p, nil, nil, keys, make([]int, 257))), "dstB", "too narrow")
	testkit.Invalid(t, testkit.ErrorOf2(hashmap.Join(p, dst, dst, keys, keys)), "dstA", "overlaps dstB")
	testkit.Invalid(t, testkit.ErrorOf2(hashmap.Join(p, nil, dst, slices.Clone(dst), dst)), "overlaps b")
	testkit.Invalid(t, testkit.ErrorOf(hashmap.SemiJoinMasked(p, dst, keys, keys, column.Ones(2), column.Ones(3))), "maskB has 3 rows but b has 2")
	testkit.Invalid(t, testkit.ErrorOf(hashmap.AntiJoin(p, dst, dst, keys)), "overlaps a")
	require.Equal(t, []int{7, 7}, dst)
}
