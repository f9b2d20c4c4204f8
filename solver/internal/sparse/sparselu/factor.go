package sparselu

import (
	"errors"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// Factors is a finished factorization.
type Factors[T csr.Number] struct {
	*Analysis
	RowOrder []int32 // A's row at each step
	// By columns, without the diagonals, indexed by step. A column of U starts with
	// the entries of F, and goes on in an order fit for substitution.
	L, U     csr.Matrix[T]
	Diagonal []T // of U
	Flops    float64

	scale          []T     // for each step
	maxMultiplier  float64 // the limits past which Refactor finds the pivots stale
	maxGrowth      float64
	firstThreshold float64
}

// thresholds are tried in turn until the entries stay small. The first keeps to
// the diagonal, and so to the predicted fill, unless that is plainly unsafe.
var thresholds = []float64{0.01, 0.1, 1}

// safeGrowth is how much larger than the entries of S·A those of U may be: a third of the digits.
func safeGrowth[T csr.Number]() float64 { return 1 / math.Cbrt(scalar.Epsilon[T]()) }

// Factor factors the values of a, which has the analysis's pattern and is finite.
// With a threshold of 0 it starts from a lax one, and tightens that if entries grow.
func Factor[T csr.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], threshold float64) (*Factors[T], error) {
	f := &Factors[T]{Analysis: s, scale: make([]T, a.Rows), firstThreshold: threshold}
	scaleRows(f.scale, &s.Pattern, s.RowInSlot, a.Val)
	tries := thresholds
	if threshold != 0 {
		tries = []float64{threshold}
	} else if s.Method == ordering.ColumnAMD { // which bounds the fill whatever the pivots
		tries = thresholds[1:]
	}
	c.StartStage("factor", a.Rows, float64(a.Rows))
	listed, t := c.Scratch(), c.Scratch()
	defer listed.Release()
	defer t.Release()
	entries := s.list(listed)
	for ; ; tries = tries[1:] {
		maxGrowth := safeGrowth[T]()
		if len(tries) == 1 {
			maxGrowth = math.Inf(1)
		}
		t.Release()
		e := newElimination[T](c, t, s, entries)
		if s.mayMove {
			e.maxFill = maxExcessFill*s.Estimate + int64(len(a.Val)) + call.PollWork
		}
		err := e.run(a.Val, f.scale, tries[0], maxGrowth)
		switch {
		case len(tries) > 1 && !(e.growth <= maxGrowth):
		case errors.Is(err, errFill):
			return factorByColumns(c, s, a, threshold)
		case err != nil:
			return nil, err
		default:
			f.adopt(e, tries[0])
			c.FinishStage()
			return f, nil
		}
	}
}

// maxExcessFill is how many times its estimate a factor may be. Past that, the pivots have left the diagonal.
const maxExcessFill = 2

// factorByColumns is Factor under a new order, which bounds the fill whatever the pivots.
func factorByColumns[T csr.Number](c *call.Call, old *Analysis, a *csr.Matrix[T], threshold float64) (*Factors[T], error) {
	s, err := Analyze(c, a, ordering.ColumnAMD, nil)
	if err != nil {
		return nil, err
	}
	if old.kept != nil {
		s.Keep()
	}
	return Factor(c, s, a, threshold)
}

// staleMargin is how much worse than when they were chosen the pivots may get,
// so that values that hover at the threshold do not pivot afresh every time.
const staleMargin = 10

// adopt takes over the factors of a finished elimination.
func (f *Factors[T]) adopt(e *elimination[T], threshold float64) {
	f.L, f.U, f.Diagonal, f.Flops = trimmed(e.l), trimmed(e.u), e.diagonal, 2*float64(e.products)+float64(len(e.l.Idx))
	f.RowOrder = f.RowInSlot
	if e.swaps > 0 {
		f.RowOrder = make([]int32, len(e.slotAt))
		scaleBySlot := e.x
		copy(scaleBySlot, f.scale)
		for k, slot := range e.slotAt {
			f.RowOrder[k], f.scale[k] = f.RowInSlot[slot], scaleBySlot[slot]
		}
		for at, slot := range f.L.Idx {
			f.L.Idx[at] = e.stepOf[slot]
		}
	}
	f.maxMultiplier = staleMargin / threshold
	f.maxGrowth = max(safeGrowth[T](), staleMargin*e.growth)
}

// trimmed gives back the room that an estimate reserved, if most of it went unused.
func trimmed[T any](m csr.Matrix[T]) csr.Matrix[T] {
	const trifle = 1 << 14 // entries
	if cap(m.Val) > 2*len(m.Val)+trifle {
		m.Idx, m.Val = slices.Clone(m.Idx), slices.Clone(m.Val)
	}
	return m
}

