package blas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// Setting up a kernel takes some 200 ns, so a routine with fewer multiply-adds than these is left to gonum.
// They are variables so that tests can reach the kernels with small matrices.
var (
	leastForMatrices int64 = 14 * 14 * 14
	leastForGemv     int64 = 52 * 52
	leastForGer      int64 = 256 * 256
)

const (
	shortVector  = 16  // the longest that gonum swaps or searches faster
	leastForScal = 256 // elements
	tinyProduct  = 64  // the most multiply-adds that are fastest in plain loops
)

func (impl Implementation) tiny(m, n, k int) bool {
	return impl.runner.Small(m <= tinyProduct && n <= tinyProduct && k <= tinyProduct && m*n*k <= tinyProduct)
}

// under reports whether a routine has fewer multiply-adds than least.
func (impl Implementation) under(least int64, m, n, k int) bool {
	return impl.runner.Small(int64(m)*int64(n)*int64(k) < least)
}

// steps returns the strides of a tiny matrix that is rows×cols after the transposition, and whether it is valid.
func steps(t blas.Transpose, rows, cols, length, stride int) (down, across int, ok bool) {
	if down, across = stride, 1; t == blas.Trans {
		rows, cols, down, across, t = cols, rows, 1, stride, blas.NoTrans
	}
	return down, across, t == blas.NoTrans && rows > 0 && cols > 0 && stride >= cols && stride < 1<<24 && (rows-1)*stride+cols <= length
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

// trimmed cuts the output of a gemv to length. With a zero beta, gonum's portable code clears it to its end.
func trimmed[T linalg.Float](tA blas.Transpose, n int, y []T, inc int) []T {
	if tA != blas.NoTrans && inc == 1 && uint(n) < uint(len(y)) {
		return y[:n]
	}
	return y
}

// order returns that of the triangle on one side of an m×n matrix.
func order(side blas.Side, m, n int) int {
	if side == blas.Right {
		return n
	}
	return m
}
