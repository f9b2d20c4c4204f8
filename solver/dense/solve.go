package dense

import (
	"errors"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Solve returns x, where a*x = b for a square a, at the cost of one [LU].
//
// It scales the rows, or if that is not enough starts again from scaled columns,
// and checks its work. A zero pivot gives [solver.ErrSingular]. If the estimated
// condition number after scaling reaches 1/ε (4.5e15, or 8.4e6 in float32), no digit
// can be trusted, and x comes with [solver.ErrIllConditioned]. In the rare case that
// elimination is unstable, it solves again by QR. With mixed units it refines x. Where
// fewer than three digits are certain, it refines with residuals in twice the precision,
// at O(n²) a step, and gives that error too if it cannot reach three.
func Solve[T Number](p policy.Policy, a Matrix[T], b []T) ([]T, error) {
	x, err := solveSquare(p, "dense.Solve", a, column(b))
	return x.Data, err
}

// SolveMatrix is [Solve] with a right-hand side in each column of b.
func SolveMatrix[T Number](p policy.Policy, a, b Matrix[T]) (Matrix[T], error) {
	return solveSquare(p, "dense.SolveMatrix", a, b)
}

func solveSquare[T Number](p policy.Policy, fn string, a, b Matrix[T]) (Matrix[T], error) {
	refusal := call.Refusal(p, a.validSquare(fn, "a"), b.validShape(fn, "b", a.Rows, b.Cols))
	if p.IsGPU() {
		return resultOnGPU(p, fn, func(g card[T]) (linalg.View[T], error) { return g.solveScaled(a, b) }, refusal)
	}
	c, err := call.Begin(p, fn, refusal)
	if err != nil {
		return Matrix[T]{}, err
	}
	return solveScaled(*c, a, b)
}

// solveScaled is [SolveMatrix] for valid arguments.
func solveScaled[T Number](own call.Call, a, b Matrix[T]) (Matrix[T], error) {
	x, err := solveByRows(own, a, b, nil, 1)
	if !isDegenerate(err) {
		return x, err
	}
	largest := make([]T, a.Cols)
	for i := range a.Rows {
		micro.RaiseTo(largest, 1, a.Row(i))
	}
	return solveInOtherUnits(own, x, err, largest, func(scales []T, margin float64) (Matrix[T], error) {
		balanced := copyOf(linalg.Full, a.view())
		for i := range a.Rows {
			micro.ScaleEach(balanced.Row(i), scales)
		}
		return solveByRows(own, balanced, b, scales, margin)
	})
}

func isDegenerate(err error) bool {
	return errors.Is(err, solver.ErrSingular) || errors.Is(err, solver.ErrIllConditioned)
}

// solveInOtherUnits scales the columns of a system that gave x and a refusal, since one in
// large units decides the scales of its rows, and can swamp the others. largest has the
// largest magnitude in each column. solve multiplies the condition number by margin.
func solveInOtherUnits[T Number](own call.Call, x Matrix[T], refusal error, largest []T,
	solve func(scales []T, margin float64) (Matrix[T], error),
) (Matrix[T], error) {
	const alike, wideMargin = 256, 256
	c, scales := &own, make([]T, len(largest))
	unscaled := func(y Matrix[T], err error) (Matrix[T], error) {
		c.Fail(err)
		for i := range y.Rows {
			micro.Scale(y.Row(i), scales[i])
		}
		requireNoOverflow(c, y.view())
		return result(c, y)
	}
	if !slices.Contains(largest, 0) && linalg.Spread(largest) > alike {
		for j, size := range largest {
			scales[j] = scalar.UnitScale(size)
		}
		if y, err := solve(scales, 1); !isDegenerate(err) {
			return unscaled(y, err)
		}
	}

	// If the rows have mixed units too, only the solution shows those of the columns
	// (Skeel, 1979). It may be mere error, so the new one must bear it out.
	sizes := rowSizes(x)
	if linalg.Spread(sizes) <= alike {
		return x, refusal
	}
	for j, size := range sizes {
		scales[j] = 1 / scalar.UnitScale(size)
	}
	if y, err := solve(scales, wideMargin); err == nil && linalg.Spread(rowSizes(y)) <= 4 {
		return unscaled(y, nil)
	}
	return solution(c, x.view(), refusal)
}

// rowSizes returns the largest magnitude in each row of x.
func rowSizes[T Number](x Matrix[T]) []T {
	sizes := make([]T, x.Rows)
	for i := range sizes {
		sizes[i] = micro.MaxAbs(x.Row(i))
	}
	return sizes
}

// solveByRows solves a valid system with its rows scaled. Its failure does not stay in the caller's call.
// units, if not nil, is what the columns of a have been multiplied by.
func solveByRows[T Number](own call.Call, a, b Matrix[T], units []T, margin float64) (Matrix[T], error) {
	c, n := &own, a.Rows
	work, loan := linalg.Temp[T](c, n, n)
	defer loan.Return()
	s := system[T]{a.view(), make([]T, n), make([]T, n)}
	requireFinite(c, "b", b.view())
	if s.scaleInto(c, work); c.Err() != nil {
		return Matrix[T]{}, c.Err()
	}

	x, elimination := linalg.New[T](n, b.Cols), lu[T]{work, make([]int, n)}
	solve := func(c *call.Call, x linalg.View[T], transposed bool) { c.Fail(elimination.solve(*c, x, transposed)) }
	attempt := *c
	elimination.eliminate(&attempt)
	overflowed := errors.Is(attempt.Err(), errOverflow)
	if !overflowed {
		if c.Fail(attempt.Err()); c.Err() != nil {
			return Matrix[T]{}, c.Err()
		}
		s.scaleRows(c, x, b.view())
		solve(c, x, false)
	}
	if overflowed || !s.satisfiedBy(c, x, b.view()) {
		s.scaleInto(c, work)
		solve = solverByQR(c, work)
		s.scaleRows(c, x, b.view())
		solve(c, x, false)
	}
	m := metric[T]{weights: s.columnSums, units: units, mixed: hasMixedUnits(s.rowScales, s.columnSums)}
	warning := m.improve(c, x, margin*scaledCondition(c, s.columnSums, solve), func(r linalg.View[T], precisely bool) {
		if linalg.Copy(c, r, b.view()); precisely {
			linalg.SubtractPrecisely(c, r, linalg.View[T]{}, s.a, x)
		} else {
			linalg.Mul(c, r, -1, s.a, x, 1)
		}
		s.scaleRows(c, r, r)
		solve(c, r, false)
	})
	requireNoOverflow(c, x)
	return solution(c, x, warning)
}

// A solveFunc overwrites x with the solution of a system, or of its conjugate transpose.
type solveFunc[T Number] func(c *call.Call, x linalg.View[T], transposed bool)

func solverByQR[T Number](c *call.Call, a linalg.View[T]) solveFunc[T] {
	tau := make([]T, a.Rows)
	factor.QR(c, a, tau)
	return func(c *call.Call, x linalg.View[T], transposed bool) {
		if transposed {
			linalg.Solve(c, a.Upper().H(), x)
			factor.ApplyQ(c, a, tau, false, x)
		} else {
			solveQR(c, a, tau, x)
		}
	}
}

// A system is a square matrix with its rows scaled by powers of two. Scaling the
// columns would change no digit of a solution, so it is done only in the estimates.
type system[T Number] struct {
	a          linalg.View[T] // as given
	rowScales  []T
	columnSums []T // of the magnitudes, with the rows scaled
}

func (s system[T]) scaleInto(c *call.Call, dst linalg.View[T]) {
	normPass[T]{src: s.a, dst: dst, rowScales: s.rowScales}.run(c, s.columnSums)
	if !allFinite(s.columnSums) {
		failIfNotFinite(c, "a", linalg.Full, s.a)
	}
}

func (s system[T]) scaleRows(c *call.Call, dst, b linalg.View[T]) {
	linalg.Copy(c, dst, b)
	for i, scale := range s.rowScales {
		micro.Scale(dst.Row(i), scale)
	}
}

// satisfiedBy reports whether each column of x has the residual of a stable method.
func (s system[T]) satisfiedBy(c *call.Call, x, b linalg.View[T]) bool {
	r := copyOf(linalg.Full, b).view()
	linalg.Mul(c, r, -1, s.a, x, 1)
	residuals, sizes := make([]float64, x.Cols), make([]float64, x.Cols)
	for i := range x.Rows {
		for j := range x.Cols {
			residuals[j] += scalar.Abs1(r.At(i, j) * s.rowScales[i])
			sizes[j] += scalar.Abs1(x.At(i, j)) * scalar.Real(s.columnSums[i])
		}
	}
	return areStable[T](x.Rows, residuals, sizes)
}

// areStable reports whether each residual of a system of order n is within the rounding errors of terms of its size.
func areStable[T Number](n int, residuals, sizes []float64) bool {
	for j, residual := range residuals {
		if !scalar.IsFinite(residual) || residual > float64(n+noise)*scalar.Epsilon[T]()*sizes[j] {
			return false
		}
	}
	return true
}

// scaledCondition estimates the condition number of a matrix with the given sums of
// magnitudes, as it would be with every column scaled to a norm of 1.
func scaledCondition[T Number](c *call.Call, columnSums []T, solve solveFunc[T]) float64 {
	return condition(c, len(columnSums), 1, func(x []T, transposed bool) {
		if transposed {
			micro.ScaleEach(x, columnSums)
		}
		if solve(c, linalg.Column(x), transposed); !transposed {
			micro.ScaleEach(x, columnSums)
		}
	})
}
