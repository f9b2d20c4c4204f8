package sparse

import (
	"errors"
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/multifrontal"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// LDL factors a symmetric matrix, or a Hermitian one, that may be indefinite and may have
// zeros on its diagonal. It is [AnalyzeLDL] with the default options, and then [LDLAnalysis.Factor].
func LDL[T Number](p policy.Policy, a *CSR[T]) (*LDLFactors[T], error) {
	const fn = "sparse.LDL"
	m := a.open()
	c, err := csr.BeginHermitian(p, fn, m)
	if err != nil {
		return nil, err
	}
	s, err := analyzeLDL(c, m, Options{}, multifrontal.Hermitian, nil)
	if err != nil {
		return nil, err
	}
	return s.factorAndScreen(c, m)
}

// An LDLAnalysis is an ordering and a tree of fronts, for any matrix of one pattern.
type LDLAnalysis[T Number] struct {
	pattern csr.Pattern
	fronts  *multifrontal.Analysis
	options Options // with the ordering that was used
}

// AnalyzeLDL orders a's pattern and plans its fronts, without reading its values, in time
// nearly linear in a's size. It gives [ErrMemoryLimit] before anything of the factor's size is allocated.
func AnalyzeLDL[T Number](p policy.Policy, a *CSR[T], o Options) (*LDLAnalysis[T], error) {
	const fn = "sparse.AnalyzeLDL"
	c, err := call.Begin(p, fn, csr.Square(fn, a.open()), o.valid(fn))
	if err != nil {
		return nil, err
	}
	return analyzeLDL(c, a.open(), o, multifrontal.Hermitian, nil)
}

// analyzeLDL keeps the order of an earlier analysis, if that is not nil.
func analyzeLDL[T Number](c *call.Call, a *csr.Matrix[T], o Options, symmetry multifrontal.Symmetry, earlier *CholeskyAnalysis[T]) (*LDLAnalysis[T], error) {
	method, given, err := o.resolve(c, a.Cols)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		method, given = ordering.Method(earlier.stats.Ordering), earlier.tree.Order
	}
	c.StartStage("analyze", a.Cols, 1)
	graph, err := a.Symmetrized(c)
	if err != nil {
		return nil, err
	}
	tree, method, err := ordering.ForCholesky(c, graph, method, given)
	if err != nil {
		return nil, err
	}
	fronts, err := multifrontal.Analyze(c, tree, nil, symmetry, raw.SizeOf[T]())
	if err != nil {
		return nil, err
	}
	c.FinishStage()
	o.Ordering, o.Permutation = Ordering(method), nil
	return &LDLAnalysis[T]{a.Pattern, fronts, o}, nil
}

// Factor scales a matrix of the analyzed pattern, and factors it by the multifrontal method, in
// parallel over the tree and within its large fronts. With no delayed pivots that takes as many flops
// as Cholesky. The errors are [ErrPatternChanged], [ErrNotSymmetric], [ErrMemoryLimit] and solver.ErrNotFinite.
//
// A singular matrix has an inertia, so it is no error here. It takes three factorizations,
// and its solves give solver.ErrSingular, or if rounding hides that, solver.ErrIllConditioned.
func (s *LDLAnalysis[T]) Factor(p policy.Policy, a *CSR[T]) (*LDLFactors[T], error) {
	const fn = "sparse.LDLAnalysis.Factor"
	m := a.open()
	c, err := csr.BeginHermitian(p, fn, m, csr.SamePattern(fn, m, &s.pattern))
	if err != nil {
		return nil, err
	}
	return s.factorAndScreen(c, m)
}

