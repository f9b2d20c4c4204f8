// Package sparselu is left-looking sparse LU (Gilbert and Peierls 1988) on the
// diagonal blocks of a block triangular form.
//
// With S a diagonal scaling, P·S·A·Q = L·U + F, where L and U are block diagonal
// and F holds the entries above the blocks. L and U + F are stored by columns, so
// a "row" of their csr.Pattern is a column.
package sparselu

import (
	"fmt"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// An Analysis is the part of a factorization that many sets of values can share.
type Analysis struct {
	Pattern  csr.Pattern // of A
	ColOrder []int32     // A's column at each step
	Bounds   []int32     // block k is the steps [Bounds[k], Bounds[k+1])
	Method   ordering.Method

	// A slot is a row's place before pivoting: step k prefers the row in slot k.
	RowInSlot []int32
	// A greedy ordering estimates the entries in L, and the flops of a Cholesky factor of its shape.
	Estimate      int64
	EstimateFlops float64

	kept    *listing // nil before Keep
	mayMove bool     // whether the order was chosen for pivots on the diagonal, and the caller allows another
}

// smallBlock is the size of a block whose order is not worth choosing.
const smallBlock = 3

// Analyze finds a's blocks and orders each. If given is not nil, the columns of
// a block keep the order that they have there. It reads a's values only to
// choose a diagonal.
func Analyze[T csr.Number](c *call.Call, a *csr.Matrix[T], method ordering.Method, given []int32) (*Analysis, error) {
	t := c.Scratch()
	defer t.Release()
	rowOf, err := ordering.Match(c, t, a)
	if err != nil {
		return nil, err
	}
	if j := slices.Index(rowOf, csr.None); j >= 0 {
		return nil, csr.AtColumn(c.Name(), int32(j), fmt.Errorf("%w whatever its values, for want of an entry", solver.ErrSingular))
	}
	blockOf, bounds, err := ordering.Blocks(c, t, &a.Pattern, rowOf)
	if err != nil {
		return nil, err
	}
	s := &Analysis{Pattern: a.Pattern, Method: method, Bounds: bounds, ColOrder: make([]int32, a.Cols), RowInSlot: make([]int32, a.Cols)}
	if given == nil {
		if given, err = s.orderBlocks(c, t, rowOf, blockOf); err != nil {
			return nil, err
		}
	}
	next := call.Take[int32](t, len(bounds))
	copy(next, bounds)
	for _, j := range given {
		k := next[blockOf[j]]
		s.ColOrder[k], s.RowInSlot[k], next[blockOf[j]] = j, rowOf[j], k+1
	}
	return s, c.Err()
}

// orderBlocks orders the columns of all the blocks. They are independent parts
// of one matrix, so one call of the ordering serves all but the small ones.
func (s *Analysis) orderBlocks(c *call.Call, t *call.Scratch, rowOf, blockOf []int32) ([]int32, error) {
	a := &s.Pattern
	if len(s.Bounds) == 2 && a.Rows > smallBlock && slices.IsSorted(rowOf) {
		return s.order(c, a)
	}
	own := c.Scratch()
	defer own.Release()
	result, columns, renamed := call.Take[int32](t, a.Cols)[:0], call.Take[int32](own, a.Cols)[:0], call.Take[int32](own, a.Cols)
	for j, b := range blockOf {
		if size := s.Bounds[b+1] - s.Bounds[b]; size > smallBlock {
			renamed[j], columns = int32(len(columns)), append(columns, int32(j))
		} else if result = append(result, int32(j)); size > 1 {
			s.Estimate++
		}
	}
	ptr, idx, end := call.Take[int](own, len(columns)+1), call.Take[int32](own, len(a.Idx)), 0
	for k, diagonal := range columns {
		block := blockOf[diagonal]
		ptr[k] = end
		for _, j := range a.Row(int(rowOf[diagonal])) {
			if *raw.At(idx, uint(end)) = *raw.At(renamed, uint(j)); *raw.At(blockOf, uint(j)) == block {
				end++
			}
		}
	}
	ptr[len(columns)] = end
	order, err := s.order(c, &csr.Pattern{Rows: len(columns), Cols: len(columns), Ptr: ptr, Idx: idx[:end]})
	for _, k := range order {
		result = append(result, columns[k])
	}
	return result, err
}

func (s *Analysis) order(c *call.Call, blocks *csr.Pattern) ([]int32, error) {
	result, err := ordering.ForLU(c, blocks, s.Method)
	s.mayMove = (s.Method == ordering.Auto || s.Method == ordering.Greedy) && result.Method != ordering.ColumnAMD
	s.Method, s.Estimate, s.EstimateFlops = result.Method, s.Estimate+result.Entries, result.Flops
	return result.Order, err
}
