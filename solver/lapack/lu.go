package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// Dgetrf overwrites A with its LU factors, and reports whether U has no zero on its diagonal.
func (impl Implementation) Dgetrf(m, n int, a []float64, lda int, ipiv []int) (ok bool) {
	return !impl.under(fromFactors, m, n) && impl.getrf(m, n, a, lda, ipiv) || impl.fallback.Dgetrf(m, n, a, lda, ipiv)
}

// getrf leaves a as it was unless it succeeds, because LAPACK goes on past a zero pivot and factor.LU does not.
func (impl Implementation) getrf(m, n int, a []float64, lda int, ipiv []int) (done bool) {
	var o operands
	x := o.general(m, n, a, lda)
	if o.Declined || m != n || len(ipiv) != n {
		return false
	}
	impl.run("lapack.Dgetrf", func(c *call.Call) {
		lu, loan := linalg.Temp[float64](c, n, n)
		defer loan.Return()
		linalg.Copy(c, lu, x)
		if done = factor.LU(c, lu, ipiv) == factor.Success; done {
			linalg.Copy(c, x, lu)
		}
	})
	return done
}

// Dgetrs overwrites B with op(A)⁻¹*B, given the result of Dgetrf.
func (impl Implementation) Dgetrs(trans blas.Transpose, n, nrhs int, a []float64, lda int, ipiv []int, b []float64, ldb int) {
	if impl.under(fromSolves, n, n) || !impl.getrs(trans, n, nrhs, a, lda, ipiv, b, ldb) {
		impl.fallback.Dgetrs(trans, n, nrhs, a, lda, ipiv, b, ldb)
	}
}

func (impl Implementation) getrs(trans blas.Transpose, n, nrhs int, a []float64, lda int, ipiv []int, b []float64, ldb int) (done bool) {
	var o operands
	lu, x := o.Matrix(trans, n, n, a, lda), o.general(n, nrhs, b, ldb)
	if o.Declined || len(ipiv) != n {
		return false
	}
	impl.run("lapack.Dgetrs", func(c *call.Call) {
		if trans == blas.NoTrans {
			factor.SolveLU(c, lu, ipiv, x)
			return
		}
		solve(c, x, true, lu.T().UnitLower(), lu.T().Upper())
		factor.Restore(x, ipiv)
	})
	return true
}

// Dgetri overwrites the result of Dgetrf with the inverse of A, unless that is singular.
func (impl Implementation) Dgetri(n int, a []float64, lda int, ipiv []int, work []float64, lwork int) (ok bool) {
	return !impl.under(fromFactors, n, n) && impl.getri(n, a, lda, ipiv, work, lwork) || impl.fallback.Dgetri(n, a, lda, ipiv, work, lwork)
}

func (impl Implementation) getri(n int, a []float64, lda int, ipiv []int, work []float64, lwork int) (done bool) {
	var o operands
	x := o.general(n, n, a, lda)
	if o.workspace(work, lwork, n); o.Declined || len(ipiv) != n || isSingular(x.Upper()) {
		return false
	}
	impl.run("lapack.Dgetri", func(c *call.Call) {
		l, loan := linalg.Temp[float64](c, n, n)
		defer loan.Return()
		linalg.Copy(c, l, x)
		linalg.Scale(linalg.Lower, x.From(1, 0), 0)
		invert(c, x.Upper())
		linalg.Solve(c, l.UnitLower().T(), x.T())
		linalg.EachBand(c, x, func(lo, hi int) { factor.Restore(x.RowRange(lo, hi).T(), ipiv) })
	})
	return true
}
