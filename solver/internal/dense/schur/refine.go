package schur

import (
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// refine checks the eigenvectors of a, for the values or their conjugates. Undoing a balancing
// can magnify the error of a vector, and one whose residual shows that gets some steps of inverse iteration.
func refine(c *call.Call, a, vt matrix, values []complex128, conjugate bool) {
	const tolerance = 8 * epsilon
	n := a.Rows
	h, residuals := linalg.Clone(c, a), linalg.New[float64](n, n)
	scale := linalg.Normalize(c, linalg.Full, h)
	norm := frobenius(h)
	shift := func(k int) complex128 {
		if conjugate {
			return complex(scale*real(values[k]), -scale*imag(values[k]))
		}
		return complex(scale*real(values[k]), scale*imag(values[k]))
	}
	linalg.Mul(c, residuals, 1, vt, h.T(), 0)
	var poor []int
	for k := 0; k < n && c.Spend(4*n) == nil; k++ {
		if imag(values[k]) < 0 {
			continue
		}
		x, r, value := vectorAt(vt, values, k), vectorAt(residuals, values, k), shift(k)
		for i := range n {
			r.set(i, r.at(i)-value*x.at(i))
		}
		if r.norm() > tolerance*norm {
			poor = append(poor, k)
		}
	}
	if len(poor) == 0 {
		return
	}
	tau, turned := hessenberg(c, h), residuals
	linalg.Copy(c, turned, vt)
	factor.ApplyQ(c, h.From(1, 0), tau, true, turned.T().From(1, 0))
	c.StartStage("refine", n, float64(len(poor)))
	c.Each(len(poor), 1, func(c *call.Call, i, _ int) {
		inverseIteration(c, h, shift(poor[i]), epsilon*norm, vectorAt(turned, values, poor[i]))
		c.Advance(1)
	})
	c.FinishStage()
	factor.ApplyQ(c, h.From(1, 0), tau, false, turned.T().From(1, 0))
	for _, k := range poor {
		if c.Spend(4*n) != nil {
			return
		}
		x, better := vectorAt(vt, values, k), vectorAt(turned, values, k)
		copy(x.re, better.re)
		copy(x.im, better.im)
		x.normalize()
	}
}

// inverseIteration multiplies x by (Mᴴ*M)⁻¹ a few times, where M is the Hessenberg part of h less the shift.
// Unlike steps with M⁻¹ alone, that leads to the least residual. Pivots are raised to least.
func inverseIteration(c *call.Call, h matrix, shift complex128, least float64, x vector) {
	const steps = 4
	n := h.Rows
	loan := call.Borrow[complex128](c, n*(n+1)/2)
	defer loan.Return()
	r, z := packedUpper{n, loan.Data}, make([]complex128, n)
	r.factor(c, h, shift)
	for j := range z { // with some noise, since x may have nothing of the true vector
		z[j] = x.at(j) + complex(0x1p-26*math.Sin(float64(j+1)*float64(j+1)), 0)
	}
	for range steps {
		r.solveBoth(c, z, least)
	}
	for i, v := range z {
		x.set(i, v)
	}
}

// A packedUpper is an upper triangle R of order n, row by row.
type packedUpper struct {
	n    int
	data []complex128
}

// row starts at the diagonal.
func (r packedUpper) row(i int) []complex128 { return r.data[i*r.n-i*(i-1)/2:][:r.n-i] }

// factor sets R to that of M = Q*R, by rotations. Mᴴ*M does not need Q.
func (r packedUpper) factor(c *call.Call, h matrix, shift complex128) {
	carried := make([]complex128, r.n)
	for j, v := range h.Row(0) {
		carried[j] = complex(v, 0)
	}
	carried[0] -= shift
	for i := 0; i < r.n-1 && c.Spend(4*r.n) == nil; i++ {
		row, upper, lower := r.row(i), carried[i:], h.Row(i + 1)[i:]
		cos, sin := complex(1, 0), 0.0
		if length := math.Hypot(cmplx.Abs(upper[0]), lower[0]); length > tiny {
			cos, sin = complex(real(upper[0])/length, imag(upper[0])/length), lower[0]/length
		}
		for j, u := range upper {
			row[j] = cmplx.Conj(cos)*u + complex(sin*lower[j], 0)
			upper[j] = complex(real(cos)*lower[j]-sin*real(u), imag(cos)*lower[j]-sin*imag(u))
		}
		row[1] -= complex(sin, 0) * shift
		upper[1] -= cos * shift
	}
	r.row(r.n - 1)[0] = carried[r.n-1]
}

// solveBoth overwrites z with a multiple of (Rᴴ*R)⁻¹*z.
func (r packedUpper) solveBoth(c *call.Call, z []complex128, least float64) {
	divide := func(i int, by complex128) {
		if z[i] /= atLeast(by, least); magnitude(z[i]) > largestElement {
			micro.Scale(z, complex(scalar.UnitScale(magnitude(z[i])), 0))
		}
	}
	// The solve with Rᴴ is one with Rᵀ between two conjugations.
	micro.Conjugate(z)
	for i := 0; i < r.n && c.Spend(r.n) == nil; i++ {
		divide(i, r.row(i)[0])
		micro.AddScaled(z[i+1:], -z[i], r.row(i)[1:])
	}
	micro.Conjugate(z)
	for i := r.n - 1; i >= 0 && c.Spend(r.n) == nil; i-- {
		z[i] -= micro.Dot(z[i+1:], r.row(i)[1:])
		divide(i, r.row(i)[0])
	}
}
