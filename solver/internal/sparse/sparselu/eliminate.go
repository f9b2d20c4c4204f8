package sparselu

import (
	"errors"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// An elimination is one factorization with pivoting, under way. Until it is
// finished, the indices in L are slots.
type elimination[T csr.Number] struct {
	*Analysis
	listing
	search
	call *call.Call

	l, u     csr.Matrix[T] // as in Factors
	diagonal []T
	growth   float64 // the largest pivot candidate, and in the end the largest entry of U
	products int64
	maxFill  int64 // the entries in L, and as many in U, past which the order has failed, or 0 if there is no better

	slotAt []int32 // the slot that each step chose, or for a step to come, prefers
	stepOf []int32 // its inverse
	swaps  int     // steps that did not choose the slot that they preferred
	x      []T     // the column being computed, by slot; otherwise zero
	// For each slot, the length of the longest row of A that has been added to it.
	// It is nil unless the order leaves the choice of rows open.
	density []int32
}

// newElimination takes all but the factors themselves from t.
func newElimination[T csr.Number](c *call.Call, t *call.Scratch, s *Analysis, entries *listing) *elimination[T] {
	n := s.Pattern.Rows
	e := &elimination[T]{
		Analysis: s, listing: *entries, search: newSearch(t, n), call: c,
		diagonal: make([]T, n), x: call.Zeros[T](t, n), slotAt: csr.Identity(t, n), stepOf: csr.Identity(t, n),
	}
	if s.Method == ordering.ColumnAMD {
		e.density = call.Take[int32](t, n)
		for slot, i := range s.RowInSlot {
			e.density[slot] = int32(len(s.Pattern.Row(int(i))))
		}
	}
	room := s.Estimate + s.Estimate/16 + 2*smallBlock
	if e.afford(2*room+int64(e.entriesAbove)) != nil { // it is only an estimate
		room = 0
	}
	reserve := func(room int64) csr.Matrix[T] {
		return csr.Matrix[T]{Pattern: csr.Pattern{Rows: n, Cols: n, Ptr: make([]int, n+1), Idx: make([]int32, room)}, Val: make([]T, room)}
	}
	e.l, e.u = reserve(room), reserve(room+int64(e.entriesAbove))
	return e
}

// afford refuses factors with so many entries beside the diagonal.
func (e *elimination[T]) afford(entries int64) error {
	return e.call.Afford((entries + int64(len(e.diagonal))) * int64(4+raw.SizeOf[T]()))
}

var (
	errGrowth = errors.New("the entries have grown past the limit")
	errFill   = errors.New("the factors are far larger than predicted")
)

// run factors the matrix with the given values, whose slots scale multiplies. It
// gives up with errGrowth as soon as it meets a pivot candidate above maxGrowth.
func (e *elimination[T]) run(values, scale []T, threshold, maxGrowth float64) error {
	metered := uint(0)
	for k := range uint(len(e.x)) {
		if e.takeLone(k, values, scale) {
			continue
		}
		free, pivoted, err := e.open(k)
		if err != nil {
			return err
		}
		e.scatter(k, values, scale)
		work := e.substitute(k, pivoted)
		if err := e.pivot(k, free, threshold); err != nil {
			return csr.AtColumn(e.call.Name(), e.ColOrder[k], err)
		}
		if e.growth > maxGrowth {
			return errGrowth
		}
		e.prune(k, pivoted)
		if err := e.call.Spend(work + len(free)); err != nil {
			return err
		}
		e.call.Advance(float64(k + 1 - metered))
		metered = k + 1
	}
	return e.finish()
}

// takeLone does step k if its column has one entry in the block, which is a usable
// pivot in the preferred slot. Most columns of a matrix with many blocks are so.
func (e *elimination[T]) takeLone(k uint, values, scale []T) bool {
	first, end := span(e.entries.Ptr, k)
	slot, top := index(e.entries.Idx, end-1), uint(e.u.Ptr[k])+end-1-first
	if first+index(e.above, k)+1 != end || slot != index(e.slotAt, k) || top > uint(len(e.u.Val)) {
		return false
	}
	pivot := values[e.entries.Val[end-1]] * scale[slot]
	if pivot == 0 || pivot-pivot != 0 {
		return false
	}
	e.diagonal[k], e.l.Ptr[k+1], e.u.Ptr[k+1], e.slots[slot].pivoted = pivot, e.l.Ptr[k], int(top), true
	if first+1 < end {
		e.copyAbove(k, values, scale)
	}
	return true
}

// open finds the pattern of column k, and makes room for it in U and, pivot included, in L.
func (e *elimination[T]) open(k uint) (free, pivoted []int32, err error) {
	first, end := span(e.entries.Ptr, k)
	free, pivoted = e.reach(e.entries.Idx[first+index(e.above, k):end], e.l.Idx)
	inL, inU := e.l.Ptr[k]+len(free), e.u.Ptr[k]+int(e.above[k])+len(pivoted)
	if e.l.Ptr[k+1], e.u.Ptr[k+1] = inL, inU; inL > len(e.l.Val) || inU > len(e.u.Val) {
		if e.maxFill > 0 && int64(inL)+int64(inU) > 2*e.maxFill {
			return nil, nil, errFill
		}
		if err = e.afford(int64(inL-1) + int64(inU)); err == nil { // while they grow, the old arrays and the new coexist
			err = e.call.AffordPeak(2 * (float64(inL) + float64(inU)) * float64(4+raw.SizeOf[T]()))
		}
		if err == nil {
			extend(&e.l, inL)
			extend(&e.u, inU)
		}
	}
	return free, pivoted, err
}

// extend gives m room for n entries, and half as many again if it must grow.
func extend[T any](m *csr.Matrix[T], n int) {
	if n > len(m.Val) {
		n += n / 2
		m.Idx, m.Val = slices.Grow(m.Idx, n-len(m.Idx))[:n], slices.Grow(m.Val, n-len(m.Val))[:n]
	}
}

// copyAbove starts column k of U with the entries above its block.
func (e *elimination[T]) copyAbove(k uint, values, scale []T) {
	at, to := uint(e.entries.Ptr[k]), uint(e.u.Ptr[k])
	for end := at + index(e.above, k); at < end; at, to = at+1, to+1 {
		slot := index(e.entries.Idx, at)
		*raw.At(e.u.Idx, to) = *raw.At(e.stepOf, slot)
		*raw.At(e.u.Val, to) = *raw.At(values, uint(*raw.At(e.entries.Val, at))) * *raw.At(scale, slot)
	}
}

// scatter sets x to column k of the scaled block.
func (e *elimination[T]) scatter(k uint, values, scale []T) {
	at, end := span(e.entries.Ptr, k)
	if above := index(e.above, k); above > 0 {
		e.copyAbove(k, values, scale)
		at += above
	}
	for ; at < end; at++ {
		slot := index(e.entries.Idx, at)
		*raw.At(e.x, slot) = *raw.At(values, uint(*raw.At(e.entries.Val, at))) * *raw.At(scale, slot)
	}
}

// substitute solves for column k of U, and returns the products that it took.
func (e *elimination[T]) substitute(k uint, pivoted []int32) (work int) {
	x, idx, val, to := e.x, e.l.Idx, e.l.Val, uint(e.u.Ptr[k+1]-len(pivoted))
	for _, slot := range pivoted {
		entry, state := raw.At(x, uint(slot)), raw.At(e.slots, uint(slot))
		v := *entry
		*raw.At(e.u.Idx, to), *raw.At(e.u.Val, to), *entry = *raw.At(e.stepOf, uint(slot)), v, 0
		to++
		if work += int(state.length); v != 0 {
			subtract(x, v, idx, val, state.start, state.start+uint(state.length))
		}
	}
	e.products += int64(work)
	return work
}

// pivot moves the rest of x to column k of L. It takes the preferred slot as the
// pivot if its entry is at least threshold times the largest, and else the largest.
func (e *elimination[T]) pivot(k uint, free []int32, threshold float64) error {
	start := e.l.Ptr[k]
	candidates, values := e.l.Idx[start:][:len(free)], e.l.Val[start:][:len(free)]
	x, wanted, best, most := e.x, e.slotAt[k], csr.None, magnitude(0)
	own := scalar.Abs1(x[wanted])
	for at, slot := range free {
		entry := raw.At(x, uint(slot))
		most = max(most, magnitudeOf(scalar.Abs1(*entry)))
		if candidates[at], values[at], *entry = slot, *entry, 0; slot == wanted {
			best = at
		}
	}
	size := most.float()
	if !(size <= e.growth) {
		if e.growth = size; !(size <= math.MaxFloat64) {
			return solver.ErrNotFinite
		}
	}
	if size == 0 {
		return solver.ErrSingular
	}
	if own == 0 || own < threshold*size {
		best, _ = largest(values)
	}
	if e.density != nil {
		best = e.sparsest(candidates, values, best, max(threshold, sparseThreshold)*size)
	}
	pivot := values[best]
	e.choose(k, best)
	for at := range values[:len(values)-1] {
		values[at] /= pivot
	}
	return nil
}

// sparseThreshold is the least share of the largest candidate at which a pivot is taken for its sparsity.
const sparseThreshold = 0.1

// sparsest returns the position of the least dense candidate whose entry is above
// floor, or else best, and passes its density on to the rows that it will update.
func (e *elimination[T]) sparsest(candidates []int32, values []T, best int, floor float64) int {
	least := e.density[candidates[best]]
	for at, slot := range candidates {
		if e.density[slot] < least && scalar.Abs1(values[at]) > floor {
			best, least = at, e.density[slot]
		}
	}
	for _, slot := range candidates {
		e.density[slot] = max(e.density[slot], least)
	}
	return best
}

// choose moves the entry at a position in column k of L to the diagonal. The
// step that preferred its slot now prefers the one that k passed over.
func (e *elimination[T]) choose(k uint, at int) {
	start, last := e.l.Ptr[k], e.l.Ptr[k+1]-1
	chosen, passed := e.l.Idx[start+at], e.slotAt[k]
	if chosen != passed {
		later := e.stepOf[chosen]
		e.slotAt[k], e.slotAt[later] = chosen, passed
		e.stepOf[chosen], e.stepOf[passed] = int32(k), later
		e.swaps++
	}
	e.diagonal[k] = e.l.Val[start+at]
	e.l.Idx[start+at], e.l.Val[start+at], e.l.Ptr[k+1] = e.l.Idx[last], e.l.Val[last], last
	state := &e.slots[chosen]
	state.pivoted, state.start, state.length, state.followed = true, uint(start), uint32(last-start), uint32(last-start)
}

// prune shortens the search through each column j that has both U(j,k) and L(k,j).
func (e *elimination[T]) prune(k uint, pivoted []int32) {
	chosen := e.slotAt[k]
	for _, slot := range pivoted {
		state := raw.At(e.slots, uint(slot))
		if state.pruned {
			continue
		}
		column := e.l.Idx[state.start:][:state.length]
		if !slices.Contains(column, chosen) {
			continue
		}
		values, front := e.l.Val[state.start:][:len(column)], 0
		for at, other := range column {
			if raw.At(e.slots, uint(other)).pivoted {
				column[at], column[front] = column[front], other
				values[at], values[front] = values[front], values[at]
				front++
			}
		}
		state.pruned, state.followed = true, uint32(front)
	}
}

// finish cuts the factors to their length, and measures U.
func (e *elimination[T]) finish() error {
	for _, m := range []*csr.Matrix[T]{&e.l, &e.u} {
		m.Idx, m.Val = m.Idx[:m.Ptr[m.Rows]], m.Val[:m.Ptr[m.Rows]]
	}
	var most magnitude
	for _, v := range e.u.Val {
		most = max(most, magnitudeOf(scalar.Abs1(v)))
	}
	if e.growth = max(e.growth, most.float()); !(most.float() <= math.MaxFloat64) {
		at, _ := largest(e.u.Val)
		end, _ := slices.BinarySearch(e.u.Ptr, at+1)
		return csr.AtColumn(e.call.Name(), e.ColOrder[end-1], solver.ErrNotFinite)
	}
	return e.afford(int64(len(e.l.Idx)) + int64(len(e.u.Idx)))
}
