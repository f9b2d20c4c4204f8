package spectrum

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

func (m *Matrix) fromBalanced(z complex128) complex128 {
	return complex(ldexp(real(z), -m.exponent), ldexp(imag(z), -m.exponent))
}

// restore turns the pairs found, which are of the balanced blocks, into those of A.
func (s *search) restore(tolerance float64) ([]Pair, error) {
	pairs := make([]Pair, len(s.found))
	for i, x := range s.found {
		var err error
		switch {
		case s.whole == nil:
			pairs[i] = x.Pair
		case i > 0 && imag(x.Value) < 0 && x.Value == cmplx.Conj(s.found[i-1].Value):
			pairs[i] = Pair{Real: pairs[i-1].Real, Imag: slices.Clone(pairs[i-1].Imag)}
			micro.Scale(pairs[i].Imag, -1)
		default:
			pairs[i], err = s.vectorOfWhole(x, tolerance)
		}
		if err != nil {
			return nil, err
		}
		pairs[i].Value = s.fromBalanced(x.Value)
	}
	return pairs, s.call.Err()
}

// vectorOfWhole undoes the similarity. That can magnify the errors in the small
// components of a vector, and a vector of the blocks lacks the effect of the
// entries above them. Inverse iteration mends either.
func (s *search) vectorOfWhole(x checkedPair, tolerance float64) (Pair, error) {
	balanced := slices.Concat(x.Real, x.Imag)
	fits := func(v []float64, exponents []int) bool {
		x.Pair = unitPair(x.Value, v, exponents)
		r, terms := s.residual(s.whole, x.Pair)
		return s.fits(s.whole, x, r, terms, tolerance)
	}
	s.dropNoise(balanced)
	if !s.feedsOtherBlocks(balanced) && fits(balanced, s.similarity) {
		return x.Pair, s.call.Err()
	}
	x.remove = math.Inf(1) // the residual is now the error of the value, which may be defective
	// A vector that overflows or underflows in balanced units may not in A's own.
	for _, exponents := range [][]int{s.wholeSimilarity(), make([]int, s.whole.Rows)} {
		if ok, err := s.iterate(x, balanced, exponents, fits); ok || err != nil {
			return x.Pair, err
		}
	}
	return Pair{}, fmt.Errorf("%s: %w to the vector of the eigenvalue %.3g", s.call.Name(), solver.ErrNoConvergence, s.fromBalanced(x.Value))
}

// feedsOtherBlocks reports whether an entry above the blocks multiplies a part of v that is not zero.
// However small the product is in A's units, it is large in others.
func (s *search) feedsOtherBlocks(v []float64) (feeds bool) {
	if s.blocks > 1 {
		n := s.whole.Rows
		s.eachRow(s.whole, func(i int, columns []int32, _ []float64) {
			for _, j := range columns {
				feeds = feeds || s.blockOf[i] != s.blockOf[j] && (v[j] != 0 || len(v) > n && v[n+int(j)] != 0)
			}
		})
	}
	return feeds
}

// unitPair returns the pair whose vector is v, with row i times 2^exponents[i], at unit norm.
// v holds the real parts and then any imaginary ones.
func unitPair(value complex128, v []float64, exponents []int) Pair {
	n, largest := len(exponents), math.MinInt32
	for i, x := range v {
		if x != 0 {
			largest = max(largest, ilogb(x)+exponents[i%n])
		}
	}
	scaled := make([]float64, len(v))
	for i, x := range v {
		scaled[i] = ldexp(x, exponents[i%n]-largest)
	}
	pair := Pair{Value: value, Real: scaled[:n]}
	if len(v) > n {
		pair.Imag = scaled[n:]
	}
	pair.Normalize()
	return pair
}

