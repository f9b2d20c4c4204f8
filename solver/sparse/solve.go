package sparse

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Solve returns the solution of A·x = b. It picks a method as [MethodAuto]
// says, refines the answer, and estimates the condition number after scaling.
// For a rectangular matrix it is [LeastSquares].
//
// A singular matrix gives solver.ErrSingular, or if rounding hides that,
// solver.ErrIllConditioned, which means that no digit can be trusted and comes
// together with the solution. That is when the estimate reaches 2/ε (9e15, or 1.7e7
// in float32), or passes the root of that and a trial solve confirms the doubt.
func Solve[T Float](p policy.Policy, a *CSR[T], b []T) ([]T, error) {
	x, _, err := solve("sparse.Solve", p, a.open(), b, Options{}, true)
	return x, err
}

// LeastSquares returns, of the x that minimize ‖A·x - b‖₂, the one of least
// norm, by [QR]. a may be tall, wide or rank-deficient. As with [Solve],
// solver.ErrIllConditioned comes together with the solution.
func LeastSquares[T Float](p policy.Policy, a *CSR[T], b []T) ([]T, error) {
	x, _, err := solve("sparse.LeastSquares", p, a.open(), b, Options{Method: MethodQR}, false)
	return x, err
}

// SolveWith is [Solve] with options, and a report of what it did. After an
// error, the report holds what was known by then. If [Options.Method] asks for
// Cholesky or LU and that proves unstable, x comes with solver.ErrIllConditioned.
func SolveWith[T Float](p policy.Policy, a *CSR[T], b []T, o Options) ([]T, Report, error) {
	return solve("sparse.SolveWith", p, a.open(), b, o, true)
}

// A Report says how [SolveWith] went.
type Report struct {
	Stats
	// BackwardError is ‖b - A·x‖ / (‖A‖·‖x‖ + ‖b‖) in the infinity norm. For least
	// squares it is ‖Aᵀ·r‖ / (‖Aᵀ‖·‖r‖), where r is the residual, if that is less.
	BackwardError float64
	// Condition is the factors' estimate. It is of the scaled matrix, and bounds the error of
	// x in the same scaling: an unknown whose column is tiny can be less accurate.
	Condition   float64
	Refinements int
	// The time in each phase, with that of methods that were tried and given up.
	AnalyzeTime, FactorTime, SolveTime, ConditionTime time.Duration

	_ struct{}
}

// A system is a call of solve under way.
type system[T Float] struct {
	call    *call.Call
	a       *csr.Matrix[T]
	b       []T
	options Options
	report  Report
	clock   time.Time
}

// lap adds the time since the last lap to a phase.
func (s *system[T]) lap(phase *time.Duration) {
	now := time.Now()
	*phase, s.clock = *phase+now.Sub(s.clock), now
}

// unstable is the backward error, in units of rounding, at which refinement has failed.
const unstable = 1000

func solve[T Float](fn string, p policy.Policy, a *csr.Matrix[T], b []T, o Options, needInverse bool) ([]T, Report, error) {
	if a == nil {
		return nil, Report{}, check.NotNil(fn, "a", true)
	}
	c, err := csr.BeginFinite(p, fn, a, csr.Length(fn, "b", b, a.Rows), o.valid(fn))
	if err != nil {
		return nil, Report{}, err
	}
	if err := csr.FiniteVector(c, "b", b); err != nil {
		return nil, Report{}, err
	}
	s := &system[T]{call: c, a: a, b: b, options: o, clock: time.Now()}
	method, eps, square := o.Method, micro.Epsilon[T](), a.Rows == a.Cols
	if method == MethodAuto {
		method = firstMethod(c, a)
	} else if err := checkMethod(c, a, method); err != nil {
		return nil, Report{}, err
	}
	for ; ; method++ {
		x, f, err := s.attempt(method)
		failed := errors.Is(err, solver.ErrNotPositiveDefinite) || errors.Is(err, solver.ErrNotFinite) ||
			err == nil && s.report.BackwardError > unstable*eps
		switch {
		case failed && o.Method == MethodAuto && method != MethodQR:
			continue
		case err != nil:
			return nil, s.report, err
		case needInverse && square && f.stats.Rank < a.Rows:
			return nil, s.report, fmt.Errorf("%s: %w: its rank is %d of %d", fn, solver.ErrSingular, f.stats.Rank, a.Rows)
		}
		trusted, err := s.judge(f)
		if err != nil {
			return nil, s.report, err
		}
		if !trusted || failed && method != MethodQR {
			err = fmt.Errorf("%s: %w: its condition number is %.1e or more after scaling, and the backward error is %.1e",
				fn, solver.ErrIllConditioned, s.report.Condition, s.report.BackwardError)
		}
		return x, s.report, err
	}
}

