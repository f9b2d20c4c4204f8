package sparse

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// CG solves A·x = b by conjugate gradients (Hestenes and Stiefel 1952), where A
// and the preconditioner are symmetric positive definite. An iteration costs one
// product with each, and it keeps four vectors.
//
// If A's rows or columns differ much in size, as with a penalty boundary, the method
// runs on a scaled copy of the system, and keeps five more vectors. For an operator that
// is not a [*CSR], a few products with random vectors find that out.
//
// x holds the first guess, and then the last iterate, whatever the error. Success
// is judged on the true residual, which the result holds. The errors are
// solver.ErrNoConvergence, solver.ErrNotPositiveDefinite and solver.ErrNotFinite;
// solver.ErrIllConditioned if the rounding errors of heavy rows decide x, which
// takes a second solve to find out; and for a [*CSR], [ErrNotSymmetric].
func CG[T Float](p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T]) (Iteration, error) {
	return iterate("sparse.CG", p, x, a, b, o, true, func(k *krylov[T]) func() {
		direction, product, buffer := k.vector(), k.vector(), k.vector()
		return func() {
			clear(direction)
			for previous, going := 1.0, true; going; {
				z := k.precondition(buffer, k.r)
				rho := k.dot(k.r, z)
				k.update(direction, rho/previous, 1, z)
				k.apply(k.a, product, direction)
				curvature := k.dot(direction, product)
				if k.err == nil && (rho <= 0 || curvature <= 0) {
					culprit := "A"
					if rho <= 0 {
						culprit = "the preconditioner"
					}
					k.err = fmt.Errorf("%s: %w: %s, at iteration %d", k.call.Name(), solver.ErrNotPositiveDefinite, culprit, k.state.Count+1)
				}
				k.advance(rho/curvature, direction)
				norm := k.update(k.r, 1, -rho/curvature, product)
				previous, going = rho, k.step(norm) && norm > micro.Epsilon[T]()
			}
		}
	})
}

// BiCGStab solves A·x = b for any square A, by van der Vorst's method (1992),
// preconditioned on the right. An iteration costs two products with each
// operator, and it keeps six vectors. If it breaks down, it starts again from the
// latest x. The rest is as for [CG].
func BiCGStab[T Float](p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T]) (Iteration, error) {
	return iterate("sparse.BiCGStab", p, x, a, b, o, false, func(k *krylov[T]) func() {
		shadow, direction, v, t, buffer := k.vector(), k.vector(), k.vector(), k.vector(), k.vector()
		eps := micro.Epsilon[T]()
		return func() {
			copy(direction, k.r)
			copy(shadow, k.r)
			rho := k.dot(shadow, k.r)
			for first := true; ; first = false {
				z := k.precondition(buffer, direction)
				k.apply(k.a, v, z)
				slope := k.dot(shadow, v)
				if normV := k.norm(v); math.Abs(slope) <= eps*normV {
					if !first || normV == 0 {
						return
					}
					k.update(shadow, 1, 1/normV, v) // still as close to r, and no longer orthogonal to v
					slope = k.dot(shadow, v)
				}
				alpha := rho / slope
				k.advance(alpha, z)
				norm := k.update(k.r, 1, -alpha, v)
				if norm <= k.goal {
					k.step(norm)
					return
				}
				z = k.precondition(buffer, k.r)
				k.apply(k.a, t, z)
				omega := stabilizer(k.dot(t, k.r), k.norm(t), norm)
				k.advance(omega, z)
				norm = k.update(k.r, 1, -omega, t)
				next := k.dot(shadow, k.r)
				if !k.step(norm) || norm <= eps || omega == 0 || math.Abs(next) <= eps*norm {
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
func stabilizer(product, normT, normR float64) float64 {
	const minCosine = 0.1
	if normT == 0 {
		return 0
	}
	return math.Copysign(max(math.Abs(product)/normT, minCosine*normR), product) / normT
}

// GMRES solves A·x = b for any square A, by the restarted method of Saad and
// Schultz (1986), preconditioned on the right. Its residual never grows. An
// iteration costs one product with each operator and a pass over up to Restart
// vectors, and x changes only at a restart or the end. The rest is as for [CG].
func GMRES[T Float](p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T]) (Iteration, error) {
	const defaultRestart = 30
	return iterate("sparse.GMRES", p, x, a, b, o, false, func(k *krylov[T]) func() {
		k.restarts = true
		g := &arnoldi[T]{krylov: k, basis: [][]T{k.r}, buffer: k.vector(), restart: min(cmp.Or(o.Restart, defaultRestart), len(b))}
		return g.cycle
	})
}

type arnoldi[T Float] struct {
	*krylov[T]
	basis   [][]T // grows on demand
	buffer  []T
	restart int
}

type rotation struct{ cos, sin float64 }

func (r rotation) apply(x, y float64) (float64, float64) {
	return r.cos*x + r.sin*y, r.cos*y - r.sin*x
}

func (g *arnoldi[T]) cycle() {
	norm := g.norm(g.r)
	target := []float64{norm} // the right-hand side of the small problem, rotated
	var triangle [][]float64  // its matrix, rotated, by columns
	var rotations []rotation
	for j, going := 0, true; going && j < g.restart && norm > 0; j++ {
		if len(g.basis) == j+1 {
			g.basis = append(g.basis, g.vector())
		}
		micro.Divide(g.basis[j], T(norm))
		w, column := g.basis[j+1], make([]float64, j+1)
		g.apply(g.a, w, g.precondition(g.buffer, g.basis[j]))
		for i, v := range g.basis[:j+1] {
			column[i] = g.dot(v, w)
			norm = g.update(w, 1, -column[i], v)
		}
		for i, r := range rotations {
			column[i], column[i+1] = r.apply(column[i], column[i+1])
		}
		length := math.Hypot(column[j], norm)
		if length == 0 || g.err != nil {
			break
		}
		r := rotation{column[j] / length, norm / length}
		column[j], target = length, append(target, 0)
		target[j], target[j+1] = r.apply(target[j], 0)
		triangle, rotations = append(triangle, column), append(rotations, r)
		going = g.step(math.Abs(target[j+1]))
	}
	if len(triangle) == 0 || !micro.IsFinite(g.state.Residual) {
		return
	}

	stopped := g.err // by the callback, perhaps, which is no reason to lose the cycle's work
	g.err = nil
	sum := g.basis[len(triangle)]
	clear(sum)
	for j, column := range slices.Backward(triangle) {
		weight := target[j] / column[j]
		micro.AddScaled(target[:j], -weight, column)
		g.update(sum, 1, weight, g.basis[j])
	}
	g.advance(1, g.precondition(g.buffer, sum))
	g.err = cmp.Or(stopped, g.err)
}