// wholeSimilarity extends the similarity of the blocks to A. It scales each block's rows
// until the entries above the blocks are too small to sway its choice of pivots, or to overflow.
func (s *search) wholeSimilarity() []int {
	exponents, members := slices.Clone(s.similarity), csr.Group(s.blockOf, s.blocks)
	for block := s.blocks - 1; block >= 0; block-- {
		rows, excess, allowed := members.Row(block), 0, 10
		if len(rows) == 1 {
			allowed = maxExponent / 4
		}
		for _, i := range rows {
			values := s.whole.RowValues(int(i))
			for k, j := range s.whole.Row(int(i)) {
				if int(s.blockOf[j]) != block && values[k] != 0 {
					excess = max(excess, ilogb(values[k])+exponents[j]-exponents[i]-ilogb(s.rows.sizes[i])-allowed)
				}
			}
			if s.call.Spend(4*len(values)) != nil {
				return exponents
			}
		}
		for _, i := range rows {
			exponents[i] += excess
		}
	}
	return exponents
}

// iterate runs inverse iteration from start on A under a similarity, and reports whether it reached a vector that fits.
// It stops at the first, since more steps would spoil the vector of a defective eigenvalue.
func (s *search) iterate(x checkedPair, start []float64, exponents []int, fits func(v []float64, exponents []int) bool) (bool, error) {
	const maxSteps = 8
	a := &sparse{Pattern: s.whole.Pattern, Val: slices.Clone(s.whole.Val)}
	s.scale(a, func(i int) int { return -exponents[i] }, exponents)
	if imag(x.Value) != 0 {
		a = realForm(a, imag(x.Value))
	}
	e, err := s.equilibrate(cmplx.Abs(x.Value))
	if err != nil {
		return false, err
	}
	for _, nudge := range nudges[1:] {
		f, err := s.invert(a, false, real(x.Value)-nudge*(cmplx.Abs(x.Value)+x.size), 0, e)
		if errors.Is(err, solver.ErrSingular) {
			continue
		}
		z := slices.Clone(start)
		for step := 0; step < maxSteps && err == nil; step++ {
			next := make([]float64, len(z))
			if err = f.solve(*s.call, next, z); errors.Is(err, solver.ErrNotFinite) {
				s.keepFirstBlock(z)
				err = f.solve(*s.call, next, z)
			}
			if err == nil && fits(next, exponents) {
				return true, s.call.Err()
			}
			micro.Scale(next, scalar.UnitScale(micro.MaxAbs(next)))
			z = next
		}
		if err != nil && !tooSingular(err) {
			return false, err
		}
	}
	return false, s.call.Err()
}

// dropNoise clears a vector of the balanced blocks in those that do not have its eigenvalue.
func (s *search) dropNoise(z []float64) {
	n, largest, noise := len(s.blockOf), make([]float64, s.blocks), 1e-4*micro.MaxAbs(z)
	for i, v := range z {
		largest[s.blockOf[i%n]] = max(largest[s.blockOf[i%n]], math.Abs(v))
	}
	for i := range z {
		if largest[s.blockOf[i%n]] < noise {
			z[i] = 0
		}
	}
}

// keepFirstBlock clears z outside the first block in which it is not zero. A solve
// magnifies z at each block with its eigenvalue that it passes, and from there it passes no other.
func (s *search) keepFirstBlock(z []float64) {
	n, first := len(s.blockOf), int32(math.MaxInt32)
	for i, v := range z {
		if v != 0 {
			first = min(first, s.blockOf[i%n])
		}
	}
	for i := range z {
		if s.blockOf[i%n] != first {
			z[i] = 0
		}
	}
}

// realForm returns A - i·y·I as a real matrix of twice the size, which acts on real parts and then imaginary ones.
func realForm(a *sparse, y float64) *sparse {
	n := a.Rows
	m := csr.Empty[float64](2*n, 2*(len(a.Val)+n))
	for i := range n {
		m.Idx, m.Val = append(append(m.Idx, a.Row(i)...), int32(n+i)), append(append(m.Val, a.RowValues(i)...), y)
		m.Ptr = append(m.Ptr, len(m.Idx))
	}
	for i := range n {
		m.Idx, m.Val = append(m.Idx, int32(i)), append(append(m.Val, -y), a.RowValues(i)...)
		for _, j := range a.Row(i) {
			m.Idx = append(m.Idx, int32(n)+j)
		}
		m.Ptr = append(m.Ptr, len(m.Idx))
	}
	m.Rows = 2 * n
	return &m
}
