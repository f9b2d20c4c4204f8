package sparselu

import (
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// suppliedThreshold is the laxest in common use, so that the caller's pivots are not found stale at once.
const suppliedThreshold = 0.001

// FromFactors takes over a factorization A(rows, cols) = L·U, where L has a unit
// diagonal, with no arithmetic. The patterns are found afresh from A's, because
// factors from elsewhere often lack entries that cancelled, which new values need.
func FromFactors[T csr.Number](c *call.Call, a, l, u *csr.Matrix[T], rows, cols []int32) (*Replay[T], error) {
	n := int32(a.Rows)
	s := &Analysis{
		Pattern: a.Pattern, ColOrder: cols, Bounds: []int32{0, n}, Method: ordering.Natural,
		RowInSlot: rows, Estimate: int64(max(len(l.Idx), len(u.Idx))),
	}
	t := c.Scratch()
	defer t.Release()
	s.Keep()
	e := newElimination[T](c, t, s, s.kept)
	for k := range n {
		free, pivoted, err := e.open(uint(k))
		if err != nil {
			return nil, err
		}
		at := slices.Index(free, k)
		if at < 0 || u.At(int(k), int(k)) == 0 {
			return nil, csr.AtColumn(c.Name(), cols[k], solver.ErrSingular)
		}
		copy(e.l.Row(int(k)), free)
		copy(e.u.Row(int(k)), pivoted)
		e.choose(uint(k), at)
		e.diagonal[k] = u.At(int(k), int(k))
		copyColumn(&e.l, l, int(k))
		copyColumn(&e.u, u, int(k))
		e.prune(uint(k), pivoted)
		if err := c.Spend(len(free) + len(pivoted)); err != nil {
			return nil, err
		}
	}
	if err := e.finish(); err != nil {
		return nil, err
	}
	e.growth = 0 // these factors are not scaled, as those that follow will be
	f := &Factors[T]{Analysis: s, scale: slices.Repeat([]T{1}, a.Rows)}
	f.adopt(e, suppliedThreshold)
	return NewReplay(c, f)
}

// copyColumn fills column k of dst, which is stored by columns, from src, which is stored by rows.
func copyColumn[T csr.Number](dst, src *csr.Matrix[T], k int) {
	values := dst.RowValues(k)
	for at, i := range dst.Row(k) {
		values[at] = src.At(int(i), k)
	}
}
