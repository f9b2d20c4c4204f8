package schur

import "math"

// A reflector is I - tau*v*vᵀ of order 2 or 3, with v = (1, v1, v2).
type reflector struct {
	tau, v1, v2 float64
	order       int
}

// newReflector returns the reflector that takes (x, y, z) to (beta, 0, 0). For order 2, z is zero.
func newReflector(order int, x, y, z float64) (r reflector, beta float64) {
	if y == 0 && z == 0 {
		return reflector{order: order}, x
	}
	squares := x*x + y*y + z*z
	if squares < 0x1p-900 || squares > 0x1p900 {
		e := exponent(max(math.Abs(x), math.Abs(y), math.Abs(z)))
		r, beta = newReflector(order, ldexp(x, -e), ldexp(y, -e), ldexp(z, -e))
		return r, ldexp(beta, e)
	}
	beta = -math.Copysign(math.Sqrt(squares), x)
	return reflector{(beta - x) / beta, y / (x - beta), z / (x - beta), order}, beta
}

// onRows multiplies the rows of a that start at k from the left, in columns [lo, hi).
func (r *reflector) onRows(a *matrix, k, lo, hi int) {
	if r.tau == 0 || lo >= hi {
		return
	}
	data := a.Data[k*a.RowStride+lo:]
	if r.order == 3 {
		reflectRows(r, data, a.RowStride, hi-lo)
		return
	}
	x, y := data[:hi-lo], data[a.RowStride:][:hi-lo]
	for j := range x {
		sum := r.tau * (x[j] + r.v1*y[j])
		x[j], y[j] = x[j]-sum, y[j]-sum*r.v1
	}
}

// onColumns multiplies the columns of a that start at k from the right, in the first rows.
func (r *reflector) onColumns(a *matrix, k, rows int) {
	if r.tau == 0 || rows == 0 {
		return
	}
	if r.order == 3 {
		reflectColumns(r, a.Data[k:], a.RowStride, rows)
		return
	}
	for i := range rows {
		x := a.Data[i*a.RowStride+k:][:2]
		sum := r.tau * (x[0] + r.v1*x[1])
		x[0], x[1] = x[0]-sum, x[1]-sum*r.v1
	}
}

func reflectRows(r *reflector, a []float64, stride, n int) {
	tau, v1, v2 := r.tau, r.v1, r.v2
	x, y, z := a[:n], a[stride:][:n], a[2*stride:][:n]
	for j := range x {
		sum := tau * (x[j] + v1*y[j] + v2*z[j])
		x[j], y[j], z[j] = x[j]-sum, y[j]-sum*v1, z[j]-sum*v2
	}
}

func reflectColumns(r *reflector, a []float64, stride, n int) {
	tau, v1, v2 := r.tau, r.v1, r.v2
	for at := 0; n > 0; at, n = at+stride, n-1 {
		x := a[at : at+3 : at+3]
		sum := tau * (x[0] + v1*x[1] + v2*x[2])
		x[0], x[1], x[2] = x[0]-sum, x[1]-sum*v1, x[2]-sum*v2
	}
}

// exponent returns the e for which the nonzero x has 2^e <= |x| < 2^(e+1).
func exponent(x float64) int {
	if biased := int(math.Float64bits(x) >> 52 & 0x7ff); biased != 0 {
		return biased - 1023
	}
	return int(math.Float64bits(x*0x1p64)>>52&0x7ff) - 1023 - 64
}

// ldexp is a faster [math.Ldexp].
func ldexp(x float64, e int) float64 {
	if uint(e+1022) > 2045 {
		return math.Ldexp(x, e)
	}
	return x * math.Float64frombits(uint64(e+1023)<<52)
}
