package schur

import (
	"cmp"
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// tuning is a variable so that tests can reach every path with small matrices.
var tuning = struct {
	largestSmall int // the largest order that takes one pair of shifts at a time
	chainBulges  int // the most bulges that are chased together
	mostStalled  int // the steps that may pass with no eigenvalue found
}{64, 12, 300}

// deflationOrder returns the order of the window in which to look for converged values.
func deflationOrder(n int) int { return min(max(int(2.6*math.Sqrt(float64(n))), 4), 256) }

// An iteration is the QR algorithm with chains of small bulges and aggressive early
// deflation (Braman, Byers and Mathias, 2002). Both work in a window on the diagonal,
// and gather their transformations into one matrix for the rest.
type iteration struct {
	Form
	whole  bool // whether to update T outside the active block
	lo, hi int  // the active block, which is unreduced
	last   update
	spare  update // room for the next
	window matrix // room for a copy of a window, with a row and a column in front
}

func multishift(c *call.Call, f Form, whole bool) {
	n := f.T.Rows
	usual := deflationOrder(n)
	widest := min(n, max(2*usual, tuning.largestSmall, 6*tuning.chainBulges+4))
	space, loan := linalg.Temp[float64](c, 3*widest+1, widest+1)
	defer loan.Return()
	s := iteration{Form: f, whole: whole, hi: n, window: space.From(2*widest, 0)}
	s.last.room, s.spare.room = space, space.From(widest, 0)
	s.last.spans, s.spare.spans = make([]span, 0, widest), make([]span, 0, widest)

	const exceptionalEvery, enoughPercent = 6, 14
	for stalled := 0; s.hi > 0 && c.Err() == nil; {
		s.catchUp(c, s.last.lo-2, s.last.hi+2)
		s.lo = s.activeStart(s.hi, stalled)
		order := usual
		if stalled >= exceptionalEvery-2 {
			order = 2*usual - stalled%3
		}
		if active := s.hi - s.lo; active <= max(order+1, tuning.largestSmall) {
			order = min(active, widest)
		}
		before := s.hi
		values := s.deflate(c, order)
		if stalled++; s.hi < before {
			stalled = 0
			c.Report("iterate", n-s.hi, n)
		} else if stalled >= tuning.mostStalled {
			failToConverge(c)
		}
		if 100*(before-s.hi) > enoughPercent*order || s.hi-s.lo < 3 {
			continue
		}
		shifts := pairUp(values, usual/3)
		if stalled%exceptionalEvery == exceptionalEvery-1 {
			s.catchUp(c, s.lo, s.hi)
			for i := range shifts {
				shifts[i] = s.exceptionalShifts(max(s.hi-1-2*i, s.lo+2), stalled+i)
			}
		}
		for chains := (len(shifts) + tuning.chainBulges - 1) / tuning.chainBulges; chains > 0; chains-- {
			share := len(shifts) / chains
			s.sweep(c, shifts[:share])
			shifts = shifts[share:]
		}
	}
	s.inWindow(c, 0, 0, func(*call.Call, *update) bool { return false })
}

// pairUp returns up to most pairs of shifts, from the smallest of some eigenvalues.
func pairUp(values []complex128, most int) (shifts []shiftPair) {
	slices.SortStableFunc(values, func(a, b complex128) int { return cmp.Compare(magnitude(a), magnitude(b)) })
	single := -1
	for i, v := range values {
		switch {
		case imag(v) > 0:
			shifts = append(shifts, shiftPair{v, complex(real(v), -imag(v))})
		case imag(v) == 0 && single >= 0:
			shifts, single = append(shifts, shiftPair{values[single], v}), -1
		case imag(v) == 0:
			single = i
		}
	}
	return shifts[:min(len(shifts), most)]
}

// sweep chases a chain of bulges, three rows apart, down the active block.
func (s *iteration) sweep(c *call.Call, shifts []shiftPair) {
	length, end := 3*(len(shifts)-1), s.hi-1
	// The first bulge goes from row head to row next, and each of the others as far.
	for head, next := s.lo, 0; head-length < end && c.Err() == nil; head = next {
		lo := max(head-length-1, s.lo)
		hi := min(lo+6*tuning.chainBulges+4, s.hi)
		if next = hi - 3; hi == s.hi {
			next = end + length
		}
		s.inWindow(c, lo, hi, func(c *call.Call, u *update) bool {
			local := Form{s.window.Sub(0, 0, hi-lo, hi-lo), u.ut}
			inPlace := s.T.Sub(lo, lo, hi-lo, hi-lo)
			linalg.Copy(c, local.T, inPlace)
			for i, pair := range shifts {
				local.chase(pair, s.lo-lo, s.hi-lo, max(head-3*i, s.lo)-lo, min(next-3*i, end)-lo, u.spans)
			}
			linalg.Copy(c, inPlace, local.T)
			return true
		})
	}
}

// deflate takes the Schur form of the last rows of the active block. That turns the element
// which ties them to the rest into a column, the spike, and a value whose part of the spike is
// negligible has converged. It shortens the block by those, and returns the other values.
func (s *iteration) deflate(c *call.Call, order int) (others []complex128) {
	top, open := s.hi-order, order
	if order == 1 && top == s.lo {
		s.hi--
		return nil
	}
	s.inWindow(c, top, s.hi, func(c *call.Call, u *update) bool {
		local, inPlace, tie := Form{s.window.Sub(1, 1, order, order), u.ut}, s.T.Sub(top, top, order, order), 0.0
		if top > s.lo {
			tie = s.T.At(top, top-1)
		}
		linalg.Copy(c, local.T, inPlace)
		if local.doubleShift(c); c.Err() != nil {
			return false
		}
		open = local.sinkConverged(c, tie)
		if others = local.Values()[:open]; open == order {
			return false
		}
		if top > s.lo {
			s.T.Set(top, top-1, s.removeSpike(c, local, tie, open))
		}
		linalg.Copy(c, inPlace, local.T)
		for i := range u.spans {
			u.spans[i] = span{0, order}
		}
		return true
	})
	s.hi = top + open
	return others
}

// sinkConverged leaves the converged values at the bottom, and returns the number of the others.
func (f Form) sinkConverged(c *call.Call, tie float64) (open int) {
	open = f.T.Rows
	for kept := 0; kept < open && c.Spend(open*open) == nil; {
		size := f.sizeBefore(open)
		k := open - size
		spike := math.Abs(tie) * max(math.Abs(f.Zt.At(k, 0)), math.Abs(f.Zt.At(open-1, 0)))
		switch {
		case spike <= max(tiny, epsilon*cmp.Or(magnitude(f.value(k)), math.Abs(tie))):
			open = k
		case f.moveUp(k, size, kept):
			kept += size
		default:
			return open
		}
	}
	return open
}

// removeSpike returns the first rows of the window, with the spike in front of them,
// to Hessenberg form. It returns what is left of the spike.
func (s *iteration) removeSpike(c *call.Call, local Form, tie float64, rows int) float64 {
	if rows == 0 {
		return 0
	}
	bordered := s.window.Sub(0, 0, rows+1, rows+1)
	clear(bordered.Row(0))
	for i := range rows {
		bordered.Set(i+1, 0, tie*local.Zt.At(i, 0))
	}
	quiet := c.Quiet()
	tau := hessenberg(&quiet, bordered)
	factor.ApplyQ(c, bordered.From(1, 0), tau, true, local.T.Sub(0, rows, rows, local.T.Cols-rows))
	factor.ApplyQ(c, bordered.From(1, 0), tau, true, local.Zt.RowRange(0, rows))
	clearReflectors(bordered)
	return bordered.At(1, 0)
}
