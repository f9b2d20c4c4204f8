package sparselu

import (
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/csr"
)

// Refactor overwrites f with the factors of new values under the same pivots.
// x is scratch of one element a row. If the pivots no longer serve, or a value
// is not finite, it reports false and f is spoiled until a call succeeds.
//
// The columns of a circuit's matrix hold two or three entries, so the loops
// here index without checks: setting those up would cost more than the arithmetic.
func (f *Factors[T]) Refactor(p policy.Policy, values, x []T) (ok bool, err error) {
	if !f.scaleRows(values) {
		return false, nil
	}
	f.copyAbove(values)
	clear(x[:len(f.Diagonal)])
	poll := csr.NewPoller(p)
	l, u, in := &f.L, &f.U, &f.inside
	maxMultiplier, maxGrowth := magnitudeOf(f.maxMultiplier), magnitudeOf(f.maxGrowth)
	for k := range uint(len(f.Diagonal)) {
		for at, end := span(in.Ptr, k); at < end; at++ {
			slot := index(in.Idx, at)
			*raw.At(x, index(f.stepOf, slot)) = *raw.At(values, uint(*raw.At(in.Val, at))) * *raw.At(f.scale, slot)
		}
		var upper, lower magnitude
		work := uint(0)
		for at, end := span(u.Ptr, k); at < end; at++ {
			j := index(u.Idx, at)
			v := *raw.At(x, j)
			*raw.At(u.Val, at), *raw.At(x, j), upper = v, 0, max(upper, magnitudeOf(v))
			if lo, hi := span(l.Ptr, j); v != 0 {
				subtract(x, v, l, lo, hi)
				work += hi - lo
			}
		}
		pivot := *raw.At(x, k)
		*raw.At(f.Diagonal, k), *raw.At(x, k) = pivot, 0
		for at, end := span(l.Ptr, k); at < end; at++ {
			entry := raw.At(x, index(l.Idx, at))
			v := *entry / pivot
			*raw.At(l.Val, at), *entry, lower = v, 0, max(lower, magnitudeOf(v))
		}
		if pivot == 0 || lower > maxMultiplier || max(upper, magnitudeOf(pivot)) > maxGrowth {
			return false, nil
		}
		if err := poll.Spend(int(work)); err != nil {
			return false, err
		}
	}
	return true, nil
}
