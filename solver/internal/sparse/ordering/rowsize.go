package ordering

import "math"

// ShortRow is the length up to which [RowSize] is the largest magnitude.
const ShortRow = 8

// DenseMargin is the margin of [RowSize] for LU, where a dense row must lose even under partial pivoting.
const DenseMargin = 64

// RowSize returns the size to divide a row by before it competes for pivots, from the largest and
// the sum of its magnitudes, and its length in a matrix of order n. A dense row's is margin times the sum.
//
// The entries of a long row grow towards their sum as the others are eliminated. Measured
// by its largest entry alone, it would soon win a pivot, and fill every row below it.
func RowSize(largest, sum float64, length, n int, margin float64) float64 {
	if length > ShortRow && length > denseLimit(n) {
		return min(margin*sum, math.MaxFloat64)
	}
	return max(largest, min(sum, math.MaxFloat64)/ShortRow)
}
