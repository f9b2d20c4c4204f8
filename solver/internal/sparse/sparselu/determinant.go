package sparselu

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// LogDet returns the logarithm of the determinant of the complex matrix with the
// analysis's pattern and the given values. Its imaginary part is right up to a
// multiple of 2π, and a π that depends on the analysis alone.
func LogDet(c *call.Call, s *Analysis, values []complex128) (complex128, error) {
	const threshold = 0.1
	t := c.Scratch()
	defer t.Release()
	e := newElimination(c, t, s, s.list(t), largestComplex)
	if err := e.run(values, slices.Repeat([]complex128{1}, s.Pattern.Rows), threshold, math.Inf(1)); err != nil {
		return 0, err
	}
	logSize, phase := 0.0, complex(float64(1-2*(e.swaps%2)), 0)
	for _, pivot := range e.diagonal {
		size := cmplx.Abs(pivot)
		logSize += math.Log(size)
		phase *= complex(real(pivot)/size, imag(pivot)/size)
	}
	return complex(logSize, cmplx.Phase(phase)), nil
}

func largestComplex(v []complex128) (at int, size float64) {
	for k, z := range v {
		s := math.Abs(real(z)) + math.Abs(imag(z))
		if s != s {
			return k, s
		}
		if s > size {
			at, size = k, s
		}
	}
	return at, size
}

// LogDet returns the logarithm of the magnitude of A's determinant, and its sign.
func (f *Factors[T]) LogDet() (log, sign float64) {
	sign = parity(f.RowOrder) * parity(f.ColOrder)
	for k, pivot := range f.Diagonal {
		log += math.Log(csr.Abs(pivot)) - math.Log(float64(f.scale[k]))
		sign *= math.Copysign(1, float64(pivot))
	}
	return log, sign
}

// parity returns 1 for an even permutation and -1 for an odd one.
func parity(perm []int32) float64 {
	sign, rest := 1.0, slices.Clone(perm)
	for k := range rest {
		for j := rest[k]; int(j) != k; j = rest[k] {
			rest[k], rest[j], sign = rest[j], j, -sign
		}
	}
	return sign
}
