// Package micro holds the innermost loops of the dense solvers, in AVX-512 or AVX2
// assembly where the processor has it, and in portable Go elsewhere.
//
// A matrix is a slice and strides, which count elements. Every function checks
// the bounds of its operands. Assembly cannot be preempted, so callers keep each
// call to a tile's work.
//
// Nothing conjugates a complex operand unless its name says so. A size that comes
// back as a T, such as a norm, has no imaginary part.
package micro

import (
	"golang.org/x/exp/constraints"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/scalar"
)

//go:generate go run -C ../../../../internal/gen ./dense -out ../../solver/internal/dense/micro/kernels_amd64.s -stubs ../../solver/internal/dense/micro/kernels_amd64.go -pkg micro

// Float is float32 or float64.
type Float = constraints.Float

// Number is a real or complex floating-point type.
type Number = scalar.Number

// StripRows is the most rows that [Strip] takes.
const StripRows = 6

// Lanes returns the number of elements in an AVX2 register.
func Lanes[T Number]() int { return 32 / raw.SizeOf[T]() }

// TileCols returns the width of the tiles in which [Strip] reads B.
func TileCols[T Number]() int { return 64 / raw.SizeOf[T]() }

// StripCols returns the multiple of columns at which [Strip] is fastest.
func StripCols[T Number]() int {
	if isa.Active() == isa.AVX512 {
		return 4 * TileCols[T]()
	}
	return TileCols[T]()
}

// StripDepth returns the inner dimension that suits [Strip] and the caches that come with its instruction set.
func StripDepth() int {
	if isa.Active() == isa.AVX512 {
		return 384
	}
	return 256
}

// span returns the start of x, which must reach the index last.
func span[T Number](x []T, last int) *byte {
	_ = x[last]
	return raw.Pointer[byte](&x[0])
}

// Strip sets C = alpha*A*B + beta*C, where C is rows×n and A is rows×k, and no
// size is zero. With w = TileCols, B(l, j) is b[j/w*bTile + l*bRow + j%w]. If beta
// is zero, C is not read. An element's bits do not depend on its place in C.
func Strip[T Number](rows, n, k int, alpha T, a []T, aRow, aCol int, b []T, bRow, bTile int, beta T, c []T, cRow int) {
	if scalar.IsComplex[T]() || !vectorized() {
		stripByParts(1, rows, n, k, alpha, a, aRow, aCol, b, bRow, bTile, beta, c, cRow)
		return
	}
	size, w := raw.SizeOf[T](), TileCols[T]()
	stripVector(scalar.IsDouble[T](), false, rows, n, k, scalar.Real(alpha), scalar.Real(beta),
		span(a, (rows-1)*aRow+(k-1)*aCol), aRow*size, aCol*size,
		span(b, (n-1)/w*bTile+(k-1)*bRow+(n-1)%w), bRow*size, bTile*size,
		span(c, (rows-1)*cRow+n-1), cRow*size)
}

// Pack copies a row-major block into tiles for [Strip], with bRow = TileCols and
// bTile = rows*TileCols.
func Pack[T Number](rows, cols int, dst, src []T, srcRow int) {
	size, w := raw.SizeOf[T](), TileCols[T]()
	done := 0
	if vectorized() && rows > 0 && cols >= w {
		done = cols / w * w
		packVector(rows, cols/w, span(dst, rows*done-1), rows*w*size, span(src, (rows-1)*srcRow+done-1), srcRow*size)
	}
	for j := done; j < cols; j += w {
		for i := range rows {
			copy(dst[j*rows+i*w:], src[i*srcRow+j:][:min(w, cols-j)])
		}
	}
}

