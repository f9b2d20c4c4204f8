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
	y := loan.Data[:len(f.RowOrder)]
	scale := f.scale[:len(y)]
	for k, i := range f.RowOrder {
		y[k] = b[i] * scale[k]
	}
	// Blocks of one column need nothing from L, so a run of them shares the pass over U with the block that follows it.
	for block, end := len(f.Bounds)-2, uint(len(y)); block >= 0; {
		start := uint(f.Bounds[block])
		for k := start; k+1 < end; k = f.forward(y, k, end-1) {
			if err := c.Spend(f.L.Ptr[end] - f.L.Ptr[k]); err != nil {
				return err
			}
		}
		for block--; block >= 0 && uint(f.Bounds[block])+1 == start; block-- {
			start--
		}
		for ; end > start; end = f.backward(y, start, end) {
			if err := c.Spend(f.U.Ptr[end] - f.U.Ptr[start]); err != nil {
				return err
			}
		}
	}
	for k, j := range f.ColOrder {
		x[j] = y[k]
	}
	return nil
}

// forward substitutes with L from column k towards end, for about 100 µs at most, and returns the next column.
func (f *Factors[T]) forward(y []T, k, end uint) uint {
	ptr, idx, val := f.L.Ptr, f.L.Idx, f.L.Val
	for lo, last := uint(ptr[k]), uint(ptr[k])+call.PollWork; k < end && lo < last; k++ {
		hi := uint(*raw.At(ptr, k+1))
		subtract(y, *raw.At(y, k), idx, val, lo, hi)
		lo = hi
	}
	return k
}

// backward is forward with U, from the column before end down towards start. It returns the last that it did.
func (f *Factors[T]) backward(y []T, start, end uint) uint {
	ptr, idx, val, diagonal := f.U.Ptr, f.U.Idx, f.U.Val, f.Diagonal
	for hi, last := ptr[end], ptr[end]-call.PollWork; end > start && hi > last; {
		end--
		v, lo := *raw.At(y, end) / *raw.At(diagonal, end), *raw.At(ptr, end)
		*raw.At(y, end) = v
		subtract(y, v, idx, val, uint(lo), uint(hi))
		hi = lo
	}
	return end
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
