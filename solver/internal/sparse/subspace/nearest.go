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
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A Problem asks for the eigenvalues of A that are nearest to Target.
type Problem struct {
	N, Wanted     int
	Symmetric     bool
	Target, Pole  float64                // the pole is at or close to the target
	Solve         csr.SolveFunc[float64] // with A - Pole·I; it fails unless x is finite
	Tolerance     float64
	MaxIterations int
	// Eigenvalues within Resolution of the pole are the same but for rounding, so any mixture of their vectors will do.
	Resolution float64
	// Like, if not nil, holds Wanted pairs of Aᵀ. The search starts from their
	// vectors, and wants the eigenvalues that are closest to theirs, in any order.
	Like []Pair
}

// A Pair is an eigenvalue of A and its vector, of unit norm.
type Pair struct {
	Value      complex128
	Real, Imag []float64 // Imag is nil for a real eigenvalue
}

// Normalize gives the vector unit norm.
func (p Pair) Normalize() {
	norm := math.Hypot(micro.Norm(p.Real), micro.Norm(p.Imag))
	micro.Divide(p.Real, norm)
	micro.Divide(p.Imag, norm)
}

// A Result holds the wanted pairs, nearest first.
type Result struct {
	Pairs   []Pair
	Gaps    []float64 // from each eigenvalue to the closest other Ritz value
	Nearest float64   // the least distance from the pole to a Ritz value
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
	projection    matrix // basis·imagesᵀ, over those rows
	spare         matrix // for the residuals
}

// Each restart loses what would tell clustered eigenvalues apart, so a search
// that has taken patience steps doubles its basis, a few times.
const patience, maxDoublings = 40, 3

// Nearest solves the problem.
func Nearest(c *call.Call, problem Problem) (Result, error) {
	n, block := problem.N, min(problem.Wanted+2, problem.N)
	capacity := min(max(5*block, 32), n)
	// The search has a copy of c, so that the caller can try again after a solve fails.
	s := &search{
		Problem: problem, call: new(*c), rng: rand.New(rand.NewPCG(1, 1)),
		basis: linalg.New[float64](capacity, n), images: linalg.New[float64](capacity, n),
	}
	fresh := s.images.RowRange(0, block) // zero rows, which extend replaces by random ones
	if capacity == n {
		fresh = s.images
	}
	for i, pair := range problem.Like {
		if copy(fresh.Row(i), pair.Real); imag(pair.Value) < 0 {
			copy(fresh.Row(i), pair.Imag)
		}
	}
	for step := range problem.MaxIterations {
		if step > 0 && step%patience == 0 && step <= maxDoublings*patience {
			capacity = min(2*capacity, n)
			s.enlarge(capacity)
		}
		if err := s.extend(fresh); err != nil {
			return Result{}, err
		}
		ritz, err := s.ritzPairs(s.projection)
		if err != nil {
			return Result{}, err
		}
		done := s.size == n
		if !done {
			fresh, done = s.unconverged(ritz, block)
		}
		if done {
			return s.result(ritz), s.call.Err()
		}
		if s.size+fresh.Rows > capacity && capacity < n {
			s.restart(ritz.coordinates(min(capacity/2, capacity-fresh.Rows-1)))
		}
	}
	return Result{}, fmt.Errorf("%s: %w in %d steps", c.Name(), solver.ErrNoConvergence, problem.MaxIterations)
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
	fresh = fresh.RowRange(0, min(fresh.Rows, s.basis.Rows-first))
	// Most of the work, against the old rows, is one product for all the new ones. Those are
	// made orthonormal first, since the cancellation in that would magnify what the product leaves.
	old, added := s.basis.RowRange(0, first), s.basis.RowRange(first, first+fresh.Rows)
	linalg.Copy(s.call, added, fresh)
	for i := range added.Rows {
		s.complete(added.Row(i), added.RowRange(0, i))
	}
	if first > 0 {
		weights := s.product(added, old.T())
		linalg.Mul(s.call, added, -1, weights, old, 1)
		// The product upsets the new rows' own orthogonality by the square of the weights.
		upset, from := micro.Norm(weights.Data), first
		if upset > 0.5 { // so much cancelled that the old rows need another pass too
			from = 0
		}
		for i := 0; i < added.Rows && upset*upset > scalar.Epsilon[float64](); i++ {
			s.complete(added.Row(i), s.basis.RowRange(from, first+i))
		}
	}
	s.size += added.Rows
	s.call.Fail(s.call.EachSystem(s.size-first, nil, func(c *call.Call, k int) error {
		return s.Solve(*c, s.images.Row(first+k), s.basis.Row(first+k))
	}))
	h, basis, images := linalg.New[float64](s.size, s.size), s.basis.RowRange(0, s.size), s.images.RowRange(0, s.size)
	linalg.Copy(s.call, h.Sub(0, 0, first, first), s.projection)
	s.dots(h.ColRange(first, s.size), basis, images.RowRange(first, s.size))
	s.dots(h.Sub(first, 0, s.size-first, first).T(), images.RowRange(0, first), basis.RowRange(first, s.size))
	s.projection = h
	return s.call.Err()
}

