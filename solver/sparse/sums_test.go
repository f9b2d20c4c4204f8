package sparse_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
)

func TestLongFloat32Sums(t *testing.T) {
	for _, n := range []int{64, 129, 1000, 11_888, serialSize(70_001, 3_000_000)} {
		for _, term := range []float32{0.1, 0.09} {
			if n > 1e6 && term != 0.1 {
				continue
			}
			v, x, zeros := slices.Repeat([]float32{term}, n), slices.Repeat([]float32{1}, 2*n), make([]int, n)
			row := must(sparse.Wrap(par, 1, n, []int{0, n}, testkit.Make(n, func(j int) int { return j }), v))
			col, y := must(sparse.Transpose(par, row)), make([]float32, 6)

			assembler := must(sparse.NewAssembler[float32](par, 1, 1, zeros, zeros))
			filled := assembler.NewMatrix()
			require.NoError(t, assembler.Fill(par, filled, v))
			require.NoError(t, sparse.MulVec(par, y[:1], row, x[:n]))
			require.NoError(t, sparse.MulVecTransposed(par, y[1:2], col, x[:n]))
			require.NoError(t, sparse.MulDense(par, dense.New(1, 2, y[2:4]), row, dense.New(n, 2, x)))
			for name, got := range map[string]float32{
				"Fill": filled.At(0, 0), "MulVec": y[0], "MulVecTransposed": y[1], "MulDense": y[3],
				"Mul":          must(sparse.Mul(par, row, must(col.WithValues(x[:n])))).At(0, 0),
				"FromTriplets": must(sparse.FromTriplets(par, 1, 1, zeros, zeros, v)).At(0, 0),
			} {
				require.InEpsilon(t, float64(n)*float64(term), got, 1e-5, "%s of %d times %v", name, n, term)
			}
		}
	}
}

func TestLongFloat32Substitution(t *testing.T) {
	n := serialSize(20_000, 100_000)
	m := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n - 1 {
		m.Add(i, i, 2)
		m.Add(i, n-1, -0.1)
		m.Add(n-1, i, -0.1)
	}
	m.Add(n-1, n-1, 0.2*float64(n))
	a, x := build[float32](m), slices.Repeat([]float32{1}, n)
	b := make([]float32, n)
	require.NoError(t, sparse.MulVec(par, b, a, x))
	requireNear(t, ones(n), widen(must(must(sparse.Cholesky(par, a)).Solve(par, b))), 2e-5)
	requireNear(t, ones(n), widen(must(must(sparse.LU(par, a)).Solve(par, b))), 2e-5)

	copy(b, slices.Repeat([]float32{2}, n-1))
	require.NoError(t, sparse.SolveTriangular(par, x, a, b, sparse.Triangular{Lower: true}))
	requireNear(t, ones(n), widen(x), 2e-5)
}

// The runs of one position end at, before and after the ends of tiles, and some cover whole tiles.
func TestFillAcrossTiles(t *testing.T) {
	const tile = 1 << 15
	runs := []float64{tile, 1, tile - 2, 2, 4 * tile, 3, 3 * tile}
	var j []int
	for k, length := range runs {
		j = append(j, slices.Repeat([]int{k}, int(length))...)
	}
	assembler := must(sparse.NewAssembler[float64](par, 1, len(runs), make([]int, len(j)), j))
	a, v := assembler.NewMatrix(), ones(len(j))
	testkit.Interrupt(t, 50, func(p policy.Policy) ([]float64, error) {
		clear(a.Values())
		err := assembler.Fill(p, a, v)
		return slices.Clone(a.Values()), err
	})
	require.Equal(t, runs, a.Values())
}
