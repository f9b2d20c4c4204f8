package blas

import (
	"slices"

	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/adapter"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// Each routine reports whether it did the work.

func gemm[T linalg.Float](r adapter.Runner, tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	var o operands[T]
	x, y, z := o.Matrix(tA, m, k, a, lda), o.Matrix(tB, k, n, b, ldb), o.Matrix(blas.NoTrans, m, n, c, ldc)
	if !o.Declined {
		r.Run("blas.Gemm", func(own call.Call) error {
			linalg.Mul(&own, z, alpha, x, y, beta)
			return own.Err()
		})
	}
	return !o.Declined
}

// rankK is syrk, or with b, syr2k.
func rankK[T linalg.Float](r adapter.Runner, twice bool, uplo blas.Uplo, t blas.Transpose, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	var o operands[T]
	part, x, y, z := o.Part(uplo), o.Matrix(t, n, k, a, lda), o.Matrix(t, n, k, b, ldb), o.Matrix(blas.NoTrans, n, n, c, ldc)
	if !o.Declined {
		r.Run("blas.Syrk", func(own call.Call) error {
			if linalg.MulPart(&own, part, z, alpha, x, y.T(), beta); twice {
				linalg.MulPart(&own, part, z, alpha, y, x.T(), 1)
			}
			return own.Err()
		})
	}
	return !o.Declined
}

// triangular is trsm, or trmm.
func triangular[T linalg.Float](r adapter.Runner, solve bool, side blas.Side, uplo blas.Uplo, tA blas.Transpose, diag blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int) bool {
	var o operands[T]
	o.Require((side == blas.Left || side == blas.Right) && alpha != 0)
	x, t := o.Matrix(blas.NoTrans, m, n, b, ldb), o.Triangle(uplo, tA, diag, order(side, m, n), a, lda)
	if o.Declined {
		return false
	}
	if side == blas.Right {
		x, t = x.T(), t.T()
	}
	r.Run("blas.Triangular", func(own call.Call) error {
		if linalg.Scale(linalg.Full, x, alpha); solve {
			linalg.Solve(&own, t, x)
		} else {
			linalg.MulTriangle(&own, t, x)
		}
		return own.Err()
	})
	return true
}

func gemv[T linalg.Float](r adapter.Runner, tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	var o operands[T]
	if tA != blas.NoTrans {
		m, n = n, m
	}
	matrix, in, out := o.Matrix(tA, m, n, a, lda), o.input(n, x, incX), o.input(m, y, incY)
	if !o.Declined {
		r.Run("blas.Gemv", func(own call.Call) error {
			linalg.Mul(&own, out, alpha, matrix, in, beta)
			return own.Err()
		})
		for i := 0; i < m && incY < 0; i++ {
			y[(m-1-i)*-incY] = out.At(i, 0)
		}
	}
	return !o.Declined
}

func ger[T linalg.Float](r adapter.Runner, m, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) bool {
	var o operands[T]
	matrix, left, right := o.Matrix(blas.NoTrans, m, n, a, lda), o.input(m, x, incX), o.input(n, y, incY)
	if !o.Declined {
		r.Run("blas.Ger", func(own call.Call) error {
			linalg.Mul(&own, matrix, alpha, left, right.T(), 1)
			return own.Err()
		})
	}
	return !o.Declined
}

// longest is the most elements in one call of assembly, which cannot be preempted.
const longest = 1 << 20

func swap[T linalg.Float](n int, x []T, incX int, y []T, incY int) bool {
	ok := incX == 1 && incY == 1 && n > 0 && n <= min(len(x), len(y), longest)
	if ok {
		micro.Swap(x[:n], y)
	}
	return ok
}

// scale multiplies even by zero, as the reference BLAS does, so a NaN or infinity gives NaN.
func scale[T linalg.Float](n int, alpha T, x []T, inc int) bool {
	var o operands[T]
	if o.vector(n, x, inc); o.Declined {
		return false
	}
	if inc == 1 {
		for run := range slices.Chunk(x[:n], longest) {
			micro.Scale(run, alpha)
		}
		return true
	}
	// Loads go in runs. At a stride of whole pages, each would wait for the store before it.
	var buffer [8]T
	for lo := 0; lo < n; lo += len(buffer) {
		run := buffer[:min(len(buffer), n-lo)]
		micro.Gather(run, x[lo*inc:], inc)
		for i, v := range run {
			x[(lo+i)*inc] = alpha * v
		}
	}
	return true
}

func indexMaxAbs[T linalg.Float](n int, x []T) (index int, ok bool) {
	// gonum returns a NaN that comes first, and skips any other.
	if n > len(x) || x[0] != x[0] {
		return 0, false
	}
	return micro.IndexMaxAbs(x[:n]), true
}
