package subspace

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/dense/schur"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A ritzPair is an eigenvalue of the operator, projected on the basis, and a real
// vector of coordinates. A conjugate pair is two neighbours, which hold the
// real and then the imaginary part of the first one's vector.
type ritzPair struct {
	theta    complex128
	y        []float64
	residual float64 // the norm of the part of its image that is outside the applied rows
	position int     // in the Schur form
}

type ritzPairs []ritzPair

// A projection is the eigenproblem of the operator on the applied rows.
type projection struct {
	pairs ritzPairs  // best first
	form  schur.Form // unless the problem is symmetric
	noise float64    // the rounding error of a Ritz value
}

// eigenvalue turns a Ritz value into an eigenvalue of A. One below the axis becomes one above it.
func (s *search) eigenvalue(theta complex128) complex128 {
	switch {
	case s.Goal != NearTarget:
		return complex(real(theta), 0-imag(theta))
	case theta == 0:
		return complex(math.Inf(1), 0)
	}
	return complex(s.Pole, 0) + 1/theta
}

// merit is larger for a Ritz value that is more wanted.
func (g Goal) merit(theta complex128) float64 {
	switch g {
	case LargestReal:
		return real(theta)
	case SmallestReal:
		return -real(theta)
	default:
		return cmplx.Abs(theta)
	}
}

func (s *search) project() (p projection, err error) {
	unit, quiet := linalg.New[float64](s.size, s.size), s.call.Quiet()
	linalg.Copy(s.call, unit, s.h.Sub(0, 0, s.size, s.size).T())
	largest := micro.MaxAbs(unit.Data)
	if p.noise = max(64*epsilon*micro.Norm(unit.Data), s.Precision*largest); !scalar.IsFinite(p.noise) {
		return p, fmt.Errorf("%s: %w: the products overflow", s.call.Name(), solver.ErrNotFinite)
	}
	scale := scalar.UnitScale(largest)
	if micro.Scale(unit.Data, scale); s.Symmetric {
		p.pairs = symmetricPairs(&quiet, unit)
	} else {
		p.pairs, p.form = generalPairs(&quiet, unit)
	}
	if s.call.Fail(quiet.Err()); s.call.Err() != nil {
		return p, s.call.Err()
	}
	coupling, outside := s.h.Sub(0, s.size, s.size, s.end-s.size), make([]float64, s.end-s.size)
	for i := range p.pairs {
		r := &p.pairs[i]
		linalg.MulVec(s.call, outside, 1, coupling.T(), r.y, 0)
		r.theta, r.residual = complex(real(r.theta)/scale, imag(r.theta)/scale), micro.Norm(outside)
	}
	rank := func(r ritzPair) float64 {
		if s.Goal == NearTarget {
			return cmplx.Abs(s.eigenvalue(r.theta) - complex(s.Target, 0))
		}
		return -s.Goal.merit(r.theta)
	}
	slices.SortStableFunc(p.pairs, func(a, b ritzPair) int { return cmp.Compare(rank(a), rank(b)) })
	if s.Like != nil {
		p.pairs = s.likeFirst(p.pairs)
	}
	return p, nil
}

// invariant returns orthonormal rows that span the coordinates of the first pairs.
func (s *search) invariant(p projection, count int) matrix {
	if s.Symmetric {
		return p.pairs.coordinates(count)
	}
	first, quiet := make([]bool, len(p.pairs)), s.call.Quiet()
	for _, r := range p.pairs[:p.pairs.whole(count)] {
		first[r.position] = true
	}
	count, _ = p.form.Reorder(&quiet, first) // if it stops early, the rows that it has moved are still invariant
	s.call.Fail(quiet.Err())
	return p.form.Zt.RowRange(0, count)
}

// likeFirst moves the Ritz pairs that match those of s.Like to the front, with their conjugates, and makes them the wanted ones.
func (s *search) likeFirst(pairs ritzPairs) ritzPairs {
	matched := make([]bool, len(pairs))
	for _, like := range s.Like {
		best, least := -1, 0.0
		for i, pair := range pairs {
			if apart := cmplx.Abs(s.eigenvalue(pair.theta) - like.Value); !matched[i] && (best < 0 || apart < least) {
				best, least = i, apart
			}
		}
		matched[best] = true
	}
	var front, back ritzPairs
	for i, pair := range pairs {
		if matched[i] || imag(pair.theta) < 0 && matched[i+1] || imag(pair.theta) > 0 && matched[i-1] {
			front = append(front, pair)
		} else {
			back = append(back, pair)
		}
	}
	s.Wanted = len(front)
	return append(front, back...)
}

func symmetricPairs(c *call.Call, h matrix) (pairs ritzPairs) {
	for i := range h.Rows {
		for j := range i {
			h.Row(j)[i] = (h.At(i, j) + h.At(j, i)) / 2
		}
	}
	values, vectors := make([]float64, h.Rows), linalg.New[float64](h.Rows, h.Rows)
	spectral.Eigen(c, values, vectors, h)
	for j, theta := range values {
		y := make([]float64, h.Rows)
		for i := range y {
			y[i] = vectors.At(i, j)
		}
		pairs = append(pairs, ritzPair{theta: complex(theta, 0), y: y})
	}
	return pairs
}

// generalPairs takes an h whose entries are at most about 1.
func generalPairs(c *call.Call, h matrix) (ritzPairs, schur.Form) {
	form := schur.Decompose(c, h)
	if c.Err() != nil {
		return nil, form
	}
	values := form.Values()
	vectors, pairs := form.RightVectors(c, values), make(ritzPairs, len(values))
	for k, theta := range values {
		// The one below the axis leads, since it is above the axis as an eigenvalue of A.
		pairs[k] = ritzPair{theta: complex(real(theta), 0-imag(theta)), y: vectors.Row(k), position: k}
		if imag(theta) == 0 {
			Pair{Real: vectors.Row(k)}.Normalize()
		} else if imag(theta) < 0 {
			micro.Scale(vectors.Row(k), -1)
			Pair{Real: vectors.Row(k - 1), Imag: vectors.Row(k)}.Normalize()
		}
	}
	return pairs, form
}

// whole returns count, or one more if that would part a conjugate pair.
func (r ritzPairs) whole(count int) int {
	if count = min(count, len(r)); imag(r[count-1].theta) < 0 {
		count++
	}
	return count
}

// coordinates returns the vectors of the first pairs, as rows.
func (r ritzPairs) coordinates(count int) matrix {
	y := linalg.New[float64](r.whole(count), len(r[0].y))
	for i := range y.Rows {
		copy(y.Row(i), r[i].y)
	}
	return y
}
