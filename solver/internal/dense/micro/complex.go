package micro

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Conjugate replaces each element of x by its conjugate.
func Conjugate[T Number](x []T) {
	switch {
	case !scalar.IsComplex[T]():
	case scalar.IsDouble[T]():
		negateOdd(raw.Slice[float64](x))
	default:
		negateOdd(raw.Slice[float32](x))
	}
}

func negateOdd[R Float](x []R) {
	for i := 1; i < len(x); i += 2 {
		x[i] = -x[i]
	}
}

// StripConj is [Strip] with the conjugate of A.
func StripConj[T Number](rows, n, k int, alpha T, a []T, aRow, aCol int, b []T, bRow, bTile int, beta T, c []T, cRow int) {
	if scalar.IsComplex[T]() {
		stripByParts(-1, rows, n, k, alpha, a, aRow, aCol, b, bRow, bTile, beta, c, cRow)
	} else {
		Strip(rows, n, k, alpha, a, aRow, aCol, b, bRow, bTile, beta, c, cRow)
	}
}

// stripByParts is [Strip] as Re(A)*B + sign*i*Im(A)*B. To the real kernel, each term is
// a product with twice the columns, so a complex product runs at the real one's speed
// with nothing rearranged. An alpha that is not real doubles the time.
func stripByParts[T Number](sign float64, rows, n, k int, alpha T, a []T, aRow, aCol int, b []T, bRow, bTile int, beta T, c []T, cRow int) {
	if scalar.Imag(beta) != 0 {
		for i := range rows {
			Scale(c[i*cRow:][:n], beta)
		}
		beta = 1
	}
	p, keep := scalar.Parts[T](), scalar.Real(beta)
	add := func(part int, timesI bool, factor float64) {
		if scalar.IsDouble[T]() {
			stripReal(timesI, rows, p*n, k, factor, raw.Slice[float64](a)[part:], p*aRow, p*aCol, raw.Slice[float64](b), p*bRow, p*bTile, keep, raw.Slice[float64](c), p*cRow)
		} else {
			stripReal(timesI, rows, p*n, k, factor, raw.Slice[float32](a)[part:], p*aRow, p*aCol, raw.Slice[float32](b), p*bRow, p*bTile, keep, raw.Slice[float32](c), p*cRow)
		}
		keep = 1
	}
	if add(0, false, scalar.Real(alpha)); scalar.IsComplex[T]() {
		add(1, true, sign*scalar.Real(alpha))
	}
	if im := scalar.Imag(alpha); im != 0 {
		add(0, true, im)
		add(1, false, -sign*im)
	}
}

func stripReal[R Float](timesI bool, rows, n, k int, alpha float64, a []R, aRow, aCol int, b []R, bRow, bTile int, beta float64, c []R, cRow int) {
	if !vectorized() {
		stripGo(timesI, rows, n, k, R(alpha), a, aRow, aCol, b, bRow, bTile, R(beta), c, cRow)
		return
	}
	size, w := raw.SizeOf[R](), TileCols[R]()
	stripVector(size == 8, timesI, rows, n, k, alpha, beta,
		span(a, (rows-1)*aRow+(k-1)*aCol), aRow*size, aCol*size,
		span(b, (n-1)/w*bTile+(k-1)*bRow+(n-1)%w), bRow*size, bTile*size,
		span(c, (rows-1)*cRow+n-1), cRow*size)
}

// DotRowsConj is [DotRows] with the conjugate of A.
func DotRowsConj[T Number](dots []T, alpha T, a []T, aRow int, x []T) {
	if scalar.IsComplex[T]() && len(x) > 0 {
		dotRowsComplex(-1, dots, alpha, a, aRow, x)
	} else {
		DotRows(dots, alpha, a, aRow, x)
	}
}

// DotConj returns the inner product xᴴ*y, with the start of y.
func DotConj[T Number](x, y []T) T {
	var sum [1]T
	if scalar.IsComplex[T]() {
		DotRowsConj(sum[:], 1, x, 0, y[:len(x)])
	} else {
		DotRows(sum[:], 1, y, 0, x)
	}
	return sum[0]
}

// rowBatch is how many rows the complex kernels take in one call.
const rowBatch = 8

// dotRowsComplex is [DotRows] with the imaginary parts of A multiplied by sign.
func dotRowsComplex[T Number](sign float64, dots []T, alpha T, a []T, aRow int, x []T) {
	var sums [2 * rowBatch]T // for each row, Σ re·re + i Σ im·im, and Σ re·im + i Σ im·re
	for lo, n := 0, len(x); lo < len(dots); lo += rowBatch {
		rows := min(rowBatch, len(dots)-lo)
		if vectorized() {
			dotRowsComplexVector(scalar.IsDouble[T](), rows, 2*n, span(a[lo*aRow:], (rows-1)*aRow+n-1), aRow*raw.SizeOf[T](), span(x, 0), span(sums[:], 0))
		} else {
			for i := range rows {
				sums[2*i], sums[2*i+1] = partProducts(a[(lo+i)*aRow:][:n], x)
			}
		}
		for i := range rows {
			straight, crossed := sums[2*i], sums[2*i+1]
			dots[lo+i] += alpha * scalar.FromParts[T](scalar.Real(straight)-sign*scalar.Imag(straight), scalar.Real(crossed)+sign*scalar.Imag(crossed))
		}
	}
}

func partProducts[T Number](row, x []T) (straight, crossed T) {
	var rr, ii, ri, ir float64
	for j, v := range row {
		rr += scalar.Real(v) * scalar.Real(x[j])
		ii += scalar.Imag(v) * scalar.Imag(x[j])
		ri += scalar.Real(v) * scalar.Imag(x[j])
		ir += scalar.Imag(v) * scalar.Real(x[j])
	}
	return scalar.FromParts[T](rr, ii), scalar.FromParts[T](ri, ir)
}

func addRowsComplex[T Number](y []T, alpha T, a []T, aRow int, weights []T) {
	var scaled [rowBatch]T
	for lo, n := 0, len(y); lo < len(weights); lo += rowBatch {
		rows := copy(scaled[:], weights[lo:])
		for i := 0; i < rows && alpha != 1; i++ {
			scaled[i] *= alpha
		}
		addRowsComplexVector(scalar.IsDouble[T](), rows, 2*n, span(a[lo*aRow:], (rows-1)*aRow+n-1), aRow*raw.SizeOf[T](), span(scaled[:], 0), span(y, 0))
	}
}

// divideComplex is [Divide] for an alpha that is not real. It multiplies by the
// reciprocal, in two steps if that would leave the range of a T.
func divideComplex[T Number](x []T, alpha T) {
	if size := scalar.Abs1(alpha); size < scalar.Tiny[T]() || size*scalar.Tiny[T]() > 0.25 {
		scale := scalar.UnitScale(alpha)
		Scale(x, scale)
		alpha *= scale
	}
	Scale(x, 1/alpha)
}
