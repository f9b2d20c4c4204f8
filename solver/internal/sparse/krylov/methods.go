package krylov

import (
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// CG solves a Hermitian positive definite system by conjugate gradients (Hestenes and Stiefel 1952).
func CG[T Number](c *call.Call, p Problem[T]) (State, error) {
	return solveSystem(c, p, definite, func(k *system[T]) func() {
		direction, product := k.work(), k.work()
		return func() {
			for previous, going := math.Inf(1), true; going; {
				z := k.precondition(product, k.r)
				rho := real(k.dot(k.r, z))
				if rho <= 0 {
					k.notDefinite("the preconditioner")
				}
				k.update(direction, complex(rho/previous, 0), 1, z)
				k.apply(k.a, product, direction)
				curvature := real(k.dot(direction, product))
				if curvature <= 0 {
					k.notDefinite("A")
				}
				alpha := complex(rho/curvature, 0)
				k.advance(alpha, direction)
				previous, going = rho, k.step(k.updateNorm(k.r, 1, -alpha, product))
			}
		}
	})
}

// BiCGStab solves any square system by van der Vorst's method (1992), preconditioned on the right.
func BiCGStab[T Number](c *call.Call, p Problem[T]) (State, error) {
	return solveSystem(c, p, general, func(k *system[T]) func() {
		shadow, direction, v, t, buffer := k.work(), k.work(), k.work(), k.work(), k.work()
		eps := scalar.Epsilon[T]()
		k.audit.erratic = true
		return func() {
			k.copy(direction, k.r)
			k.copy(shadow, k.r)
			rho := k.dot(shadow, k.r)
			for first := true; ; first = false {
				z := k.precondition(buffer, direction)
				k.apply(k.a, v, z)
				slope := k.dot(shadow, v)
				if normV := k.norm(v); cmplx.Abs(slope) <= eps*normV {
					if !first || normV == 0 {
						return
					}
					k.update(shadow, 1, complex(1/normV, 0), v) // still as close to r, and no longer orthogonal to v
					slope = k.dot(shadow, v)
				}
				alpha := rho / slope
				k.advance(alpha, z)
				norm := k.updateNorm(k.r, 1, -alpha, v)
				if norm <= rowRounding[T]() {
					k.step(norm)
					return
				}
				z = k.precondition(buffer, k.r)
				k.apply(k.a, t, z)
				omega := stabilizer(k.dot(t, k.r), k.norm(t), norm)
				k.advance(omega, z)
				norm = k.updateNorm(k.r, 1, -omega, t)
				next := k.dot(shadow, k.r)
				if !k.step(norm) || omega == 0 || cmplx.Abs(next) <= eps*norm {
					return
				}
				k.update(direction, 1, -omega, v)
				k.update(direction, next/rho*alpha/omega, 1, k.r)
				rho = next
			}
		}
	})
}

// stabilizer returns the step along t that most reduces r, unless the two are
// so nearly orthogonal that it would stall the method (Sleijpen and van der Vorst 1995).
func stabilizer(product complex128, normT, normR float64) complex128 {
	const minCosine = 0.1
	switch size := cmplx.Abs(product); {
	case normT == 0:
		return 0
	case size == 0:
		return complex(minCosine*normR/normT, 0)
	default:
		return product / complex(size, 0) * complex(max(size/normT, minCosine*normR)/normT, 0)
	}
}

// MINRES solves a Hermitian system by the method of Paige and Saunders (1975).
// The preconditioner is Hermitian positive definite.
func MINRES[T Number](c *call.Call, p Problem[T]) (State, error) {
	return solveSystem(c, p, hermitian, func(k *system[T]) func() {
		// Lanczos vectors u are orthonormal under the preconditioner, which takes them to z. The w are directions for x.
		uOld, u, uNew, wOld, w := k.work(), k.work(), k.work(), k.work(), k.work()
		var z, zNew []T
		if k.preconditioner != nil {
			z, zNew = k.work(), k.work()
		}
		// normalize scales uNew, whose norm is given, and zNew. It returns the length that it had.
		normalize := func(norm float64) float64 {
			if norm == 0 {
				return 0
			}
			if k.divide(uNew, norm); k.preconditioner == nil {
				zNew = uNew
				return norm
			}
			length := math.Sqrt(max(real(k.dot(uNew, k.precondition(zNew, uNew))), 0))
			if length == 0 {
				k.notDefinite("the preconditioner")
			}
			k.divide(uNew, length)
			k.divide(zNew, length)
			return norm * length
		}
		return func() {
			left := normalize(k.updateNorm(uNew, 0, 1, k.r)) // the residual's length under the preconditioner
			k.clear(w)
			// The tridiagonal matrix is made upper triangular by reflections, of which cos and sin are the latest.
			beta, cos, sin, above, farAbove := 0.0, -1.0, 0.0, 0.0, 0.0
			for going := true; going; {
				uOld, u, uNew, z, zNew = u, uNew, uOld, zNew, z
				k.apply(k.a, uNew, z)
				k.update(uNew, 1, complex(-beta, 0), uOld)
				alpha := real(k.dot(z, uNew))
				beta = normalize(k.updateNorm(uNew, 1, complex(-alpha, 0), u))
				delta, pivot := cos*above+sin*alpha, sin*above-cos*alpha
				gamma := math.Hypot(pivot, beta)
				if gamma == 0 {
					return
				}
				k.update(wOld, complex(-farAbove/gamma, 0), complex(-delta/gamma, 0), w)
				k.update(wOld, 1, complex(1/gamma, 0), z)
				wOld, w = w, wOld
				above, farAbove = -cos*beta, sin*beta
				cos, sin = pivot/gamma, beta/gamma
				k.advance(complex(cos*left, 0), w)
				left *= sin
				norm := left
				if k.preconditioner != nil {
					norm = k.updateNorm(k.r, complex(sin*sin, 0), complex(-left*cos, 0), uNew)
				}
				going = k.step(norm)
			}
		}
	})
}
