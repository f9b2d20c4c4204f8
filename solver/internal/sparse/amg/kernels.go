package amg

import "github.com/godpp/godpp/internal/base/raw"

// A part is some entries of each row of a matrix.
type part struct {
	ptr []int
	idx []uint32
	val []float64
}

func partOf(a *matrix) *part { return &part{a.Ptr, raw.Slice[uint32](a.Idx), a.Val} }

// term returns the product of entry k and its element of x.
func term(idx []uint32, val, x []float64, k uint) float64 {
	return *raw.At(val, k) * *raw.At(x, uint(*raw.At(idx, k)))
}

// addProducts adds sign times the product with x to the elements [lo, hi) of y.
func (p *part) addProducts(y []float64, sign float64, x []float64, lo, hi int) {
	idx, val, k := p.idx, p.val, uint(p.ptr[lo])
	y = y[lo:hi]
	for i, end := range p.ptr[lo+1:][:len(y)] {
		var even, odd float64
		for ; k+1 < uint(end); k += 2 {
			even += term(idx, val, x, k)
			odd += term(idx, val, x, k+1)
		}
		if k < uint(end) {
			even += term(idx, val, x, k)
			k++
		}
		y[i] += sign * (even + odd)
	}
}

// forwardRows sweeps down a block, and leaves in r the part of the residual that is not the rest's product with x.
func (s *smoother) forwardRows(x, r, b []float64, lo, hi int) {
	ptr, idx, val, inverse := s.lower.ptr, s.lower.idx, s.lower.val, s.inverse
	for i, k := uint(lo), uint(ptr[lo]); i < uint(hi); i++ {
		sum := *raw.At(b, i)
		for end := uint(*raw.At(ptr, i+1)); k < end; k++ {
			sum -= term(idx, val, x, k)
		}
		v := sum * *raw.At(inverse, i)
		*raw.At(x, i), x[uint(s.n)+i], r[i] = v, v, sum*s.raised[i]
	}
}

// backwardRows sweeps up a block. It reads the entries from the last to the first, as one stream.
func (s *smoother) backwardRows(y, x, b []float64, lo, hi int) {
	lowerIdx, lowerVal, restIdx, restVal := s.lower.idx, s.lower.val, s.rest.idx, s.rest.val
	inLower, inRest := uint(s.lower.ptr[hi]), uint(s.rest.ptr[hi])
	for i := hi - 1; i >= lo; i-- {
		sum := b[i]
		for first := uint(s.lower.ptr[i]); inLower > first; inLower-- {
			sum -= term(lowerIdx, lowerVal, x, inLower-1)
		}
		for first := uint(s.rest.ptr[i]); inRest > first; inRest-- {
			sum -= term(restIdx, restVal, x, inRest-1)
		}
		v := s.raised[i]**raw.At(x, uint(i)) + s.inverse[i]*sum
		*raw.At(x, uint(i)), y[i] = v, v
	}
}
