package dense

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Rounding turns a little of the residual of a fit into the range of A, and the solution
// takes that times the square of the condition number (Golub and Wilkinson, 1966).

// residualMargin is how many rounding errors of a residual's largest element are allowed for.
const residualMargin = 8

// checkResiduals follows [accuracy.check] on a fit by QR, and returns ErrIllConditioned if a residual may have cost
// its solution every digit. lengths sets its argument to the sums of the magnitudes in the columns of R.
// solved returns the solutions, above the rest of Qᴴ*b.
func (a *accuracy[T]) checkResiduals(c *call.Call, r factored[T], lengths func([]T), solved func() linalg.View[T]) error {
	n := len(a.columnSums)
	if a.state.Load() == goodForFits || len(a.rowSums) == n || n == 0 || c.Err() != nil {
		return nil
	}
	weights := call.Borrow[T](c, n)
	defer weights.Return()
	if lengths(weights.Data); c.Err() != nil {
		return nil
	}
	bound := residualMargin * squaredCondition(c, r, weights.Data) * scalar.Epsilon[T]()
	if c.Err() != nil {
		return nil
	}
	if bound < 1 {
		a.state.CompareAndSwap(goodForAll, goodForFits)
		return nil
	}
	share := residualShare(c, solved(), weights.Data)
	if share == 0 || share*bound < 1 {
		return nil
	}
	return fmt.Errorf("%s: %w: with so large a residual the relative error may be %.2g", c.Name(), solver.ErrIllConditioned, share*bound)
}

// squaredCondition estimates the norm of (Rᴴ*R)⁻¹, once each column of R is divided by its length.
func squaredCondition[T Number](c *call.Call, r factored[T], lengths []T) float64 {
	n, root := len(lengths), scalar.FromFloat[T](math.Sqrt(scalar.Real(micro.MaxAbs(lengths))))
	return linalg.EstimateNorm(c, n, n, 1, func(y, x []T, _ bool) {
		copy(y, x)
		micro.ScaleEach(y, lengths)
		c.Fail(r.solve(*c, linalg.Column(y), true))
		micro.Scale(y, root) // which keeps the next solve in range
		c.Fail(r.solve(*c, linalg.Column(y), false))
		micro.ScaleEach(y, lengths)
		micro.Divide(y, root)
	})
}

// residualShare returns the largest ratio of a residual to its weighted solution, up to 1. A smaller
// solution, such as the last step of a Gauss-Newton iteration, is as good as zero and needs no digits.
func residualShare[T Number](c *call.Call, solved linalg.View[T], weights []T) (share float64) {
	for j := 0; j < solved.Cols && c.Spend(solved.Rows) == nil; j++ {
		var size, residual float64
		for i, weight := range weights {
			size = max(size, scalar.Abs1(solved.At(i, j))*scalar.Real(weight))
		}
		for i := len(weights); i < solved.Rows; i++ {
			residual = max(residual, scalar.Abs1(solved.At(i, j)))
		}
		if residual > 0 {
			share = max(share, residual/max(size, residual))
		}
	}
	return share
}
