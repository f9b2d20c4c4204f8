package subspace

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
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
	pairs := decompose(h)
	if pairs == nil {
		return nil, fmt.Errorf("%s: %w on the projected matrix", s.call.Name(), solver.ErrNoConvergence)
	}
	distance := func(r ritzPair) float64 { return cmplx.Abs(s.eigenvalue(r.theta) - complex(s.Target, 0)) }
	slices.SortStableFunc(pairs, func(a, b ritzPair) int { return cmp.Compare(distance(a), distance(b)) })
	return pairs, nil
}

func symmetricPairs(h matrix) (pairs ritzPairs) {
	mean := mat.NewSymDense(h.Rows, nil)
	for i := range h.Rows {
		for j := range i + 1 {
			mean.SetSym(i, j, (h.At(i, j)+h.At(j, i))/2)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mean, true) {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for j, theta := range eigen.Values(nil) {
		pairs = append(pairs, ritzPair{complex(theta, 0), mat.Col(nil, j, &vectors)})
	}
	return pairs
}

func generalPairs(h matrix) (pairs ritzPairs) {
	var eigen mat.Eigen
	if !eigen.Factorize(mat.NewDense(h.Rows, h.Cols, h.Data), mat.EigenRight) {
		return nil
	}
	var vectors mat.CDense
	eigen.VectorsTo(&vectors)
	for j, theta := range eigen.Values(nil) {
		if imag(theta) > 0 { // its conjugate, which is above the axis as an eigenvalue of A, leads the pair
			continue
		}
		re, im := make([]float64, h.Rows), make([]float64, h.Rows)
		for i := range re {
			re[i], im[i] = real(vectors.At(i, j)), imag(vectors.At(i, j))
		}
		if pairs = append(pairs, ritzPair{theta, re}); imag(theta) < 0 {
			pairs = append(pairs, ritzPair{cmplx.Conj(theta), im})
		}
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
	y := linalg.New[float64](r.whole(count), len(r))
	for i := range y.Rows {
		copy(y.Row(i), r[i].y)
	}
	return y
}
