package sparselu

import (
	"math"
	"slices"

	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/csr"
)

type scalar interface{ csr.Float | complex128 }

// An elimination is one factorization with pivoting, under way. Until it is
// finished, the indices in L are slots.
type elimination[T scalar] struct {
	*Analysis
	control csr.Control
	largest func([]T) (at int, size float64)

	l, u     csr.Matrix[T] // without their diagonals; a column of U is in an order fit for substitution
	diagonal []T
	growth   float64 // the largest entry of U

	slots   []slotState
	inPlace []int32 // the slot that each step chose, or for a step to come, prefers
	swaps   int     // steps that did not choose the slot that they preferred
	x       []T     // the column being computed, by slot; otherwise zero
	reached []int32 // the pivoted slots in the column, each after those that it updates
	stack   []visit
}

type slotState struct {
	seenAt int32 // the last step whose column has it
	step   int32 // that chose it, or prefers it
	// How much of its column of L a search must follow. The rest is reached anyway, through a
	// later column (Eisenstat and Liu 1993). csr.None until that is known.
	pruned int32
}

type visit struct {
	slot      int32
	next, end int
}

func newElimination[T scalar](s *Analysis, c csr.Control, largest func([]T) (int, float64)) *elimination[T] {
	n := s.Pattern.Rows
	e := &elimination[T]{
		Analysis: s, control: c, largest: largest,
		diagonal: make([]T, n), x: make([]T, n), slots: make([]slotState, n), inPlace: csr.Identity(n),
	}
	for slot := range e.slots {
		e.slots[slot] = slotState{seenAt: csr.None, step: int32(slot), pruned: csr.None}
	}
	room := s.estimate + s.estimate/16
	if e.afford(2*room) != nil { // it is only an estimate
		room = 0
	}
	for _, m := range []*csr.Matrix[T]{&e.l, &e.u} {
		m.Pattern = csr.Pattern{Rows: n, Cols: n, Ptr: make([]int, n+1), Idx: make([]int32, 0, room)}
		m.Val = make([]T, 0, room)
	}
	return e
}

func (e *elimination[T]) afford(entries int64) error {
	return e.control.Afford((entries + int64(len(e.diagonal)+len(e.above.Idx))) * int64(4+raw.SizeOf[T]()))
}

// run factors the matrix with the given values, whose rows scale multiplies.
func (e *elimination[T]) run(p policy.Policy, values, scale []T, threshold float64, meter *csr.Meter) error {
	poll, metered := csr.NewPoller(p), int32(0)
	for k := range int32(len(e.x)) {
		if e.takeLone(k, values, scale) {
			continue
		}
		if err := e.findPattern(k); err != nil {
			return err
		}
		x, sources := e.x, e.inside.RowValues(int(k))
		for at, slot := range e.inside.Row(int(k)) {
			x[slot] = values[sources[at]] * scale[slot]
		}
		work := e.substitute(k)
		if err := e.pivot(k, threshold); err != nil {
			return csr.AtColumn(e.control.Func, e.ColOrder[k], err)
		}
		e.prune(k)
		if err := poll.Spend(work); err != nil {
			return err
		}
		meter.Add(float64(k + 1 - metered))
		metered = k + 1
	}
	return nil
}

// takeLone does step k if its column is one entry, which is a usable pivot in the
// preferred slot. Most columns of a matrix with many blocks are so.
func (e *elimination[T]) takeLone(k int32, values, scale []T) bool {
	at, slot := e.inside.Ptr[k], e.inPlace[k]
	if e.inside.Ptr[k+1] != at+1 || e.inside.Idx[at] != slot {
		return false
	}
	pivot := values[e.inside.Val[at]] * scale[slot]
	if pivot == 0 || pivot-pivot != 0 {
		return false
	}
	e.diagonal[k], e.l.Ptr[k+1], e.u.Ptr[k+1] = pivot, e.l.Ptr[k], e.u.Ptr[k]
	return true
}

