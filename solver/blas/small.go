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
)

// under reports whether a routine has fewer multiply-adds than least.
func (impl Implementation) under(least int64, m, n, k int) bool {
	return impl.runner.Small(int64(m)*int64(n)*int64(k) < least)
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
