package sparse_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

// drawTriplets draws small whole numbers, which add exactly, with repeats and empty rows.
func drawTriplets(t *rapid.T, rows, cols int) (*testmatrix.Triplets, *mat.Dense) {
	triplets, want := &testmatrix.Triplets{Rows: rows, Cols: cols}, mat.NewDense(rows, cols, nil)
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	for range rng.IntN(2 * rows * cols) {
		i, j, v := rng.IntN(rows), rng.IntN(cols), float64(rng.IntN(9)-4)
		triplets.Add(i, j, v)
		want.Set(i, j, want.At(i, j)+v)
	}
	return triplets, want
}

// requireMatrix also requires a's arrays to be valid.
func requireMatrix(t require.TestingT, want mat.Matrix, a *sparse.CSR[float64]) {
	rows, cols := a.Dims()
	offsets, columns, values := a.Arrays()
	wrapped, err := sparse.Wrap(par, rows, cols, offsets, columns, values)
	require.NoError(t, err)
	require.True(t, mat.Equal(want, wrapped.Mat()), "got\n%v\nwant\n%v", mat.Formatted(a.Mat()), mat.Formatted(want))
}

func TestAlgebraAgreesWithDense(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 9)
		m, n, k := side.Draw(t, "m"), side.Draw(t, "n"), side.Draw(t, "k")
		p := rapid.SampledFrom([]policy.Policy{policy.Seq, policy.Par, policy.Device}).Draw(t, "policy")
		ta, da := drawTriplets(t, m, n)
		tb, db := drawTriplets(t, m, n)
		tc, dc := drawTriplets(t, n, k)
		a, b, c := build[float64](ta), build[float64](tb), build[float64](tc)
		requireMatrix(t, da, a)
		requireMatrix(t, da.T(), must(sparse.Transpose(p, a)))
		requireMatrix(t, product(da, dc), must(sparse.Mul(p, a, c)))
		var sum mat.Dense
		sum.Apply(func(i, j int, v float64) float64 { return 2*v - 3*db.At(i, j) }, da)
		requireMatrix(t, &sum, must(sparse.Add(p, 2, a, -3, b)))

		rows, cols := rand.New(rand.NewPCG(uint64(k), 0)).Perm(m), rand.New(rand.NewPCG(uint64(k), 1)).Perm(n)
		sum.Apply(func(i, j int, _ float64) float64 { return da.At(rows[i], cols[j]) }, da)
		requireMatrix(t, &sum, must(sparse.Permute(p, a, rows, cols)))

		offsets, indices, values := must(sparse.ToCSC(p, a)).Arrays()
		byColumns := must(sparse.WrapCSC(p, m, n, offsets, indices, values))
		require.True(t, mat.Equal(da, byColumns.Mat()))
		require.Equal(t, fmt.Sprint(m, n), fmt.Sprint(byColumns.Dims()))
		require.Equal(t, a.NNZ(), byColumns.NNZ())
		for i, v := range byColumns.Col(n - 1) {
			require.Equal(t, []float64{v, v}, []float64{da.At(i, n-1), byColumns.At(i, n-1)})
		}
		requireMatrix(t, da, must(sparse.FromCSC(p, byColumns)))

		assembler := must(sparse.NewAssembler[float64](p, m, n, ta.I, ta.J))
		filled := assembler.NewMatrix()
		for range 2 {
			require.NoError(t, assembler.Fill(p, filled, ta.V))
			requireMatrix(t, da, filled)
		}
	})
}

func TestStorage(t *testing.T) {
	a := must(sparse.FromTriplets(par, 2, 3, []int{1, 0, 1, 0}, []int{2, 1, 2, 0}, []float32{1, 0, 2, 5}))
	require.Equal(t, []float32{5, 0, 3}, a.Values(), "duplicates add, and a zero stays")
	require.PanicsWithValue(t, mat.ErrRowAccess, func() { a.At(2, 0) })
	require.PanicsWithValue(t, mat.ErrColAccess, func() { a.At(0, -1) })
	var visited []float64
	a.Mat().(mat.NonZeroDoer).DoNonZero(func(i, j int, v float64) { visited = append(visited, float64(i), float64(j), v) })
	require.Equal(t, []float64{0, 0, 5, 1, 2, 3}, visited)

	offsets, columns, values := []int32{0, 1}, []int32{1}, []float64{7}
	wrapped := must(sparse.Wrap(par, 1, 2, offsets, columns, values))
	clone := wrapped.Clone()
	values[0], columns[0] = 8, 99
	require.Equal(t, []float64{8, 7, 9}, []float64{wrapped.At(0, 1), clone.At(0, 1), must(wrapped.WithValues([]float64{9})).At(0, 1)})

	require.Empty(t, must(sparse.Solve(par, new(sparse.CSR[float64]), nil)), "the zero value is 0x0")
	wide := must(sparse.FromTriplets(par, 1, sparse.MaxDim, []int{0}, []int{sparse.MaxDim - 1}, []float64{4}))
	require.Equal(t, 4.0, wide.At(0, sparse.MaxDim-1))
}

