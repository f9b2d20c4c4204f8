package sparselu

import (
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/csr"
)

// Solve sets x to the solution of A·x = b. x may be b.
func (f *Factors[T]) Solve(p policy.Policy, x, b []T) error {
	loan := policy.Borrow[T](p, len(b))
	defer loan.Return()
	y := loan.Data
	for slot, i := range f.rowInSlot {
		y[f.stepOf[slot]] = b[i] * f.scale[slot]
	}
	poll := csr.NewPoller(p)
	for block, end := range slices.Backward(f.Bounds[1:]) {
		start := int(f.Bounds[block])
		for k := start; k < int(end)-1; k++ {
			if err := poll.Spend(subtractColumn(y, &f.L, k)); err != nil {
				return err
			}
		}
		for k := int(end) - 1; k >= start; k-- {
			y[k] /= f.Diagonal[k]
			if err := poll.Spend(subtractColumn(y, &f.U, k) + subtractColumn(y, &f.Above, k)); err != nil {
				return err
			}
		}
	}
	for k, j := range f.ColOrder {
		x[j] = y[k]
	}
	return nil
}

func subtractColumn[T csr.Float](y []T, m *csr.Matrix[T], k int) (work int) {
	lo, hi := m.Ptr[k], m.Ptr[k+1]
	if lo < hi {
		subtract(y, y[k], m.Idx[lo:hi], m.Val[lo:hi])
	}
	return hi - lo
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
