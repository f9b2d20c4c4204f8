package sparselu

import (
	"errors"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/csr"
	"github.com/godpp/godpp/solver/internal/micro"
	"github.com/godpp/godpp/solver/internal/ordering"
)

// Factors is a finished factorization. Clones share all but the values.
type Factors[T csr.Float] struct {
	*Analysis
	RowOrder       []int32       // A's row at each step
	L, U, Above    csr.Matrix[T] // by columns, without the diagonals, indexed by step
	Diagonal       []T           // of U
	stepOf         []int32       // for each slot
	scale          []T           // for each slot
	maxMultiplier  float64       // the limits past which Refactor finds the pivots stale
	maxGrowth      float64
	firstThreshold float64
}

// thresholds are tried in turn until the entries stay small. The first keeps to
// the diagonal, and so to the predicted fill, unless that is plainly unsafe.
var thresholds = []float64{0.01, 0.1, 1}

// safeGrowth is how much larger than the entries of S·A those of U may be: a third of the digits.
func safeGrowth[T csr.Float]() float64 { return 1 / math.Cbrt(micro.Epsilon[T]()) }

// Factor factors the values of a, which has the analysis's pattern and is finite.
// With a threshold of 0 it starts from a lax one, and tightens that if entries grow.
func Factor[T csr.Float](p policy.Policy, s *Analysis, a *csr.Matrix[T], threshold float64, c csr.Control) (*Factors[T], error) {
	f := &Factors[T]{Analysis: s, scale: make([]T, a.Rows), firstThreshold: threshold}
	f.scaleRows(a.Val)
	tries := thresholds
	if threshold != 0 {
		tries = []float64{threshold}
	} else if s.Method == ordering.ColumnAMD { // which bounds the fill whatever the pivots
		tries = thresholds[1:]
	}
	meter := c.Begin(p, "factor", a.Rows, float64(a.Rows))
	var e *elimination[T]
	var err error
	for _, threshold = range tries {
		e = newElimination(s, c, largestReal[T])
		err = e.run(p, a.Val, f.scale, threshold, meter)
		if e.growth <= safeGrowth[T]() || err != nil && !errors.Is(err, solver.ErrNotFinite) && !errors.Is(err, solver.ErrSingular) {
			break
		}
	}
	if err == nil {
		err = e.afford(int64(len(e.l.Idx)) + int64(len(e.u.Idx)))
	}
	if err != nil {
		return nil, err
	}
	f.adopt(e, a.Val, threshold)
	meter.Finish()
	return f, nil
}

// staleMargin is how much worse than when they were chosen the pivots may get,
// so that values that hover at the threshold do not pivot afresh every time.
const staleMargin = 10

// adopt takes over the factors of a finished elimination.
func (f *Factors[T]) adopt(e *elimination[T], values []T, threshold float64) {
	f.L, f.U, f.Diagonal = trimmed(e.l), trimmed(e.u), e.diagonal
	f.Above = csr.Matrix[T]{Pattern: f.above.Pattern, Val: make([]T, len(f.above.Idx))}
	f.RowOrder, f.stepOf = f.rowInSlot, e.inPlace
	if e.swaps > 0 {
		f.RowOrder, f.stepOf = make([]int32, len(e.inPlace)), csr.Invert(e.inPlace)
		for k, slot := range e.inPlace {
			f.RowOrder[k] = f.rowInSlot[slot]
		}
		f.Above.Idx = slices.Clone(f.above.Idx)
		for _, indices := range [][]int32{f.L.Idx, f.Above.Idx} {
			for at, slot := range indices {
				indices[at] = f.stepOf[slot]
			}
		}
	}
	f.copyAbove(values)
	f.maxMultiplier = staleMargin / threshold
	f.maxGrowth = max(safeGrowth[T](), staleMargin*e.growth)
}

// trimmed gives back the room that an estimate reserved, if most of it went unused.
func trimmed[T any](m csr.Matrix[T]) csr.Matrix[T] {
	if cap(m.Val) > 2*len(m.Val) {
		m.Idx, m.Val = slices.Clone(m.Idx), slices.Clone(m.Val)
	}
	return m
}

func (f *Factors[T]) copyAbove(values []T) {
	out, slots, scale := f.Above.Val, f.above.Idx, f.scale
	for at, from := range f.above.Val {
		out[at] = values[from] * scale[slots[at]]
	}
}

// scaleRows brings each row's largest entry near 1, by a power of two so that
// nothing is rounded. It reports whether all the values are finite.
func (f *Factors[T]) scaleRows(values []T) (finite bool) {
	ptr, scale := f.Pattern.Ptr, f.scale
	var overall magnitude
	for slot, i := range f.rowInSlot {
		var largest magnitude
		for _, v := range values[ptr[i]:ptr[i+1]] {
			largest = max(largest, magnitudeOf(v))
		}
		scale[slot], overall = csr.Reciprocal[T](largest.float()), max(overall, largest)
	}
	return overall.float() <= math.MaxFloat64
}

// RowScale returns the diagonal of S, by A's rows.
func (f *Factors[T]) RowScale() []T {
	scale := make([]T, len(f.scale))
	for slot, i := range f.rowInSlot {
		scale[i] = f.scale[slot]
	}
	return scale
}

// Entries returns the number of entries in L, U and F, with the diagonal counted once.
func (f *Factors[T]) Entries() int64 {
	return int64(len(f.L.Idx)) + int64(len(f.U.Idx)) + int64(len(f.Above.Idx)) + int64(len(f.Diagonal))
}

// Bytes returns the size of the factors.
func (f *Factors[T]) Bytes() int64 { return f.Entries() * int64(4+raw.SizeOf[T]()) }

// Flops returns the floating-point operations of the factorization.
func (f *Factors[T]) Flops() float64 {
	flops := float64(len(f.L.Idx))
	for _, k := range f.U.Idx {
		flops += 2 * float64(f.L.Ptr[k+1]-f.L.Ptr[k])
	}
	return flops
}

// Clone returns factors that can be refactored without changing f.
func (f *Factors[T]) Clone() *Factors[T] {
	g := *f
	for _, values := range []*[]T{&g.L.Val, &g.U.Val, &g.Above.Val, &g.Diagonal, &g.scale} {
		*values = slices.Clone(*values)
	}
	return &g
}

// Repivot returns new factors of a, under the analysis and threshold that made f.
func (f *Factors[T]) Repivot(p policy.Policy, a *csr.Matrix[T], c csr.Control) (*Factors[T], error) {
	return Factor(p, f.Analysis, a, f.firstThreshold, c)
}