// judge estimates the condition number, and reports whether any digit of a solution can be trusted.
//
// The estimate is of the matrix that was factored, which rounding may have moved
// well away from a singular one. So where it is large, judge also solves for an
// arbitrary right-hand side: a step of refinement then measures the error.
// That trial lets the limit be the full 2/ε, where dense.Solve, which has none, stops at 1/ε.
func (s *system[T]) judge(f *inverse[T]) (trusted bool, err error) {
	defer s.lap(&s.report.ConditionTime)
	roundoff := micro.Epsilon[T]() / 2
	if s.report.Condition, err = f.condition(s.call); err != nil || s.report.Condition*roundoff >= 1 {
		return false, err
	}
	if n := f.stats.Rank; s.report.Condition*math.Sqrt(roundoff) < 1 || n < f.rows || n < f.cols {
		return true, nil
	}
	rng := rand.New(rand.NewPCG(1, 1))
	b, x, correction := make([]T, f.rows), make([]T, f.cols), make([]T, f.cols)
	for i := range b {
		if b[i] = T(rng.Float64() + 0.5); f.rowSize != nil {
			b[i] *= f.rowSize[i]
		}
	}
	if err := f.solve(*s.call, x, b); err != nil {
		return false, err
	}
	preciseResidual(correction, s.a, x, b)
	if err := f.solve(*s.call, correction, correction); err != nil {
		return false, err
	}
	for j, size := range f.colSize {
		x[j], correction[j] = x[j]*size, correction[j]*size
	}
	// Where the estimate promises a digit, it is enough that refinement converges.
	const digit = 0.1
	limit := digit
	if s.report.Condition*roundoff < digit {
		limit = 0.5
	}
	return csr.MaxAbs(correction) < limit*csr.MaxAbs(x), nil
}

// preciseResidual sets r = b - A·x in twice float64's precision (Ogita, Rump and
// Oishi 2005). Where x is huge, a plain sum would hold only its own rounding.
func preciseResidual[T Float](r []T, a *csr.Matrix[T], x, b []T) {
	for i := range r {
		sum, lost, values := float64(b[i]), 0.0, a.RowValues(i)
		for k, j := range a.Row(i) {
			u, v := -float64(values[k]), float64(x[j])
			term := float64(u * v) // the conversion keeps it from being fused
			next := sum + term
			added := next - sum
			lost += math.FMA(u, v, -term) + ((sum - (next - added)) + (term - added))
			sum = next
		}
		r[i] = T(sum + lost)
	}
}

func firstMethod[T Float](c *call.Call, a *csr.Matrix[T]) Method {
	if a.Rows != a.Cols {
		return MethodQR
	}
	for i := range a.Rows {
		if a.At(i, i) <= 0 {
			return MethodLU
		}
	}
	if csr.Symmetric(c, a) != nil {
		return MethodLU
	}
	return MethodCholesky
}

func checkMethod[T Float](c *call.Call, a *csr.Matrix[T], method Method) error {
	if method == MethodQR {
		return nil
	}
	if err := csr.Square(c.Name(), a); err != nil || method == MethodLU {
		return err
	}
	return csr.Symmetric(c, a)
}

func (s *system[T]) factor(method Method) (*inverse[T], error) {
	switch method {
	case MethodCholesky:
		return factorTimed(s, analyzeCholesky[T], (*CholeskyAnalysis[T]).factor)
	case MethodLU:
		return factorTimed(s, analyzeLU[T], (*LUAnalysis[T]).factor)
	}
	return factorTimed(s, analyzeQR[T], (*QRAnalysis[T]).factor)
}

// attempt factors by one method, solves and refines.
func (s *system[T]) attempt(method Method) ([]T, *inverse[T], error) {
	f, err := s.factor(method)
	if err != nil {
		return nil, nil, err
	}
	s.report.Stats = f.stats
	defer s.lap(&s.report.SolveTime)
	x := make([]T, f.cols)
	if err := csr.Solve(s.call, x, s.b, f.solve); err != nil {
		return nil, nil, err
	}
	x, err = s.refine(f, x)
	return x, f, err
}

