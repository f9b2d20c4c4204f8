package sparse_test

import (
	"context"
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// costOf returns how often a call looks at the context under Seq, and the bytes that it allocates.
func costOf(t *testing.T, call func(policy.Policy) error) (looks int64, bytes uint64) {
	counter := &fuse{Context: t.Context(), after: math.MaxInt64}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, call(policy.Seq.WithContext(counter).WithScratch(new(policy.Scratch))))
	runtime.ReadMemStats(&after)
	return counter.looks.Load(), after.TotalAlloc - before.TotalAlloc
}

// matrixCalls returns the functions that should take linear time on a square matrix of any pattern.
func matrixCalls(m *testmatrix.Triplets) map[string]func(policy.Policy) error {
	a, n := build[float64](m), m.Rows
	offsets, columns, values := a.Arrays()
	identity, assembler := must(sparse.Identity[float64](n)), must(sparse.NewAssembler[float64](par, n, n, m.I, m.J))
	calls := map[string]func(policy.Policy) error{
		"FromTriplets": func(p policy.Policy) error { return errOf(sparse.FromTriplets(p, n, n, m.I, m.J, m.V)) },
		"NewAssembler": func(p policy.Policy) error { return errOf(sparse.NewAssembler[float64](p, n, n, m.I, m.J)) },
		"Fill":         func(p policy.Policy) error { return assembler.Fill(p, assembler.NewMatrix(), m.V) },
		"Wrap":         func(p policy.Policy) error { return errOf(sparse.Wrap(p, n, n, offsets, columns, values)) },
		"Mul by I":     func(p policy.Policy) error { return errOf(sparse.Mul(p, a, identity)) },
		"Mul of I":     func(p policy.Policy) error { return errOf(sparse.Mul(p, identity, a)) },
		"MulDense":     func(p policy.Policy) error { return sparse.MulDense(p, strided(n, 3), a, strided(n, 3)) },
	}
	every, names := everyCall(ones(n)), []string{"Transpose", "Permute", "Add", "MulVec", "MulVecTransposed", "Match"}
	for _, o := range orderings {
		names = append(names, "Order "+o.String())
	}
	for _, name := range names {
		calls[name] = func(p policy.Policy) error { return every[name](p, a) }
	}
	return calls
}

func TestMatrixCostsInProportion(t *testing.T) {
	skewed := func(n int) *testmatrix.Triplets { // row i has n/2^i entries
		m := testmatrix.Laplacian(n)
		for i := 0; n>>i > 0; i++ {
			for j := 0; j < n; j += 1 << i {
				m.Add(i, j, 1)
			}
		}
		return m
	}
	n := serialSize(400, 2000)
	for shape, matrix := range map[string]func(int) *testmatrix.Triplets{"arrow": arrow, "skewed": skewed} {
		large := matrixCalls(matrix(10 * n))
		for name, small := range matrixCalls(matrix(n)) {
			looks, bytes := costOf(t, small)
			moreLooks, moreBytes := costOf(t, large[name])
			// A sort that is long enough to split into 256 buckets looks at each.
			require.Less(t, moreLooks, 25*looks+256, "steps of %s on %s", name, shape)
			require.Less(t, moreBytes, 25*bytes, "bytes of %s on %s", name, shape)
		}
	}
}

// A tile of rows that are short on average may hold nearly all the work.
func TestLooksFollowTheWork(t *testing.T) {
	const stepsBetweenLooks = 1 << 17
	n := serialSize(1000, 2000)
	a := build[float64](arrow(n))
	looks, _ := costOf(t, func(p policy.Policy) error { return errOf(sparse.Mul(p, a, a)) })
	require.Greater(t, looks, int64(2*n*n/stepsBetweenLooks), "Mul")

	skipIfSlow(t)
	n = 200_000
	a = build[float64](arrow(n))
	ctx := &fuse{Context: t.Context(), after: 20} // with looks only between tiles, this would take 10^10 steps
	require.ErrorIs(t, errOf(sparse.Mul(par.WithContext(ctx), a, a)), context.Canceled)
	for name, call := range matrixCalls(arrow(n)) {
		if name != "Order natural" {
			looks, _ = costOf(t, call)
			require.Greater(t, looks, int64(3*n/stepsBetweenLooks), name)
		}
	}
}

func TestMulByAVeryWideMatrix(t *testing.T) {
	const last = sparse.MaxDim - 1
	a, b := literal([]float64{1, 2}, []float64{0, 3}), must(sparse.FromTriplets(par, 2, last+1, []int{0, 1, 1}, []int{last, 7, last}, []float64{4, 5, 6}))
	var c *sparse.CSR[float64]
	_, bytes := costOf(t, func(p policy.Policy) (err error) {
		c, err = sparse.Mul(p, a, b)
		return err
	})
	require.Less(t, bytes, uint64(1<<20))
	_, columns, values := c.Arrays()
	require.Equal(t, []int{7, last, 7, last}, columns)
	require.Equal(t, []float64{10, 16, 15, 18}, values)
	require.Equal(t, 18.0, c.At(1, last))
}