// scaleRows sets scale[k] to bring the size of row rows[k] near 1, by a
// power of two so that nothing is rounded. It reports whether all the values are finite.
func scaleRows[T csr.Number](scale []T, a *csr.Pattern, rows []int32, values []T) (finite bool) {
	var overall magnitude
	ptr, limit := a.Ptr, csr.MaxExponent[T]()
	for k, i := range rows[:len(scale)] {
		var largest magnitude
		first, end := span(ptr, uint(i))
		for at := first; at < end; at++ {
			largest = max(largest, magnitudeOf(scalar.Abs1(*raw.At(values, at))))
		}
		size := largest.float()
		if end-first > ordering.ShortRow {
			size = ordering.RowSize(a, int(i), size, csr.SumAbs(values[first:end]), ordering.DenseMargin)
		}
		scale[k], overall = scalar.FromFloat[T](csr.ReciprocalWithin(size, limit)), max(overall, largest)
	}
	return overall.float() <= math.MaxFloat64
}

// MinDiagonalPivot returns the least magnitude of a pivot of A itself, or zero if one was off its diagonal.
func (f *Factors[T]) MinDiagonalPivot() float64 {
	if !slices.Equal(f.RowOrder, f.ColOrder) {
		return 0
	}
	least := math.Inf(1)
	for k, pivot := range f.Diagonal {
		least = min(least, scalar.Abs(pivot)/scalar.Real(f.scale[k]))
	}
	return least
}

// InversePivots returns the reciprocals of the pivots of A itself, in the memory of buffer.
func (f *Factors[T]) InversePivots(buffer []T) []T {
	buffer = append(buffer[:0], f.scale...)
	micro.DivideEach(buffer, f.Diagonal)
	return buffer
}

// PivotsWithin reports whether each pivot has its sign, and is within a factor of
// its size, at the time that InversePivots gave inverses.
func (f *Factors[T]) PivotsWithin(inverses []T, factor float64) bool {
	scale, inverses := f.scale[:len(f.Diagonal)], inverses[:len(f.Diagonal)]
	for k, pivot := range f.Diagonal {
		change := pivot * inverses[k]
		ratio, unit := scalar.Real(change), scalar.Real(scale[k])
		if near := ratio <= factor*unit && factor*ratio >= unit && math.Abs(scalar.Imag(change)) <= ratio; !near {
			return false
		}
	}
	return true
}

// Parts is a factorization by rows, with the diagonals, as sparse.LUParts documents it.
type Parts[T csr.Number] struct {
	L, U, Above csr.Matrix[T]
	Rows, Cols  []int32
	RowScale    []T
}

// Parts returns a copy of the factors' values.
func (f *Factors[T]) Parts() Parts[T] {
	n := len(f.Diagonal)
	l, u, above := csr.Empty[T](n, len(f.L.Val)+n), csr.Empty[T](n, len(f.U.Val)+n), csr.Empty[T](n, 0)
	add := func(m *csr.Matrix[T], steps []int32, values []T) {
		m.Idx, m.Val = append(m.Idx, steps...), append(m.Val, values...)
		m.Rows, m.Ptr = m.Rows+1, append(m.Ptr, len(m.Idx))
	}
	for k, block := 0, f.Bounds; k < n; k++ {
		if int(block[1]) == k {
			block = block[1:]
		}
		split := 0
		for split < len(f.U.Row(k)) && f.U.Row(k)[split] < block[0] {
			split++
		}
		l.Idx, l.Val = append(l.Idx, int32(k)), append(l.Val, 1)
		u.Idx, u.Val = append(u.Idx, int32(k)), append(u.Val, f.Diagonal[k])
		add(&l, f.L.Row(k), f.L.RowValues(k))
		add(&u, f.U.Row(k)[split:], f.U.RowValues(k)[split:])
		add(&above, f.U.Row(k)[:split], f.U.RowValues(k)[:split])
	}
	rowScale := make([]T, n)
	for k, i := range f.RowOrder {
		rowScale[i] = f.scale[k]
	}
	return Parts[T]{csr.Transpose(&l), csr.Transpose(&u), csr.Transpose(&above), f.RowOrder, f.ColOrder, rowScale}
}

// Entries returns the number of entries in L, U and F, with the diagonal counted once.
func (f *Factors[T]) Entries() int64 {
	return int64(len(f.L.Idx)) + int64(len(f.U.Idx)) + int64(len(f.Diagonal))
}

// Size returns the entries in the factors, their bytes, and the flops that they took.
func (f *Factors[T]) Size() (entries, bytes int64, flops float64) {
	return f.Entries(), f.Entries() * int64(4+raw.SizeOf[T]()), f.Flops
}
