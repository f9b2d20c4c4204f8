package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

type triangle = linalg.Triangle[float64]

// Dtrtrs overwrites B with op(A)⁻¹*B for a triangular A, unless that is singular.
func (impl Implementation) Dtrtrs(uplo blas.Uplo, trans blas.Transpose, diag blas.Diag, n, nrhs int, a []float64, lda int, b []float64, ldb int) (ok bool) {
	if !impl.under(fromSolves, n, n) {
		var o operands
		if t, x := o.Triangle(uplo, trans, diag, n, a, lda), o.general(n, nrhs, b, ldb); !o.Declined && !isSingular(t) {
			impl.run("lapack.Dtrtrs", func(c *call.Call) { linalg.Solve(c, t, x) })
			return true
		}
	}
	return impl.fallback.Dtrtrs(uplo, trans, diag, n, nrhs, a, lda, b, ldb)
}

// Dtrtri overwrites the triangular A with its inverse, unless it is singular.
func (impl Implementation) Dtrtri(uplo blas.Uplo, diag blas.Diag, n int, a []float64, lda int) (ok bool) {
	if !impl.under(fromFactors, n, n) {
		var o operands
		if t := o.Triangle(uplo, blas.NoTrans, diag, n, a, lda); !o.Declined && !isSingular(t) {
			if t.Part == linalg.Lower {
				t = t.T()
			}
			impl.run("lapack.Dtrtri", func(c *call.Call) { invert(c, t) })
			return true
		}
	}
	return impl.fallback.Dtrtri(uplo, diag, n, a, lda)
}

func isSingular(t triangle) bool {
	for i := 0; i < t.Rows && !t.Unit; i++ {
		if t.At(i, i) == 0 {
			return true
		}
	}
	return false
}

// solve overwrites x with the inverse of the product of the factors times x, or with that of its transpose.
func solve(c *call.Call, x matrix, transposed bool, factors ...triangle) {
	for i, t := range factors {
		if transposed {
			t = factors[len(factors)-1-i].T()
		}
		linalg.Solve(c, t, x)
	}
}

// leafOrder is the largest triangle that a recursion treats as a full matrix.
const leafOrder = 32

// quarters returns the three blocks that hold the upper triangle of u.
func quarters(u matrix) (first, corner, last matrix) {
	h := (u.Rows + leafOrder) / (2 * leafOrder) * leafOrder
	return u.Sub(0, 0, h, h), u.Sub(0, h, h, u.Rows-h), u.From(h, h)
}

// invert overwrites the upper triangle u with its inverse.
func invert(c *call.Call, u triangle) {
	if n := u.Rows; n <= leafOrder {
		inverse, loan := linalg.Temp[float64](c, n, n)
		defer loan.Return()
		linalg.SetIdentity(c, inverse)
		linalg.Solve(c, u, inverse)
		if u.Unit {
			u.View, inverse = u.Sub(0, 1, n-1, n-1), inverse.Sub(0, 1, n-1, n-1)
		}
		linalg.CopyPart(linalg.Upper, u.View, inverse)
		return
	}
	var corner matrix
	first, last := u, u
	first.View, corner, last.View = quarters(u.View)
	linalg.Scale(linalg.Full, corner, -1)
	linalg.Solve(c, first, corner)
	linalg.Solve(c, last.T(), corner.T())
	invert(c, first)
	invert(c, last)
}
