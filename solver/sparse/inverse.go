package sparse

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// An inverse applies A⁺ through factors. It is what the three factorizations have in common.
type inverse[T Float] struct {
	rows, cols        int // of A
	solve, transposed csr.SolveFunc[T]
	stats             Stats

	// The scaled matrix is A with its rows and columns divided by these, where nil means ones.
	rowSize, colSize []T
	scaledNorm       float64 // its 1-norm
}

func (f *inverse[T]) solveNew(fn string, p policy.Policy, b []T) ([]T, error) {
	x := make([]T, f.cols)
	if err := f.solveInto(fn, p, x, b, f.solve); err != nil {
		return nil, err
	}
	return x, nil
}

// solveInto is a whole call of solve, which is f.solve, or f.transposed if A is square.
func (f *inverse[T]) solveInto(fn string, p policy.Policy, x, b []T, solve csr.SolveFunc[T]) error {
	c, err := call.Begin(p, fn, csr.ValidVectors(fn, x, f.cols, b, f.rows))
	if err != nil {
		return err
	}
	return csr.Solve(c, x, b, solve)
}

// measure sets the scaling, and with it the norm.
func (f *inverse[T]) measure(c *call.Call, a *csr.Matrix[T], rowSize, colSize []T) {
	loan := call.Borrow[float64](c, a.Cols)
	defer loan.Return()
	sums, values, at := loan.Data, a.Val[:len(a.Idx)], 0
	clear(sums)
	if rowSize == nil {
		for at, j := range a.Idx {
			sums[j] += csr.Abs(values[at])
		}
	}
	for i, size := range rowSize {
		for scale, end := 1/float64(size), a.Ptr[i+1]; at < end; at++ {
			sums[a.Idx[at]] += scale * csr.Abs(values[at])
		}
	}
	for j, size := range colSize {
		sums[j] /= float64(size)
	}
	f.rowSize, f.colSize, f.scaledNorm = rowSize, colSize, csr.MaxAbs(sums)
}

// publicCondition is a whole call of condition.
func (f *inverse[T]) publicCondition(p policy.Policy) (float64, error) {
	c, err := call.Begin(p, "sparse.Condition")
	if err != nil {
		return 1, err
	}
	return f.condition(c)
}

// condition estimates the scaled matrix's condition number in the 1-norm. It is +Inf if a solve overflows.
func (f *inverse[T]) condition(c *call.Call) (float64, error) {
	if f.stats.Rank == 0 {
		return 1, nil
	}
	norm := linalg.EstimateNorm(c, f.cols, f.rows, 1, func(x, b []T, transposed bool) {
		if transposed {
			c.Fail(scaledSolve(c, f.transposed, x, f.rowSize, b, f.colSize))
		} else {
			c.Fail(scaledSolve(c, f.solve, x, f.colSize, b, f.rowSize))
		}
	})
	if err := c.Err(); err != nil {
		return 0, err
	}
	return max(norm*f.scaledNorm, 1), nil
}

// scaledSolve sets x = diag(xSize)·solve(diag(bSize)·b), and spoils b.
func scaledSolve[T Float](c *call.Call, solve csr.SolveFunc[T], x, xSize, b, bSize []T) error {
	for i, size := range bSize {
		b[i] *= size
	}
	err := solve(*c, x, b)
	for j, size := range xSize {
		x[j] *= size
	}
	return err
}
