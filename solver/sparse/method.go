package sparse

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/multifrontal"
)

// A system is a call of [Solve] or its kin under way. It tries methods until one gives a solution that can be trusted.
type system[T Number] struct {
	call        *call.Call
	card        *cardFactorizer // nil unless a GPU factors
	a           *csr.Matrix[T]
	b           []T
	units       []T // what the caller's columns were multiplied by to give a, if they were
	options     Options
	needInverse bool // whether a rank that is not full is an error

	symmetry multifrontal.Symmetry
	cholesky *CholeskyAnalysis[T] // if that was tried; LDL keeps its order

	report   Report
	unstable bool // whether the last attempt failed through its factors rather than through A
	clock    time.Time
}

// lap adds the time since the last lap to a phase.
func (s *system[T]) lap(phase *time.Duration) {
	now := time.Now()
	*phase, s.clock = *phase+now.Sub(s.clock), now
}

func (s *system[T]) solve() ([]T, error) {
	method, err := s.firstMethod()
	if err != nil {
		return nil, err
	}
	for {
		x, err := s.attempt(method)
		// The symmetric methods are the same in any units.
		if (method == MethodLU || method == MethodQR) && s.a.Rows == s.a.Cols && numerical(err) {
			x, err = s.attemptEquilibrated(method, x, err)
		}
		switch {
		case s.options.Method != MethodAuto:
			return x, err
		case method == MethodCholesky && s.unstable:
			method = MethodLDL
		case method == MethodLDL && numerical(err):
			method = MethodLU
		case method == MethodLU && s.unstable:
			method = MethodQR
		default:
			return x, err
		}
	}
}

// numerical reports whether err is a failure that other units might cure.
func numerical(err error) bool {
	return errors.Is(err, solver.ErrSingular) || errors.Is(err, solver.ErrIllConditioned) || errors.Is(err, solver.ErrNotFinite)
}

// firstMethod finds the matrix's symmetry, and returns the method to start with. It refuses one that was asked for and cannot serve.
func (s *system[T]) firstMethod() (Method, error) {
	c, a, asked := s.call, s.a, s.options.Method
	if asked == MethodQR || asked == MethodAuto && a.Rows != a.Cols {
		return MethodQR, nil
	}
	if err := csr.Square(c.Name(), a); err != nil || asked == MethodLU {
		return MethodLU, err
	}
	err := csr.Hermitian(c, a)
	switch {
	case err == nil:
		s.symmetry = multifrontal.Hermitian
	case scalar.IsComplex[T]() && asked != MethodCholesky && csr.Symmetric(c, a) == nil:
		s.symmetry = multifrontal.Symmetric
		return MethodLDL, nil
	case asked == MethodAuto:
		return MethodLU, c.Err()
	}
	if asked != MethodAuto {
		return asked, err
	}
	for i := range a.Rows {
		if scalar.Real(a.At(i, i)) <= 0 {
			return MethodLDL, nil
		}
	}
	return MethodCholesky, nil
}

// attempt factors by one method, solves, refines and verifies.
func (s *system[T]) attempt(method Method) ([]T, error) {
	x := make([]T, s.a.Cols)
	f, err := s.factor(method)
	if err == nil {
		s.report.Stats = f.stats
		err = csr.Solve(s.call, x, s.b, f.Solve)
	}
	if s.unstable = errors.Is(err, solver.ErrNotPositiveDefinite) || errors.Is(err, solver.ErrNotFinite); err != nil {
		return nil, err
	}
	if s.needInverse && f.Rank < s.a.Rows {
		return nil, fmt.Errorf("%s: %w: its rank is %d of %d", s.call.Name(), solver.ErrSingular, f.Rank, s.a.Rows)
	}
	v := &accuracy.Verifier[T]{Inverse: f.Inverse, A: *s.a, CallerUnits: s.units, MixesRows: s.card != nil && method == MethodQR}
	refined, err := v.Refine(s.call, x, s.b, scalar.Epsilon[T]())
	if s.lap(&s.report.SolveTime); err != nil {
		return nil, err
	}
	defer s.lap(&s.report.ConditionTime)
	assess := v.Assess
	if s.options.unreported {
		assess = v.AssessQuickly
	}
	if err := assess(s.call); err != nil {
		return nil, err
	}
	s.report.Refinements, s.report.Condition, s.unstable = refined.Steps, v.Assessment.Condition, refined.Unstable
	return keepSolution(x, v.Verify(s.call, x, s.b, refined))
}

// attemptEquilibrated is attempt on the square system with its rows and columns scaled
// to one size. If they already are, or that fails too, it returns the first attempt's results.
func (s *system[T]) attemptEquilibrated(method Method, first []T, firstErr error) ([]T, error) {
	rows, cols, err := accuracy.Equilibrate(s.call, s.a)
	if err != nil {
		return nil, err
	}
	if rows == nil && cols == nil {
		return first, firstErr
	}
	scaled := *s
	scaled.a, scaled.b, scaled.needInverse = accuracy.Scaled(s.a, rows, cols), slices.Clone(s.b), true
	scaled.units = cols
	micro.ScaleEach(scaled.b[:len(rows)], rows)
	x, err := scaled.attempt(method)
	if err == nil {
		micro.ScaleEach(x[:len(cols)], cols)
		err = csr.FiniteVector(s.call, "the solution overflows, and x", x)
	}
	if numerical(err) {
		s.unstable = s.unstable && scaled.unstable
		return first, firstErr
	}
	s.report, s.clock, s.unstable = scaled.report, scaled.clock, false
	return keepSolution(x, err)
}

func (s *system[T]) factor(method Method) (*inverse[T], error) {
	if s.card != nil {
		return s.factorOnCard(method)
	}
	switch method {
	case MethodCholesky:
		return factorTimed(s, func(c *call.Call, a *csr.Matrix[T], o Options) (_ *CholeskyAnalysis[T], err error) {
			s.cholesky, err = analyzeCholesky(c, a, o)
			return s.cholesky, err
		}, (*CholeskyAnalysis[T]).factor)
	case MethodLDL:
		return factorTimed(s, func(c *call.Call, a *csr.Matrix[T], o Options) (*LDLAnalysis[T], error) {
			return analyzeLDL(c, a, o, s.symmetry, s.cholesky)
		}, (*LDLAnalysis[T]).factor)
	case MethodLU:
		return factorTimed(s, analyzeLU[T], (*LUAnalysis[T]).factor)
	}
	return factorTimed(s, analyzeQR[T], (*QRAnalysis[T]).factor)
}

func factorTimed[T Number, A any, F interface{ asInverse() *inverse[T] }](s *system[T],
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

func (f *CholeskyFactors[T]) asInverse() *inverse[T] { return f.inverse }
func (f *LDLFactors[T]) asInverse() *inverse[T]      { return f.inverse }
func (f *LUFactors[T]) asInverse() *inverse[T]       { return f.inverse }
func (f *QRFactors[T]) asInverse() *inverse[T]       { return f.inverse }
