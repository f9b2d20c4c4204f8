package dense

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// QRFactors holds A = Q*R, for an m×n A, an orthogonal Q and an upper triangular R.
// Q is kept as Householder reflectors, below R.
type QRFactors[T Float] struct {
	householder[T]
	dependent int // the first column that those before it span, or -1
}

// QR factors a, of any shape and rank, in 2mn² - 2n³/3 operations if it is tall.
func QR[T Float](p policy.Policy, a Matrix[T]) (*QRFactors[T], error) {
	return newQR(p, "dense.QR", a, false)
}

// QRInPlace is [QR], but overwrites a with R and the reflectors, which the result
// refers to. Its scratch is a few panels.
func QRInPlace[T Float](p policy.Policy, a Matrix[T]) (*QRFactors[T], error) {
	return newQR(p, "dense.QRInPlace", a, true)
}

func newQR[T Float](p policy.Policy, fn string, a Matrix[T], inPlace bool) (*QRFactors[T], error) {
	c, err := call.Begin(checksOnHost(p), fn, a.valid(fn, "a"))
	if err != nil {
		return nil, err
	}
	f := blankQR(storage(a, inPlace))
	f.factor(c, a.view())
	return result(c, f)
}

func blankQR[T Float](a linalg.View[T]) *QRFactors[T] {
	return &QRFactors[T]{householder: householder[T]{a: a, tau: make([]T, min(a.Rows, a.Cols))}}
}

// reduce factors the finite, row-major f.a.
func (f *QRFactors[T]) reduce(c *call.Call) {
	factorQR(c, f.a, f.tau)
	requireNoOverflow(c, f.a.RowRange(0, len(f.tau)))
	requireNoOverflow(c, linalg.Column(f.tau))
}

// factor reduces a copy of a and looks for a dependent column. It returns what admit does.
func (f *QRFactors[T]) factor(c *call.Call, a linalg.View[T]) (rootNorm float64) {
	rootNorm = admit(c, "a", linalg.Full, f.a, a)
	f.reduce(c)
	f.dependent = -1
	// The rounding error in R grows with the length of the columns.
	growth := min(1+float64(f.a.Rows-len(f.tau))/64, 1/(noise*math.Sqrt(micro.Epsilon[T]())))
	for k := 0; k < len(f.tau) && f.dependent < 0 && c.Err() == nil; k++ {
		pivot := f.a.At(k, k) / T(growth)
		if !isNoise(pivot, float64(k)*rootNorm*rootNorm) {
			continue
		}
		terms := 0.0
		for i := range k {
			terms += math.Abs(float64(f.a.At(i, k)))
		}
		if isNoise(pivot, min(terms, math.MaxFloat64)) {
			f.dependent = k
		}
	}
	return rootNorm
}

// Refactor factors a new matrix of the same shape into the memory of f, and under
// policy.Seq allocates nothing. It needs exclusive use of f. After it fails,
// solves give an error, and R is unspecified, until it succeeds.
//
// If f was made in place, a may be that same matrix with new values.
func (f *QRFactors[T]) Refactor(p policy.Policy, a Matrix[T]) error {
	const fn = "dense.Refactor"
	if err := check.First(a.validShape(fn, "a", f.a.Rows, f.a.Cols), reusable(fn, a, f.a)); err != nil {
		return err
	}
	return f.outcome.Run(checksOnHost(p), fn, nil, func(c call.Call) error {
		f.factor(&c, a.view())
		return c.Err()
	})
}

// Solve returns the x that minimizes the norm of A*x - b, in 4mn operations. A
// column that those before it span, to within rounding, gives [solver.ErrSingular].
// So does a wide A: for these, see [LeastSquares] and [PivotedQR]. Solves may run concurrently.
func (f *QRFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	x, err := f.solveWith(checksOnHost(p), "dense.Solve", column(b), f.solve)
	return x.Data, err
}

// SolveMatrix is Solve with a right-hand side in each column of b.
func (f *QRFactors[T]) SolveMatrix(p policy.Policy, b Matrix[T]) (Matrix[T], error) {
	return f.solveWith(checksOnHost(p), "dense.SolveMatrix", b, f.solve)
}

// SolveInPlace is SolveMatrix, but leaves the solution in the first n rows of b,
// and under policy.Seq allocates nothing. In each column, the other rows have the
// norm of the residual.
func (f *QRFactors[T]) SolveInPlace(p policy.Policy, b Matrix[T]) error {
	const fn = "dense.SolveInPlace"
	c, err := f.begin(checksOnHost(p), fn, f.writable(fn, b))
	if err != nil {
		return err
	}
	requireFinite(&c, "b", b.view())
	f.solveInPlace(&c, b.view())
	requireNoOverflow(&c, b.view())
	return c.Err()
}

func (f *QRFactors[T]) solveInPlace(c *call.Call, b linalg.View[T]) {
	if f.dependent >= 0 && f.dependent < len(f.tau) {
		failAt(c, f.dependent, solver.ErrSingular)
	} else if f.a.Cols > f.a.Rows {
		failAt(c, f.a.Rows, solver.ErrSingular)
	}
	if c.Err() == nil {
		solveQR(c, f.a, f.tau, b)
	}
}

func (f *QRFactors[T]) solve(c *call.Call, b linalg.View[T]) linalg.View[T] {
	y := copyOf(linalg.Full, b).view()
	f.solveInPlace(c, y)
	return copyOf(linalg.Full, y.RowRange(0, len(f.tau))).view()
}

// Inverse returns the pseudoinverse of A, which is n×m, under the conditions of Solve.
func (f *QRFactors[T]) Inverse(p policy.Policy) (Matrix[T], error) {
	c, err := f.begin(p, "dense.Inverse", nil)
	if err != nil {
		return Matrix[T]{}, err
	}
	f.solveInPlace(&c, linalg.New[T](f.a.Rows, 0))
	q := linalg.New[T](f.a.Rows, len(f.tau))
	factor.FormQ(&c, f.a, f.tau, q)
	linalg.Solve(&c, f.triangle(len(f.tau)).Upper(), q.T())
	requireNoOverflow(&c, q)
	return result(&c, copyOf(linalg.Full, q.T()))
}

// Det returns the determinant, in n operations. It overflows or underflows only if
// the result does; see LogDet. It is NaN if A is not square, or after a failed Refactor.
func (f *QRFactors[T]) Det() T { return T(math.Ldexp(f.determinant())) }

// LogDet returns the natural logarithm of the determinant's magnitude, and its sign.
func (f *QRFactors[T]) LogDet() (log, sign T) { return logarithm[T](f.determinant()) }

func (f *QRFactors[T]) determinant() (fraction float64, exponent int) {
	if f.a.Rows != f.a.Cols || f.outcome.Err() != nil {
		return math.NaN(), 0
	}
	return product(f.a.Rows, func(i int) (x, y T) {
		if f.tau[i] != 0 {
			return f.a.At(i, i), -1
		}
		return f.a.At(i, i), 1
	})
}
