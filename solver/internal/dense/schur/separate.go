package schur

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// separateScales makes T block triangular at each wide gap in the falling sizes of its rows, such as
// penalties leave. Otherwise the reduction would spread the rounding errors of the large rows
// over the small ones. It reports whether it has changed Z.
func (f Form) separateScales(c *call.Call, sizes []float64) (moved bool) {
	const wideGap = 0x1p10
	lo := 0
	for k := 1; k < len(sizes); k++ {
		if sizes[k-1] > wideGap*sizes[k] {
			if moved = true; f.separate(c, lo, k) {
				lo = k
			}
		}
	}
	return moved
}

// separate tries to clear the columns [lo, hi) of T below row hi, by orthogonal iteration. Each step
// shrinks them by the ratio of the small eigenvalues to the large, and hardly mixes the two.
func (f Form) separate(c *call.Call, lo, hi int) bool {
	const leastGain = 0x1p4
	n, width := f.T.Rows, hi-lo
	columns, tau := f.T.Sub(lo, lo, n-lo, width), make([]float64, width)
	coupling := columns.From(width, 0)
	reflectors, loan := linalg.Temp[float64](c, n-lo, width)
	defer loan.Return()
	for before := math.Inf(1); c.Err() == nil; {
		size := maxAbs(coupling)
		if size <= max(tiny, epsilon*maxAbs(f.T.From(hi, hi))) {
			linalg.Scale(linalg.Full, coupling, 0)
			return true
		}
		if leastGain*size > before {
			break
		}
		before = size
		quiet := c.Quiet()
		factor.QR(&quiet, columns, tau)
		c.Fail(quiet.Err())
		linalg.Copy(c, reflectors, columns)
		linalg.Scale(linalg.Lower, columns.From(1, 0), 0)
		for _, x := range []matrix{f.T.From(lo, hi), f.T.T().From(lo, 0), f.Zt.From(lo, 0)} {
			factor.ApplyQ(c, reflectors, tau, true, x)
		}
	}
	return false
}

func maxAbs(a matrix) (largest float64) {
	for i := range a.Rows {
		largest = max(largest, micro.MaxAbs(a.Row(i)))
	}
	return largest
}
