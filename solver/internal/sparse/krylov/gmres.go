package krylov

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
)

// GMRES solves any square system by the restarted method of Saad and Schultz (1986), preconditioned on the right.
func GMRES[T Number](c *call.Call, p Problem[T], restart int) (State, error) {
	return solveSystem(c, p, general, func(k *system[T]) func() {
		g := &arnoldi[T]{system: k, basis: [][]T{k.r}, sum: k.work(), buffer: k.work(), restart: min(restart, len(p.B))}
		k.restarts, k.commit = true, g.moveX
		return g.cycle
	})
}

type arnoldi[T Number] struct {
	*system[T]
	basis       [][]T // grows on demand
	sum, buffer []T
	restart     int

	// The small least-squares problem of a cycle, after its rotations.
	triangle  [][]complex128 // by columns
	target    []complex128
	committed int // how many of the columns x has been moved for
}

type rotation struct{ cos, sin complex128 }

func (r rotation) apply(x, y complex128) (complex128, complex128) {
	return cmplx.Conj(r.cos)*x + r.sin*y, r.cos*y - r.sin*x
}

func (g *arnoldi[T]) cycle() {
	norm := g.norm(g.r)
	g.triangle, g.target, g.committed = nil, []complex128{complex(norm, 0)}, 0
	var rotations []rotation
	for j, going := 0, true; going && j < g.restart && norm > 0; j++ {
		if len(g.basis) == j+1 {
			g.basis = append(g.basis, g.work())
		}
		g.divide(g.basis[j], norm)
		w, column := g.basis[j+1], make([]complex128, j+1)
		g.apply(g.a, w, g.precondition(g.buffer, g.basis[j]))
		for i, v := range g.basis[:j+1] {
			if column[i] = g.dot(v, w); i < j {
				g.update(w, 1, -column[i], v)
			}
		}
		norm = g.updateNorm(w, 1, -column[j], g.basis[j])
		for i, r := range rotations {
			column[i], column[i+1] = r.apply(column[i], column[i+1])
		}
		length := math.Hypot(cmplx.Abs(column[j]), norm)
		if length == 0 || g.err != nil {
			break
		}
		r := rotation{column[j] / complex(length, 0), complex(norm/length, 0)}
		column[j], g.target = complex(length, 0), append(g.target, 0)
		g.target[j], g.target[j+1] = r.apply(g.target[j], 0)
		g.triangle, rotations = append(g.triangle, column), append(rotations, r)
		going = g.step(cmplx.Abs(g.target[j+1]))
	}
}

// moveX moves x to the best point in the span of the basis. A later rotation
// leaves the earlier elements of the target alone, so only the new ones count.
func (g *arnoldi[T]) moveX() {
	if g.committed == len(g.triangle) {
		return
	}
	rest := slices.Clone(g.target)
	clear(rest[:g.committed])
	g.clear(g.sum)
	for j, column := range slices.Backward(g.triangle) {
		weight := rest[j] / column[j]
		for i, v := range column[:j] {
			rest[i] -= weight * v
		}
		g.update(g.sum, 1, weight, g.basis[j])
	}
	g.advance(1, g.precondition(g.buffer, g.sum))
	g.committed = len(g.triangle)
}
