package schur

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A vector is scaled down once an element passes largestElement, and no divisor is under
// leastDivisor. So nothing overflows while the elements of T are under largestCoupling.
const largestElement, leastDivisor, largestCoupling = 0x1p200, 0x1p-700, 40

// RightVectors returns eigenvectors of A, or if Zt is empty of T, with arbitrary lengths.
// values is the result of [Form.Values], or a multiple. The largest eigenvalue must be
// of moderate size, and no element of T far larger.
func (f Form) RightVectors(c *call.Call, values []complex128) linalg.View[float64] {
	return f.transformed(c, substitute(c, f.T, values), linalg.Lower)
}

// LeftVectors is [Form.RightVectors] for the y with yᴴ*A = λ*yᴴ.
func (f Form) LeftVectors(c *call.Call, values []complex128) linalg.View[float64] {
	// Tᵀ with its indices reversed is a Schur form too. Reversing the rows of a
	// pair exchanges its parts, which gives i times the conjugate.
	flipped, reversed := linalg.Clone(c, f.T.T()), make([]complex128, len(values))
	slices.Reverse(flipped.Data)
	for i, v := range values {
		reversed[len(values)-1-i] = complex(real(v), -imag(v))
	}
	yt := substitute(c, flipped, reversed)
	slices.Reverse(yt.Data)
	return f.transformed(c, yt, linalg.Upper)
}

// transformed returns xt*Zᵀ, where xt is zero beyond a triangle and the diagonal next to it.
func (f Form) transformed(c *call.Call, xt matrix, part linalg.Part) matrix {
	if f.Zt.Empty() {
		return xt
	}
	const band = 192
	n := xt.Rows
	vt := linalg.New[float64](n, n)
	for lo := 0; lo < n; lo += band {
		hi := min(lo+band, n)
		from, to := 0, min(hi+1, n)
		if part == linalg.Upper {
			from, to = max(lo-1, 0), n
		}
		linalg.Mul(c, vt.RowRange(lo, hi), 1, xt.Sub(lo, from, hi-lo, to-from), f.Zt.RowRange(from, to), 0)
	}
	return vt
}

// A substitution finds the right eigenvectors of t. The part of each step that comes from outside
// a block of rows does not depend on the eigenvalue, so it is one product for many vectors.
type substitution struct {
	t, xt  matrix
	values []complex128
}

func substitute(c *call.Call, t matrix, values []complex128) matrix {
	const blockRows, tileBlocks = 32, 3
	n := t.Rows
	s := substitution{t, linalg.New[float64](n, n), values}
	edge := func(block int) int { // never inside a pair
		k := min(block*blockRows, n)
		if k < n && imag(values[k]) < 0 {
			k++
		}
		return k
	}
	tiles := (n + blockRows*tileBlocks - 1) / (blockRows * tileBlocks)
	c.StartStage("vectors", n, float64(tiles*(tiles+1)/2))
	tile := func(c *call.Call, i, _ int) {
		top := (tiles - 1 - i) * tileBlocks // the longest first
		first, end := edge(top), edge(top+tileBlocks)
		for block := top + tileBlocks - 1; block >= 0 && c.Err() == nil; block-- {
			lo, hi := edge(block), edge(block+1)
			begun := s.xt.RowRange(max(first, hi), end)
			linalg.Mul(c, begun.ColRange(lo, hi), -1, begun.ColRange(hi, end), t.Sub(lo, hi, hi-lo, end-hi).T(), 0)
			for k := max(first, lo); k < end; k++ {
				if imag(values[k]) >= 0 {
					s.solveRows(k, lo, hi)
				}
			}
		}
		c.Advance(float64(tiles - i))
	}
	if c.Parallel(n, n, n) {
		c.Each(tiles, 1, tile)
	} else {
		for i := range tiles {
			tile(c, i, i+1)
		}
	}
	c.FinishStage()
	return s.xt
}

