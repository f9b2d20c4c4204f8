package factor

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

const pivotedPanel = 32

// PivotedQR is [QR] for a column-major a, taking the longest remaining column at
// each step (Quintana-Ortí, Sun and Bischof, 1998). Column j of the result was
// column order[j].
func PivotedQR[T Float](c *call.Call, a linalg.View[T], tau []T, order []int) {
	c.Team(a.Rows, a.Cols, len(tau), func(c *call.Call) { pivot(c, a, tau, order) })
}

func pivot[T Float](c *call.Call, a linalg.View[T], tau []T, order []int) {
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
			tau[hi], fresh = s.step(c, lo, hi)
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

// step reduces column k, in the panel that starts at lo, and finishes row k. It
// reports whether all the norms can still be trusted.
func (s pivotedQR[T]) step(c *call.Call, lo, k int) (tau T, fresh bool) {
	a, done := s.a, k-lo
	best := k + micro.IndexMaxAbs(s.norms[k:])
	a.T().SwapRows(k, best)
	s.pending.T().SwapRows(k, best) // and with it the norms
	s.order[k], s.order[best] = s.order[best], s.order[k]

	var weights, overlaps [pivotedPanel]T
	v, earlier := a.Col(k)[k:], a.From(k, lo).Data
	micro.Gather(weights[:done], s.pending.Data[k:], s.pending.RowStride)
	micro.AddRows(v, -1, earlier, a.ColStride, weights[:done])
	beta, tau := Reflect(v)

	micro.DotRows(overlaps[:done], -tau, earlier, a.ColStride, v)
	micro.Gather(weights[:done+1], earlier, a.ColStride)
	var worn atomic.Bool
	c.Split(a.Cols-k-1, max(32, 1<<14/len(v)), len(v)*call.ElementWork/2, func(from, to int) {
		from, to = k+1+from, k+1+to
		pending, next, row := s.pending.Data[from:], s.pending.Row(done)[from:to], s.row[from:to]
		clear(next)
		micro.DotRows(next, tau, a.From(k, from).Data, a.ColStride, v)
		micro.AddRows(next, 1, pending, s.pending.RowStride, overlaps[:done])
		micro.Gather(row, a.From(k, from).Data, a.ColStride)
		micro.AddRows(row, -1, pending, s.pending.RowStride, weights[:done+1])
		micro.Scatter(a.From(k, from).Data, a.ColStride, row)
		if !s.shrinkNorms(from, to) {
			worn.Store(true)
		}
	})
	v[0] = beta
	return tau, !worn.Load()
}

// shrinkNorms takes the finished row out of the norms of columns [from, to), and
// reports whether all can still be trusted, by the test of Drmač and Bujanović (2008).
func (s pivotedQR[T]) shrinkNorms(from, to int) (fresh bool) {
	fresh = true
	for j := from; j < to; j++ {
		if s.norms[j] == 0 {
			continue
		}
		share, drift := float64(s.row[j]/s.norms[j]), float64(s.norms[j]/s.measured[j])
		left := (1 - share) * (1 + share)
		if left*drift*drift > math.Sqrt(micro.Epsilon[T]()) {
			s.norms[j] *= T(math.Sqrt(left))
		} else {
			s.norms[j], fresh = stale, false
		}
	}
	return fresh
}
