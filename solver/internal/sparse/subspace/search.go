// Package subspace finds a few eigenpairs of a large matrix from products or solves with it.
package subspace

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

const epsilon = 0x1p-52

// A Goal says which eigenvalues are wanted. Package sparse has the same numbers for the first three.
type Goal int

// The goals.
const (
	LargestMagnitude Goal = iota
	LargestReal
	SmallestReal
	NearTarget
)

// A Problem asks for some eigenpairs of A·x = λ·M·x.
type Problem struct {
	N, Wanted int
	Symmetric bool
	Goal      Goal
	// Apply multiplies by A, or for NearTarget solves with A - Pole·M. It fails
	// unless its result is finite. Solves run concurrently, and products do not.
	Apply         csr.SolveFunc[float64]
	Target, Pole  float64 // the pole is at or close to the target
	Mass          *Mass   // nil for the identity, as it must be unless Symmetric and NearTarget
	Tolerance     float64
	MaxIterations int     // each of Wanted+2 calls of Apply
	Width         int     // the least number of vectors in a block
	Seed          uint64  // of the random vectors
	Precision     float64 // the ε of Apply, if that is not float64's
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

// A Result holds the wanted pairs, best first.
type Result struct {
	Pairs   []Pair
	Gaps    []float64 // from each eigenvalue to the closest other Ritz value
	Nearest float64   // the least distance from the pole to a Ritz value
	Width   int       // of a block that is enough for the repeated eigenvalues
	noise   float64   // the rounding error of a Ritz value
}

// A search is the block Krylov-Schur method (Stewart 2001; Zhou and Saad 2008), which for a
// symmetric matrix is Lanczos's with thick restarts. A narrow block takes the fewest products, but sees only
// as many copies of an eigenvalue as it has vectors. So a search that finds that many starts again with a wider one.
type search struct {
	Problem
	basis
	block, capacity int // the rows that a step adds, and the most that are applied between restarts
	applied         int // calls of Apply
	converged       int // the most pairs that have been reported so
}

const (
	// firstWidth is past the pairs and triples that the symmetries of most shapes give.
	firstWidth = 4
	// Each restart loses what would tell clustered eigenvalues apart, so a search
	// that has taken patience iterations doubles its basis, a few times.
	patience, maxDoublings = 40, 3
)

// Find solves the problem.
func Find(c *call.Call, problem Problem) (Result, error) {
	width := max(problem.Width, firstWidth)
	if problem.Like != nil {
		width = problem.Wanted + 2
	}
	for {
		// The search has a copy of c, so that the caller can try again after a solve fails.
		s := &search{Problem: problem, block: min(width, problem.Wanted+2, problem.N)}
		s.basis = basis{call: new(*c), rng: rand.New(rand.NewPCG(1, 1+problem.Seed)), mass: problem.Mass}
		if problem.Goal == NearTarget {
			s.call.SetMemoryLimit(0) // the caller's is for the factors
		}
		result, err := s.run()
		if err != nil || result.Pairs != nil {
			return result, err
		}
		width *= 2
	}
}

// run returns no pairs if the block is too narrow.
func (s *search) run() (Result, error) {
	if err := s.start(); err != nil {
		return Result{}, err
	}
	iteration, doublings, unchecked := s.Wanted+2, 0, 0
	for {
		unchecked += s.end - s.size
		if err := s.step(); err != nil {
			return Result{}, err
		}
		exhausted, spent := s.size == s.end, s.applied/iteration >= s.MaxIterations
		if exhausted && s.size < s.Wanted {
			return Result{}, check.Invalid(s.call.Name(), "k is %d, but the mass matrix has a rank of %d", s.Wanted, s.size)
		}
		full := s.end > s.capacity
		// The projected problem is solved only as often as the products pay for it, until the end is near.
		due := s.converged == s.Wanted || float64(unchecked)*float64(s.N) >= 4*float64(s.size)*float64(s.size)
		var p projection
		if s.size >= s.Wanted && (exhausted || spent || full || due) {
			var err error
			if p, err = s.project(); err != nil {
				return Result{}, err
			}
			if unchecked = 0; !exhausted && s.tooNarrow(p) {
				return Result{}, nil
			}
			if s.done(p) {
				return s.result(p), s.call.Err()
			}
		}
		switch {
		case spent:
			return Result{}, fmt.Errorf("%s: %w in %d steps", s.call.Name(), solver.ErrNoConvergence, s.MaxIterations)
		case full && doublings < s.doublingsAllowed() && s.applied/iteration >= (doublings+1)*patience:
			doublings++
			s.reserve(2 * s.capacity)
		case full:
			s.restart(s.invariant(p, s.Wanted+(s.capacity-s.Wanted)*2/5))
		}
	}
}

// doublingsAllowed is less for products, which cost little beside keeping a large basis orthogonal.
func (s *search) doublingsAllowed() int {
	if s.Goal == NearTarget {
		return maxDoublings
	}
	return 1
}

// reserve makes room for so many applied rows, or for the whole space if that is hardly larger.
func (s *search) reserve(capacity int) {
	rows, images := capacity+s.block, s.block
	if rows >= s.N {
		capacity, rows = s.N, s.N
	}
	if s.keepsImages = s.Goal == NearTarget; s.keepsImages {
		images = capacity
	}
	bytes := 8 * (float64(rows+images+s.block+s.Wanted)*float64(s.N) + 4*float64(rows)*float64(rows))
	if s.call.Fail(s.call.Afford(int64(min(bytes, 0x1p62)))); s.call.Err() == nil {
		s.capacity = capacity
		s.grow(rows, images, s.N)
	}
}

// start fills the first block.
func (s *search) start() error {
	capacity := max(3*min(s.Wanted, math.MaxInt/16)+4*firstWidth, 5*min(s.block, math.MaxInt/16), 32)
	if capacity+s.block >= s.N {
		s.block = s.N
	}
	if s.reserve(capacity); s.call.Err() != nil {
		return s.call.Err()
	}
	for i, pair := range s.Like {
		if copy(s.vectors.Row(i), pair.Real); imag(pair.Value) < 0 {
			copy(s.vectors.Row(i), pair.Imag)
		}
	}
	s.admit(s.block) // it replaces zero rows by random ones
	if s.Mass != nil && s.block < s.N {
		// A solve removes the part in M's null space, which the norm does not see and the steps would magnify.
		count := s.load(s.applyFresh(), 0)
		s.end = 0
		s.admit(count)
	}
	return s.call.Err()
}

// applyFresh returns the images of the rows that have none yet.
func (s *search) applyFresh() matrix {
	fresh := s.vectors.RowRange(s.size, s.end)
	s.applied += fresh.Rows
	if !s.keepsImages {
		for i := 0; i < fresh.Rows && s.call.Err() == nil; i++ {
			s.call.Fail(s.Apply(*s.call, s.images.Row(i), fresh.Row(i)))
		}
		return s.images.RowRange(0, fresh.Rows)
	}
	images, loads := s.images.RowRange(s.size, s.end), s.weighed(fresh)
	s.call.Fail(s.call.EachSystem(fresh.Rows, nil, func(c *call.Call, i int) error {
		return s.Apply(*c, images.Row(i), loads.Row(i))
	}))
	return images
}

func (s *search) step() error {
	if images := s.applyFresh(); s.call.Err() == nil {
		s.extend(images)
		s.purify()
	}
	return s.call.Err()
}

func (s *search) onPole(r ritzPair) bool { return cmplx.Abs(r.theta)*s.Resolution >= 1 }

func (s *search) hasConverged(p projection, r ritzPair) bool {
	return r.residual <= max(s.Tolerance*cmplx.Abs(r.theta), p.noise) || s.onPole(r)
}

// tooNarrow reports whether an eigenvalue has as many copies as a block can see, and more would displace the last wanted one.
func (s *search) tooNarrow(p projection) bool {
	if s.block >= s.Wanted || s.Like != nil {
		return false
	}
	wanted := p.pairs[:s.Wanted]
	for _, r := range wanted {
		same := func(other ritzPair, share float64) bool {
			return cmplx.Abs(r.theta-other.theta) <= share*cmplx.Abs(r.theta)+p.noise || s.onPole(r) && s.onPole(other)
		}
		if !s.hasConverged(p, r) || same(wanted[s.Wanted-1], s.Tolerance) {
			continue
		}
		copies := 0
		for _, other := range wanted {
			if same(other, min(max(1e-6, 100*s.Tolerance), 1e-2)) {
				copies++
			}
		}
		if copies >= s.block {
			return true
		}
	}
	return false
}

// done reports whether the wanted pairs have converged. Copies of a much repeated eigenvalue can do that at once,
// before a better one shows. So the next unconverged pairs must also be too far off, by their residuals, to overtake them.
func (s *search) done(p projection) bool {
	const rivals = 2
	wanted, last, converged := p.pairs.whole(s.Wanted), math.Inf(1), 0
	for _, r := range p.pairs[:wanted] {
		if last = min(last, s.Goal.merit(r.theta)); s.hasConverged(p, r) {
			converged++
		}
	}
	s.converged = min(max(s.converged, converged), s.Wanted)
	if s.Like != nil {
		return converged == wanted
	}
	if s.call.Report("iterate", s.converged, s.Wanted); converged < wanted {
		return false
	}
	seen := 0
	for _, r := range p.pairs[wanted:] {
		if s.hasConverged(p, r) {
			continue
		}
		if r.residual > max(last-s.Goal.merit(r.theta), min(1e3*s.Tolerance, 1e-6)*cmplx.Abs(r.theta)) {
			return false
		}
		if seen++; seen == rivals {
			break
		}
	}
	return true
}

// result takes each vector of an inverse from the images rather than the basis. That is one more step of
// inverse iteration, which makes it accurate in rows so large that it is tiny there, and in those with no mass.
func (s *search) result(p projection) Result {
	source, sign := s.images, 1.0
	if !s.keepsImages {
		source, sign = s.vectors, -1 // since the eigenvalue is the conjugate of the Ritz value
	}
	ritz := p.pairs
	vectors := s.product(ritz.coordinates(s.Wanted), source.RowRange(0, s.size))
	r := Result{make([]Pair, s.Wanted), make([]float64, s.Wanted), math.Inf(1), s.block, p.noise}
	for _, pair := range ritz {
		r.Nearest = min(r.Nearest, 1/cmplx.Abs(pair.theta))
	}
	for i := 0; i < s.Wanted && s.call.Spend(s.N) == nil; i++ {
		value := s.eigenvalue(ritz[i].theta)
		pair := Pair{Value: value, Real: slices.Clone(vectors.Row(i))}
		if imag(ritz[i].theta) < 0 {
			pair.Imag = slices.Clone(vectors.Row(i + 1))
			micro.Scale(pair.Imag, sign)
		} else if imag(ritz[i].theta) > 0 {
			pair.Real, pair.Imag = slices.Clone(vectors.Row(i-1)), pair.Real
			micro.Scale(pair.Imag, -sign)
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
