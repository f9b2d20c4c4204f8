// Package subspace finds a few eigenpairs of a large matrix from solves with it.
package subspace

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A Problem asks for the eigenvalues of A that are nearest to Target.
type Problem struct {
	N, Wanted     int
	Symmetric     bool
	Target, Pole  float64                // the pole is at or close to the target
	Solve         csr.SolveFunc[float64] // with A - Pole·I
	Tolerance     float64
	MaxIterations int
}

// A Pair is an eigenvalue of A and its vector, of unit norm.
type Pair struct {
	Value      complex128
	Real, Imag []float64 // Imag is nil for a real eigenvalue
}

type matrix = linalg.View[float64]

// A search is a block Krylov method with thick restarts (Wu and Simon 2000), in
// Davidson's form: the basis grows by the residuals of the best Ritz vectors. A
// block as large as the number wanted finds every copy of a repeated eigenvalue.
type search struct {
	Problem
	call          *call.Call
	rng           *rand.Rand
	basis, images matrix // orthonormal rows, and the inverse times each
	size          int    // the rows in use
}

// Each restart loses what would tell clustered eigenvalues apart, so a search
// that has taken patience steps doubles its basis, a few times.
const patience, maxDoublings = 40, 3

// Nearest returns the wanted pairs, nearest first.
func Nearest(c *call.Call, problem Problem) ([]Pair, error) {
	n, block := problem.N, min(problem.Wanted+2, problem.N)
	capacity := min(max(5*block, 32), n)
	// The search has a copy of c, so that the caller can try again after a solve fails.
	s := &search{
		Problem: problem, call: new(*c), rng: rand.New(rand.NewPCG(1, 1)),
		basis: linalg.New[float64](capacity, n), images: linalg.New[float64](capacity, n),
	}
	fresh := linalg.New[float64](block, n) // zero rows, which extend replaces by random ones
	if capacity == n {
		fresh = s.images
	}
	for step := range problem.MaxIterations {
		if step > 0 && step%patience == 0 && step <= maxDoublings*patience {
			capacity = min(2*capacity, n)
			s.enlarge(capacity)
		}
		if err := s.extend(fresh); err != nil {
			return nil, err
		}
		h := s.product(s.basis.RowRange(0, s.size), s.images.RowRange(0, s.size).T())
		if err := s.call.Err(); err != nil {
			return nil, err
		}
		ritz, err := s.ritzPairs(h)
		if err != nil {
			return nil, err
		}
		var done bool
		if fresh, done = s.residuals(h, ritz, block); done || s.size == n {
			return s.pairs(ritz), s.call.Err()
		}
		if s.size+fresh.Rows > capacity && capacity < n {
			s.restart(ritz.coordinates(min(capacity/2, capacity-fresh.Rows-1)))
		}
	}
	return nil, fmt.Errorf("%s: %w in %d steps", c.Name(), solver.ErrNoConvergence, problem.MaxIterations)
}

func (s *search) enlarge(capacity int) {
	for _, m := range []*matrix{&s.basis, &s.images} {
		larger := linalg.New[float64](capacity, s.N)
		linalg.Copy(s.call, larger.RowRange(0, s.size), m.RowRange(0, s.size))
		*m = larger
	}
}

func (s *search) product(a, b matrix) matrix {
	c := linalg.New[float64](a.Rows, b.Cols)
	linalg.Mul(s.call, c, 1, a, b, 0)
	return c
}

// extend adds the rows of fresh to the basis, and solves with them in parallel.
func (s *search) extend(fresh matrix) error {
	first := s.size
	for i := range min(fresh.Rows, s.basis.Rows-first) {
		v := s.basis.Row(s.size)
		for copy(v, fresh.Row(i)); !s.orthonormalize(v) && s.call.Err() == nil; {
			for j := range v {
				v[j] = s.rng.Float64() - 0.5
			}
		}
		s.size++
	}
	s.call.Fail(s.call.EachSystem(s.size-first, nil, func(c *call.Call, k int) error {
		return csr.Solve(c, s.images.Row(first+k), s.basis.Row(first+k), s.Solve)
	}))
	return s.call.Err()
}

// orthonormalize makes v a unit vector orthogonal to the basis, unless it lies in that.
func (s *search) orthonormalize(v []float64) bool {
	basis, weights := s.basis.RowRange(0, s.size), make([]float64, s.size)
	for range 3 {
		norm := micro.Norm(v)
		if norm == 0 {
			return false
		}
		if micro.Divide(v, norm); s.size == 0 {
			return true
		}
		linalg.MulVec(s.call, weights, 1, basis, v, 0)
		linalg.MulVec(s.call, v, -1, basis.T(), weights, 1)
		if norm = micro.Norm(v); norm > math.Sqrt2/2 { // so little cancelled that the result is orthogonal
			micro.Divide(v, norm)
			return true
		}
	}
	return false
}

// residuals returns those of the first count Ritz vectors that have not converged,
// and whether the wanted ones all have. Only the part outside the basis counts,
// because the rest is the rounding error of the solves.
func (s *search) residuals(h matrix, ritz ritzPairs, count int) (fresh matrix, done bool) {
	y := ritz.coordinates(count)
	r := s.product(y, s.images.RowRange(0, s.size))
	linalg.Mul(s.call, r, -1, s.product(y, h.T()), s.basis.RowRange(0, s.size), 1)
	noise := 64 * micro.Epsilon[float64]() * micro.Norm(h.Data)
	kept := 0
	done = true
	for i := range r.Rows {
		if micro.Norm(r.Row(i)) > max(s.Tolerance*cmplx.Abs(ritz[i].theta), noise) {
			done = done && i >= ritz.whole(s.Wanted)
			copy(r.Row(kept), r.Row(i))
			kept++
		}
	}
	return r.RowRange(0, kept), done
}

// restart shrinks the basis to the span of the vectors with the given coordinates.
func (s *search) restart(y matrix) {
	tau, q := make([]float64, y.Rows), linalg.New[float64](y.Rows, y.Cols)
	factor.QR(s.call, y.T(), tau)
	factor.FormQ(s.call, y.T(), tau, q.T())
	for _, m := range []matrix{s.basis, s.images} {
		linalg.Copy(s.call, m.RowRange(0, q.Rows), s.product(q, m.RowRange(0, s.size)))
	}
	s.size = q.Rows
}

func (s *search) pairs(ritz ritzPairs) []Pair {
	vectors := s.product(ritz.coordinates(s.Wanted), s.basis.RowRange(0, s.size))
	pairs := make([]Pair, s.Wanted)
	for i := range pairs {
		switch value := s.eigenvalue(ritz[i].theta); {
		case imag(value) > 0:
			pairs[i] = Pair{value, vectors.Row(i), vectors.Row(i + 1)}
		case imag(value) < 0:
			pairs[i] = Pair{value, vectors.Row(i - 1), slices.Clone(vectors.Row(i))}
			micro.Scale(pairs[i].Imag, -1)
		default:
			pairs[i] = Pair{value, vectors.Row(i), nil}
		}
	}
	return pairs
}
