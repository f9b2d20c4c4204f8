package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// The LQ factorization of a matrix is the QR factorization of its transpose. Each routine
// below takes that transposition as t, and the shape after it, and reports whether it did the work.

// Dgeqrf overwrites A with R and the reflectors of Q.
func (impl Implementation) Dgeqrf(m, n int, a []float64, lda int, tau, work []float64, lwork int) {
	if impl.under(fromQR, m, n) || !impl.geqrf(blas.NoTrans, m, n, a, lda, tau, work, lwork) {
		impl.fallback.Dgeqrf(m, n, a, lda, tau, work, lwork)
	}
}

// Dgelqf overwrites A with L and the reflectors of Q.
func (impl Implementation) Dgelqf(m, n int, a []float64, lda int, tau, work []float64, lwork int) {
	if impl.under(fromQR, m, n) || !impl.geqrf(blas.Trans, n, m, a, lda, tau, work, lwork) {
		impl.fallback.Dgelqf(m, n, a, lda, tau, work, lwork)
	}
}

func (impl Implementation) geqrf(t blas.Transpose, m, n int, a []float64, lda int, tau, work []float64, lwork int) bool {
	var o operands
	x := o.Matrix(t, m, n, a, lda)
	o.Require(len(tau) == min(m, n))
	if o.workspace(work, lwork, n); !o.Declined {
		impl.run("lapack.QR", func(c *call.Call) { factor.QR(c, x, tau) })
	}
	return !o.Declined
}

// Dorgqr overwrites k reflectors from Dgeqrf with the first n columns of Q.
func (impl Implementation) Dorgqr(m, n, k int, a []float64, lda int, tau, work []float64, lwork int) {
	if impl.under(fromFactors, m, n) || !impl.orgqr(blas.NoTrans, m, n, k, a, lda, tau, work, lwork) {
		impl.fallback.Dorgqr(m, n, k, a, lda, tau, work, lwork)
	}
}

// Dorglq overwrites k reflectors from Dgelqf with the first m rows of Q.
func (impl Implementation) Dorglq(m, n, k int, a []float64, lda int, tau, work []float64, lwork int) {
	if impl.under(fromFactors, m, n) || !impl.orgqr(blas.Trans, n, m, k, a, lda, tau, work, lwork) {
		impl.fallback.Dorglq(m, n, k, a, lda, tau, work, lwork)
	}
}

func (impl Implementation) orgqr(t blas.Transpose, m, n, k int, a []float64, lda int, tau, work []float64, lwork int) bool {
	var o operands
	q := o.Matrix(t, m, n, a, lda)
	o.Require(k <= n && n <= m && len(tau) == k)
	if o.workspace(work, lwork, n); !o.Declined {
		impl.run("lapack.FormQ", func(c *call.Call) {
			reflectors, loan := linalg.Temp[float64](c, k, m)
			defer loan.Return()
			linalg.Copy(c, reflectors.T(), q.ColRange(0, k))
			factor.FormQ(c, reflectors.T(), tau, q)
		})
	}
	return !o.Declined
}

// Dormqr multiplies C by the Q of Dgeqrf, or by its transpose.
func (impl Implementation) Dormqr(side blas.Side, trans blas.Transpose, m, n, k int, a []float64, lda int, tau, c []float64, ldc int, work []float64, lwork int) {
	if impl.under(fromFactors, max(m, n), k) || !impl.ormqr(blas.NoTrans, side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork) {
		impl.fallback.Dormqr(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork)
	}
}

// Dormlq multiplies C by the Q of Dgelqf, or by its transpose.
func (impl Implementation) Dormlq(side blas.Side, trans blas.Transpose, m, n, k int, a []float64, lda int, tau, c []float64, ldc int, work []float64, lwork int) {
	if impl.under(fromFactors, max(m, n), k) || !impl.ormqr(blas.Trans, side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork) {
		impl.fallback.Dormlq(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork)
	}
}

func (impl Implementation) ormqr(t blas.Transpose, side blas.Side, trans blas.Transpose, m, n, k int, a []float64, lda int, tau, c []float64, ldc int, work []float64, lwork int) bool {
	var o operands
	x, transpose := o.general(m, n, c, ldc), trans != t
	if side == blas.Right {
		x, transpose = x.T(), !transpose
	}
	reflectors := o.Matrix(t, x.Rows, k, a, lda)
	o.Require((side == blas.Left || side == blas.Right) && (trans == blas.NoTrans || trans == blas.Trans) && k <= x.Rows && len(tau) == k)
	if o.workspace(work, lwork, x.Cols); !o.Declined {
		impl.run("lapack.MulQ", func(c *call.Call) { factor.ApplyQ(c, reflectors, tau, transpose, x) })
	}
	return !o.Declined
}
