package dense

import (
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// LeastSquares returns the shortest x that minimizes the norm of a*x - b. a may
// be tall, wide or rank-deficient. It costs one [QR], and memory in proportion to a.
// Dependent columns, or rows of very different weights, cost a [PivotedQR] as well.
//
// Where fewer than three digits are certain, x is refined with residuals in twice the
// precision. If that cannot reach three, x comes with [solver.ErrIllConditioned].
//
// A column is dropped only if the others span it to within rounding, whatever the
// units and the number of rows. [LeastSquaresMatrix] tells how many were kept. If some were
// dropped and others barely kept, as in a polynomial of high degree, rounding has chosen among many
// x that fit equally well: a*x is right, but the elements of x mean nothing by themselves.
func LeastSquares[T Number](p policy.Policy, a Matrix[T], b []T) ([]T, error) {
	x, _, err := leastSquares(p, "dense.LeastSquares", a, column(b), 0)
	return x.Data, err
}

// LeastSquaresMatrix is [LeastSquares] with a right-hand side in each column of
// b. It also returns the rank, for a tolerance as in [PivotedQR].
func LeastSquaresMatrix[T Number](p policy.Policy, a, b Matrix[T], tolerance float64) (x Matrix[T], rank int, err error) {
	return leastSquares(p, "dense.LeastSquaresMatrix", a, b, tolerance)
}

func leastSquares[T Number](p policy.Policy, fn string, a, b Matrix[T], tolerance float64) (Matrix[T], int, error) {
	var x linalg.View[T]
	var pivoted *PivotedQRFactors[T]
	var warning error
	err := call.Refusal(p, a.valid(fn, "a"), b.validShape(fn, "b", a.Rows, b.Cols), validTolerance(fn, tolerance), allocatable[T](fn, a.Cols, b.Cols))
	if p.IsGPU() {
		err = onGPU(p, fn, func(g card[T]) error { x, pivoted, warning = g.fit(a, b, tolerance); return nil }, err)
	} else if c, failure := call.Begin(p, fn, err); failure != nil {
		err = failure
	} else {
		x, pivoted, warning = fit(c, a, b, tolerance)
		err = c.Err()
	}
	switch {
	case err != nil:
		return Matrix[T]{}, 0, err
	case pivoted == nil:
		return matrixOf(x), min(a.Rows, a.Cols), nil
	default:
		return matrixOf(x), pivoted.rank, warning
	}
}

// fit solves a valid least-squares problem. The pivoted factors are nil if it needed none.
func fit[T Number](c *call.Call, a, b Matrix[T], tolerance float64) (x linalg.View[T], pivoted *PivotedQRFactors[T], warning error) {
	requireFinite(c, "a", a.view())
	requireFinite(c, "b", b.view())
	short, y := a, b
	for c.Err() == nil && isCompressible(short, y) {
		short, y = compress(c, short, y)
	}
	if tolerance == 0 {
		if x, accurate := fitUnpivoted(c, a, b, short, y); accurate {
			return x, nil, nil
		}
		short, y = a, b
	}
	if c.Err() != nil {
		return x, nil, nil
	}
	if pivoted = newPivotedQR(c, short.view(), tolerance); short.Rows < a.Rows && !pivoted.original.Empty() {
		pivoted, y = newPivotedQR(c, a.view(), tolerance), b // refinement needs the data as given
	}
	x, warning = pivoted.solve(c, y.view())
	return x, pivoted, warning
}

// fitUnpivoted solves the problem that compress has made from the original, by
// plain QR. That is accurate if the rank is full and no row outweighs another by much.
func fitUnpivoted[T Number](c *call.Call, original, originalB, a, b Matrix[T]) (x linalg.View[T], accurate bool) {
	// QR of a, or of the transpose of a wide a, leaves a square triangular problem.
	wide := Orientation(a.Cols > a.Rows)
	tall := a.conjugating(wide)
	f, n := blankQR(linalg.NewPadded[T](tall.Rows, tall.Cols)), tall.Cols
	linalg.Copy(c, f.a, tall)
	f.reduce(c)
	r := f.triangle(n).Upper()
	condition := triangleCondition(c, r.View, true)
	if c.Err() != nil || condition*longSumError*scalar.Epsilon[T]() >= 1 {
		return x, false
	}
	x = linalg.New[T](a.Cols, b.Cols)
	if y := x.RowRange(0, n); wide {
		linalg.Copy(c, y, b.view())
		linalg.Solve(c, r.H(), y)
		f.mulQ(c, x, AsIs)
	} else {
		linalg.Copy(c, y, f.project(c, b.view()))
		linalg.Solve(c, r, y)
	}
	if requireNoOverflow(c, x); c.Err() != nil {
		return x, false
	}

	sums := make([]T, n)
	normPass[T]{src: copyOf(linalg.Upper, r.View).view()}.run(c, sums)
	if !isFitAccurate(condition, bool(wide), sums, func(sizes []T) { envelope(sizes, x, sums) },
		func(weights []T) float64 { return rowSpread(c, original.oriented(wide), weights) }) {
		return x, false
	}
	return x, bool(wide) || fitMetric(sums, b.view()).settlesFit(c, x, condition, func(step linalg.View[T]) {
		linalg.Copy(c, step, inRange(c, residual(c, originalB.view(), linalg.View[T]{}, original.view(), x), original.view(), nil, r))
		linalg.Solve(c, r, step)
	})
}

// settlesFit refines x if it must, and reports whether it can then be trusted. A residual is amplified by the square of the condition number.
func (m metric[T]) settlesFit(c *call.Call, x linalg.View[T], condition float64, correction func(step linalg.View[T])) bool {
	if !m.distrusts(x, condition*condition) {
		return true
	}
	left, _ := m.converge(c, x, correction)
	return left <= trusted
}

// isFitAccurate judges a fit by plain QR, from the condition number and the column sums of R, the [envelope] of the
// solution and the [rowSpread] of the matrix. The errors follow the column that adds most to the fit, and the heaviest row.
func isFitAccurate[T Number](condition float64, wide bool, sums []T, envelope func(sizes []T), rowSpread func(weights []T) float64) bool {
	shares := slices.Repeat([]T{1}, len(sums))
	if !wide {
		envelope(shares)
		micro.ScaleEach(shares, sums)
	}
	for j := range shares {
		shares[j] = scalar.FromFloat[T](max(scalar.Real(shares[j]), scalar.Epsilon[T]()))
	}
	if condition*linalg.Spread(shares) <= harmlessSpread && !wide {
		return true
	}
	micro.DivideEach(shares, sums)
	return rowSpread(shares) <= harmlessSpread
}

// harmlessSpread is a ratio of scales that costs too few digits to call for a slower method.
const harmlessSpread = 1 << 10

// rowSpread returns the [linalg.Spread] of the rows of a, as they are measured with the given weight for each column.
func rowSpread[T Number](c *call.Call, a linalg.View[T], weights []T) float64 {
	sizes := make([]float64, a.Rows)
	linalg.EachBand(c, a, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			size := 0.0
			for j, weight := range weights {
				size += scalar.Abs1(a.Data[i*a.RowStride+j*a.ColStride]) * scalar.Real(weight)
			}
			sizes[i] = size
		}
	})
	return linalg.Spread(sizes)
}

