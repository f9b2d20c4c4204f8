package sparse_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/base/hostmem"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// requireSorted requires a's arrays to be valid, which includes the order of each row.
func requireSorted(t *testing.T, a *sparse.CSR[float64]) {
	t.Helper()
	rows, cols := a.Dims()
	offsets, columns, values := a.Arrays()
	require.NoError(t, errOf(sparse.Wrap(par, rows, cols, offsets, columns, values)))
}

func TestFromBlocks(t *testing.T) {
	type grid = [][]*sparse.CSR[float64]
	a, b, c := literal([]float64{1, 2}, []float64{0, 3}), literal([]float64{4}, []float64{5}), literal([]float64{0, 6})
	got := must(sparse.FromBlocks(par, grid{{a, b}, {c, nil}}))
	requireClose(t, mat.NewDense(3, 3, []float64{1, 2, 4, 0, 3, 5, 0, 6, 0}), got.Mat(), 0)
	requireSorted(t, got)
	require.Zero(t, must(sparse.FromBlocks(par, grid{})).NNZ())
	wide := must(sparse.FromTriplets[float64](par, 1, sparse.MaxDim/8, nil, nil, nil))
	for cause, blocks := range map[string]grid{
		"has 1 rows": {{a, c}}, "has 1 columns": {{a}, {b}}, "len(blocks[1]) is 1": {{a, b}, {c}},
		"in row 1 is nil": {{a}, {nil}}, "in column 0 is nil": {{nil, a}}, "limit": {slices.Repeat([]*sparse.CSR[float64]{wide}, 9)},
	} {
		err := errOf(sparse.FromBlocks(par, blocks))
		require.ErrorIs(t, err, policy.ErrInvalid)
		require.ErrorContains(t, err, cause)
	}
}

func TestKronecker(t *testing.T) {
	a, b := build[float64](testmatrix.Random(1, 4, 7, 2)), build[float64](testmatrix.Random(2, 5, 3, 2))
	var want mat.Dense
	want.Kronecker(a.Mat(), b.Mat())
	got := must(sparse.Kronecker(par, a, b))
	requireClose(t, &want, got.Mat(), 0)
	requireSorted(t, got)
	require.Zero(t, must(sparse.Kronecker(par, a, new(sparse.CSR[float64]))).NNZ())
	large := must(sparse.Identity[float64](50_000))
	require.ErrorIs(t, errOf(sparse.Kronecker(par, large, large)), policy.ErrInvalid)
}

func TestSubmatrices(t *testing.T) {
	a := build[float64](testmatrix.Random(1, 20, 200, 90))
	for _, cols := range [][]int{{3, 4, 199}, {7, 2, 7, 0}, {9, 9, 8, 1, 2, 3, 4, 150, 5, 9}, nil} {
		rows := []int{19, 0, 4, 4}
		got := must(sparse.Submatrix(par, a, rows, cols))
		requireSorted(t, got)
		m, n := got.Dims()
		require.Equal(t, []int{len(rows), len(cols)}, []int{m, n})
		for i, row := range rows {
			for j, col := range cols {
				require.Equal(t, a.At(row, col), got.At(i, j))
			}
		}
	}
	requireClose(t, mat.DenseCopyOf(a.Mat()).Slice(3, 20, 50, 200), must(sparse.Slice(par, a, 3, 20, 50, 200)).Mat(), 0)
	require.ErrorContains(t, errOf(sparse.Submatrix(par, a, []int{0}, []int{1, 200})), "cols[1] is 200")
	require.ErrorIs(t, errOf(sparse.Slice(par, a, 3, 2, 0, 1)), policy.ErrInvalid)
}

func TestAKroneckerProductLargerThanTheMachine(t *testing.T) {
	const side = 500 // the product takes 750 GB, which is within the limit on any one result
	if hostmem.Check("", "", side*side, 12*side*side) == nil {
		t.Skip("this machine may hold it")
	}
	full := literal(slices.Repeat([][]float64{ones(side)}, side)...)
	require.ErrorIs(t, errOf(sparse.Kronecker(par, full, full)), policy.ErrInvalid)
}
