package ordering

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Blocks groups the columns of a square matrix so that, with each column's
// matched row in the same place, it is block upper triangular with irreducible
// blocks. It returns each column's block, in memory from t, and where the blocks
// start and end. They are the strong components of the matrix's graph (Tarjan 1972).
func Blocks(c *call.Call, t *call.Scratch, a *csr.Pattern, rowOf []int32) (blockOf, bounds []int32, err error) {
	n := a.Cols
	s := components{
		Pattern: *a, rowOf: rowOf, call: c, label: call.Zeros[int32](t, n),
		open: call.Take[int32](t, n)[:0], path: call.Take[frame](t, n), sizes: call.Take[int32](t, n)[:0],
	}
	for root := range s.label {
		if s.label[root] == 0 {
			if err := s.search(int32(root)); err != nil {
				return nil, nil, err
			}
		}
	}
	// A component closes after those that its rows reach, so the first to close goes last.
	for j, closed := range s.label {
		s.label[j] = int32(len(s.sizes)) + closed
	}
	bounds = make([]int32, 1, len(s.sizes)+1)
	for _, size := range slices.Backward(s.sizes) {
		bounds = append(bounds, bounds[len(bounds)-1]+size)
	}
	return s.label, bounds, nil
}

type components struct {
	csr.Pattern
	rowOf []int32
	// A column's label is 0 until it is visited, then the earliest visit that it is known to
	// reach, and in the end minus its component's number. Unsigned, that is later than any visit.
	label []int32
	clock uint32
	open  []int32 // visited to the end, but in a component that is not closed yet
	path  []frame
	sizes []int32 // of the closed components
	call  *call.Call
}

type frame struct {
	column, earliest uint32
	next             uint
}

// search closes all the components that can be reached from a column.
func (s *components) search(root int32) error {
	column, depth := uint(root), uint(0)
	earliest, next, end := s.enter(column)
	for idx, labels := s.Idx, s.label; ; {
		for next < end {
			j := uint(*raw.At(idx, next))
			next++
			if label := uint32(*raw.At(labels, j)); label != 0 {
				earliest = min(earliest, label)
				continue
			}
			*raw.At(s.path, depth) = frame{uint32(column), earliest, next}
			column, depth = j, depth+1
			earliest, next, end = s.enter(column)
		}
		if earliest < uint32(s.label[column]) {
			s.label[column], s.open = int32(earliest), append(s.open, int32(column))
		} else {
			s.close(column)
		}
		if err := s.call.Spend(1); err != nil || depth == 0 {
			return err
		}
		depth--
		below, caller := uint32(s.label[column]), raw.At(s.path, depth)
		column, earliest, next = uint(caller.column), min(caller.earliest, below), caller.next
		end = uint(s.Ptr[s.rowOf[column]+1])
	}
}

func (s *components) enter(column uint) (visit uint32, start, end uint) {
	s.clock++
	s.label[column] = int32(s.clock)
	row := s.rowOf[column]
	return s.clock, uint(s.Ptr[row]), uint(s.Ptr[row+1])
}

// close makes a component of a column and the open ones that were visited after it.
func (s *components) close(column uint) {
	first, closed, rest := s.label[column], -1-int32(len(s.sizes)), len(s.open)
	for ; rest > 0 && s.label[s.open[rest-1]] >= first; rest-- {
		s.label[s.open[rest-1]] = closed
	}
	size := len(s.open) - rest + 1
	s.label[column], s.open, s.sizes = closed, s.open[:rest], append(s.sizes, int32(size))
}
