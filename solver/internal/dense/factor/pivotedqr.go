package factor

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

const pivotedPanel = 32

// Pivoting says how [PivotedQR] pivots, and receives its choices.
type Pivoting struct {
	// Step i exchanged rows i and Exchanges[i], to lead its reflector with the largest
	// element. That keeps light rows accurate beside heavy ones (Powell and Reid, 1969).
	Exchanges []int
	// Each step takes the longest remaining column. Column j of the result was column Order[j].
	Order []int
	// Denoise sets to zero what cancellation has left as mere rounding error. A
	// column that depends on earlier ones then has a pivot of exactly zero.
	Denoise bool
	// With Denoise, a column also counts as dependent if at most this share of its norm remains.
	Floor float64
}

// PivotedQR is [QR] with pivoting, for a column-major a (Quintana-Ortí, Sun and Bischof, 1998).
func PivotedQR[T Number](c *call.Call, a linalg.View[T], tau []T, p Pivoting) {
	c.Team(a.Rows, a.Cols, len(tau), func(c *call.Call) { pivot(c, a, tau, p) })
}

func pivot[T Number](c *call.Call, a linalg.View[T], tau []T, p Pivoting) {
	space, loan := linalg.Temp[T](c, pivotedPanel+4, a.Cols)
	defer loan.Return()
	extra := space.From(pivotedPanel, 0)
	s := pivotedQR[T]{p, a, tau, space, extra.Row(0), extra.Row(1), extra.Row(2), extra.Row(3), 0}
	for j := range p.Order {
		p.Order[j] = j
	}
	for j := range s.norms {
		s.norms[j] = stale
	}
	for lo := 0; lo < len(tau) && c.Err() == nil; {
		for j := lo; j < a.Cols; j++ {
			if s.norms[j] == stale {
				s.measure(j, lo)
			}
		}
		if lo == 0 {
			copy(s.given, s.norms)
		}
		hi := lo
		for ; hi < min(len(tau), lo+pivotedPanel) && !slices.Contains(s.norms[hi:], stale) && c.Err() == nil; hi++ {
			s.chooseColumn(c, lo, hi)
			tau[hi] = s.step(c, lo, hi)
		}
		linalg.Mul(c, a.From(hi, hi), -1, a.Sub(hi, lo, a.Rows-hi, hi-lo), space.Sub(0, hi, hi-lo, a.Cols-hi), 1)
		c.Report("pivot", hi, len(tau))
		lo = hi
	}
	for j := len(tau); j < a.Cols && c.Err() == nil; j++ {
		s.denoise(c, j)
	}
}

// stale marks a norm that has lost too many digits to updates.
const stale = -1

type pivotedQR[T Number] struct {
	Pivoting
	a        linalg.View[T]
	tau      []T
	pending  linalg.View[T] // the panel's reflectors times these rows are yet to be taken from a
	norms    []T            // of what remains of each column
	measured []T            // the norms when last computed in full
	given    []T            // the norms at the start, or zero once a column is known to be dependent
	row      []T
	rank     int // how many leading pivots are not zero
}

// measure computes the norm of column j from row k down.
func (s *pivotedQR[T]) measure(j, k int) {
	s.norms[j] = micro.Norm(s.a.Col(j)[k:])
	s.measured[j] = s.norms[j]
}

// chooseColumn moves the next pivot column to k, and applies the panel that starts at lo to it.
func (s *pivotedQR[T]) chooseColumn(c *call.Call, lo, k int) {
	for c.Err() == nil {
		best := k + micro.IndexMaxAbs(s.norms[k:])
		s.a.T().SwapRows(k, best)
		s.pending.T().SwapRows(k, best) // and with it the norms
		s.Order[k], s.Order[best] = s.Order[best], s.Order[k]
		var weights [pivotedPanel]T
		for i := range k - lo {
			weights[i] = s.pending.At(i, k)
			s.pending.Set(i, k, 0)
		}
		micro.AddRows(s.a.Col(k)[k:], -1, s.a.From(k, lo).Data, s.a.ColStride, weights[:k-lo])
		if !s.denoise(c, k) {
			return
		}
		if s.measure(k, k); micro.IndexMaxAbs(s.norms[k:]) == 0 {
			return
		}
	}
}

