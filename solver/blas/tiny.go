package blas

import (
	"math"

	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// Passing a call on to gonum costs a few nanoseconds, which shows in the tiniest ones. The plain loops in this
// file do those sooner than gonum would. A result of false leaves the work, or the panic for a bad argument, to it.

const (
	tinyOrder   = 4  // the most rows, columns or elements; a power of two
	tinyProduct = 64 // the most multiply-adds in a gemm
	mostStride  = 1 << 24
)

func isTiny(n int) bool { return uint(n-1) < tinyOrder }

func (impl Implementation) tiny(m, n int) bool {
	return impl.runner.Small(uint((m-1)|(n-1)) < tinyOrder)
}

func (impl Implementation) tinyProduct(m, n, k int) bool {
	return impl.runner.Small(m <= tinyProduct && n <= tinyProduct && k <= tinyProduct && m*n*k <= tinyProduct)
}

// holds reports whether a slice of the given length holds a tiny vector that runs forwards.
func holds(length, n, inc int) bool { return uint(inc-1) < mostStride && (n-1)*inc < length }

// holdsMatrix is holds for a tiny matrix.
func holdsMatrix(length, rows, cols, stride int) bool {
	return uint(stride-cols) < mostStride && (rows-1)*stride+cols <= length
}

// steps returns the strides of a tiny matrix that is rows×cols after the transposition, and whether it is valid.
func steps(t blas.Transpose, rows, cols, length, stride int) (down, across int, ok bool) {
	if down, across = stride, 1; t == blas.Trans {
		rows, cols, down, across, t = cols, rows, 1, stride, blas.NoTrans
	}
	return down, across, t == blas.NoTrans && rows > 0 && cols > 0 && holdsMatrix(length, rows, cols, stride)
}

func tinyGemm[T linalg.Float](tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	aDown, aAcross, aValid := steps(tA, m, k, len(a), lda)
	bDown, bAcross, bValid := steps(tB, k, n, len(b), ldb)
	if _, _, cValid := steps(blas.NoTrans, m, n, len(c), ldc); !aValid || !bValid || !cValid || alpha == 0 {
		return false
	}
	for i := range m {
		row := c[i*ldc:][:n]
		for j := range row {
			var sum T
			for l, x, y := 0, i*aDown, j*bAcross; l < k; l, x, y = l+1, x+aAcross, y+bDown {
				sum += a[x] * b[y]
			}
			if sum *= alpha; beta != 0 {
				sum += beta * row[j]
			}
			row[j] = sum
		}
	}
	return true
}

func tinySyrk[T linalg.Float](uplo blas.Uplo, t blas.Transpose, n, k int, alpha T, a []T, lda int, beta T, c []T, ldc int) bool {
	down, across, aValid := steps(t, n, k, len(a), lda)
	if _, _, cValid := steps(blas.NoTrans, n, n, len(c), ldc); !aValid || !cValid || alpha == 0 || uplo != blas.Upper && uplo != blas.Lower {
		return false
	}
	for i := range n {
		for j := i; j < n; j++ {
			var sum T
			for l := range k {
				sum += a[i*down+l*across] * a[j*down+l*across]
			}
			at := i*ldc + j
			if uplo == blas.Lower {
				at = j*ldc + i
			}
			if sum *= alpha; beta != 0 {
				sum += beta * c[at]
			}
			c[at] = sum
		}
	}
	return true
}

// tinyTrsm takes only a triangle on the left.
func tinyTrsm[T linalg.Float](uplo blas.Uplo, t blas.Transpose, diag blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int) bool {
	down, across, aValid := steps(t, m, m, len(a), lda)
	if _, _, bValid := steps(blas.NoTrans, m, n, len(b), ldb); !aValid || !bValid || alpha == 0 ||
		uplo != blas.Upper && uplo != blas.Lower || diag != blas.Unit && diag != blas.NonUnit {
		return false
	}
	// Substitution starts from the row that has one element.
	firstA, firstB := 0, 0
	if (uplo == blas.Upper) == (t == blas.NoTrans) {
		firstA, firstB = (m-1)*(down+across), (m-1)*ldb
		down, across, ldb = -down, -across, -ldb
	}
	for j := range n {
		for i := range m {
			sum, x, y := alpha*b[firstB+i*ldb+j], firstA+i*down, firstB+j
			for range i {
				sum -= a[x] * b[y]
				x, y = x+across, y+ldb
			}
			if diag == blas.NonUnit {
				sum /= a[x]
			}
			b[y] = sum
		}
	}
	return true
}

// padded returns the elements of a tiny vector, with the last in place of those that it lacks.
func padded(n int, x []float64, inc int) (x0, x1, x2, x3 float64) {
	last := (n - 1) * inc
	return x[0], x[min(inc, last)], x[min(2*inc, last)], x[last]
}

// Dgemv and Dger have so little to do that a further call, or a loop along a row, would lose the race.

// Dgemv sets y = alpha*op(A)*x + beta*y.
func (impl Implementation) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	rows, cols, down, across := m, n, lda, 1
	if tA == blas.Trans {
		rows, cols, down, across = n, m, 1, lda
	}
	if !impl.tiny(m, n) || tA != blas.NoTrans && tA != blas.Trans || alpha == 0 ||
		!holdsMatrix(len(a), m, n, lda) || !holds(len(x), cols, incX) || !holds(len(y), rows, incY) {
		if incX > 0 && incY > 0 && impl.under(leastForGemv, m, n, 1) || !gemv(impl.runner, tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
			impl.fallback.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, trimmed(tA, n, y, incY), incY)
		}
		return
	}
	x0, x1, x2, x3 := padded(cols, x, incX)
	for first, out := 0, 0; rows > 0; rows, first, out = rows-1, first+down, out+incY {
		sum := a[first] * x0
		switch cols {
		case 2:
			sum += a[first+across] * x1
		case 3:
			sum += a[first+across]*x1 + a[first+2*across]*x2
		case 4:
			sum += a[first+across]*x1 + a[first+2*across]*x2 + a[first+3*across]*x3
		}
		if sum *= alpha; beta != 0 {
			sum += beta * y[out]
		}
		y[out] = sum
	}
}

