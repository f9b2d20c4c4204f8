package sparselu

import (
	"slices"

	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/csr"
	"github.com/godpp/godpp/solver/internal/micro"
)

// Refactor overwrites f with the factors of new values under the same pivots.
// x is scratch of one element a row. If the pivots no longer serve, or a value
// is not finite, it reports false and f is spoiled until a call succeeds.
func (f *Factors[T]) Refactor(p policy.Policy, values, x []T) (ok bool, err error) {
	if !scaleRows(f.scale, &f.Pattern, f.RowOrder, values) {
		return false, nil
	}
	clear(x[:len(f.Diagonal)])
	for k := uint(0); k < uint(len(f.Diagonal)); {
		if err := p.Context().Err(); err != nil {
			return false, err
		}
		if k, ok = f.refactorSome(k, values, x); !ok {
			return false, nil
		}
	}
	return within(f.L.Val, f.maxMultiplier) && within(f.U.Val, f.maxGrowth) && within(f.Diagonal, f.maxGrowth), nil
}

// within reports whether no magnitude in v is past the limit. It overlooks NaN,
// which finite values give only after an entry far past any limit.
func within[T csr.Float](v []T, limit float64) bool {
	for tile := range slices.Chunk(v, csr.PollWork) {
		if float64(micro.MaxAbs(tile)) > limit {
			return false
		}
	}
	return true
}

// refactorSome computes about 100 µs of columns from k on, and returns the next, unless a pivot is zero or NaN.
//
// The columns of a circuit's matrix hold two or three entries, so the loops
// here index without checks: setting those up would cost more than the arithmetic.
func (f *Factors[T]) refactorSome(k uint, values, x []T) (next uint, ok bool) {
	for work := uint(0); k < uint(len(f.Diagonal)) && work < csr.PollWork; k++ {
		at, end := span(f.entries.Ptr, k)
		to, top := span(f.U.Ptr, k)
		for inside := at + index(f.above, k); at < inside; at, to = at+1, to+1 {
			*raw.At(f.U.Val, to) = *raw.At(values, uint(*raw.At(f.entries.Val, at))) * *raw.At(f.scale, index(f.entrySteps, at))
		}
		for ; at < end; at++ {
			step := index(f.entrySteps, at)
			*raw.At(x, step) = *raw.At(values, uint(*raw.At(f.entries.Val, at))) * *raw.At(f.scale, step)
		}
		for work++; to < top; to++ {
			j := index(f.U.Idx, to)
			v := *raw.At(x, j)
			*raw.At(f.U.Val, to), *raw.At(x, j) = v, 0
			if lo, hi := span(f.L.Ptr, j); v != 0 {
				work += hi - lo
				subtract(x, v, &f.L, lo, hi)
			}
		}
		pivot := *raw.At(x, k)
		if *raw.At(f.Diagonal, k), *raw.At(x, k) = pivot, 0; pivot == 0 || pivot != pivot {
			return k, false
		}
		for at, end := span(f.L.Ptr, k); at < end; at++ {
			entry := raw.At(x, index(f.L.Idx, at))
			*raw.At(f.L.Val, at), *entry = *entry/pivot, 0
		}
	}
	return k, true
}
