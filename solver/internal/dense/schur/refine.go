package schur

import (
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// refine checks the eigenvectors of a, for the values or their conjugates. Undoing a balancing
// can magnify the error of a vector, and one whose residual shows that gets a step of inverse iteration.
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
		inverseStep(c, h, shift(poor[i]), epsilon*norm, vectorAt(turned, values, poor[i]))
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

// inverseStep multiplies x by a multiple of (Mᴴ*M)⁻¹, where M is the Hessenberg part of h
// less the shift. Unlike a step with M⁻¹ alone, that leads to the least residual.
func inverseStep(c *call.Call, h matrix, shift complex128, least float64, x vector) {
	n := h.Rows
	loan := call.Borrow[complex128](c, n*(n+1)/2)
	defer loan.Return()
	row := func(i int) []complex128 { return loan.Data[i*n-i*(i-1)/2:][:n-i] } // of R, from its diagonal

	// M = Q*R by rotations, of which Mᴴ*M needs only R.
	carried, z := make([]complex128, n), make([]complex128, n)
	for j, v := range h.Row(0) { // with some noise, since x may have nothing of the true vector
		carried[j], z[j] = complex(v, 0), x.at(j)+complex(0x1p-26*math.Sin(float64(j+1)*float64(j+1)), 0)
	}
	carried[0] -= shift
	for i := 0; i < n-1 && c.Spend(4*n) == nil; i++ {
		r, upper, lower := row(i), carried[i:], h.Row(i + 1)[i:]
		cos, sin := complex(1, 0), 0.0
		if length := math.Hypot(cmplx.Abs(upper[0]), lower[0]); length > tiny {
			cos, sin = complex(real(upper[0])/length, imag(upper[0])/length), lower[0]/length
		}
		for j, u := range upper {
			r[j] = cmplx.Conj(cos)*u + complex(sin*lower[j], 0)
			upper[j] = complex(real(cos)*lower[j]-sin*real(u), imag(cos)*lower[j]-sin*imag(u))
		}
		r[1] -= complex(sin, 0) * shift
		upper[1] -= cos * shift
	}
	row(n - 1)[0] = carried[n-1]

	divide := func(i int, by complex128) {
		if z[i] /= atLeast(by, least); magnitude(z[i]) > largestElement {
			scale := complex(scalar.UnitScale(magnitude(z[i])), 0)
			for j := range z {
				z[j] *= scale
			}
		}
	}
	for i := 0; i < n && c.Spend(n) == nil; i++ {
		divide(i, cmplx.Conj(row(i)[0]))
		for j, v := range row(i)[1:] {
			z[i+1+j] -= cmplx.Conj(v) * z[i]
		}
	}
	for i := n - 1; i >= 0 && c.Spend(n) == nil; i-- {
		sum := z[i]
		for j, v := range row(i)[1:] {
			sum -= v * z[i+1+j]
		}
		z[i] = sum
		divide(i, row(i)[0])
	}
	for i, v := range z {
		x.set(i, v)
	}
}
