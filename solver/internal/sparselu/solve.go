package sparselu

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/csr"
)

// Solve sets x to the solution of A·x = b. x may be b.
func (f *Factors[T]) Solve(p policy.Policy, x, b []T) error {
	loan := policy.Borrow[T](p, len(b))
	defer loan.Return()
	y := loan.Data
	stepOf, scale := f.stepOf, f.scale
	for slot, i := range f.rowInSlot {
		y[stepOf[slot]] = b[i] * scale[slot]
	}
	poll := csr.NewPoller(p)
	for block := len(f.Bounds) - 1; block > 0; block-- {
		start, end := uint(f.Bounds[block-1]), uint(f.Bounds[block])
		for k := start; k+1 < end; k++ {
			lo, hi := span(f.L.Ptr, k)
			subtract(y, y[k], &f.L, lo, hi)
			if err := poll.Spend(int(hi - lo)); err != nil {
				return err
			}
		}
		for k := end; k > start; {
			k--
			v := y[k] / f.Diagonal[k]
			y[k] = v
			if lo, hi := span(f.Above.Ptr, k); lo < hi {
				subtract(y, v, &f.Above, lo, hi)
			}
			if lo, hi := span(f.U.Ptr, k); lo < hi {
				subtract(y, v, &f.U, lo, hi)
				if err := poll.Spend(int(hi - lo)); err != nil {
					return err
				}
			}
		}
	}
	for k, j := range f.ColOrder {
		x[j] = y[k]
	}
	return nil
}

// SolveTransposed sets x to the solution of Aᵀ·x = b. x may be b.
func (f *Factors[T]) SolveTransposed(p policy.Policy, x, b []T) error {
	loan := policy.Borrow[T](p, len(b))
	defer loan.Return()
	y := loan.Data
	for k, j := range f.ColOrder {
		y[k] = b[j]
	}
	poll := csr.NewPoller(p)
	for block, end := range f.Bounds[1:] {
		start := int(f.Bounds[block])
		for k := start; k < int(end); k++ {
			y[k] = (y[k] - csr.Dot(&f.Above, k, y) - csr.Dot(&f.U, k, y)) / f.Diagonal[k]
			if err := poll.Spend(len(f.U.Row(k))); err != nil {
				return err
			}
		}
		for k := int(end) - 2; k >= start; k-- {
			y[k] -= csr.Dot(&f.L, k, y)
			if err := poll.Spend(len(f.L.Row(k))); err != nil {
				return err
			}
		}
	}
	for slot, i := range f.rowInSlot {
		x[i] = y[f.stepOf[slot]] * f.scale[slot]
	}
	return nil
}