// solveRows finds elements [lo, hi) of vector k, which hold what the later ones contribute.
func (s *substitution) solveRows(k, lo, hi int) {
	t, x := &s.t, vectorAt(s.xt, s.values, k)
	value, end := complex(t.At(k, k), 0), k+1
	if x.im != nil {
		above, below := math.Sqrt(math.Abs(t.At(k, k+1))), math.Sqrt(math.Abs(t.At(k+1, k)))
		if value, end = complex(real(value), above*below), k+2; k < hi {
			above, below = max(above, leastDivisor), max(below, leastDivisor)
			x.re[k], x.im[k+1] = direction(math.Copysign(above, t.At(k, k+1)), below)
		}
	} else if k < hi {
		x.re[k] = 1
	}
	least := max(epsilon*magnitude(value), leastDivisor)
	rest := func(i, from int) complex128 { return x.at(i) - x.dot(t.Row(i), from, min(hi, end)) }
	for i := min(hi, k) - 1; i >= lo; i-- {
		var size float64
		if diagonal := complex(t.At(i, i), 0) - value; imag(s.values[i]) == 0 {
			v := rest(i, i+1) / atLeast(diagonal, least)
			x.set(i, v)
			size = magnitude(v)
		} else {
			i--
			u, v := solvePair(diagonal, t.At(i, i+1), t.At(i+1, i), rest(i, i+2), rest(i+1, i+2), least)
			x.set(i, u)
			x.set(i+1, v)
			size = magnitude(u) + magnitude(v)
		}
		if size > largestElement {
			x.scale(scalar.UnitScale(size))
		}
	}
}

// atLeast replaces a divisor that is lost in rounding.
func atLeast(z complex128, least float64) complex128 {
	if magnitude(z) < least {
		return complex(least, 0)
	}
	return z
}

// solvePair solves d*u + above*v = r and below*u + d*v = s, with complete pivoting.
func solvePair(d complex128, above, below float64, r, s complex128, least float64) (u, v complex128) {
	if math.Abs(below) > math.Abs(above) {
		v, u = solvePair(d, below, above, s, r, least)
		return u, v
	}
	b, c := complex(above, 0), complex(below, 0)
	if magnitude(d) >= math.Abs(above) {
		inverse := 1 / atLeast(d, least)
		v = (s - c*inverse*r) / atLeast(d-c*inverse*b, least)
		return r*inverse - b*inverse*v, v
	}
	inverse := complex(1/real(atLeast(b, least)), 0)
	// Beside a large element, a small one is not yet rounding error.
	u = (s - d*inverse*r) / atLeast(c-d*inverse*d, max(least*min(least*magnitude(inverse), 1), leastDivisor))
	return u, r*inverse - d*inverse*u
}

// A vector is one or two rows of a matrix of eigenvectors. im is nil if it is real.
type vector struct{ re, im []float64 }

// vectorAt returns that of values[k], whose imaginary part is not negative.
func vectorAt(vt matrix, values []complex128, k int) vector {
	if imag(values[k]) == 0 {
		return vector{re: vt.Row(k)}
	}
	return vector{vt.Row(k), vt.Row(k + 1)}
}

func (x *vector) at(i int) complex128 {
	if x.im == nil {
		return complex(x.re[i], 0)
	}
	return complex(x.re[i], x.im[i])
}

func (x *vector) set(i int, v complex128) {
	if x.re[i] = real(v); x.im != nil {
		x.im[i] = imag(v)
	}
}

// dot returns the product with a short run [lo, hi) of y.
func (x *vector) dot(y []float64, lo, hi int) complex128 {
	var re, im float64
	y = y[lo:hi]
	if a := x.re[lo:][:len(y)]; x.im == nil {
		for i, v := range y {
			re += v * a[i]
		}
	} else {
		b := x.im[lo:][:len(y)]
		for i, v := range y {
			re, im = re+v*a[i], im+v*b[i]
		}
	}
	return complex(re, im)
}

func (x *vector) scale(by float64) {
	micro.Scale(x.re, by)
	micro.Scale(x.im, by)
}

func (x *vector) norm() float64 { return math.Hypot(micro.Norm(x.re), micro.Norm(x.im)) }

// normalize gives x a length of 1, and makes its largest element real and positive.
func (x *vector) normalize() {
	x.scale(1 / x.norm())
	at, largest := 0, 0.0
	for i := range x.re {
		if v := x.at(i); real(v)*real(v)+imag(v)*imag(v) > largest {
			at, largest = i, real(v)*real(v)+imag(v)*imag(v)
		}
	}
	cos, sin := direction(real(x.at(at)), imag(x.at(at)))
	for i := range x.re {
		x.set(i, x.at(i)*complex(cos, -sin))
	}
	x.set(at, complex(real(x.at(at)), 0))
}