// dots sets dst = a·bᵀ.
func (s *search) dots(dst, a, b matrix) {
	linalg.Mul(s.call, dst, 1, a, b.T(), 0)
}

// complete makes v a unit vector orthogonal to the rows of basis, or a random one if it lies in their span.
func (s *search) complete(v []float64, basis matrix) {
	for !s.orthonormalize(v, basis) && s.call.Err() == nil {
		for j := range v {
			v[j] = s.rng.Float64() - 0.5
		}
	}
}

func (s *search) orthonormalize(v []float64, basis matrix) bool {
	weights := make([]float64, basis.Rows)
	for range 3 {
		norm := micro.Norm(v)
		if norm == 0 {
			return false
		}
		if micro.Divide(v, norm); basis.Rows == 0 {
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

// unconverged returns the residuals of the best Ritz vectors that have not converged, and whether
// the search is done. Copies of a much repeated eigenvalue can converge at once, before a nearer
// one shows. So the next unconverged pairs must also be too far off, by their residuals, to overtake the wanted ones.
func (s *search) unconverged(ritz ritzPairs, block int) (fresh matrix, done bool) {
	wanted, noise := ritz.whole(s.Wanted), 64*scalar.Epsilon[float64]()*micro.Norm(s.projection.Data)
	last := math.Inf(1)
	for _, pair := range ritz[:wanted] {
		last = min(last, cmplx.Abs(pair.theta))
	}
	done = true
	for first := 0; first < len(ritz); {
		r, kept := s.residuals(ritz[first:].coordinates(max(block, wanted))), 0
		for i := range r.Rows {
			norm, theta := micro.Norm(r.Row(i)), cmplx.Abs(ritz[first+i].theta)
			if norm > max(s.Tolerance*theta, noise) && theta*s.Resolution < 1 {
				overtakes := s.Like == nil && norm > max(last-theta, min(1e3*s.Tolerance, 1e-6)*theta)
				done = done && first+i >= wanted && !overtakes
				copy(r.Row(kept), r.Row(i))
				kept++
			}
		}
		if first += r.Rows; kept > 0 {
			return r.RowRange(0, kept), done
		}
	}
	return matrix{}, true
}

// residuals returns those of the Ritz vectors with the given coordinates. Only the part
// outside the basis counts, because the rest is the rounding error of the solves.
func (s *search) residuals(y matrix) matrix {
	if s.spare.Rows < y.Rows {
		s.spare = linalg.New[float64](y.Rows+1, s.N)
	}
	r := s.spare.RowRange(0, y.Rows)
	linalg.Mul(s.call, r, 1, y, s.images.RowRange(0, s.size), 0)
	linalg.Mul(s.call, r, -1, s.product(y, s.projection.T()), s.basis.RowRange(0, s.size), 1)
	return r
}

// restart shrinks the basis to the span of the vectors with the given coordinates.
func (s *search) restart(y matrix) {
	tau, q := make([]float64, y.Rows), linalg.New[float64](y.Rows, y.Cols)
	factor.QR(s.call, y.T(), tau)
	factor.FormQ(s.call, y.T(), tau, q.T())
	const width = 1 << 14 // of the columns that are rotated at a time, in place
	rotated := linalg.New[float64](q.Rows, min(width, s.N))
	for _, m := range []matrix{s.basis, s.images} {
		for lo := 0; lo < s.N; lo += width {
			part := rotated.ColRange(0, min(width, s.N-lo))
			linalg.Mul(s.call, part, 1, q, m.Sub(0, lo, s.size, part.Cols), 0)
			linalg.Copy(s.call, m.Sub(0, lo, q.Rows, part.Cols), part)
		}
	}
	s.projection = s.product(q, s.product(s.projection, q.T()))
	s.size = q.Rows
}

// result takes each vector from the images rather than the basis. That is one more step of
// inverse iteration, which makes it accurate in rows so large that it is tiny there.
func (s *search) result(ritz ritzPairs) Result {
	vectors := s.product(ritz.coordinates(s.Wanted), s.images.RowRange(0, s.size))
	r := Result{make([]Pair, s.Wanted), make([]float64, s.Wanted), math.Inf(1)}
	for _, pair := range ritz {
		r.Nearest = min(r.Nearest, 1/cmplx.Abs(pair.theta))
	}
	for i := range r.Pairs {
		value := s.eigenvalue(ritz[i].theta)
		pair := Pair{Value: value, Real: slices.Clone(vectors.Row(i))}
		if imag(ritz[i].theta) < 0 {
			pair.Imag = slices.Clone(vectors.Row(i + 1))
		} else if imag(ritz[i].theta) > 0 {
			pair.Real, pair.Imag = slices.Clone(vectors.Row(i-1)), pair.Real
			micro.Scale(pair.Imag, -1)
		}
		pair.Normalize()
		r.Pairs[i], r.Gaps[i] = pair, math.Inf(1)
		for j, other := range ritz {
			if j != i {
				r.Gaps[i] = min(r.Gaps[i], cmplx.Abs(s.eigenvalue(other.theta)-value))
			}
		}
	}
	return r
}
