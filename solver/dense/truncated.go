package dense

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/dense/truncated"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// TruncatedSVD returns the k largest singular values of the m×n a, and their vectors: U is m×k and V
// is n×k. A repeated value appears as often as it occurs. It works in float64, by block Lanczos
// iteration, until each residual is under ε^¾ of its value (1.8e-12, or 6.4e-6 in float32) or down
// to rounding error, and then checks the residuals against a.
//
// That takes O(mnk) operations if the values fall quickly, and more if they are crowded. Where
// it would take longer than [SVD], as for a k over about a fifth of min(m, n), it turns to that.
func TruncatedSVD[T Float](p policy.Policy, a Matrix[T], k int) (f SVDFactors[T], err error) {
	const fn = "dense.TruncatedSVD"
	most := min(a.Rows, a.Cols)
	if err = a.valid(fn, "a"); err == nil && (k < 0 || k > most) {
		err = check.Invalid(fn, "k is %d, outside [0, %d]", k, most)
	}
	c, err := call.Begin(p, fn, err)
	if err != nil {
		return f, err
	}
	c.Team(a.Rows, a.Cols, 64, func(c *call.Call) {
		t := largestTriplets(c, finiteFloat64(c, "a", a.view()), k, scalar.Epsilon[T]())
		if c.Err() == nil {
			values := converted[T](c, linalg.Column(t.Values))
			requireNoOverflow(c, values)
			f = SVDFactors[T]{U: matrixOf(converted[T](c, t.Ut.T())), Values: values.Data, V: matrixOf(converted[T](c, t.Vt.T()))}
		}
	})
	return result(c, f)
}

func largestTriplets(c *call.Call, a linalg.View[float64], k int, epsilon float64) truncated.Triplets {
	const width, moderate = 8, 0x1p400
	largest, scale := 0.0, 1.0
	for i := 0; i < a.Rows && c.Spend(a.Cols) == nil; i++ {
		largest = max(largest, micro.MaxAbs(a.Row(i)))
	}
	if largest > moderate || largest < 1/moderate {
		a = linalg.Clone(c, a)
		scale = linalg.Normalize(c, linalg.Full, a)
	}
	operator := truncated.Operator{Rows: a.Rows, Cols: a.Cols, Cost: float64(a.Rows) * float64(a.Cols), Width: width,
		Apply: func(c *call.Call, y, x linalg.View[float64], transposed bool) {
			if transposed {
				linalg.Mul(c, y, 1, a.T(), x, 0)
			} else {
				linalg.Mul(c, y, 1, a, x, 0)
			}
		}}
	limits := truncated.Limits{Tolerance: truncated.DefaultTolerance(epsilon), Restarts: math.MaxInt, Products: min(a.Rows, a.Cols)}
	t, ok := truncated.SVD(c, operator, k, limits)
	if !ok && c.Err() == nil {
		t = operator.Whole(c, k)
	}
	micro.Divide(t.Values, scale)
	return t
}
