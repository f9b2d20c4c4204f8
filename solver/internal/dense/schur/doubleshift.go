package schur

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// A shiftPair is two real shifts, or two conjugate ones.
type shiftPair [2]complex128

func failToConverge(c *call.Call) { c.Fail(fmt.Errorf("%s: %w", c.Name(), solver.ErrNoConvergence)) }

// doubleShift turns a small Hessenberg T into Schur form by Francis's iteration.
func (f Form) doubleShift(c *call.Call) {
	const exceptionalEvery = 10
	for hi, stalled := f.T.Rows, 0; hi > 0; stalled++ {
		lo := f.activeStart(hi, stalled)
		if hi-lo <= 2 {
			if hi-lo == 2 {
				f.standardize(lo, roundingSplit)
			}
			hi, stalled = lo, -1
			continue
		}
		if stalled >= tuning.mostStalled {
			failToConverge(c)
			return
		}
		if c.Spend((hi-lo)*f.T.Rows) != nil {
			return
		}
		shifts := f.cornerShifts(hi)
		if stalled%exceptionalEvery == exceptionalEvery-1 {
			shifts = f.exceptionalShifts(hi-1, stalled)
		}
		f.chase(shifts, lo, hi, lo, hi-1, nil)
	}
}

// activeStart returns the first row of the unreduced block that ends before row hi, and
// zeroes the subdiagonal element there. That is one whose loss moves the neighboring
// eigenvalues by a rounding error of their own (Ahues and Tisseur, 1997). Where many
// steps have found none, a rounding error of the neighbors, and then of the block, will do.
func (f Form) activeStart(hi, stalled int) int {
	const patience = 30
	t, floor := f.T, tiny
	for k := hi - 1; stalled >= 2*patience && k > 0 && t.At(k, k-1) != 0; k-- {
		floor = max(floor, epsilon*micro.MaxAbs(t.Row(k)[k-1:hi]))
	}
	for k := hi - 1; k > 0; k-- {
		below, a, d := math.Abs(t.At(k, k-1)), t.At(k-1, k-1), t.At(k, k)
		if below > floor {
			near := math.Abs(a) + math.Abs(d)
			if near == 0 && k > 1 {
				near = math.Abs(t.At(k-1, k-2))
			}
			if a == 0 && d == 0 && k+1 < hi {
				near += math.Abs(t.At(k+1, k))
			}
			if below > epsilon*near || stalled < patience &&
				below/near*math.Abs(t.At(k-1, k)) > max(tiny, epsilon*math.Abs(d)*(math.Abs(a-d)/near)) {
				continue
			}
		}
		t.Set(k, k-1, 0)
		return k
	}
	return 0
}

// cornerShifts returns the eigenvalues of the last 2×2 block before row hi, or if they
// are real, twice the one that is nearer the corner.
func (f Form) cornerShifts(hi int) shiftPair {
	b := f.twoByTwo(hi - 2)
	half, root, isReal := b.discriminant()
	if !isReal {
		return shiftPair{complex(b.d+half, root), complex(b.d+half, -root)}
	}
	if far := half + math.Copysign(root, half); far != 0 {
		b.d -= b.b / far * b.c
	}
	return shiftPair{complex(b.d, 0), complex(b.d, 0)}
}

// exceptionalShifts breaks a cycle with a pair near element (k, k), in a direction that differs each time.
func (f Form) exceptionalShifts(k, turn int) shiftPair {
	const goldenAngle = 2.399963229728653
	radius := math.Abs(f.T.At(k, k-1)) + math.Abs(f.T.At(k-1, k-2))
	sin, cos := math.Sincos(goldenAngle * float64(turn))
	center := f.T.At(k, k) + radius*cos
	return shiftPair{complex(center, radius*sin), complex(center, -radius*sin)}
}

// A span is the columns [lo, hi) of a row of Zᵀ, outside which it is zero.
type span struct{ lo, hi int }

// chase moves a bulge down the unreduced block [lo, hi), by the reflectors that start
// in rows [from, to). That of row lo makes the bulge. spans may be nil.
func (f *Form) chase(shifts shiftPair, lo, hi, from, to int, spans []span) {
	t, stride := &f.T, f.T.RowStride
	for k := from; k < to; k++ {
		var r reflector
		if order := min(3, hi-k); k == lo {
			r = f.firstReflector(shifts, lo)
		} else if column := t.Data[k*stride+k-1:]; order == 3 {
			r, column[0] = newReflector(3, column[0], column[stride], column[2*stride])
			column[stride], column[2*stride] = 0, 0
		} else {
			r, column[0] = newReflector(2, column[0], column[stride], 0)
			column[stride] = 0
		}
		r.onRows(t, k, k, t.Cols)
		r.onColumns(t, k, min(k+4, hi))
		filled := span{0, f.Zt.Cols}
		if spans != nil {
			rows := spans[k : k+r.order]
			filled = span{min(rows[0].lo, rows[1].lo), max(rows[r.order-2].hi, rows[r.order-1].hi)}
			for i := range rows {
				rows[i] = filled
			}
		}
		r.onRows(&f.Zt, k, filled.lo, filled.hi)
	}
}

