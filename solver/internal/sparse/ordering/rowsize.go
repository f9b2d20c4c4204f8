package ordering

import (
	"math"

	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// ShortRow is the length up to which [RowSize] is the largest magnitude.
const ShortRow = 8

// DenseMargin is the margin of [RowSize] for LU, where a dense row must lose even under partial pivoting.
const DenseMargin = 64

// RowSize returns the size to divide row i of a by before it competes for pivots, from the largest and the
// sum of its magnitudes. If the row is dense, and far longer than most, that is margin times the sum.
//
// The entries of a long row grow towards their sum as the others are eliminated. Measured
// by its largest entry alone, it would soon win a pivot, and fill every row below it.
func RowSize(a *csr.Pattern, i int, largest, sum, margin float64) float64 {
	if length := len(a.Row(i)); length > ShortRow && length/4 > len(a.Idx)/a.Rows && length > denseLimit(a.Cols) {
		return min(margin*sum, math.MaxFloat64)
	}
	return max(largest, min(sum, math.MaxFloat64)/ShortRow)
}
