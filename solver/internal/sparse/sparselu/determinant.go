package sparselu

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// LogDet returns the logarithm of the determinant of the complex matrix with the
// analysis's pattern and the given values. Its imaginary part is right up to a
// multiple of 2π, and a π that depends on the analysis alone.
func LogDet(c *call.Call, s *Analysis, values []complex128) (complex128, error) {
	const threshold = 0.1
	t := c.Scratch()
	defer t.Release()
	e := newElimination[complex128](c, t, s, s.list(t))
	if err := e.run(values, slices.Repeat([]complex128{1}, s.Pattern.Rows), threshold, math.Inf(1)); err != nil {
		return 0, err
	}
	d := Determinant{phase: complex(float64(1-2*(e.swaps%2)), 0)}
	for _, pivot := range e.diagonal {
		d.Multiply(pivot)
	}
	return complex(d.Log, cmplx.Phase(d.phase)), nil
}

// LogDet returns the logarithm of the magnitude of A's determinant, and the determinant over that magnitude.
func (f *Factors[T]) LogDet() (log float64, sign T) {
	d := NewDeterminant(f.RowOrder, f.ColOrder)
	for k, pivot := range f.Diagonal {
		d.Multiply(scalar.Complex128(pivot))
		d.Log -= math.Log(scalar.Real(f.scale[k]))
	}
	return d.Log, scalar.FromComplex[T](d.Sign())
}

// A Determinant is a product of pivots, in a form that cannot overflow.
type Determinant struct {
	Log   float64 // of its magnitude
	phase complex128
}

// NewDeterminant returns that of the product of some permutations.
func NewDeterminant(permutations ...[]int32) Determinant {
	sign := 1.0
	for _, perm := range permutations {
		sign *= parity(perm)
	}
	return Determinant{phase: complex(sign, 0)}
}

// Multiply takes in a pivot, which is not zero.
func (d *Determinant) Multiply(pivot complex128) {
	size := cmplx.Abs(pivot)
	d.Log += math.Log(size)
	d.phase *= complex(real(pivot)/size, imag(pivot)/size)
}

// Sign returns the determinant over its magnitude.
func (d *Determinant) Sign() complex128 { return scalar.Sign(d.phase) }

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
