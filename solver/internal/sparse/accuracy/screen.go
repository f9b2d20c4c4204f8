package accuracy

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// safelyDominant reports whether the square matrix a is diagonally dominant by
// rows and by columns, and far from singular. minPivot is the smallest magnitude
// of a pivot in an elimination that kept to the diagonal.
//
// No entry in the inverses of such a matrix's unit triangular factors is above
// 1, so none in its own inverse is above n/minPivot. That proves a bound on the
// condition number for the price of one pass over a.
func safelyDominant[T csr.Number](c *call.Call, a *csr.Matrix[T], minPivot float64) bool {
	eps, n := scalar.Epsilon[T](), float64(a.Rows)
	maxDiagonal := minPivot / (32 * eps * n * n)
	if !(minPivot < maxDiagonal) {
		return false
	}
	loan := call.Borrow[float64](c, a.Cols)
	defer loan.Return()
	excess, twice, at := loan.Data, 2*(1+4*eps), uint(0) // of each column's sum over twice its diagonal
	clear(excess)
	for i, end := range a.Ptr[1:] {
		var sum, diagonal float64
		for ; at < uint(end); at++ {
			j, size := *raw.At(a.Idx, at), scalar.Abs1(*raw.At(a.Val, at))
			if scalar.IsComplex[T]() {
				size = scalar.Abs(*raw.At(a.Val, at))
			}
			sum += size
			*raw.At(excess, uint(j)) += size
			if int(j) == i {
				diagonal = size
			}
		}
		if !(sum <= twice*diagonal && diagonal <= maxDiagonal) {
			return false
		}
		excess[i] -= twice * diagonal
	}
	for _, v := range excess {
		if !(v <= 0) {
			return false
		}
	}
	return true
}

// hasLongRow reports whether substitution would sum so many terms of one row that their rounding errors
// could pile up. They do where the terms have one sign, so a trial does not show it.
func hasLongRow[T csr.Number](a *csr.Matrix[T]) bool {
	limit := trialTolerance[T]() / scalar.Epsilon[T]()
	if float64(a.Cols) <= limit {
		return false
	}
	for i, end := range a.Ptr[1:] {
		if float64(end-a.Ptr[i]) > limit {
			return true
		}
	}
	return false
}

// trial returns the norm by which f misses a random solution that it is to find again from
// its product with the square matrix a. Unknown j is drawn and compared in units of 1/colSize[j].
//
// A singular matrix loses one direction of the solution altogether, and unstable
// factors lose digits in all. The chance that a random vector has less than some
// small amount in the lost direction is about that amount.
func (f *Inverse[T]) trial(c *call.Call, a *csr.Matrix[T], colSize []T, seed uint64) (miss float64, err error) {
	loan := call.Borrow[T](c, 2*a.Rows)
	defer loan.Return()
	want, got := loan.Data[:a.Rows], loan.Data[a.Rows:]
	csr.FillRandom(want, seed)
	micro.DivideEach(want[:len(colSize)], colSize)
	multiply(got, a, want)
	err = f.Solve(*c, got, got)
	micro.AddScaled(got, -1, want)
	micro.ScaleEach(got[:len(colSize)], colSize)
	return scalar.Real(micro.Norm(got)), err
}

// trialTolerance is the most by which factors may miss in a trial and still pass on that alone.
func trialTolerance[T csr.Number]() float64 { return min(math.Cbrt(scalar.Epsilon[T]()), 0x1p-12) }

// assessByTrials is assess, but first tries to do with a few trials, from the given seed on.
// Each must find a few digits, and together they must leave as little to chance as one that passes alone.
func (f *Inverse[T]) assessByTrials(c *call.Call, a *csr.Matrix[T], seed uint64) (Assessment, error) {
	const maxMiss = 0x1p-7
	for chance, worst := 1.0, 0.0; ; seed++ {
		miss, err := f.trial(c, a, f.ColSize, seed)
		if err != nil {
			return Assessment{}, err
		}
		if !(miss <= maxMiss) {
			return f.assess(c, a)
		}
		if chance, worst = chance*miss, max(worst, miss); chance <= trialTolerance[T]() {
			return Assessment{Condition: max(worst/scalar.Epsilon[T](), 1), Trusted: true}, nil
		}
	}
}

// multiply sets y = A·x.
func multiply[T csr.Number](y []T, a *csr.Matrix[T], x []T) {
	x, at := x[:a.Cols], uint(0)
	for i, end := range a.Ptr[1:] {
		var sum T
		for ; at < uint(end); at++ {
			sum += *raw.At(a.Val, at) * *raw.At(x, uint(*raw.At(a.Idx, at)))
		}
		y[i] = sum
	}
}
