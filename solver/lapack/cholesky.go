package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// Dpotrf overwrites a triangle of A with its Cholesky factor, and reports whether A is positive definite.
func (impl Implementation) Dpotrf(uplo blas.Uplo, n int, a []float64, lda int) (ok bool) {
	if !impl.under(fromFactors, n, n) {
		var o operands
		if u := o.upper(uplo, n, a, lda); !o.Declined {
			impl.run("lapack.Dpotrf", func(c *call.Call) { ok = factor.Cholesky(c, u) == factor.Success })
			return ok
		}
	}
	return impl.fallback.Dpotrf(uplo, n, a, lda)
}

// Dpotrs overwrites B with A⁻¹*B, given the result of Dpotrf.
func (impl Implementation) Dpotrs(uplo blas.Uplo, n, nrhs int, a []float64, lda int, b []float64, ldb int) {
	if !impl.under(fromSolves, n, n) {
		var o operands
		if u, x := o.upper(uplo, n, a, lda), o.general(n, nrhs, b, ldb); !o.Declined {
			impl.run("lapack.Dpotrs", func(c *call.Call) { factor.SolveCholesky(c, u, x) })
			return
		}
	}
	impl.fallback.Dpotrs(uplo, n, nrhs, a, lda, b, ldb)
}

// Dpotri overwrites the result of Dpotrf with that triangle of the inverse of A, unless it is singular.
func (impl Implementation) Dpotri(uplo blas.Uplo, n int, a []float64, lda int) (ok bool) {
	if !impl.under(fromFactors, n, n) {
		var o operands
		if u := o.upper(uplo, n, a, lda); !o.Declined && !isSingular(u.Upper()) {
			impl.run("lapack.Dpotri", func(c *call.Call) {
				invert(c, u.Upper())
				timesTranspose(c, u)
			})
			return true
		}
	}
	return impl.fallback.Dpotri(uplo, n, a, lda)
}

// timesTranspose overwrites the upper triangle U of u with that of U*Uᵀ.
func timesTranspose(c *call.Call, u matrix) {
	n := u.Rows
	if n <= leafOrder {
		whole, loan := linalg.Temp[float64](c, n, n)
		defer loan.Return()
		linalg.Scale(linalg.Full, whole, 0)
		linalg.CopyPart(linalg.Upper, whole, u)
		linalg.RankK(c, linalg.Upper, u, 1, whole, 0)
		return
	}
	first, corner, last := quarters(u)
	timesTranspose(c, first)
	linalg.RankK(c, linalg.Upper, first, 1, corner, 1)
	linalg.MulTriangle(c, last.Upper(), corner.T())
	timesTranspose(c, last)
}
