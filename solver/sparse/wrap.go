package sparse

import (
	"golang.org/x/exp/constraints"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Wrap returns the matrix whose row i has the entries offsets[i] to offsets[i+1]
// of indices and values. The offsets must rise from 0 to len(values), and each
// row's columns must rise strictly; [FromTriplets] takes any order.
//
// The matrix shares values with the caller, so later writes to them change it.
// The offsets and indices are copied as they are checked, in linear time.
func Wrap[T Number, I constraints.Integer](p policy.Policy, rows, cols int, offsets, indices []I, values []T) (*CSR[T], error) {
	const fn = "sparse.Wrap"
	if err := checkDims(fn, rows, cols); err != nil {
		return nil, err
	}
	return wrap(fn, p, rows, cols, offsets, indices, values)
}

// WrapCSC is [Wrap] for compressed columns: offsets has cols+1 elements, and indices holds rows.
func WrapCSC[T Number, I constraints.Integer](p policy.Policy, rows, cols int, offsets, indices []I, values []T) (*CSC[T], error) {
	const fn = "sparse.WrapCSC"
	if err := checkDims(fn, rows, cols); err != nil {
		return nil, err
	}
	t, err := wrap(fn, p, cols, rows, offsets, indices, values)
	if err != nil {
		return nil, err
	}
	return &CSC[T]{*t}, nil
}

func wrap[T Number, I constraints.Integer](fn string, p policy.Policy, lines, width int, offsets, indices []I, values []T) (*CSR[T], error) {
	c, err := call.Begin(p, fn, csr.Length(fn, "offsets", offsets, lines+1), check.SameLen(fn, "indices", indices, "values", values),
		call.OnHost(fn, "indices", indices), call.OnHost(fn, "values", values))
	if err != nil {
		return nil, err
	}
	if offsets[0] != 0 || uint64(offsets[lines]) != uint64(len(values)) {
		return nil, check.Invalid(fn, "offsets goes from %d to %d, but must go from 0 to len(values), %d", offsets[0], offsets[lines], len(values))
	}
	pattern := csr.Pattern{Rows: lines, Cols: width, Ptr: make([]int, lines+1), Idx: make([]int32, len(indices))}
	for i := range lines {
		if offsets[i+1] < offsets[i] {
			return nil, check.Invalid(fn, "offsets[%d] is %d, below the %d before it", i+1, offsets[i+1], offsets[i])
		}
		if err := c.Spend(0); err != nil {
			return nil, err
		}
		pattern.Ptr[i+1] = int(offsets[i+1])
	}
	err = jobs.Try(p, entryJob(fn, pathLength(&pattern)), func(lo, hi int) error {
		from, to := placeAt(&pattern, lo), placeAt(&pattern, hi)
		for i, k := from.row, from.entry; k < to.entry; i++ {
			for end := min(pattern.Ptr[i+1], to.entry); k < end; k++ {
				j := indices[k]
				if uint64(j) >= uint64(width) {
					return check.Invalid(fn, "indices[%d] is %d, outside [0, %d)", k, j, width)
				}
				if k > pattern.Ptr[i] && j <= indices[k-1] {
					return check.Invalid(fn, "indices[%d] is %d, not above the %d before it; FromTriplets takes any order", k, j, indices[k-1])
				}
				pattern.Idx[k] = int32(j)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return seal(csr.Matrix[T]{Pattern: pattern, Val: values}), nil
}
