package sparselu

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// span returns the positions of column k's entries, with no bounds check.
func span(ptr []int, k uint) (lo, hi uint) { return uint(*raw.At(ptr, k)), uint(*raw.At(ptr, k+1)) }

// index returns idx[at], with no bounds check.
func index(idx []int32, at uint) uint { return uint(*raw.At(idx, at)) }

// subtract takes factor times the entries [lo, hi) of a column from x, within which their indices must be.
func subtract[T csr.Number](x []T, factor T, idx []int32, val []T, lo, hi uint) {
	for ; lo < hi; lo++ {
		*raw.At(x, uint(*raw.At(idx, lo))) -= factor * *raw.At(val, lo)
	}
}

// A magnitude is the bits of an absolute value. They compare as the numbers do,
// without a branch, and with NaN above everything.
type magnitude uint64

func magnitudeOf(size float64) magnitude { return magnitude(math.Float64bits(size)) }

func (m magnitude) float() float64 { return math.Float64frombits(uint64(m)) }

// largest returns the position and size of the largest of v.
func largest[T csr.Number](v []T) (at int, size float64) {
	var most magnitude
	for k, x := range v {
		if m := magnitudeOf(scalar.Abs1(x)); m > most {
			at, most = k, m
		}
	}
	return at, most.float()
}
