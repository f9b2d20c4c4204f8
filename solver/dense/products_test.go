package dense_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

type meters float32

func TestProducts(t *testing.T) { bothTypes(t, testProducts[meters], testProducts[float64]) }

func testProducts[T dense.Float](t *testing.T) {
	a, b, c := random[T](1, 13, 7), random[T](2, 7, 19), random[T](3, 13, 19)
	want := mattest.Product(view(a), view(b))
	require.NoError(t, dense.Mul(par, c, a, b))
	mattest.Rebuilds(t, view(c), want)

	turned := random[T](4, 19, 13)
	require.NoError(t, dense.Transpose(par, turned, c))
	require.NoError(t, dense.MulAdd(par, turned, 3, b, dense.Transposed, a, dense.Transposed, -2))
	mattest.Rebuilds(t, view(turned), want.T())

	y := make([]T, 13)
	require.NoError(t, dense.MulVec(par, y, a, firstColumn(b)))
	mattest.Rebuilds(t, linalg.Column(y), want.ColRange(0, 1))
	z := make([]T, 7)
	require.NoError(t, dense.MulVecAdd(par, z, 1, a, dense.Transposed, y, 0))
	mattest.Rebuilds(t, linalg.Column(z), mattest.Product(view(a).T(), linalg.Column(y)))

	gram := dense.New[T](7, 7, nil)
	require.NoError(t, dense.RankK(par, gram, 1, a, dense.Transposed, 0))
	mattest.Rebuilds(t, view(gram), mattest.Wide(linalg.Upper, mattest.Product(view(a).T(), view(a))))
}

func TestBlocksOfOneMatrix(t *testing.T) {
	whole := random[float64](1, 4, 12)
	a, c, b := whole.Slice(0, 4, 0, 4), whole.Slice(0, 4, 4, 8), whole.Slice(0, 4, 8, 12)
	require.NoError(t, dense.Mul(par, c, a, b))
	mattest.Rebuilds(t, view(c), mattest.Product(view(a), view(b)))
	require.ErrorIs(t, dense.Mul(par, whole.Slice(0, 4, 3, 7), a, b), policy.ErrInvalid)
	require.Panics(t, func() { a.At(0, 4) })
	require.Panics(t, func() { a.Slice(0, 5, 0, 1) })
}

func TestSolveTriangular(t *testing.T) {
	const n = 11
	for variant := range 16 {
		form := dense.Triangular{Lower: variant&1 != 0, UnitDiagonal: variant&2 != 0, Transposed: variant&4 != 0, Right: variant&8 != 0}
		part, stored, b := linalg.Upper, dominant[float64](1, n), random[float64](2, n, 3)
		if form.Lower {
			part = linalg.Lower
		}
		full := mattest.Wide(part, view(stored))
		linalg.Scale(part.T(), view(stored), math.NaN())
		for i := range n {
			if full.Set(i, i, 1); !form.UnitDiagonal {
				full.Set(i, i, 3)
				stored.Set(i, i, 3)
			}
		}
		if form.Transposed {
			full = full.T()
		}
		if form.Right {
			b = random[float64](2, 3, n)
		}
		x := clone(b)
		require.NoError(t, dense.SolveTriangularInPlace(par, x, stored, form))
		if form.Right {
			mattest.Rebuilds(t, view(b), mattest.Product(view(x), full))
		} else {
			mattest.Rebuilds(t, view(b), mattest.Product(full, view(x)))
		}
		if !form.UnitDiagonal {
			stored.Set(4, 4, 0)
			requireColumn(t, dense.SolveTriangularInPlace(par, x, stored, form), solver.ErrSingular, 4)
			stored.Set(3, 3, math.Inf(1))
			requireColumn(t, dense.SolveTriangularInPlace(par, x, stored, form), solver.ErrNotFinite, 3)
		}
	}
}

func TestGonumViewsShareMemory(t *testing.T) {
	whole := mat.NewDense(3, 3, nil)
	block, _ := whole.Slice(1, 3, 1, 3).(*mat.Dense)
	m := dense.FromGonum(block)
	m.Set(1, 0, 5)
	must(dense.ToGonum(m)).Set(0, 1, 7)
	require.Equal(t, []float64{0, 0, 0, 0, 0, 7, 0, 5, 0}, whole.RawMatrix().Data)

	require.True(t, must(dense.ToGonum(dense.FromGonum(nil))).IsEmpty())
	require.ErrorIs(t, failure(dense.ToGonum(dense.New(2, 2, []float64{1}))), policy.ErrInvalid)
	require.Equal(t, 2, blas64.General(dense.Identity[float64](2)).Stride)
}
