package sparse_test

import (
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
)

func randomPhasors(seed uint64, n int) []complex128 {
	rng := rand.New(rand.NewPCG(seed, 1))
	return testkit.Make(n, func(int) complex128 { return complex(rng.NormFloat64(), rng.NormFloat64()) })
}

// scatteredPhasors returns a matrix with the given number of random triplets.
func scatteredPhasors(seed uint64, rows, cols, count int) *sparse.CSR[complex128] {
	rng := rand.New(rand.NewPCG(seed, 2))
	i, j := testkit.Make(count, func(int) int { return rng.IntN(rows) }), testkit.Make(count, func(int) int { return rng.IntN(cols) })
	return must(sparse.FromTriplets(par, rows, cols, i, j, randomPhasors(seed, count)))
}

// plainProduct returns A·x, entry by entry.
func plainProduct(a mat.CMatrix, x []complex128) []complex128 {
	rows, _ := a.Dims()
	y := make([]complex128, rows)
	for i := range y {
		for j, v := range x {
			y[i] += a.At(i, j) * v
		}
	}
	return y
}

func requireSamePhasors(t require.TestingT, want, got []complex128, tolerance float64) {
	require.LessOrEqual(t, cmplxs.Distance(want, got, 2), tolerance*cmplxs.Norm(want, 2))
}

func TestComplexAssembly(t *testing.T) {
	i, j, v := []int{1, 0, 1}, []int{0, 1, 0}, []complex128{1 + 2i, 3i, 4 - 1i}
	a := must(sparse.FromTriplets(par, 2, 2, i, j, v))
	require.Equal(t, []complex128{3i, 5 + 1i}, a.Values())
	assembler := must(sparse.NewAssembler[complex128](par, 2, 2, i, j))
	b := assembler.NewMatrix()
	require.NoError(t, assembler.Fill(par, b, v))
	require.Equal(t, a.Values(), b.Values())
	require.Equal(t, []complex128{5 + 1i, 3i}, must(sparse.Transpose(par, a)).Values())
	require.Equal(t, []complex128{5 - 1i, -3i}, must(sparse.ConjugateTranspose(par, a)).Values())
	require.Equal(t, []complex128{-3 + 6i, 9 + 7i}, must(sparse.Add(par, 1i, a, 2, a)).Values())
	require.Equal(t, []complex128{2}, sparse.Convert[complex128](literal([]float64{2})).Values())
	require.Panics(t, func() { a.Mat() })
}

func TestComplexProducts(t *testing.T) {
	const rows, cols = 30, 400
	a, x, w := scatteredPhasors(1, rows, cols, 9000), randomPhasors(2, cols), randomPhasors(3, rows)
	y, z := make([]complex128, rows), make([]complex128, cols)
	require.NoError(t, sparse.MulVec(par, y, a, x))
	requireSamePhasors(t, plainProduct(a.CMat(), x), y, 1e-14)
	require.NoError(t, sparse.MulVecTransposed(par, z, a, w))
	requireSamePhasors(t, plainProduct(a.CMat().T(), w), z, 1e-14)
	require.NoError(t, sparse.MulVecConjugateTransposed(par, z, a, w))
	requireSamePhasors(t, plainProduct(a.CMat().H(), w), z, 1e-14)
	column := dense.New[complex128](rows, 1, nil)
	require.NoError(t, sparse.MulDense(par, column, must(sparse.FromDense(par, must(sparse.ToDense(par, a)))), dense.New(cols, 1, x)))
	requireSamePhasors(t, y, column.Data, 1e-14)
	b := scatteredPhasors(4, 20, rows, 90)
	requireSamePhasors(t, plainProduct(b.CMat(), y), plainProduct(must(sparse.Mul(par, b, a)).CMat(), x), 1e-14)

	narrow := func(v []complex128) []complex64 {
		return testkit.Make(len(v), func(i int) complex64 { return complex64(v[i]) })
	}
	wide := func(v []complex64) []complex128 {
		return testkit.Make(len(v), func(i int) complex128 { return complex128(v[i]) })
	}
	single, y32, z32 := sparse.ConvertComplex[complex64](a), narrow(w), narrow(x)
	require.NoError(t, sparse.MulVec(policy.Seq, y32, single, narrow(x)))
	requireSamePhasors(t, y, wide(y32), 1e-6)
	require.NoError(t, sparse.MulVecConjugateTransposed(par, z32, single, narrow(w)))
	requireSamePhasors(t, z, wide(z32), 1e-6)
}

func TestComplexTriangles(t *testing.T) {
	const n = 20
	a, b := must(sparse.Add(par, 1, scatteredPhasors(1, n, n, 120), 3+4i, must(sparse.Identity[complex128](n)))), randomPhasors(2, n)
	for bits := range 8 {
		which := sparse.Triangular{Lower: bits&1 != 0, Transposed: bits&2 != 0, Conjugated: bits&4 != 0}
		triangle := mat.NewCDense(n, n, nil)
		for i := range n {
			for j, v := range a.Row(i) {
				if which.Conjugated {
					v = cmplx.Conj(v)
				}
				if i == j || j < i == which.Lower {
					triangle.Set(i, j, v)
				}
			}
		}
		x, m := slices.Clone(b), mat.CMatrix(triangle)
		if which.Transposed {
			m = m.T()
		}
		require.NoError(t, sparse.SolveTriangular(par, x, a, x, which))
		requireSamePhasors(t, b, plainProduct(m, x), 1e-13)
	}
}
