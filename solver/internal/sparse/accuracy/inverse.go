// Package accuracy decides whether a solution from sparse factors can be trusted,
// in measures that do not depend on the units of a row or a column.
//
// The work is spent only where it is needed. New factors are screened, by
// diagonal dominance or one trial solve, and those that pass solve unchecked.
// For the others a [Guard] keeps the matrix and refines each solution. If the
// condition number is too large, which bad units alone can cause, each solution
// also gets an error bound of its own.
package accuracy

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// An Inverse applies the pseudoinverse of a matrix A through its factors.
type Inverse[T csr.Number] struct {
	Rows, Cols, Rank  int              // of A
	Solve, Transposed csr.SolveFunc[T] // the latter conjugates nothing

	// The scaled matrix is A with its rows and columns divided by these, which are real. Nil means ones.
	RowSize, ColSize []T
	Norm             float64 // its 1-norm

	RankFromRounding bool // whether columns were dropped as rounding error, and not by the caller's tolerance
}

// Conjugated returns the solver for the conjugate of the square matrix that solve inverts. For a Hermitian matrix, that is its transpose.
func Conjugated[T csr.Number](solve csr.SolveFunc[T]) csr.SolveFunc[T] {
	if !scalar.IsComplex[T]() {
		return solve
	}
	return func(c call.Call, x, b []T) error {
		copy(x, b)
		micro.Conjugate(x)
		defer micro.Conjugate(x)
		return solve(c, x, x)
	}
}

// invertible reports whether A is square and has full rank.
func (f *Inverse[T]) invertible() bool { return f.Rank == max(f.Rows, f.Cols) }

// ofTranspose returns the inverse of Aᵀ, given the sizes of A's rows and columns.
func (f *Inverse[T]) ofTranspose(rowSize, colSize []T) Inverse[T] {
	return Inverse[T]{
		Rows: f.Cols, Cols: f.Rows, Rank: f.Rank, Solve: f.Transposed, Transposed: f.Solve,
		RowSize: colSize, ColSize: rowSize, Norm: 1,
	}
}

// sizeAt returns an element of RowSize or ColSize.
func sizeAt[T csr.Number](sizes []T, i int) float64 {
	if sizes == nil {
		return 1
	}
	return scalar.Real(sizes[i])
}

// SetScaling sets the sizes of a's rows and columns, and with them the norm.
func (f *Inverse[T]) SetScaling(c *call.Call, a *csr.Matrix[T], rowSize, colSize []T) {
	loan := call.Borrow[float64](c, a.Cols)
	defer loan.Return()
	sums, values, at := loan.Data, a.Val[:len(a.Idx)], 0
	clear(sums)
	for i, end := range a.Ptr[1:] {
		for scale := 1 / sizeAt(rowSize, i); at < end; at++ {
			size := scalar.Abs1(values[at])
			if scalar.IsComplex[T]() {
				size = scalar.Abs(values[at])
			}
			sums[a.Idx[at]] += scale * size
		}
	}
	for j, size := range colSize {
		sums[j] /= scalar.Real(size)
	}
	f.RowSize, f.ColSize, f.Norm = rowSize, colSize, csr.MaxAbs(sums)
}

// ScaleRowsThenColumns sets the scaling under which the largest entry of each of
// a's rows is near 1, and then each column has a 1-norm of 1. It reuses the slices of an earlier call.
func (f *Inverse[T]) ScaleRowsThenColumns(a *csr.Matrix[T]) {
	if f.RowSize == nil {
		f.RowSize, f.ColSize = make([]T, a.Rows), make([]T, a.Cols)
	}
	clear(f.ColSize)
	idx, values, colSize, limit, at := a.Idx, a.Val, f.ColSize[:a.Cols], csr.MaxExponent[T](), uint(0)
	for i, end := range a.Ptr[1:] {
		scale := csr.ReciprocalWithin(csr.MaxAbs(values[at:end]), limit)
		f.RowSize[i] = scalar.FromFloat[T](1 / scale)
		for ; at < uint(end); at++ {
			v := *raw.At(values, at) * scalar.FromFloat[T](scale)
			size := math.Abs(scalar.Real(v))
			if scalar.IsComplex[T]() {
				size = scalar.Abs(v)
			}
			*raw.At(colSize, uint(*raw.At(idx, at))) += scalar.FromFloat[T](size)
		}
	}
	f.Norm = 1
}

// Condition estimates the scaled matrix's condition number in the 1-norm. It is +Inf if a solve overflows.
func (f *Inverse[T]) Condition(c *call.Call) (float64, error) {
	if f.Rank == 0 {
		return 1, nil
	}
	norm := linalg.EstimateNorm(c, f.Cols, f.Rows, 1, func(x, b []T, transposed bool) {
		if transposed {
			micro.Conjugate(b)
			c.Fail(scaledSolve(c, f.Transposed, x, f.RowSize, b, f.ColSize))
			micro.Conjugate(x)
		} else {
			c.Fail(scaledSolve(c, f.Solve, x, f.ColSize, b, f.RowSize))
		}
	})
	if err := c.Err(); err != nil {
		return 0, err
	}
	return max(norm*f.Norm, 1), nil
}

// conditionByRows is [Inverse.Condition] in the infinity norm, with a's rows scaled to make that least (Skeel 1979).
func (f *Inverse[T]) conditionByRows(c *call.Call, a *csr.Matrix[T]) (float64, error) {
	loan := call.Borrow[T](c, a.Rows)
	defer loan.Return()
	for i := range loan.Data {
		sum, values := 0.0, a.RowValues(i)
		for k, j := range a.Row(i) {
			sum += scalar.Abs(values[k]) / sizeAt(f.ColSize, int(j))
		}
		loan.Data[i] = scalar.FromFloat[T](sum)
	}
	transpose := f.ofTranspose(loan.Data, f.ColSize)
	return transpose.Condition(c)
}

// scaledSolve sets x = diag(xSize)·solve(diag(bSize)·b), and overwrites b.
func scaledSolve[T csr.Number](c *call.Call, solve csr.SolveFunc[T], x, xSize, b, bSize []T) error {
	micro.ScaleEach(b[:len(bSize)], bSize)
	err := solve(*c, x, b)
	micro.ScaleEach(x[:len(xSize)], xSize)
	return err
}

// scaledMax returns the largest magnitude in x, with each element times its size. It is NaN if an element is.
func scaledMax[T csr.Number](x, sizes []T) (largest float64) {
	for j, v := range x {
		largest = csr.Larger(largest, scalar.Abs1(v)*sizeAt(sizes, j))
	}
	return largest
}