func (s *LDLAnalysis[T]) factorAndScreen(c *call.Call, a *csr.Matrix[T]) (*LDLFactors[T], error) {
	f, err := s.factor(c, a)
	if at, ok := errors.AsType[*solver.ColumnError](err); ok && errors.Is(err, solver.ErrSingular) {
		refuse := func(c call.Call, _, _ []T) error { return csr.AtColumn(c.Name(), int32(at.Column), at.Err) }
		f, err = &LDLFactors[T]{inverse: newInverse(a, refuse, refuse, s.stats(a.Rows))}, nil
	} else if err == nil {
		err = f.inverse.ScreenLDL(c, a)
	}
	if err == nil && (f.factors == nil || f.inverse.Checking() && !f.inverse.Assessment.Trusted) {
		f.positive, f.negative, err = multifrontal.Inertia(c, s.fronts, a)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (s *LDLAnalysis[T]) stats(n int) Stats {
	return Stats{Method: MethodLDL, Ordering: s.options.Ordering, Rank: n}
}

func (s *LDLAnalysis[T]) factor(c *call.Call, a *csr.Matrix[T]) (*LDLFactors[T], error) {
	c.SetMemoryLimit(s.options.MemoryLimit)
	factors, err := multifrontal.Factor(c, s.fronts, a, nil, s.options.PivotThreshold)
	if err != nil {
		return nil, err
	}
	stats, sizes := s.stats(a.Rows), factors.Sizes()
	stats.Entries, stats.Bytes, stats.Flops = factors.Size()
	f := &LDLFactors[T]{factors, newInverse(a, factors.Solve, factors.SolveTransposed, stats), a.Rows - factors.Negative, factors.Negative}
	f.inverse.SetScaling(c, a, sizes, sizes)
	return f, nil
}

// LDLFactors is a factorization of a symmetric or Hermitian matrix. [LDLParts] has its form.
type LDLFactors[T Number] struct {
	factors            *multifrontal.Factors[T] // nil if A is exactly singular
	inverse            *inverse[T]
	positive, negative int
}

// Inertia counts the eigenvalues of A by their sign, in constant time. If A is too near to singular for its precision,
// zero also counts those whose sign could change with 32 rounding errors in each row of the scaled matrix.
func (f *LDLFactors[T]) Inertia() (positive, negative, zero int) {
	return f.positive, f.negative, f.inverse.Rows - f.positive - f.negative
}

// Solve returns the solution of A·x = b, in two passes over L on the caller. If A is near to singular
// or badly scaled, it also refines and checks x, and may return it with solver.ErrIllConditioned.
func (f *LDLFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	return f.inverse.solveNew("sparse.LDLFactors.Solve", p, b)
}

// SolveMatrix is Solve for each column of b, in parallel.
func (f *LDLFactors[T]) SolveMatrix(p policy.Policy, b dense.Matrix[T]) (dense.Matrix[T], error) {
	return f.inverse.solveMatrix("sparse.LDLFactors.SolveMatrix", p, b)
}

// SolveInto is Solve into x, which may be b, without allocating.
func (f *LDLFactors[T]) SolveInto(p policy.Policy, x, b []T) error {
	return f.inverse.solveInto("sparse.LDLFactors.SolveInto", p, x, b, false)
}

// Condition estimates the condition number, in the 1-norm, of A as it was scaled. It costs about six solves.
func (f *LDLFactors[T]) Condition(p policy.Policy) (float64, error) {
	condition, err := f.inverse.condition(p)
	if errors.Is(err, solver.ErrSingular) {
		return math.Inf(1), nil
	}
	return condition, err
}

// LogDet returns the logarithm of the magnitude of A's determinant, and its sign. They are -Inf and 0 if a pivot is zero.
func (f *LDLFactors[T]) LogDet() (log, sign T) {
	if f.factors == nil {
		return scalar.FromFloat[T](math.Inf(-1)), 0
	}
	l, s := f.factors.LogDet()
	return scalar.FromFloat[T](l), scalar.FromFloat[T](math.Copysign(1, scalar.Real(s)))
}

// Stats describes the factorization.
func (f *LDLFactors[T]) Stats() Stats { return f.inverse.stats }

// LDLParts spells out a factorization: with row and column i of A multiplied by
// Scale[i], and then permuted as by Permute(p, a, Order, Order), A is L·D·Lᴴ.
type LDLParts[T Number] struct {
	L     *CSR[T] // lower triangular, with its diagonal of ones stored
	D     *CSR[T] // Hermitian, with blocks of order 1 and 2 on its diagonal
	Order []int
	Scale []T // powers of two

	_ struct{}
}

// Parts returns a copy of the factors. They are all nil if a pivot is zero.
func (f *LDLFactors[T]) Parts() LDLParts[T] {
	if f.factors == nil {
		return LDLParts[T]{}
	}
	g := f.factors.Parts()
	return LDLParts[T]{L: seal(g.L), D: seal(g.U), Order: csr.Widen(g.Rows), Scale: g.RowScale}
}