// step reduces column k, in the panel that starts at lo, and finishes row k.
func (s *pivotedQR[T]) step(c *call.Call, lo, k int) (tau T) {
	v := s.a.Col(k)[k:]
	s.Exchanges[k] = k + micro.IndexMaxAbs(v)
	s.a.SwapRows(k, s.Exchanges[k])
	beta, tau := Reflect(v)
	if beta != 0 && s.rank == k {
		s.rank++
	}

	r := panelReflector[T]{lo: lo, k: k, tau: tau}
	earlier := s.a.From(k, lo).Data
	pairwiseDotRows(r.overlaps[:k-lo], -tau, earlier, s.a.ColStride, v)
	micro.Gather(r.weights[:k-lo+1], earlier, s.a.ColStride)
	c.Split(s.a.Cols-k-1, max(32, 1<<14/len(v)), len(v)*call.ElementWork/2, func(from, to int) { s.update(&r, k+1+from, k+1+to) })
	v[0] = beta
	return tau
}

// A panelReflector is reflector k, as the later columns need it.
type panelReflector[T Number] struct {
	lo, k    int
	tau      T
	overlaps [pivotedPanel]T // its products with the panel's earlier reflectors, times -tau
	weights  [pivotedPanel]T // row k of the panel's reflectors
}

// update adds r to what is pending for the columns [from, to), and finishes their row k.
func (s *pivotedQR[T]) update(r *panelReflector[T], from, to int) {
	a, done := s.a.From(r.k, from), r.k-r.lo
	pending, next, row := s.pending.Data[from:], s.pending.Row(done)[from:to], s.row[from:to]
	pairwiseDotRows(next, r.tau, a.Data, a.ColStride, s.a.Col(r.k)[r.k:])
	micro.AddRows(next, 1, pending, s.pending.RowStride, r.overlaps[:done])
	micro.Gather(row, a.Data, a.ColStride)
	micro.AddRows(row, -1, pending, s.pending.RowStride, r.weights[:done+1])
	micro.Scatter(a.Data, a.ColStride, row)
	s.shrinkNorms(from, to)
}

// dotRows sets dots[i] to the real alpha times xᴴ times row i of a.
func dotRows[T Number](dots []T, alpha T, a []T, stride int, x []T) {
	if clear(dots); scalar.IsComplex[T]() {
		micro.DotRowsConj(dots, alpha, a, stride, x)
		micro.Conjugate(dots)
	} else {
		micro.DotRows(dots, alpha, a, stride, x)
	}
}

// pairwiseDotRows is [dotRows] with an error that hardly grows with the length of x.
func pairwiseDotRows[T Number](dots []T, alpha T, a []T, stride int, x []T) {
	if len(x) <= micro.PairwiseRun {
		dotRows(dots, alpha, a, stride, x)
		return
	}
	for i := range dots {
		dots[i] = alpha * micro.PairwiseDot(x, a[i*stride:])
	}
}

// shrinkNorms takes the finished row out of the norms of columns [from, to), and marks
// those that fail the test of Drmač and Bujanović (2008) as stale.
func (s *pivotedQR[T]) shrinkNorms(from, to int) {
	for j := from; j < to; j++ {
		if s.norms[j] == 0 {
			continue
		}
		share, drift := scalar.Abs(s.row[j]/s.norms[j]), scalar.Real(s.norms[j]/s.measured[j])
		left := (1 - share) * (1 + share)
		if left*drift*drift > math.Sqrt(scalar.Epsilon[T]()) {
			s.norms[j] *= scalar.FromFloat[T](math.Sqrt(left))
		} else {
			s.norms[j] = stale
		}
	}
}
