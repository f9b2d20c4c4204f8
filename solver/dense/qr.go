package dense

import (
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// QRFactors holds A = Q*R, for an m×n A, an orthogonal or unitary Q and an upper triangular R.
// Q is kept as Householder reflectors, below R.
type QRFactors[T Number] struct {
	householder[T]
	dependent int // the first column that those before it span, or -1
	r         factored[T]
	accuracy  *accuracy[T]
	weighted  *PivotedQRFactors[T] // solves instead, if the rows differ too much in weight
}

// QR factors a, of any shape and rank, in 2mn² - 2n³/3 operations if it is tall.
// If some rows far outweigh the others, as penalties do, the plain factors cannot solve
// accurately. It then makes a [PivotedQR] as well, in memory of its own, to solve with.
func QR[T Number](p policy.Policy, a Matrix[T]) (*QRFactors[T], error) {
	return newQR(p, "dense.QR", a, false)
}

// QRInPlace is [QR], but overwrites a with R and the reflectors, which the result
// refers to. Its scratch is a few panels, unless it needs that PivotedQR.
func QRInPlace[T Number](p policy.Policy, a Matrix[T]) (*QRFactors[T], error) {
	return newQR(p, "dense.QRInPlace", a, true)
}

func newQR[T Number](p policy.Policy, fn string, a Matrix[T], inPlace bool) (*QRFactors[T], error) {
	if err := call.Refusal(p, a.valid(fn, "a")); err != nil {
		return nil, err
	}
	s := newPlacement(p, linalg.Full, a, inPlace)
	f := blankQR(s.host)
	f.place(s)
	if err := f.run(p, fn, a); err != nil {
		return nil, err
	}
	return f, nil
}

// run is a whole call that factors a valid a.
func (f *QRFactors[T]) run(p policy.Policy, fn string, a Matrix[T]) error {
	if p.IsGPU() {
		return f.outcome.Record(func() error { return onGPU(p, fn, func(g card[T]) error { f.factorOn(g, a); return nil }) })
	}
	return f.outcome.Run(p, fn, nil, func(c call.Call) error {
		if c.Fail(f.placement.claim(fn)); c.Err() == nil {
			f.factor(&c, a.view())
		}
		return c.Err()
	})
}

func blankQR[T Number](a linalg.View[T]) *QRFactors[T] {
	f := &QRFactors[T]{householder: householder[T]{a: a, tau: make([]T, min(a.Rows, a.Cols))}}
	f.accuracy = &accuracy[T]{rowSums: make([]T, a.Rows), columnSums: make([]T, a.Cols), orthogonal: true}
	f.r = f.reduced(substitution[T]{f.triangle(len(f.tau)).Upper()})
	return f
}

func (f *QRFactors[T]) reduced(r factored[T]) factored[T] {
	return orthogonallyReduced[T]{r, f.accuracy.rowSums, f.accuracy.columnSums}
}

// reduce factors the finite, row-major f.a.
func (f *QRFactors[T]) reduce(c *call.Call) {
	factor.QR(c, f.a, f.tau)
	requireNoOverflow(c, f.a.RowRange(0, len(f.tau)))
	requireNoOverflow(c, linalg.Column(f.tau))
}

// factor reduces a copy of a and looks for a dependent column.
func (f *QRFactors[T]) factor(c *call.Call, a linalg.View[T]) {
	rootNorm := f.accuracy.load(c, "a", linalg.Full, f.a, a)
	if f.weighted, f.dependent = nil, -1; c.Err() == nil && f.hasHeavyRows() {
		f.weigh(c, linalg.Clone(c, f.a))
		f.reduce(c)
		return
	}
	f.reduce(c)
	growth := f.errorGrowth()
	for k := 0; k < len(f.tau) && f.dependent < 0 && c.Err() == nil; k++ {
		pivot := f.a.At(k, k) / scalar.FromFloat[T](growth)
		if !isNoise(pivot, float64(k)*rootNorm*rootNorm) {
			continue
		}
		terms := 0.0
		for i := range k {
			terms += scalar.Abs1(f.a.At(i, k))
		}
		if isNoise(pivot, min(terms, math.MaxFloat64)) {
			f.dependent = k
		}
	}
}

// weigh factors a matrix with heavy rows by pivoted QR, which may keep it.
func (f *QRFactors[T]) weigh(c *call.Call, a linalg.View[T]) {
	quiet := c.Quiet()
	pivoted := newPivotedQR(&quiet, a, 0)
	if c.Fail(quiet.Err()); pivoted.rank == f.a.Cols {
		f.weighted = pivoted
	} else {
		f.dependent = pivoted.order[pivoted.rank]
	}
}

// errorGrowth is how the rounding error in R grows with the length of the columns, up to where sums go pairwise.
func (f *QRFactors[T]) errorGrowth() float64 {
	return min(1+float64(f.a.Rows-len(f.tau))/64, longSumError/noise)
}

// hasHeavyRows reports whether the weights of the rows could cost a solve a quarter of its
// digits. A few light rows do no harm in a tall matrix, where the others decide the solution.
func (f *QRFactors[T]) hasHeavyRows() bool {
	sums, limit := f.accuracy.rowSums, math.Pow(scalar.Epsilon[T](), -0.25)
	return f.a.Rows >= f.a.Cols && f.a.Cols > 1 && linalg.Spread(sums) > limit && (f.a.Rows < 2*f.a.Cols || dominance(sums) > limit)
}

// longSumError is the most rounding errors to expect in an inner product of any length.
const longSumError = 64

// orthogonallyReduced is the R of a QR factorization, as a check of accuracy sees it.
type orthogonallyReduced[T Number] struct {
	factored[T]
	rowSums, columnSums []T // of the matrix
}

// termSizes are all alike, because reflectors mix the rows. What heavy rows do to
// light ones is the fault of the method, and counts twice. Columns of different sizes
// get a wider margin, since the x that measures them may itself be mere error.
func (r orthogonallyReduced[T]) termSizes(c call.Call, sizes, x []T, _ bool) {
	const leastMargin, widestMargin = 4, 16
	r.factored.termSizes(c, sizes, x, false)
	size := micro.Norm(sizes) * scalar.FromFloat[T](max(leastMargin, min(linalg.Spread(r.columnSums), widestMargin), dominance(r.rowSums)/4))
	clear(sizes)
	micro.Shift(sizes, size)
}

// dominance returns about the ratio of the largest size to the geometric mean of those that are not zero.
func dominance[T Number](sizes []T) float64 {
	_, top := math.Frexp(scalar.Real(micro.MaxAbs(sizes)))
	var bits, count float64
	for _, size := range sizes {
		if _, exponent := math.Frexp(scalar.Real(size)); size != 0 {
			bits, count = bits+float64(top-exponent), count+1
		}
	}
	return min(math.Exp2(bits/max(count, 1)), 1/math.Sqrt(scalar.Epsilon[T]()))
}

// Refactor factors a new matrix of the same shape into the memory of f, and under
// policy.Seq allocates nothing but the PivotedQR that [QR] may need. It needs exclusive
// use of f. After it fails, solves give an error, and R is unspecified, until it succeeds.
//
// If f was made in place, a may be that same matrix with new values.
func (f *QRFactors[T]) Refactor(p policy.Policy, a Matrix[T]) error {
	const fn = "dense.Refactor"
	if err := call.Refusal(p, f.initialized(fn), a.validShape(fn, "a", f.a.Rows, f.a.Cols), reusable(p, fn, a, f.placement.shared())); err != nil {
		return err
	}
	return f.run(p, fn, a)
}

// Solve returns the x that minimizes the norm of A*x - b, in 4mn operations. A
// column that others span, to within rounding, gives [solver.ErrSingular]. So does a
// wide A: for these, see [LeastSquares] and [PivotedQR]. It checks x as the Solve of
// [LUFactors] does, and allows for the residual, which the square of the condition number
// magnifies. Where that gives [solver.ErrIllConditioned], LeastSquares may succeed. Solves may run concurrently.
func (f *QRFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	x, err := f.solveCopy(p, "dense.Solve", column(b))
	return x.Data, err
}

// SolveMatrix is Solve with a right-hand side in each column of b.
func (f *QRFactors[T]) SolveMatrix(p policy.Policy, b Matrix[T]) (Matrix[T], error) {
	return f.solveCopy(p, "dense.SolveMatrix", b)
}

func (f *QRFactors[T]) solveCopy(p policy.Policy, fn string, b Matrix[T]) (Matrix[T], error) {
	if f.runsOn(p) {
		return f.solveOnGPU(p, fn, b, false)
	}
	return f.solveWith(p, fn, b, f.solve)
}

func (f *QRFactors[T]) initialized(fn string) error {
	if f.accuracy == nil {
		return check.Invalid(fn, "the factors are a zero value")
	}
	return nil
}

// SolveInPlace is SolveMatrix, but leaves the solution in the first n rows of b,
// and under policy.Seq allocates nothing, unless [QR] needed a PivotedQR. In each column,
// the other rows have the norm of the residual.
func (f *QRFactors[T]) SolveInPlace(p policy.Policy, b Matrix[T]) error {
	const fn = "dense.SolveInPlace"
	if f.runsOn(p) {
		_, err := f.solveOnGPU(p, fn, b, true)
		return err
	}
	c, err := f.begin(p, fn, f.writable(p, fn, b))
	if err != nil {
		return err
	}
	requireFinite(&c, "b", b.view())
	c.Fail(f.solveInPlace(&c, b.view()))
	return c.Err()
}

func (f *QRFactors[T]) requireFullRank(c *call.Call) {
	if f.dependent >= 0 && f.dependent < len(f.tau) {
		failAt(c, f.dependent, solver.ErrSingular)
	} else if f.a.Cols > f.a.Rows {
		failAt(c, f.a.Rows, solver.ErrSingular)
	}
}

func (f *QRFactors[T]) solveInPlace(c *call.Call, b linalg.View[T]) (warning error) {
	if f.requireFullRank(c); c.Err() != nil {
		return nil
	}
	if f.weighted != nil {
		x, warning := f.weighted.solve(c, b)
		f.weighted.mulQ(c, b, Transposed)
		linalg.Copy(c, b.RowRange(0, x.Rows), x)
		return warning
	}
	solveQR(c, f.a, f.tau, b)
	requireNoOverflow(c, b)
	if warning = f.accuracy.check(c, f.r, b.RowRange(0, f.a.Cols), false); warning != nil || b.Empty() {
		return warning
	}
	return f.accuracy.checkResiduals(c, f.r, func(sums []T) {
		clear(sums)
		for i := 0; i < len(sums) && c.Spend(len(sums)) == nil; i++ {
			micro.AddAbs(sums[i:], f.a.Row(i)[i:])
		}
	}, func() linalg.View[T] { return b })
}

func (f *QRFactors[T]) solve(c *call.Call, b linalg.View[T]) (x linalg.View[T], warning error) {
	y := linalg.Clone(c, b)
	warning = f.solveInPlace(c, y)
	return linalg.Clone(c, y.RowRange(0, len(f.tau))), warning
}

// Inverse returns the pseudoinverse of A, which is n×m, under the conditions of Solve.
func (f *QRFactors[T]) Inverse(p policy.Policy) (Matrix[T], error) {
	const fn = "dense.Inverse"
	if f.runsOn(p) {
		return f.withReflectors(p, fn, f.inverseOn)
	}
	c, err := f.begin(p, fn, nil)
	if err != nil {
		return Matrix[T]{}, err
	}
	if f.requireFullRank(&c); f.weighted != nil {
		return solution(&c, f.weighted.inverse(&c), nil)
	}
	q := linalg.New[T](f.a.Rows, len(f.tau))
	factor.FormQ(&c, f.a, f.tau, q)
	linalg.Solve(&c, f.triangle(len(f.tau)).Upper(), q.H())
	requireNoOverflow(&c, q)
	return solution(&c, linalg.Clone(&c, q.H()), f.accuracy.check(&c, f.r, q.H(), false))
}

// Det returns the determinant, in n operations. It overflows or underflows only if
// the result does; see LogDet. It is NaN if A is not square, or after a failed Refactor.
func (f *QRFactors[T]) Det() T { return power[T](f.determinant()) }

// LogDet returns the natural logarithm of the determinant's magnitude, and its sign,
// which is the determinant divided by that magnitude.
func (f *QRFactors[T]) LogDet() (log, sign T) { return logarithm[T](f.determinant()) }

func (f *QRFactors[T]) determinant() (fraction complex128, exponent int) {
	if f.a.Rows != f.a.Cols || f.outcome.Err() != nil {
		return cmplx.NaN(), 0
	}
	if f.weighted != nil {
		return f.weighted.determinant()
	}
	return f.householder.determinant()
}

// solveQR multiplies b by Qᴴ, and then its first rows by R⁻¹.
func solveQR[T Number](c *call.Call, a linalg.View[T], tau []T, b linalg.View[T]) {
	factor.ApplyQ(c, a, tau, true, b)
	linalg.Solve(c, a.Sub(0, 0, a.Cols, a.Cols).Upper(), b.RowRange(0, a.Cols))
}