// findPattern appends the patterns of column k to U and, pivot included, to L:
// the slots that the entries of A's column reach in the graph of L.
func (e *elimination[T]) findPattern(k int32) error {
	slots, ptr, idx, reached, stack := e.slots, e.l.Ptr, e.l.Idx, e.reached[:0], e.stack
	for _, root := range e.inside.Row(int(k)) {
		if slots[root].seenAt == k {
			continue
		}
		if slots[root].seenAt = k; slots[root].step >= k {
			idx = append(idx, root)
			continue
		}
		for v := e.startVisit(root); ; {
			for v.next < v.end {
				slot := *raw.At(idx, uint(v.next))
				v.next++
				if s := raw.At(slots, uint(slot)); s.seenAt != k {
					if s.seenAt = k; s.step >= k {
						idx = append(idx, slot)
					} else {
						stack, v = append(stack, v), e.startVisit(slot)
					}
				}
			}
			if reached = append(reached, v.slot); len(stack) == 0 {
				break
			}
			v, stack = stack[len(stack)-1], stack[:len(stack)-1]
		}
	}
	e.l.Idx, e.reached, e.stack = idx, reached, stack
	ptr[k+1], e.u.Ptr[k+1] = len(idx), e.u.Ptr[k]+len(reached)
	if len(idx) > cap(e.l.Val) || e.u.Ptr[k+1] > cap(e.u.Val) {
		if err := e.afford(int64(len(idx)-1) + int64(e.u.Ptr[k+1])); err != nil {
			return err
		}
	}
	e.l.Val, e.u.Val, e.u.Idx = extend(e.l.Val, len(idx)), extend(e.u.Val, e.u.Ptr[k+1]), extend(e.u.Idx, e.u.Ptr[k+1])
	steps := e.u.Row(int(k))
	for at, slot := range reached {
		steps[len(steps)-1-at] = slots[slot].step
	}
	return nil
}

func (e *elimination[T]) startVisit(slot int32) visit {
	s := &e.slots[slot]
	start := e.l.Ptr[s.step]
	if s.pruned == csr.None {
		return visit{slot, start, e.l.Ptr[s.step+1]}
	}
	return visit{slot, start, start + int(s.pruned)}
}

// extend returns s with length n, and grows it by half if it must.
func extend[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s, n+n/2-len(s))
	}
	return s[:n]
}

// substitute solves for column k of U, and gathers the rest of x into L. It returns the work done.
func (e *elimination[T]) substitute(k int32) (work int) {
	x, l := e.x, &e.l
	values := e.u.RowValues(int(k))
	for at, step := range e.u.Row(int(k)) {
		slot := e.inPlace[step]
		v := x[slot]
		values[at], x[slot] = v, 0
		if lo, hi := l.Ptr[step], l.Ptr[step+1]; v != 0 {
			subtract(x, v, l, uint(lo), uint(hi))
			work += hi - lo
		}
	}
	values = l.RowValues(int(k))
	for at, slot := range l.Row(int(k)) {
		values[at], x[slot] = x[slot], 0
	}
	return work + len(values)
}

// pivot takes the preferred slot if its entry is at least threshold times the largest, and else the largest.
func (e *elimination[T]) pivot(k int32, threshold float64) error {
	candidates, values := e.l.Row(int(k)), e.l.RowValues(int(k))
	best, size := e.largest(values)
	_, above := e.largest(e.u.RowValues(int(k)))
	if !(size <= e.growth && above <= e.growth) {
		if e.growth = max(e.growth, size, above); !(e.growth <= math.MaxFloat64) {
			return solver.ErrNotFinite
		}
	}
	if size == 0 {
		return solver.ErrSingular
	}
	if at := slices.Index(candidates, e.inPlace[k]); at >= 0 && at != best {
		if _, preferred := e.largest(values[at : at+1]); preferred > 0 && preferred >= threshold*size {
			best = at
		}
	}
	e.choose(k, best)
	pivot := e.diagonal[k]
	values = e.l.RowValues(int(k))
	for at := range values {
		values[at] /= pivot
	}
	return nil
}

// choose moves the entry at a position in column k of L to the diagonal. The
// step that preferred its slot now prefers the one that k passed over.
func (e *elimination[T]) choose(k int32, at int) {
	candidates, values := e.l.Row(int(k)), e.l.RowValues(int(k))
	chosen, passed := candidates[at], e.inPlace[k]
	if chosen != passed {
		later := e.slots[chosen].step
		e.inPlace[k], e.inPlace[later] = chosen, passed
		e.slots[chosen].step, e.slots[passed].step = k, later
		e.swaps++
	}
	last := len(values) - 1
	e.diagonal[k] = values[at]
	candidates[at], values[at] = candidates[last], values[last]
	e.l.Ptr[k+1]--
	e.l.Idx, e.l.Val = e.l.Idx[:e.l.Ptr[k+1]], e.l.Val[:e.l.Ptr[k+1]]
}

// prune shortens the search through each column j that has both U(j,k) and L(k,j).
func (e *elimination[T]) prune(k int32) {
	chosen, slots := e.inPlace[k], e.slots
	for _, slot := range e.reached {
		s := &slots[slot]
		if s.pruned != csr.None || !slices.Contains(e.l.Row(int(s.step)), chosen) {
			continue
		}
		column, values := e.l.Row(int(s.step)), e.l.RowValues(int(s.step))
		front := 0
		for at, other := range column {
			if slots[other].step <= k {
				column[at], column[front] = column[front], other
				values[at], values[front] = values[front], values[at]
				front++
			}
		}
		s.pruned = int32(front)
	}
}
