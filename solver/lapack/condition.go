package lapack

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// Dgecon estimates the reciprocal of the condition number of A, given the result of Dgetrf and its norm.
func (impl Implementation) Dgecon(norm lapack.MatrixNorm, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	if !impl.under(fromFactors, n, n) {
		var o operands
		if lu := o.general(n, n, a, lda); !o.Declined && len(work) >= 4*n && len(iwork) >= n {
			if r, ok := impl.reciprocalCondition(norm, anorm, lu.UnitLower(), lu.Upper()); ok {
				return r
			}
		}
	}
	return impl.fallback.Dgecon(norm, n, a, lda, anorm, work, iwork)
}

// Dpocon estimates the reciprocal of the condition number of A, given the result of Dpotrf and its norm.
func (impl Implementation) Dpocon(uplo blas.Uplo, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	if !impl.under(fromFactors, n, n) {
		var o operands
		if u := o.upper(uplo, n, a, lda).Upper(); !o.Declined && len(work) >= 3*n && len(iwork) >= n {
			if r, ok := impl.reciprocalCondition(lapack.MaxColumnSum, anorm, u.T(), u); ok {
				return r
			}
		}
	}
	return impl.fallback.Dpocon(uplo, n, a, lda, anorm, work, iwork)
}

// Dtrcon estimates the reciprocal of the condition number of the triangular A.
func (impl Implementation) Dtrcon(norm lapack.MatrixNorm, uplo blas.Uplo, diag blas.Diag, n int, a []float64, lda int, work []float64, iwork []int) float64 {
	if !impl.under(fromFactors, n, n) {
		var o operands
		if t := o.Triangle(uplo, blas.NoTrans, diag, n, a, lda); !o.Declined && isSum(norm) && len(work) >= 3*n && len(iwork) >= n {
			if r, ok := impl.reciprocalCondition(norm, impl.Dlantr(norm, uplo, diag, n, n, a, lda, work), t); ok {
				return r
			}
		}
	}
	return impl.fallback.Dtrcon(norm, uplo, diag, n, a, lda, work, iwork)
}

func isSum(norm lapack.MatrixNorm) bool {
	return norm == lapack.MaxColumnSum || norm == lapack.MaxRowSum
}

// reciprocalCondition is that of the product of the factors, whose norm is size.
// It declines if a solve overflows, since gonum's solves scale as they go.
func (impl Implementation) reciprocalCondition(norm lapack.MatrixNorm, size float64, factors ...triangle) (r float64, ok bool) {
	if !isSum(norm) || !(size > 0 && size <= math.MaxFloat64) {
		return 0, false
	}
	impl.run("lapack.Condition", func(c *call.Call) {
		n := factors[0].Rows
		r = 1 / linalg.EstimateNorm(c, n, n, math.Sqrt(size), func(y, x []float64, transposed bool) {
			copy(y, x)
			solve(c, linalg.Column(y), transposed != (norm == lapack.MaxRowSum), factors...)
		})
	})
	return r, r > 0 && r <= math.MaxFloat64
}

// Dlange returns a norm of A.
func (impl Implementation) Dlange(norm lapack.MatrixNorm, m, n int, a []float64, lda int, work []float64) float64 {
	if !impl.under(fromFactors, m, n) && n > 8 && isSum(norm) && len(work) >= n {
		var o operands
		if x := o.general(m, n, a, lda); !o.Declined {
			columns, largestRow := work[:n], 0.0
			clear(columns)
			for i := range m {
				largestRow = max(largestRow, micro.AddAbs(columns, x.Row(i)))
			}
			if norm == lapack.MaxRowSum {
				return largestRow
			}
			return slices.Max(columns)
		}
	}
	return impl.fallback.Dlange(norm, m, n, a, lda, work)
}

// Dlansy returns a norm of the symmetric A.
func (impl Implementation) Dlansy(norm lapack.MatrixNorm, uplo blas.Uplo, n int, a []float64, lda int, work []float64) float64 {
	if !impl.under(fromFactors, n, n) && isSum(norm) && len(work) >= n {
		var o operands
		if x, part := o.general(n, n, a, lda), o.Part(uplo); !o.Declined {
			sums := work[:n]
			clear(sums)
			for i := range n {
				lo, hi := 0, i
				if part == linalg.Upper {
					lo, hi = i+1, n
				}
				sums[i] += math.Abs(x.At(i, i)) + micro.AddAbs(sums[lo:], x.Row(i)[lo:hi])
			}
			return slices.Max(sums)
		}
	}
	return impl.fallback.Dlansy(norm, uplo, n, a, lda, work)
}
