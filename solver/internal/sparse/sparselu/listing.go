package sparselu

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A listing is A's columns by step: each entry's slot, rising, and its position in A.
type listing struct {
	entries      csr.Matrix[int]
	above        []int32 // how many of each column's entries are above its block
	entriesAbove int
}

// Keep prepares s for many factorizations, which then need not each sort A's entries.
func (s *Analysis) Keep() { s.kept = s.list(nil) }

// list returns the listing that was kept, or else makes one by counting, in memory from t.
func (s *Analysis) list(t *call.Scratch) *listing {
	if s.kept != nil {
		return s.kept
	}
	a, n := &s.Pattern, s.Pattern.Rows
	ptr, next := call.Take[int](t, n+1), call.Zeros[int](t, n) // next is by A's columns
	for _, j := range a.Idx {
		next[j]++
	}
	start := 0
	for k, j := range s.ColOrder {
		ptr[k], next[j], start = start, start, start+next[j]
	}
	ptr[n] = start
	slots, sources := call.Take[int32](t, len(a.Idx)), call.Take[int](t, len(a.Idx))
	above, total, blockEnd := call.Take[int32](t, n), 0, s.Bounds
	for slot, i := range s.RowInSlot {
		if int(blockEnd[0]) == slot { // a block starts, and what its columns hold so far is above it
			blockEnd = blockEnd[1:]
			for k := uint(slot); k < uint(blockEnd[0]); k++ {
				count := *raw.At(next, index(s.ColOrder, k)) - *raw.At(ptr, k)
				*raw.At(above, k), total = int32(count), total+count
			}
		}
		for at, end := span(a.Ptr, uint(i)); at < end; at++ {
			to := raw.At(next, index(a.Idx, at))
			*raw.At(slots, uint(*to)), *raw.At(sources, uint(*to)) = int32(slot), int(at)
			*to++
		}
	}
	return &listing{csr.Matrix[int]{Pattern: csr.Pattern{Rows: n, Cols: n, Ptr: ptr, Idx: slots}, Val: sources}, above, total}
}
