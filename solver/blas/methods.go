package blas

import "gonum.org/v1/gonum/blas"

// Dgemm sets C = alpha*op(A)*op(B) + beta*C.
func (impl Implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if impl.tinyProduct(m, n, k) && tinyGemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		return
	}
	if !gemm(impl.runner, tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		impl.fallback.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Sgemm is Dgemm for float32.
func (impl Implementation) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if impl.tinyProduct(m, n, k) && tinyGemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		return
	}
	if !gemm(impl.runner, tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		impl.fallback.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Dsyrk sets a triangle of C = alpha*op(A)*op(A)ᵀ + beta*C.
func (impl Implementation) Dsyrk(uplo blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if impl.tiny(n, k) && tinySyrk(uplo, t, n, k, alpha, a, lda, beta, c, ldc) {
		return
	}
	if impl.under(leastForMatrices, n, n, k) || !rankK(impl.runner, false, uplo, t, n, k, alpha, a, lda, a, lda, beta, c, ldc) {
		impl.fallback.Dsyrk(uplo, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Ssyrk is Dsyrk for float32.
func (impl Implementation) Ssyrk(uplo blas.Uplo, t blas.Transpose, n, k int, alpha float32, a []float32, lda int, beta float32, c []float32, ldc int) {
	if impl.tiny(n, k) && tinySyrk(uplo, t, n, k, alpha, a, lda, beta, c, ldc) {
		return
	}
	if impl.under(leastForMatrices, n, n, k) || !rankK(impl.runner, false, uplo, t, n, k, alpha, a, lda, a, lda, beta, c, ldc) {
		impl.fallback.Ssyrk(uplo, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

// Dsyr2k sets a triangle of C = alpha*op(A)*op(B)ᵀ + alpha*op(B)*op(A)ᵀ + beta*C.
func (impl Implementation) Dsyr2k(uplo blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if impl.under(leastForMatrices, n, n, k) || !rankK(impl.runner, true, uplo, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		impl.fallback.Dsyr2k(uplo, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Ssyr2k is Dsyr2k for float32.
func (impl Implementation) Ssyr2k(uplo blas.Uplo, t blas.Transpose, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if impl.under(leastForMatrices, n, n, k) || !rankK(impl.runner, true, uplo, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		impl.fallback.Ssyr2k(uplo, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Dtrsm sets B = alpha*op(A)⁻¹*B or alpha*B*op(A)⁻¹, for a triangular A.
func (impl Implementation) Dtrsm(side blas.Side, uplo blas.Uplo, tA blas.Transpose, diag blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if side == blas.Left && impl.tiny(m, n) && tinyTrsm(uplo, tA, diag, m, n, alpha, a, lda, b, ldb) {
		return
	}
	if impl.under(leastForMatrices, m, n, order(side, m, n)) || !triangular(impl.runner, true, side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb) {
		impl.fallback.Dtrsm(side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb)
	}
}

// Strsm is Dtrsm for float32.
func (impl Implementation) Strsm(side blas.Side, uplo blas.Uplo, tA blas.Transpose, diag blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	if side == blas.Left && impl.tiny(m, n) && tinyTrsm(uplo, tA, diag, m, n, alpha, a, lda, b, ldb) {
		return
	}
	if impl.under(leastForMatrices, m, n, order(side, m, n)) || !triangular(impl.runner, true, side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb) {
		impl.fallback.Strsm(side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb)
	}
}

// Dtrmm sets B = alpha*op(A)*B or alpha*B*op(A), for a triangular A.
func (impl Implementation) Dtrmm(side blas.Side, uplo blas.Uplo, tA blas.Transpose, diag blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if impl.under(leastForMatrices, m, n, order(side, m, n)) || !triangular(impl.runner, false, side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb) {
		impl.fallback.Dtrmm(side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb)
	}
}

// Strmm is Dtrmm for float32.
func (impl Implementation) Strmm(side blas.Side, uplo blas.Uplo, tA blas.Transpose, diag blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	if impl.under(leastForMatrices, m, n, order(side, m, n)) || !triangular(impl.runner, false, side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb) {
		impl.fallback.Strmm(side, uplo, tA, diag, m, n, alpha, a, lda, b, ldb)
	}
}

// Sgemv is Dgemv for float32.
func (impl Implementation) Sgemv(tA blas.Transpose, m, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	if incX > 0 && incY > 0 && impl.under(leastForGemv, m, n, 1) || !gemv(impl.runner, tA, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		impl.fallback.Sgemv(tA, m, n, alpha, a, lda, x, incX, beta, trimmed(tA, n, y, incY), incY)
	}
}

// Sger is Dger for float32.
func (impl Implementation) Sger(m, n int, alpha float32, x []float32, incX int, y []float32, incY int, a []float32, lda int) {
	if incX > 0 && incY > 0 && impl.under(leastForGer, m, n, 1) || !ger(impl.runner, m, n, alpha, x, incX, y, incY, a, lda) {
		impl.fallback.Sger(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Dswap exchanges x and y.
func (impl Implementation) Dswap(n int, x []float64, incX int, y []float64, incY int) {
	if n <= shortVector || !swap(n, x, incX, y, incY) {
		impl.fallback.Dswap(n, x, incX, y, incY)
	}
}

// Sswap is Dswap for float32.
func (impl Implementation) Sswap(n int, x []float32, incX int, y []float32, incY int) {
	if n <= shortVector || !swap(n, x, incX, y, incY) {
		impl.fallback.Sswap(n, x, incX, y, incY)
	}
}

// Dscal multiplies x by alpha. A NaN or infinity times zero is NaN, as in the reference BLAS.
func (impl Implementation) Dscal(n int, alpha float64, x []float64, incX int) {
	if tinyScale(n, alpha, x, incX) {
		return
	}
	if alpha != 0 && n < leastForScal || !scale(n, alpha, x, incX) {
		impl.fallback.Dscal(n, alpha, x, incX)
	}
}

// Sscal is Dscal for float32.
func (impl Implementation) Sscal(n int, alpha float32, x []float32, incX int) {
	if tinyScale(n, alpha, x, incX) {
		return
	}
	if alpha != 0 && n < leastForScal || !scale(n, alpha, x, incX) {
		impl.fallback.Sscal(n, alpha, x, incX)
	}
}

// Idamax returns the index of the first largest magnitude in x.
func (impl Implementation) Idamax(n int, x []float64, incX int) int {
	if isTiny(n) && holds(len(x), n, incX) {
		return tinyIndexMaxAbs(n, x, incX)
	}
	if n > shortVector && incX == 1 {
		if i, ok := indexMaxAbs(n, x); ok {
			return i
		}
	}
	return impl.fallback.Idamax(n, x, incX)
}

// Isamax is Idamax for float32.
func (impl Implementation) Isamax(n int, x []float32, incX int) int {
	if n > shortVector && incX == 1 {
		if i, ok := indexMaxAbs(n, x); ok {
			return i
		}
	}
	return impl.fallback.Isamax(n, x, incX)
}
