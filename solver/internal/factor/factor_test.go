package factor_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/factor"
	"github.com/godpp/godpp/solver/internal/linalg"
	"github.com/godpp/godpp/solver/internal/mattest"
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
			require.Equal(t, factor.Success, factor.Cholesky(linalg.Begin(policy.Par, "test"), u))
			u = mattest.Wide(linalg.Upper, u)
			mattest.Rebuilds(t, a, mattest.Product(u.ColRange(0, n).T(), u))
		}
	}
}

func TestQROfLeadingColumns(t *testing.T) {
	for _, s := range mattest.Sizes([][3]int{{1, 1, 1}, {20, 15, 11}, {9, 30, 9}}, [3]int{300, 280, 200}) {
		for _, colMajor := range []bool{false, true} {
			c, a := linalg.Begin(policy.Par, "test"), mattest.Random[float64](1, s[0], s[1], colMajor)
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
