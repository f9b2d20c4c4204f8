package sparse

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/autolu"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/sparselu"
)

// LU factors a square matrix. It is [AnalyzeLU] with the default options, and then [LUAnalysis.Factor].
func LU[T Number](p policy.Policy, a *CSR[T]) (*LUFactors[T], error) {
	const fn = "sparse.LU"
	m := a.open()
	c, err := csr.BeginSquare(p, fn, m)
	if err != nil {
		return nil, err
	}
	s, err := analyzeLU(c, m, Options{})
	if err != nil {
		return nil, err
	}
	return s.factorAndScreen(c, m)
}

// An LUAnalysis is a block triangular form and an ordering, for any matrix of one pattern.
type LUAnalysis[T Number] struct {
	plan    *autolu.Analysis
	options Options
}

// AnalyzeLU matches rows to columns for a zero-free diagonal, permutes a to
// block triangular form, and orders each block, usually in time nearly linear in
// a's size. It plans a multifrontal factorization if the factors will have long columns,
// and otherwise a left-looking one. The values only guide the matching. If no matching is
// complete, the matrix is singular whatever its values, and the error is solver.ErrSingular.
func AnalyzeLU[T Number](p policy.Policy, a *CSR[T], o Options) (*LUAnalysis[T], error) {
	const fn = "sparse.AnalyzeLU"
	c, err := call.Begin(p, fn, csr.Square(fn, a.open()), o.valid(fn))
	if err != nil {
		return nil, err
	}
	s, err := analyzeLU(c, a.open(), o)
	if err == nil {
		s.plan.Keep()
	}
	return s, err
}

func analyzeLU[T Number](c *call.Call, a *csr.Matrix[T], o Options) (*LUAnalysis[T], error) {
	method, given, err := o.resolve(c, a.Cols)
	if err != nil {
		return nil, err
	}
	c.StartStage("analyze", a.Cols, 1)
	plan, err := autolu.Analyze(c, a, method, given)
	if err != nil {
		return nil, err
	}
	c.FinishStage()
	o.Permutation = nil
	return &LUAnalysis[T]{plan, o}, nil
}

// Blocks returns the number of irreducible blocks on the diagonal. Only they are factored.
func (s *LUAnalysis[T]) Blocks() int { return len(s.plan.Blocks.Bounds) - 1 }

// Factor scales a matrix of the analyzed pattern, and factors it with threshold
// pivoting, in time proportional to its flops. The multifrontal method runs in parallel
// over its tree and within its large fronts, and the left-looking one on the caller. The
// errors are [ErrPatternChanged], [ErrMemoryLimit], and solver.ErrNotFinite and
// solver.ErrSingular with their column. Where rounding hides singularity, the
// solves give solver.ErrIllConditioned.
func (s *LUAnalysis[T]) Factor(p policy.Policy, a *CSR[T]) (*LUFactors[T], error) {
	const fn = "sparse.LUAnalysis.Factor"
	m := a.open()
	c, err := csr.BeginFinite(p, fn, m, csr.SamePattern(fn, m, &s.plan.Blocks.Pattern))
	if err != nil {
		return nil, err
	}
	return s.factorAndScreen(c, m)
}

func (s *LUAnalysis[T]) factorAndScreen(c *call.Call, a *csr.Matrix[T]) (*LUFactors[T], error) {
	f, err := s.factor(c, a)
	if err != nil {
		return nil, err
	}
	if err := f.inverse.ScreenLU(c, a, f.factors.MinDiagonalPivot(), true); err != nil {
		return nil, err
	}
	return f, nil
}

func (s *LUAnalysis[T]) factor(c *call.Call, a *csr.Matrix[T]) (*LUFactors[T], error) {
	c.SetMemoryLimit(s.options.MemoryLimit)
	factors, method, err := autolu.Factor(c, s.plan, a, s.options.PivotThreshold)
	if err != nil {
		return nil, err
	}
	stats := Stats{Method: MethodLU, Ordering: Ordering(method), Rank: a.Rows}
	stats.Entries, stats.Bytes, stats.Flops = factors.Size()
	f := &LUFactors[T]{factors, newInverse(a, factors.Solve, factors.SolveTransposed, stats)}
	f.inverse.ScaleRowsThenColumns(a)
	return f, nil
}

// LUFactors is a factorization of a square matrix. [LUParts] has its form.
type LUFactors[T Number] struct {
	factors autolu.Factors[T]
	inverse *inverse[T]
}

// Solve returns the solution of A·x = b, in one pass over the factors. If A is near to singular
// or badly scaled, it also refines and checks x, and may return it with solver.ErrIllConditioned.
func (f *LUFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	return f.inverse.solveNew("sparse.LUFactors.Solve", p, b)
}

// SolveMatrix is Solve for each column of b, in parallel.
func (f *LUFactors[T]) SolveMatrix(p policy.Policy, b dense.Matrix[T]) (dense.Matrix[T], error) {
	return f.inverse.solveMatrix("sparse.LUFactors.SolveMatrix", p, b)
}

// SolveInto is Solve into x, which may be b, without allocating.
func (f *LUFactors[T]) SolveInto(p policy.Policy, x, b []T) error {
	return f.inverse.solveInto("sparse.LUFactors.SolveInto", p, x, b, false)
}

// SolveTransposedInto is SolveInto for Aᵀ·x = b. It conjugates nothing.
func (f *LUFactors[T]) SolveTransposedInto(p policy.Policy, x, b []T) error {
	return f.inverse.solveInto("sparse.LUFactors.SolveTransposedInto", p, x, b, true)
}

// Condition estimates the condition number, in the 1-norm, of A with its rows
// and then its columns scaled to unit size. It costs about six solves.
func (f *LUFactors[T]) Condition(p policy.Policy) (float64, error) {
	return f.inverse.condition(p)
}

// LogDet returns the logarithm of the magnitude of A's determinant, and its sign,
// which for a complex matrix is the determinant over that magnitude.
func (f *LUFactors[T]) LogDet() (log, sign T) {
	l, s := f.factors.LogDet()
	return scalar.FromFloat[T](l), s
}

// Stats describes the factorization.
func (f *LUFactors[T]) Stats() Stats { return f.inverse.stats }

// LUParts spells out a factorization: with each row i of A multiplied by
// RowScale[i], and then permuted as by Permute(p, a, Rows, Cols), A is L·U + F.
type LUParts[T Number] struct {
	L          *CSR[T] // block diagonal and lower triangular, with its diagonal of ones stored
	U          *CSR[T] // block diagonal and upper triangular
	F          *CSR[T] // the entries above the diagonal blocks
	Rows, Cols []int
	RowScale   []T // powers of two

	_ struct{}
}

// Parts returns a copy of the factors.
func (f *LUFactors[T]) Parts() LUParts[T] { return sealParts(f.factors.Parts()) }

// sealParts also makes this package import sparselu, whose helpers a program could not otherwise inline.
func sealParts[T Number](g sparselu.Parts[T]) LUParts[T] {
	return LUParts[T]{L: seal(g.L), U: seal(g.U), F: seal(g.Above), Rows: csr.Widen(g.Rows), Cols: csr.Widen(g.Cols), RowScale: g.RowScale}
}
