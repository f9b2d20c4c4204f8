package sparselu

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Solve sets x to the solution of A·x = b. x may be b.
func (f *Factors[T]) Solve(c call.Call, x, b []T) error {
	loan := call.Borrow[T](&c, len(b))
	defer loan.Return()
	y, scale := loan.Data, f.scale
	for k, i := range f.RowOrder {
		y[k] = b[i] * scale[k]
	}
	for block := uint(len(f.Bounds)) - 1; block > 0; block-- {
		start, end := index(f.Bounds, block-1), index(f.Bounds, block)
		for k := start; k+1 < end; k++ {
			lo, hi := span(f.L.Ptr, k)
			subtract(y, *raw.At(y, k), f.L.Idx, f.L.Val, lo, hi)
			if err := c.Spend(int(hi - lo)); err != nil {
				return err
			}
		}
		for k := end; k > start; {
			k--
			v := *raw.At(y, k) / *raw.At(f.Diagonal, k)
			x[index(f.ColOrder, k)] = v
			if lo, hi := span(f.U.Ptr, k); lo < hi {
				subtract(y, v, f.U.Idx, f.U.Val, lo, hi)
				if err := c.Spend(int(hi - lo)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// SolveTransposed sets x to the solution of Aᵀ·x = b. x may be b.
func (f *Factors[T]) SolveTransposed(c call.Call, x, b []T) error {
	loan := call.Borrow[T](&c, len(b))
	defer loan.Return()
	y := loan.Data
	for k, j := range f.ColOrder {
		y[k] = b[j]
	}
	for block, end := range f.Bounds[1:] {
		start := int(f.Bounds[block])
		for k := start; k < int(end); k++ {
			y[k] = (y[k] - csr.Dot(&f.U, k, y)) / f.Diagonal[k]
			if err := c.Spend(len(f.U.Row(k))); err != nil {
				return err
			}
		}
		for k := int(end) - 2; k >= start; k-- {
			y[k] -= csr.Dot(&f.L, k, y)
			if err := c.Spend(len(f.L.Row(k))); err != nil {
				return err
			}
		}
	}
	for k, i := range f.RowOrder {
		x[i] = y[k] * f.scale[k]
	}
	return nil
}
