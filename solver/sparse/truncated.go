package sparse

import (
	"cmp"
	"fmt"
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/truncated"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// SVDOptions adjusts [TruncatedSVD]. The zero value gives the defaults.
type SVDOptions struct {
	// Tolerance is the residual of each triplet, relative to its value.
	// With zero it is ε^¾: 1.8e-12, or 6.4e-6 in float32.
	Tolerance float64
	// MaxIterations limits the restarts, with zero to 2000. Each follows about k+30 products with A and Aᵀ.
	MaxIterations int
	// MemoryLimit is the most bytes that the vectors may take, as in [Options].
	MemoryLimit int64

	_ struct{}
}

func (o SVDOptions) valid(fn string) error {
	if !(o.Tolerance >= 0 && o.Tolerance < 1) {
		return check.Invalid(fn, "Tolerance is %v, outside [0, 1)", o.Tolerance)
	}
	return check.First(check.NotNegative(fn, "MaxIterations", o.MaxIterations), Options{MemoryLimit: o.MemoryLimit}.valid(fn))
}

// TruncatedSVD returns the k largest singular values of the m×n a, and their vectors: U is m×k
// and V is n×k. A repeated value appears as often as it occurs.
//
// It runs block Lanczos iteration in float64, with no factorization, on a copy of a and of its transpose
// and about 4k+64 vectors of each length. If k is over about a fifth of min(m, n) it takes the dense SVD.
// The residuals of the result are checked against a. Crowded values take the most
// iterations. The errors are [ErrMemoryLimit], solver.ErrNotFinite and solver.ErrNoConvergence.
func TruncatedSVD[T Float](p policy.Policy, a *CSR[T], k int, o SVDOptions) (f dense.SVDFactors[T], err error) {
	const fn = "sparse.TruncatedSVD"
	c, err := csr.BeginFinite(p, fn, a.open(), o.valid(fn))
	if err != nil {
		return f, err
	}
	t, err := largestTriplets(c, csr.Convert[float64](a.open()), k, o, scalar.Epsilon[T]())
	if err != nil {
		return f, err
	}
	rounded := func(v linalg.View[float64]) dense.Matrix[T] {
		m := linalg.New[T](v.Rows, v.Cols)
		linalg.EachBand(c, m, func(lo, hi int) { linalg.Convert(m.RowRange(lo, hi), v.RowRange(lo, hi)) })
		return dense.New(m.Rows, m.Cols, m.Data)
	}
	values, u, v := rounded(linalg.Column(t.Values)).Data, rounded(t.Ut.T()), rounded(t.Vt.T())
	if k > 0 && !scalar.IsFinite(values[0]) {
		c.Fail(fmt.Errorf("%s: %w: a singular value overflows", fn, solver.ErrNotFinite))
	}
	if err := c.Err(); err != nil {
		return f, err
	}
	return dense.SVDFactors[T]{U: u, Values: values, V: v}, nil
}

func largestTriplets(c *call.Call, a *csr.Matrix[float64], k int, o SVDOptions, epsilon float64) (t truncated.Triplets, err error) {
	const width = 4
	if most := min(a.Rows, a.Cols); k < 0 || k > most {
		return t, check.Invalid(c.Name(), "k is %d, outside [0, %d]", k, most)
	}
	operator := truncated.Operator{Rows: a.Rows, Cols: a.Cols, Cost: float64(len(a.Val)) * call.ElementWork, Width: width}
	c.SetMemoryLimit(o.MemoryLimit)
	if err := c.Afford(operator.Bytes(k)); err != nil {
		return t, err
	}
	scale, scaled := scalar.UnitScale(csr.MaxAbs(a.Val)), csr.Matrix[float64]{Pattern: a.Pattern, Val: make([]float64, len(a.Val))}
	c.Split(len(a.Val), call.PollWork, call.ElementWork, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			scaled.Val[i] = scale * a.Val[i]
		}
	})
	turned, err := csr.TransposeWithin(c, &scaled)
	if err != nil {
		return t, err
	}
	sides := map[bool]*CSR[float64]{false: seal(scaled), true: seal(turned)}
	operator.Apply = func(c *call.Call, y, x linalg.View[float64], transposed bool) {
		c.Fail(MulDense(c.Policy(), dense.New(y.Rows, y.Cols, y.Data), sides[transposed], dense.New(x.Rows, x.Cols, x.Data)))
	}
	limits := truncated.Limits{Tolerance: cmp.Or(o.Tolerance, truncated.DefaultTolerance(epsilon)), Restarts: cmp.Or(o.MaxIterations, 2000), Products: math.MaxInt}
	t, ok := truncated.SVD(c, operator, k, limits)
	if !ok {
		c.Fail(fmt.Errorf("%s: %w: raise MaxIterations or Tolerance", c.Name(), solver.ErrNoConvergence))
	}
	for i := range t.Values {
		t.Values[i] /= scale
	}
	return t, c.Err()
}
