package sparselu

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A Replay repeats a factorization on new values, with the same pivots.
type Replay[T csr.Number] struct {
	Factors[T]
	listing // with steps for slots
	// For each column of L, whether it and the next three have the same rows below them.
	// Those update another column in one pass, which halves the instructions.
	leadsFour []bool
	x         []T // the column being computed
}

// longColumn is the length from which a column of L repays a call.
const longColumn = 8

// NewReplay takes over f, whose analysis was kept, and sorts its columns.
func NewReplay[T csr.Number](c *call.Call, f *Factors[T]) (*Replay[T], error) {
	n := len(f.Diagonal)
	r := &Replay[T]{Factors: *f, listing: *f.kept, leadsFour: make([]bool, n), x: make([]T, n)}
	if !slices.Equal(f.RowOrder, f.RowInSlot) {
		stepOf := csr.Invert(nil, f.RowOrder)
		r.entries.Idx = make([]int32, len(f.kept.entries.Idx))
		for at, slot := range f.kept.entries.Idx {
			r.entries.Idx[at] = stepOf[f.RowInSlot[slot]]
		}
	}
	nested := 0
	for k := n - 1; k >= 0; k-- {
		column := r.L.Row(k)
		r.sort(column, r.L.RowValues(k))
		r.sort(r.U.Row(k)[r.above[k]:], r.U.RowValues(k)[r.above[k]:])
		if nested++; len(column) == 0 || int(column[0]) != k+1 || !slices.Equal(column[1:], r.L.Row(k+1)) {
			nested = 1
		}
		r.leadsFour[k] = nested >= 4
		if err := c.Spend(16 * len(column)); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Replay[T]) sort(steps []int32, values []T) {
	for at, k := range steps {
		r.x[k] = values[at]
	}
	slices.Sort(steps)
	for at, k := range steps {
		values[at] = r.x[k]
	}
}

// Clone returns a replay that shares all but the values with r.
func (r *Replay[T]) Clone() *Replay[T] {
	clone := *r
	for _, values := range []*[]T{&clone.L.Val, &clone.U.Val, &clone.Diagonal, &clone.scale, &clone.x} {
		*values = slices.Clone(*values)
	}
	return &clone
}

// Repivot returns a replay of new factors of a, under the analysis and threshold that made r's.
func (r *Replay[T]) Repivot(c *call.Call, a *csr.Matrix[T]) (*Replay[T], error) {
	f, err := Factor(c, r.Analysis, a, r.firstThreshold)
	if err != nil {
		return nil, err
	}
	return NewReplay(c, f)
}

// Refactor overwrites the factors with those of new values. If the pivots no longer
// serve, or a value is not finite, it reports false and they are spoiled until a call succeeds.
func (r *Replay[T]) Refactor(c *call.Call, values []T) (ok bool, err error) {
	if !scaleRows(r.scale, &r.Pattern, r.RowOrder, values) {
		return false, nil
	}
	clear(r.x)
	for k := uint(0); k < uint(len(r.x)); {
		if err := c.Err(); err != nil {
			return false, err
		}
		if k, ok = r.refactorSome(k, values); !ok {
			return false, nil
		}
	}
	return within(r.L.Val, r.maxMultiplier) && within(r.U.Val, r.maxGrowth) && within(r.Diagonal, r.maxGrowth), nil
}

// within reports whether no magnitude in v is past the limit. It overlooks NaN,
// which finite values give only after an entry far past any limit.
func within[T csr.Number](v []T, limit float64) bool {
	for tile := range slices.Chunk(v, call.PollWork) {
		if scalar.Real(micro.MaxAbs(tile)) > limit {
			return false
		}
	}
	return true
}

// refactorSome computes about 100 µs of columns from k on, and returns the next, unless a pivot is zero or NaN.
//
// The columns of a circuit's matrix hold two or three entries, so the loops
// here index without checks: setting those up would cost more than the arithmetic.
func (r *Replay[T]) refactorSome(k uint, values []T) (next uint, ok bool) {
	x := r.x
	for work := uint(0); k < uint(len(x)) && work < call.PollWork; k++ {
		at, end := span(r.entries.Ptr, k)
		to, top := span(r.U.Ptr, k)
		for inside := at + index(r.above, k); at < inside; at, to = at+1, to+1 {
			*raw.At(r.U.Val, to) = *raw.At(values, uint(*raw.At(r.entries.Val, at))) * *raw.At(r.scale, index(r.entries.Idx, at))
		}
		for ; at < end; at++ {
			step := index(r.entries.Idx, at)
			*raw.At(x, step) = *raw.At(values, uint(*raw.At(r.entries.Val, at))) * *raw.At(r.scale, step)
		}
		if work++; to < top {
			work += r.substitute(k, to, top)
		}
		pivot := *raw.At(x, k)
		if *raw.At(r.Diagonal, k), *raw.At(x, k) = pivot, 0; pivot == 0 || pivot != pivot {
			return k, false
		}
		for at, end := span(r.L.Ptr, k); at < end; at++ {
			entry := raw.At(x, index(r.L.Idx, at))
			*raw.At(r.L.Val, at), *entry = *entry/pivot, 0
		}
	}
	return k, true
}

// substitute solves for the entries [to, top) of U, in column k, and returns the work done.
func (r *Replay[T]) substitute(k, to, top uint) (work uint) {
	x, idx, val := r.x, r.L.Idx, r.L.Val
	for ; to < top; to++ {
		j := index(r.U.Idx, to)
		lo, hi := span(r.L.Ptr, j)
		if work += hi - lo; hi-lo >= longColumn && *raw.At(r.leadsFour, j) && j+4 <= k {
			r.substituteFour(j, r.U.Val[to:to+4])
			to += 3
			continue
		}
		v := *raw.At(x, j)
		if *raw.At(r.U.Val, to), *raw.At(x, j) = v, 0; v != 0 {
			subtract(x, v, idx, val, lo, hi)
		}
	}
	return work
}

// substituteFour does the steps of the columns j to j+3 of L, and puts their entries of U in u.
func (r *Replay[T]) substituteFour(j uint, u []T) {
	x, ptr, val := r.x, r.L.Ptr[j:j+5], r.L.Val
	head, rows := x[j:j+4], r.L.Idx[ptr[3]:ptr[4]]
	l0, l1, l2, l3 := val[ptr[0]:], val[ptr[1]:], val[ptr[2]:], val[ptr[3]:][:len(rows)]
	u0 := head[0]
	u1 := head[1] - u0*l0[0]
	u2 := head[2] - u0*l0[1] - u1*l1[0]
	u3 := head[3] - u0*l0[2] - u1*l1[1] - u2*l2[0]
	u[0], u[1], u[2], u[3] = u0, u1, u2, u3
	head[0], head[1], head[2], head[3] = 0, 0, 0, 0
	l0, l1, l2 = l0[3:][:len(rows)], l1[2:][:len(rows)], l2[1:][:len(rows)]
	for at, i := range rows {
		*raw.At(x, uint(i)) -= u0*l0[at] + u1*l1[at] + (u2*l2[at] + u3*l3[at])
	}
}