func TestProducts(t *testing.T) {
	n := size(300, 40_000)
	oneRow := &testmatrix.Triplets{Rows: 3 * n, Cols: 8 * n}
	for j := range oneRow.Cols {
		oneRow.Add(n, j, float64(j%7))
	}
	for name, triplets := range map[string]*testmatrix.Triplets{
		"power law": testmatrix.PowerLaw(1, n), "one huge row": oneRow, "tall": testmatrix.Random(2, n, 50, 12), "empty": {Rows: 3},
	} {
		t.Run(name, func(t *testing.T) {
			a := build[float64](triplets)
			x, u := random[float64](1, triplets.Cols), random[float64](2, triplets.Rows)
			var first [][]float64
			for _, named := range testkit.Policies() {
				y, v := ones(len(u)), ones(len(x))
				require.NoError(t, sparse.MulVec(named.Policy, y, a, x))
				require.NoError(t, sparse.MulVecTransposed(named.Policy, v, a, u))
				if first == nil {
					first = [][]float64{y, v}
				}
				require.True(t, slices.Equal(first[0], y) && slices.Equal(first[1], v), named.Name)
			}
			requireNear(t, times(a, x), first[0], 1e-12)
			requireNear(t, times(must(sparse.Transpose(par, a)), u), first[1], 1e-12)
		})
	}
}

func TestLargeAssemblyAndMul(t *testing.T) {
	triplets := testmatrix.Random(3, size(100, 50_000), size(100, 50_000), 6)
	a, x := build[float64](triplets), random[float64](1, triplets.Cols)
	assembler := must(sparse.NewAssembler[float64](par, triplets.Rows, triplets.Cols, triplets.I, triplets.J))
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		filled := assembler.NewMatrix()
		require.NoError(t, assembler.Fill(p, filled, triplets.V))
		requireNear(t, a.Values(), filled.Values(), 1e-15)
		requireNear(t, times(a, times(a, x)), times(must(sparse.Mul(p, a, a)), x), 1e-13)
	})

	held, y := policy.Seq.WithScratch(new(policy.Scratch)), make([]float64, len(x))
	require.Zero(t, testing.AllocsPerRun(2, func() {
		if assembler.Fill(held, a, triplets.V) != nil || sparse.MulVec(held, y, a, x) != nil {
			t.Fail()
		}
	}))
}

func TestSolveTriangular(t *testing.T) {
	const n = 30
	a, b := build[float64](testmatrix.Random(4, n, n, 3).Dominant()), random[float64](1, n)
	for form := range 8 {
		triangle := sparse.Triangular{Lower: form&1 != 0, UnitDiagonal: form&2 != 0, Transposed: form&4 != 0}
		var part mat.Dense
		part.Apply(func(i, j int, v float64) float64 {
			if i == j && triangle.UnitDiagonal {
				return 1
			} else if i != j && (j < i) != triangle.Lower {
				return 0
			}
			return v
		}, a.Mat())
		var want mat.Matrix = &part
		if triangle.Transposed {
			want = part.T()
		}
		x := slices.Clone(b)
		require.NoError(t, sparse.SolveTriangular(par, x, a, x, triangle))
		requireClose(t, column(b), product(want, column(x)), 1e-13)
	}

	hollow, x := literal([]float64{1, 2}, []float64{3, 0}), []float64{7, 7}
	requireColumn(t, sparse.SolveTriangular(par, x, hollow, ones(2), sparse.Triangular{Lower: true}), solver.ErrSingular, 1)
	require.Equal(t, []float64{7, 7}, x)
	require.NoError(t, sparse.SolveTriangular(par, x, hollow, ones(2), sparse.Triangular{UnitDiagonal: true}))
	require.Equal(t, []float64{-1, 1}, x)
}