func factorTimed[T Float, A any, F interface{ asInverse() *inverse[T] }](s *system[T],
	analyze func(*call.Call, *csr.Matrix[T], Options) (A, error),
	factor func(A, *call.Call, *csr.Matrix[T]) (F, error),
) (*inverse[T], error) {
	analysis, err := analyze(s.call, s.a, s.options)
	if s.lap(&s.report.AnalyzeTime); err != nil {
		return nil, err
	}
	factors, err := factor(analysis, s.call, s.a)
	if s.lap(&s.report.FactorTime); err != nil {
		return nil, err
	}
	return factors.asInverse(), nil
}

func (f *CholeskyFactors[T]) asInverse() *inverse[T] { return &f.inverse }
func (f *LUFactors[T]) asInverse() *inverse[T]       { return &f.inverse }
func (f *QRFactors[T]) asInverse() *inverse[T]       { return &f.inverse }

const maxRefinements = 10

// refine corrects x for as long as that halves its residual, judged row by row,
// so that large rows do not hide the error in small ones.
func (s *system[T]) refine(f *inverse[T], x []T) ([]T, error) {
	r, next := make([]T, len(s.b)), make([]T, len(x))
	byRows, overall := residual(r, s.a, x, s.b)
	overall = s.orNormalError(f, overall, r)
	for s.report.Refinements = 0; s.report.Refinements < maxRefinements && byRows > micro.Epsilon[T](); {
		if err := f.solve(*s.call, next, r); err != nil {
			return nil, err
		}
		micro.AddScaled(next, 1, x)
		nextByRows, nextOverall := residual(r, s.a, next, s.b)
		if nextByRows < byRows {
			x, next, overall = next, x, s.orNormalError(f, nextOverall, r)
			s.report.Refinements++
		}
		if !(2*nextByRows <= byRows) {
			break
		}
		byRows = nextByRows
	}
	s.report.BackwardError = overall
	return x, nil
}

// orNormalError returns the least-squares backward error of the residual r if f
// may have no exact solution and that is below the given one.
func (s *system[T]) orNormalError(f *inverse[T], backward float64, r []T) float64 {
	if f.stats.Rank == s.a.Rows || backward == 0 {
		return backward
	}
	product, sums := make([]float64, s.a.Cols), make([]float64, s.a.Cols)
	size := csr.MaxAbs(r)
	for i := range s.a.Rows {
		values := s.a.RowValues(i)
		for k, j := range s.a.Row(i) {
			product[j] += float64(values[k]) * (float64(r[i]) / size)
			sums[j] += csr.Abs(values[k])
		}
	}
	return min(backward, ratio(csr.MaxAbs(product), csr.MaxAbs(sums)))
}

// residual sets r = b - A·x, summed in float64. It returns the backward error
// with each row measured by its own size, and with all by the largest.
func residual[T Float](r []T, a *csr.Matrix[T], x, b []T) (byRows, overall float64) {
	normX, normA := csr.MaxAbs(x), 0.0
	for i := range r {
		sum, size, values := float64(b[i]), 0.0, a.RowValues(i)
		for k, j := range a.Row(i) {
			sum -= float64(values[k]) * float64(x[j])
			size += csr.Abs(values[k])
		}
		r[i], normA = T(sum), max(normA, size)
		byRows, overall = max(byRows, ratio(math.Abs(sum), size*normX+csr.Abs(b[i]))), max(overall, math.Abs(sum))
	}
	return byRows, ratio(overall, normA*normX+csr.MaxAbs(b))
}

// ratio is x/y, but 0 for 0/0.
func ratio(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x / y
}

// BackwardError returns ‖b - A·x‖ / (‖A‖·‖x‖ + ‖b‖) in the infinity norm: the
// least relative change in A and b that makes x exact. It takes linear time.
func BackwardError[T Float](p policy.Policy, a *CSR[T], x, b []T) (float64, error) {
	const fn = "sparse.BackwardError"
	if err := check.NotNil(fn, "a", a == nil); err != nil {
		return 0, err
	}
	m := a.open()
	c, err := call.Begin(p, fn, csr.Length(fn, "x", x, m.Cols), csr.Length(fn, "b", b, m.Rows))
	if err != nil {
		return 0, err
	}
	r := call.Borrow[T](c, len(b))
	defer r.Return()
	_, overall := residual(r.Data, m, x, b)
	return overall, nil
}
