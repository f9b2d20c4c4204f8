package blas

import (
	"slices"

	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// Each routine reports whether it did the work.

func gemm[T linalg.Float](p policy.Policy, tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	var o operands[T]
	x, y, z := o.matrix(tA, m, k, a, lda), o.matrix(tB, k, n, b, ldb), o.matrix(blas.NoTrans, m, n, c, ldc)
	if !o.declined {
		run(p, "blas.Gemm", func(own call.Call) error {
			linalg.Mul(&own, z, alpha, x, y, beta)
			return own.Err()
		})
	}
	return !o.declined
}

// rankK is syrk, or with b, syr2k.
func rankK[T linalg.Float](p policy.Policy, twice bool, uplo blas.Uplo, t blas.Transpose, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	var o operands[T]
	part, x, y, z := o.part(uplo), o.matrix(t, n, k, a, lda), o.matrix(t, n, k, b, ldb), o.matrix(blas.NoTrans, n, n, c, ldc)
	if !o.declined {
		run(p, "blas.Syrk", func(own call.Call) error {
			if linalg.MulPart(&own, part, z, alpha, x, y.T(), beta); twice {
				linalg.MulPart(&own, part, z, alpha, y, x.T(), 1)
			}
			return own.Err()
		})
	}
	return !o.declined
}

// triangular is trsm, or trmm.
func triangular[T linalg.Float](p policy.Policy, solve bool, side blas.Side, uplo blas.Uplo, tA blas.Transpose, diag blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int) bool {
	var o operands[T]
	o.require((side == blas.Left || side == blas.Right) && (diag == blas.Unit || diag == blas.NonUnit) && alpha != 0)
	x, order := o.matrix(blas.NoTrans, m, n, b, ldb), m
	if side == blas.Right {
		x, order = x.T(), n
	}
	t := linalg.Triangle[T]{View: o.matrix(tA, order, order, a, lda), Part: o.part(uplo), Unit: diag == blas.Unit}
	if o.declined {
		return false
	}
	if tA != blas.NoTrans {
		t.Part = t.Part.T()
	}
	if side == blas.Right {
		t = t.T()
	}
	run(p, "blas.Triangular", func(own call.Call) error {
		if linalg.Scale(linalg.Full, x, alpha); solve {
			linalg.Solve(&own, t, x)
		} else {
			linalg.MulTriangle(&own, t, x)
		}
		return own.Err()
	})
	return true
}

func gemv[T linalg.Float](p policy.Policy, tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	var o operands[T]
	if tA != blas.NoTrans {
		m, n = n, m
	}
	matrix, in, out := o.matrix(tA, m, n, a, lda), o.input(n, x, incX), o.input(m, y, incY)
	if !o.declined {
		run(p, "blas.Gemv", func(own call.Call) error {
			linalg.Mul(&own, out, alpha, matrix, in, beta)
			return own.Err()
		})
		for i := 0; i < m && incY < 0; i++ {
			y[(m-1-i)*-incY] = out.At(i, 0)
		}
	}
	return !o.declined
}

func ger[T linalg.Float](p policy.Policy, m, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) bool {
	var o operands[T]
	matrix, left, right := o.matrix(blas.NoTrans, m, n, a, lda), o.input(m, x, incX), o.input(n, y, incY)
	if !o.declined {
		run(p, "blas.Ger", func(own call.Call) error {
			linalg.Mul(&own, matrix, alpha, left, right.T(), 1)
			return own.Err()
		})
	}
	return !o.declined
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
	if o.vector(n, x, inc); o.declined {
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

func indexMaxAbs[T linalg.Float](n int, x []T, inc int) (index int, ok bool) {
	// gonum returns a NaN that comes first, and skips any other.
	if inc != 1 || n <= 0 || n > len(x) || x[0] != x[0] {
		return 0, false
	}
	return micro.IndexMaxAbs(x[:n]), true
}
