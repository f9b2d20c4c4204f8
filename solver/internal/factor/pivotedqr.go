package factor

import (
	"math"

	"github.com/godpp/godpp/solver/internal/linalg"
	"github.com/godpp/godpp/solver/internal/micro"
)

const pivotedPanel = 32

// PivotedQR is [QR] for a column-major a, taking the longest remaining column at
// each step (Quintana-Ortí, Sun and Bischof, 1998). Column j of the result was
// column order[j].
func PivotedQR[T Float](c *linalg.Call, a linalg.View[T], tau []T, order []int) {
	space, loan := linalg.Temp[T](c, pivotedPanel+3, a.Cols)
	defer loan.Return()
	s := pivotedQR[T]{a, space, space.Row(pivotedPanel), space.Row(pivotedPanel + 1), space.Row(pivotedPanel + 2), order}
	for j := range order {
		order[j], s.norms[j] = j, stale
	}
	for lo := 0; lo < len(tau) && c.Err() == nil; {
		for j := lo; j < a.Cols; j++ {
			if s.norms[j] == stale {
				s.norms[j] = micro.Norm(a.Col(j)[lo:])
				s.measured[j] = s.norms[j]
			}
		}
		hi := lo
		for fresh := true; fresh && hi < min(len(tau), lo+pivotedPanel); hi++ {
			tau[hi] = s.step(c, lo, hi)
			fresh = s.shrinkNorms(hi)
		}
		linalg.Mul(c, a.From(hi, hi), -1, a.Sub(hi, lo, a.Rows-hi, hi-lo), space.Sub(0, hi, hi-lo, a.Cols-hi), 1)
		c.Report("pivot", hi, len(tau))
		lo = hi
	}
}

// stale marks a norm that has lost too many digits to updates.
const stale = -1

type pivotedQR[T Float] struct {
	a        linalg.View[T]
	pending  linalg.View[T] // the panel's reflectors times these rows are yet to be taken from a
	norms    []T            // of what remains of each column
	measured []T            // the norms when last computed in full
	row      []T
	order    []int
}

// step reduces column k, in the panel that starts at lo, and finishes row k.
func (s pivotedQR[T]) step(c *linalg.Call, lo, k int) (tau T) {
	a, done := s.a, k-lo
	best := k + micro.IndexMaxAbs(s.norms[k:])
	a.T().SwapRows(k, best)
	s.pending.T().SwapRows(k, best) // and with it the norms
	s.order[k], s.order[best] = s.order[best], s.order[k]

	var buffer [pivotedPanel]T
	v, earlier, weights := a.Col(k)[k:], a.From(k, lo).Data, buffer[:done]
	for l := range weights {
		weights[l] = s.pending.At(l, k)
	}
	micro.AddRows(v, -1, earlier, a.ColStride, weights)
	beta, tau := Reflect(v)

	pending, next := s.pending.From(0, k+1).Data, s.pending.Row(done)[k+1:]
	linalg.MulVec(c, next, tau, a.From(k, k+1).T(), v, 0)
	clear(weights)
	micro.DotRows(weights, -tau, earlier, a.ColStride, v)
	micro.AddRows(next, 1, pending, s.pending.RowStride, weights)

	weights = buffer[:done+1]
	for l := range weights {
		weights[l] = a.At(k, lo+l)
	}
	clear(s.row)
	micro.AddRows(s.row[k+1:], 1, pending, s.pending.RowStride, weights)
	for j := k + 1; j < a.Cols; j++ {
		a.Col(j)[k] -= s.row[j]
	}
	v[0] = beta
	return tau
}

// shrinkNorms takes row k out of the norms, and reports whether all can still be
// trusted, by the test of Drmač and Bujanović (2008).
func (s pivotedQR[T]) shrinkNorms(k int) (fresh bool) {
	fresh = true
	for j := k + 1; j < s.a.Cols; j++ {
		if s.norms[j] == 0 {
			continue
		}
		share, drift := float64(s.a.At(k, j)/s.norms[j]), float64(s.norms[j]/s.measured[j])
		left := (1 - share) * (1 + share)
		if left*drift*drift > math.Sqrt(micro.Epsilon[T]()) {
			s.norms[j] *= T(math.Sqrt(left))
		} else {
			s.norms[j], fresh = stale, false
		}
	}
	return fresh
}
