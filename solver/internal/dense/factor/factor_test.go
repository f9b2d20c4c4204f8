package factor_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

// Package dense tests the factorizations on row-major matrices. These are the
// forms that only the sparse solvers use.

func TestCholeskyOfTrapezoid(t *testing.T) {
	for _, n := range mattest.Sizes([]int{1, 9}, 65, 260) {
		for _, colMajor := range []bool{false, true} {
			r := mattest.Random[float64](1, n+5, n+9, false)
			gram := mattest.Product(r, r.T())
			a := mattest.Fill[float64](n, n+5, colMajor, gram.At)
			u := mattest.Clone(a)
			require.Equal(t, factor.Success, factor.Cholesky(mattest.Begin(policy.Par), u))
			u = mattest.Wide(linalg.Upper, u)
			mattest.Rebuilds(t, a, mattest.Product(u.ColRange(0, n).T(), u))
		}
	}
}

func TestQROfLeadingColumns(t *testing.T) {
	for _, s := range mattest.Sizes([][3]int{{1, 1, 1}, {20, 15, 11}, {9, 30, 9}}, [3]int{300, 280, 200}) {
		for _, colMajor := range []bool{false, true} {
			c, a := mattest.Begin(policy.Par), mattest.Random[float64](1, s[0], s[1], colMajor)
			v, tau, q := mattest.Clone(a), make([]float64, s[2]), linalg.New[float64](s[0], s[0])
			factor.QR(c, v, tau)
			factor.FormQ(c, v, tau, q)
			mattest.Orthonormal(t, q)

			r := mattest.Clone(v)
			linalg.Scale(linalg.Lower, r.Sub(1, 0, s[0]-1, s[2]), 0)
			mattest.Rebuilds(t, a, mattest.Product(q, r))
			factor.ApplyQ(c, v, tau, true, a)
			mattest.Rebuilds(t, a, r)
		}
	}
}

// The blocks of columns, and the tiles within a panel, follow the number of workers.
func TestCutsChangeNoBits(t *testing.T) {
	type view = linalg.View[float32]
	qr := func(c *call.Call, a view) {
		tau := make([]float32, min(a.Rows, a.Cols))
		factor.QR(c, a, tau)
		factor.FormQ(c, mattest.Clone(a), tau, a.ColRange(0, len(tau)))
	}
	cholesky := func(c *call.Call, a view) {
		linalg.Scale(linalg.Full, a, 1/float32(a.Cols))
		for i := range a.Rows {
			a.Set(i, i, 2)
		}
		require.Equal(t, factor.Success, factor.Cholesky(c, a))
	}
	lu := func(c *call.Call, a view) { require.Equal(t, factor.Success, factor.LU(c, a, make([]int, a.Rows))) }
	type problem struct {
		rows, cols int
		run        func(*call.Call, view)
	}
	for _, s := range mattest.Sizes([]problem{{66, 70, qr}},
		problem{321, 321, qr}, problem{257, 450, qr}, problem{17000, 70, qr},
		problem{385, 385, cholesky}, problem{321, 386, cholesky}, problem{385, 385, lu}, problem{386, 386, lu}) {
		for _, colMajor := range []bool{false, true} {
			var want []float32
			for _, workers := range []int{1, 2, 3, 64} {
				a := mattest.Random[float32](1, s.rows, s.cols, colMajor)
				if s.run(mattest.Begin(policy.Par.WithWorkers(workers)), a); want == nil {
					want = a.Data
				}
				mattest.SameBits(t, want, a.Data)
			}
		}
	}
}
