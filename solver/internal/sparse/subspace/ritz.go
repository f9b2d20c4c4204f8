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
	"github.com/godpp/godpp/solver/internal/dense/spectral"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A ritzPair is an eigenvalue of the inverse, projected on the basis, and a real
// vector of coordinates. A conjugate pair is two neighbours, which hold the
// real and then the imaginary part of the first one's vector.
type ritzPair struct {
	theta complex128
	y     []float64
}

type ritzPairs []ritzPair

// eigenvalue turns one of the inverse into one of A.
func (s *search) eigenvalue(theta complex128) complex128 {
	if theta == 0 {
		return complex(math.Inf(1), 0)
	}
	return complex(s.Pole, 0) + 1/theta
}

// ritzPairs returns the eigenpairs of the projection h, nearest to the target first.
func (s *search) ritzPairs(h matrix) (ritzPairs, error) {
	decompose := generalPairs
	if s.Symmetric {
		decompose = symmetricPairs
	}
	unit, scale := linalg.New[float64](h.Rows, h.Cols), scalar.UnitScale(micro.MaxAbs(h.Data))
	copy(unit.Data, h.Data)
	micro.Scale(unit.Data, scale)
	pairs := decompose(s.call, unit)
	if err := s.call.Err(); err != nil {
		return nil, err
	}
	if pairs == nil {
		return nil, fmt.Errorf("%s: %w on the projected matrix", s.call.Name(), solver.ErrNoConvergence)
	}
	for i, pair := range pairs {
		pairs[i].theta = complex(real(pair.theta)/scale, imag(pair.theta)/scale)
	}
	distance := func(r ritzPair) float64 { return cmplx.Abs(s.eigenvalue(r.theta) - complex(s.Target, 0)) }
	slices.SortStableFunc(pairs, func(a, b ritzPair) int { return cmp.Compare(distance(a), distance(b)) })
	if s.Like != nil {
		return s.likeFirst(pairs), nil
	}
	return pairs, nil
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
	values, vectors, quiet := make([]float64, h.Rows), linalg.New[float64](h.Rows, h.Rows), c.Quiet()
	spectral.Eigen(&quiet, values, vectors, h)
	c.Fail(quiet.Err())
	for j, theta := range values {
		y := make([]float64, h.Rows)
		for i := range y {
			y[i] = vectors.At(i, j)
		}
		pairs = append(pairs, ritzPair{complex(theta, 0), y})
	}
	return pairs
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
