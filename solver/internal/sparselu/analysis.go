// Package sparselu is left-looking sparse LU (Gilbert and Peierls 1988) on the
// diagonal blocks of a block triangular form.
//
// With S a diagonal scaling, P·S·A·Q = L·U + F, where L and U are block diagonal
// and F holds the entries above the blocks. All three are stored by columns, so
// a "row" of their csr.Pattern is a column.
package sparselu

import (
	"fmt"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/csr"
	"github.com/godpp/godpp/solver/internal/ordering"
)

// An Analysis is the part of a factorization that many sets of values can share.
type Analysis struct {
	Pattern  csr.Pattern // of A
	ColOrder []int32     // A's column at each step
	Bounds   []int32     // block k is the steps [Bounds[k], Bounds[k+1])
	Method   ordering.Method

	// A slot is a row's place before pivoting: step k prefers the row in slot k.
	rowInSlot []int32
	// The entries in and above the blocks, by step: each one's slot and its position in A.
	inside, above csr.Matrix[int]
	estimate      int64 // of the entries in L
}

// smallBlock is the size of a block whose order is not worth choosing.
const smallBlock = 3

// Analyze finds a's blocks and orders each. If given is not nil, the columns of
// a block keep the order that they have there. It reads a's values only to
// choose a diagonal.
func Analyze[T csr.Float](fn string, p policy.Policy, a *csr.Matrix[T], method ordering.Method, given []int32) (*Analysis, error) {
	rowOf, err := ordering.Match(p, a)
	if err != nil {
		return nil, err
	}
	if j := slices.Index(rowOf, csr.None); j >= 0 {
		return nil, csr.AtColumn(fn, int32(j), fmt.Errorf("%w whatever its values, for want of an entry", solver.ErrSingular))
	}
	s := &Analysis{Pattern: a.Pattern, Method: method}
	if s.ColOrder, s.Bounds, err = ordering.Blocks(p, &a.Pattern, rowOf); err != nil {
		return nil, err
	}
	blockOf := make([]int32, a.Cols)
	for b := range len(s.Bounds) - 1 {
		for _, j := range s.ColOrder[s.Bounds[b]:s.Bounds[b+1]] {
			blockOf[j] = int32(b)
		}
	}
	if given == nil {
		if given, err = s.orderBlocks(p, rowOf, blockOf); err != nil {
			return nil, err
		}
	}
	next := slices.Clone(s.Bounds)
	for _, j := range given {
		s.ColOrder[next[blockOf[j]]] = j
		next[blockOf[j]]++
	}
	s.rowInSlot = blockOf // its last use is over
	for k, j := range s.ColOrder {
		s.rowInSlot[k] = rowOf[j]
	}
	s.listEntries()
	return s, p.Context().Err()
}

// orderBlocks orders the columns of all the blocks but the small ones. They are
// independent parts of one matrix, so one call of the ordering serves them all.
func (s *Analysis) orderBlocks(p policy.Policy, rowOf, blockOf []int32) ([]int32, error) {
	a := &s.Pattern
	if len(s.Bounds) == 2 && a.Rows > smallBlock && slices.IsSorted(rowOf) {
		return s.order(p, a)
	}
	columns, renamed := make([]int32, 0, a.Cols), make([]int32, a.Cols)
	entries := 0
	for j, b := range blockOf {
		if s.Bounds[b+1]-s.Bounds[b] > smallBlock {
			renamed[j], columns = int32(len(columns)), append(columns, int32(j))
			entries += len(a.Row(int(rowOf[j])))
		}
	}
	blocks := csr.Pattern{Rows: len(columns), Cols: len(columns), Ptr: make([]int, len(columns)+1), Idx: make([]int32, 0, entries)}
	for k, diagonal := range columns {
		for _, j := range a.Row(int(rowOf[diagonal])) {
			if blockOf[j] == blockOf[diagonal] {
				blocks.Idx = append(blocks.Idx, renamed[j])
			}
		}
		blocks.Ptr[k+1] = len(blocks.Idx)
	}
	order, err := s.order(p, &blocks)
	for k, j := range order {
		order[k] = columns[j]
	}
	return order, err
}

func (s *Analysis) order(p policy.Policy, blocks *csr.Pattern) ([]int32, error) {
	result, err := ordering.ForLU(p, blocks, s.Method)
	s.Method, s.estimate = result.Method, result.Entries
	return result.Order, err
}

// listEntries sorts A's entries by step, by counting. Those above the blocks count as columns n and up.
func (s *Analysis) listEntries() {
	ptr, idx, n := s.Pattern.Ptr, s.Pattern.Idx, s.Pattern.Rows
	step, blockEnd, next := csr.Invert(s.ColOrder), make([]int32, n), make([]int, 2*n+2)
	for b, end := range s.Bounds[1:] {
		for _, i := range s.rowInSlot[s.Bounds[b]:end] {
			blockEnd[i] = end
		}
	}
	slotOf := csr.Invert(s.rowInSlot)
	rows := make([]int32, len(idx)+1) // each entry's row, since short loops over rows are slow
	for _, start := range ptr[1:] {
		rows[start]++
	}
	list := func(at int) int {
		k := step[idx[at]]
		above := int((blockEnd[rows[at]] - 1 - k) >> 31) // all ones or zero
		return int(k) + n&above
	}
	for at := range idx {
		rows[at+1] += rows[at]
		next[list(at)+2]++
	}
	for k := 2; k < len(next); k++ {
		next[k] += next[k-1]
	}
	slots, sources := make([]int32, len(idx)), make([]int, len(idx))
	for at := range idx {
		to := &next[list(at)+1]
		slots[*to], sources[*to] = slotOf[rows[at]], at
		*to++
	}
	inside := next[n]
	s.inside = csr.Matrix[int]{Pattern: csr.Pattern{Rows: n, Cols: n, Ptr: slices.Clone(next[:n+1]), Idx: slots[:inside]}, Val: sources[:inside]}
	s.above = csr.Matrix[int]{Pattern: csr.Pattern{Rows: n, Cols: n, Ptr: next[n : 2*n+1], Idx: slots[inside:]}, Val: sources[inside:]}
	for k := range s.above.Ptr {
		s.above.Ptr[k] -= inside
	}
}
