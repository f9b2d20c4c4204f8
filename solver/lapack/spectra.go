package lapack

import (
	"errors"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/dense/schur"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// iterate runs f if a part of the row-major a is finite, and reports whether it did and f converged.
func (impl Implementation) iterate(name string, part linalg.Part, a matrix, f func(c *call.Call)) (ok bool) {
	impl.runner.Run(name, func(c call.Call) error {
		for i := range a.Rows {
			lo, hi := part.Span(i, a.Cols)
			if row := a.Row(i)[lo:hi]; !scalar.IsFinite(micro.Dot(row, row)) && slices.ContainsFunc(row, isNotFinite) {
				return nil
			}
		}
		f(&c)
		if ok = c.Err() == nil; errors.Is(c.Err(), solver.ErrNoConvergence) {
			return nil
		}
		return c.Err()
	})
	return ok
}

func isNotFinite(x float64) bool { return !scalar.IsFinite(x) }

// Dsyev sets w to the eigenvalues of the symmetric A, and on request overwrites
// A with the vectors. It reports whether A is finite and they converged.
func (impl Implementation) Dsyev(jobz lapack.EVJob, uplo blas.Uplo, n int, a []float64, lda int, w, work []float64, lwork int) (ok bool) {
	if !impl.under(fromSpectra, n, n) {
		var o operands
		whole, upper := o.general(n, n, a, lda), o.upper(uplo, n, a, lda)
		o.Require((jobz == lapack.EVCompute || jobz == lapack.EVNone) && len(w) >= n)
		if o.workspace(work, lwork, 3*n-1); !o.Declined {
			return impl.iterate("lapack.Dsyev", o.Part(uplo), whole, func(c *call.Call) {
				own, loan := linalg.Temp[float64](c, n, n)
				defer loan.Return()
				linalg.CopyPart(linalg.Upper, own, upper)
				if jobz == lapack.EVCompute {
					spectral.Eigen(c, w[:n], whole, own)
				} else {
					spectral.Eigen(c, w[:n], matrix{}, own)
				}
			})
		}
	}
	return impl.fallback.Dsyev(jobz, uplo, n, a, lda, w, work, lwork)
}

// Dgesvd sets s to the singular values of A, and U and Vᵀ to the vectors that are
// asked for. It reports whether A is finite and they converged.
func (impl Implementation) Dgesvd(jobU, jobVT lapack.SVDJob, m, n int, a []float64, lda int, s, u []float64, ldu int, vt []float64, ldvt int, work []float64, lwork int) (ok bool) {
	if !impl.under(fromSpectra, m, n) {
		var o operands
		k := min(m, n)
		x, left, right := o.general(m, n, a, lda), o.singularVectors(jobU, blas.NoTrans, m, k, u, ldu), o.singularVectors(jobVT, blas.Trans, n, k, vt, ldvt)
		o.Require(len(s) >= k)
		if o.workspace(work, lwork, 5*k); !o.Declined {
			return impl.iterate("lapack.Dgesvd", linalg.Full, x, func(c *call.Call) { svd(c, s[:k], left, right, x) })
		}
	}
	return impl.fallback.Dgesvd(jobU, jobVT, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork)
}

// singularVectors returns the matrix whose columns a job fills, which is empty if there are none.
func (o *operands) singularVectors(job lapack.SVDJob, t blas.Transpose, length, values int, data []float64, stride int) matrix {
	switch job {
	case lapack.SVDAll:
		return o.Matrix(t, length, length, data, stride)
	case lapack.SVDStore:
		return o.Matrix(t, length, values, data, stride)
	default:
		o.Require(job == lapack.SVDNone && stride >= 1)
		return matrix{}
	}
}

// svd is spectral.SVD for any shape and layouts, and for one side's vectors alone.
func svd(c *call.Call, values []float64, u, v, a matrix) {
	if a.Cols > a.Rows {
		a, u, v = a.T(), v, u
	}
	tall, loan := linalg.Temp[float64](c, a.Rows, a.Cols)
	defer loan.Return()
	if linalg.Copy(c, tall, a); u.Empty() && v.Empty() {
		spectral.SVD(c, values, u, v, tall)
		return
	}
	long, longLoan := linalg.Temp[float64](c, a.Rows, max(u.Cols, a.Cols))
	defer longLoan.Return()
	short, shortLoan := linalg.Temp[float64](c, a.Cols, a.Cols)
	defer shortLoan.Return()
	spectral.SVD(c, values, long, short, tall)
	linalg.Copy(c, u, long.Sub(0, 0, u.Rows, u.Cols))
	linalg.Copy(c, v, short.Sub(0, 0, v.Rows, v.Cols))
}

// Dgeev sets wr and wi to the parts of the eigenvalues of A, and VL and VR to the vectors that
// are asked for. It returns 0, or n if A or a value is not finite or the iteration does not end.
func (impl Implementation) Dgeev(jobvl lapack.LeftEVJob, jobvr lapack.RightEVJob, n int, a []float64, lda int, wr, wi []float64, vl []float64, ldvl int, vr []float64, ldvr int, work []float64, lwork int) (first int) {
	if impl.under(fromFactors, n, n) {
		return impl.fallback.Dgeev(jobvl, jobvr, n, a, lda, wr, wi, vl, ldvl, vr, ldvr, work, lwork)
	}
	var o operands
	var left, right matrix
	x, least := o.general(n, n, a, lda), 3*n
	if o.Require(jobvl == lapack.LeftEVCompute || jobvl == lapack.LeftEVNone); jobvl == lapack.LeftEVCompute {
		left, least = o.general(n, n, vl, ldvl), 4*n
	}
	if o.Require(jobvr == lapack.RightEVCompute || jobvr == lapack.RightEVNone); jobvr == lapack.RightEVCompute {
		right, least = o.general(n, n, vr, ldvr), 4*n
	}
	o.Require(len(wr) == n && len(wi) == n && ldvl >= 1 && ldvr >= 1)
	if o.workspace(work, lwork, least); o.Declined {
		return impl.fallback.Dgeev(jobvl, jobvr, n, a, lda, wr, wi, vl, ldvl, vr, ldvr, work, lwork)
	}
	var e schur.Eigensystem
	ok := impl.iterate("lapack.Dgeev", linalg.Full, x, func(c *call.Call) {
		e = schur.Eigen(c, x, !left.Empty(), !right.Empty())
		linalg.Copy(c, left, e.Left.T())
		linalg.Copy(c, right, e.Right.T())
	})
	if !ok || slices.ContainsFunc(e.Values, cmplx.IsInf) {
		return n
	}
	for i, v := range e.Values {
		wr[i], wi[i] = real(v), imag(v)
	}
	return 0
}