// Dger adds alpha*x*yᵀ to A.
func (impl Implementation) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if !impl.tiny(m, n) || alpha == 0 || !holdsMatrix(len(a), m, n, lda) || !holds(len(x), m, incX) || !holds(len(y), n, incY) {
		if incX > 0 && incY > 0 && impl.under(leastForGer, m, n, 1) || !ger(impl.runner, m, n, alpha, x, incX, y, incY, a, lda) {
			impl.fallback.Dger(m, n, alpha, x, incX, y, incY, a, lda)
		}
		return
	}
	y0, y1, y2, y3 := padded(n, y, incY)
	for first, in := 0, 0; m > 0; m, first, in = m-1, first+lda, in+incX {
		weight := alpha * x[in]
		switch n {
		case 4:
			a[first+3] += weight * y3
			fallthrough
		case 3:
			a[first+2] += weight * y2
			fallthrough
		case 2:
			a[first+1] += weight * y1
		}
		a[first] += weight * y0
	}
}

func tinyScale[T linalg.Float](n int, alpha T, x []T, inc int) bool {
	if !isTiny(n) || !holds(len(x), n, inc) {
		return false
	}
	for i := range n {
		x[i*inc] *= alpha
	}
	return true
}

// tinyIndexMaxAbs takes a vector that is known to be valid.
func tinyIndexMaxAbs(n int, x []float64, inc int) (index int) {
	largest := math.Abs(x[0])
	for i := 1; i < n; i++ {
		if size := math.Abs(x[i*inc]); size > largest {
			index, largest = i, size
		}
	}
	return index
}