// Transpose copies src, which is rows×cols, to dst, which is cols×rows.
func Transpose[T Number](rows, cols int, dst []T, dstRow int, src []T, srcRow int) {
	m, n, size := rows&^(Lanes[T]()-1), cols&^3, raw.SizeOf[T]()
	if !vectorized() || m == 0 || n == 0 || size > 8 {
		transposeGo(rows, cols, dst, dstRow, src, srcRow)
		return
	}
	transposeVector(size == 8, m, n, span(dst, (n-1)*dstRow+m-1), dstRow*size, span(src, (m-1)*srcRow+n-1), srcRow*size)
	if n < cols {
		transposeGo(m, cols-n, dst[n*dstRow:], dstRow, src[n:], srcRow)
	}
	if m < rows {
		transposeGo(rows-m, cols, dst[m:], dstRow, src[m*srcRow:], srcRow)
	}
}

// Mirrors reports whether b is the conjugate transpose of a, which is rows×cols. They have
// one stride. Either answer may come for a NaN, or for zeros of different signs.
func Mirrors[T Number](rows, cols int, a, b []T, stride int) bool {
	m, n := rows&^(TileCols[T]()-1), cols&^3
	if !vectorized() || m == 0 || n == 0 || scalar.IsComplex[T]() {
		return mirrorsGo(rows, cols, a, b, stride)
	}
	return mirrorsAVX2(scalar.IsDouble[T](), m, n, span(a, (m-1)*stride+n-1), span(b, (n-1)*stride+m-1), stride*raw.SizeOf[T]()) &&
		(n == cols || mirrorsGo(m, cols-n, a[n:], b[n*stride:], stride)) &&
		(m == rows || mirrorsGo(rows-m, cols, a[m*stride:], b[m:], stride))
}

// DotRows adds alpha*A*x to dots, where A is len(dots)×len(x).
func DotRows[T Number](dots []T, alpha T, a []T, aRow int, x []T) {
	switch rows, n := len(dots), len(x); {
	case rows == 0 || n == 0:
	case scalar.IsComplex[T]():
		dotRowsComplex(1, dots, alpha, a, aRow, x)
	case vectorized():
		dotRowsVector(scalar.IsDouble[T](), rows, n, scalar.Real(alpha), span(a, (rows-1)*aRow+n-1), aRow*raw.SizeOf[T](), span(x, 0), span(dots, 0))
	default:
		dotRowsGo(dots, alpha, a, aRow, x)
	}
}

// AddRows adds alpha*Aᵀ*weights to y, where A is len(weights)×len(y).
func AddRows[T Number](y []T, alpha T, a []T, aRow int, weights []T) {
	switch rows, n := len(weights), len(y); {
	case rows == 0 || n == 0:
	case vectorized() && scalar.IsComplex[T]():
		addRowsComplex(y, alpha, a, aRow, weights)
	case vectorized():
		addRowsVector(scalar.IsDouble[T](), rows, n, scalar.Real(alpha), span(a, (rows-1)*aRow+n-1), aRow*raw.SizeOf[T](), span(weights, 0), span(y, 0))
	default:
		addRowsGo(y, alpha, a, aRow, weights)
	}
}

// DotAddRows is [DotRowsConj] and [AddRows] with alpha = 1, in one pass over a real A.
func DotAddRows[T Number](dots, y, a []T, aRow int, x, weights []T) {
	switch rows, n := len(dots), len(x); {
	case rows == 0 || n == 0:
	case vectorized() && !scalar.IsComplex[T]():
		dotAddRowsVector(scalar.IsDouble[T](), rows, n, 1, span(a, (rows-1)*aRow+n-1), aRow*raw.SizeOf[T](),
			span(x, 0), span(dots, 0), span(weights, rows-1), span(y, n-1))
	default:
		DotRowsConj(dots, 1, a, aRow, x)
		AddRows(y[:n], 1, a, aRow, weights[:rows])
	}
}

// Dot returns the sum of the products of x with the start of y.
func Dot[T Number](x, y []T) T {
	var sum [1]T
	DotRows(sum[:], 1, y, 0, x)
	return sum[0]
}

// AddScaled adds alpha times the start of x to y.
func AddScaled[T Number](y []T, alpha T, x []T) {
	AddRows(y, 1, x, 0, []T{alpha})
}