// blockRows returns the height of a block of a and b that stays in cache, or is as low as is worth it.
func blockRows[T Number](a, b Matrix[T]) int { return max(8*a.Cols, 1<<13/(a.Cols+b.Cols)) }

func isCompressible[T Number](a, b Matrix[T]) bool {
	const widest = 256
	return a.Cols > 0 && a.Cols <= widest && b.Cols <= widest && a.Rows >= 2*blockRows(a, b)
}

// compress returns a problem with the same solutions and an eighth of the rows or
// fewer: the R and Qᴴ*b of each block of rows (Demmel, Grigori, Hoemmen and Langou, 2012).
func compress[T Number](c *call.Call, a, b Matrix[T]) (r, y Matrix[T]) {
	n, height := a.Cols, blockRows(a, b)
	blocks := a.Rows / height
	r, y = New[T](blocks*n, n, nil), New[T](blocks*n, b.Cols, nil)
	quiet := c.Quiet()
	quiet.Each(blocks, 1, func(c *call.Call, k, _ int) {
		lo, hi := k*height, (k+1)*height
		if k == blocks-1 {
			hi = a.Rows
		}
		space, loan := linalg.Temp[T](c, n+b.Cols+1, hi-lo)
		defer loan.Return()
		both, tau := space.RowRange(0, n+b.Cols).T(), space.Row(n + b.Cols)[:n]
		linalg.Copy(c, both.ColRange(0, n), a.view().RowRange(lo, hi))
		linalg.Copy(c, both.From(0, n), b.view().RowRange(lo, hi))
		factor.QR(c, both, tau)
		linalg.CopyPart(linalg.Upper, r.view().RowRange(k*n, (k+1)*n), both.Sub(0, 0, n, n))
		linalg.Copy(c, y.view().RowRange(k*n, (k+1)*n), both.Sub(0, n, n, b.Cols))
	})
	c.Fail(quiet.Err())
	return r, y
}