// firstReflector is that of the first column of the product of T minus each shift.
func (f Form) firstReflector(s shiftPair, k int) reflector {
	b := f.twoByTwo(k)
	first, second := b.a-real(s[0]), b.a-real(s[1])
	size := math.Abs(second) + math.Abs(imag(s[1])) + math.Abs(b.c)
	if size == 0 {
		return reflector{order: 3}
	}
	below := b.c / size
	r, _ := newReflector(3, first*(second/size)-imag(s[0])*(imag(s[1])/size)+b.b*below,
		below*(first+(b.d-real(s[1]))), below*f.T.At(k+2, k+1))
	return r
}

// A twoByTwo has the rows (a, b) and (c, d).
type twoByTwo struct{ a, b, c, d float64 }

func (f Form) twoByTwo(k int) twoByTwo {
	return twoByTwo{f.T.At(k, k), f.T.At(k, k+1), f.T.At(k+1, k), f.T.At(k+1, k+1)}
}

// discriminant gives the eigenvalues as d + half ± root, where root is imaginary unless isReal.
func (m twoByTwo) discriminant() (half, root float64, isReal bool) {
	half = m.a/2 - m.d/2
	size := max(math.Abs(half), math.Sqrt(math.Abs(m.b))*math.Sqrt(math.Abs(m.c)))
	if size == 0 {
		return 0, 0, true
	}
	e := exponent(size)
	square := ldexp(half, -e) * ldexp(half, -e)
	if m.b != 0 && m.c != 0 {
		own := exponent(m.b)
		square += ldexp(m.b, -own) * ldexp(m.c, own-2*e)
	}
	return half, ldexp(math.Sqrt(math.Abs(square)), e), square >= 0
}

// The iteration's rounding errors split a defective double eigenvalue, such as that of a rigid motion, by
// their square root. Joining one that is split by roundingSplit changes its block by 64 epsilon.
const roundingSplit = 0x1p-23

// standardize rotates the 2×2 block at row k into a triangle if its eigenvalues
// are real, and otherwise makes its diagonal elements equal. It joins values that are within split of a defective one.
func (f Form) standardize(k int, split float64) {
	m := f.twoByTwo(k)
	half, root, isReal := m.discriminant()
	if m.c != 0 && root > 0 && root <= split*math.Abs(m.b-m.c) {
		root, isReal = 0, false
	}
	var cos, sin float64
	switch {
	case m.c == 0 || half == 0 && !isReal && root > 0:
		return
	case isReal:
		far := half + math.Copysign(root, half)
		cos, sin = direction(far, m.c) // an eigenvector
		near := 0.0
		if far != 0 {
			near = m.b / far * m.c
		}
		m = twoByTwo{m.d + far, m.b - m.c, 0, m.d - near}
	default:
		// A rotation keeps the trace, the determinant and b - c.
		mean, skew := m.b/2+m.c/2, m.b/2-m.c/2
		length := math.Copysign(math.Hypot(mean, half), mean)
		cos, sin = direction(length+mean, -half)
		m = twoByTwo{m.d + half, length + skew, length - skew, m.d + half}
		if math.Abs(m.b) > math.Abs(m.c) {
			m.c = -root / m.b * root
		} else {
			m.b = -root / m.c * root
		}
	}
	rotateRows(f.T.From(k, k+2), cos, sin)
	rotateRows(f.T.Sub(0, k, k, 2).T(), cos, sin)
	rotateRows(f.Zt.From(k, 0), cos, sin)
	copy(f.T.Row(k)[k:], []float64{m.a, m.b})
	copy(f.T.Row(k + 1)[k:], []float64{m.c, m.d})
	if m.b == 0 { // so it is a lower triangle
		f.standardize(k, 0)
	}
}

// direction returns (x, y), which is not zero, over its length.
func direction(x, y float64) (cos, sin float64) {
	e := exponent(max(math.Abs(x), math.Abs(y)))
	x, y = ldexp(x, -e), ldexp(y, -e)
	length := math.Sqrt(x*x + y*y)
	return x / length, y / length
}

// rotateRows rotates the first two rows of a, which has either layout.
func rotateRows(a matrix, cos, sin float64) {
	for j := range a.Cols {
		x, y := &a.Data[j*a.ColStride], &a.Data[j*a.ColStride+a.RowStride]
		*x, *y = cos**x+sin**y, cos**y-sin**x
	}
}
