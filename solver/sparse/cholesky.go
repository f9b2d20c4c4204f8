package sparse

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/simplicial"
	"github.com/godpp/godpp/solver/internal/sparse/supernodal"
)

// Cholesky factors a symmetric positive definite matrix as P·A·Pᵀ = L·Lᵀ, or a Hermitian one as L·Lᴴ. It is
// [AnalyzeCholesky] with the default options, and then [CholeskyAnalysis.Factor].
func Cholesky[T Number](p policy.Policy, a *CSR[T]) (*CholeskyFactors[T], error) {
	const fn = "sparse.Cholesky"
	m := a.open()
	c, err := csr.BeginHermitian(p, fn, m)
	if err != nil {
		return nil, err
	}
	s, err := analyzeCholesky(c, m, Options{})
	if err != nil {
		return nil, err
	}
	return s.factorAndScreen(c, m)
}

// A CholeskyAnalysis is an ordering and a layout of L, for any matrix of one pattern.
type CholeskyAnalysis[T Number] struct {
	pattern csr.Pattern
	tree    *etree.Tree          // without its graph
	layout  *supernodal.Analysis // nil if the columns are too short for supernodes
	stats   Stats
}

// AnalyzeCholesky orders a's pattern and lays out its factor, without reading
// its values, in time nearly linear in a's size. It gives [ErrMemoryLimit]
// before anything of the factor's size is allocated.
func AnalyzeCholesky[T Number](p policy.Policy, a *CSR[T], o Options) (*CholeskyAnalysis[T], error) {
	const fn = "sparse.AnalyzeCholesky"
	c, err := call.Begin(p, fn, csr.Square(fn, a.open()), o.valid(fn))
	if err != nil {
		return nil, err
	}
	return analyzeCholesky(c, a.open(), o)
}

func analyzeCholesky[T Number](c *call.Call, a *csr.Matrix[T], o Options) (*CholeskyAnalysis[T], error) {
	method, given, err := o.resolve(c, a.Cols)
	if err != nil {
		return nil, err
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
	s, bytes := &CholeskyAnalysis[T]{pattern: a.Pattern, tree: tree}, simplicial.Bytes(tree, raw.SizeOf[T]())
	if simplicial.Suits(tree) {
		err = c.Afford(bytes)
	} else if s.layout, err = supernodal.Analyze(c, tree, raw.SizeOf[T]()); err == nil {
		bytes = s.layout.Bytes(raw.SizeOf[T]())
	}
	if err != nil {
		return nil, err
	}
	tree.Graph = nil
	s.stats = Stats{Method: MethodCholesky, Ordering: Ordering(method), Entries: tree.Entries, Bytes: bytes, Flops: tree.Flops, Rank: a.Rows}
	c.FinishStage()
	return s, nil
}

// Stats describes the factor that Factor will make.
func (s *CholeskyAnalysis[T]) Stats() Stats { return s.stats }

// Factor factors a matrix of the analyzed pattern, by supernodes, in parallel
// over the elimination tree and within its large fronts, or on the caller if the
// factor's columns are short. It needs little memory beyond the factor.
// The errors are [ErrPatternChanged], [ErrNotSymmetric], and
// solver.ErrNotFinite and solver.ErrNotPositiveDefinite with their column.
func (s *CholeskyAnalysis[T]) Factor(p policy.Policy, a *CSR[T]) (*CholeskyFactors[T], error) {
	const fn = "sparse.CholeskyAnalysis.Factor"
	m := a.open()
	c, err := csr.BeginHermitian(p, fn, m, csr.SamePattern(fn, m, &s.pattern))
	if err != nil {
		return nil, err
	}
	return s.factorAndScreen(c, m)
}

func (s *CholeskyAnalysis[T]) factorAndScreen(c *call.Call, a *csr.Matrix[T]) (*CholeskyFactors[T], error) {
	f, err := s.factor(c, a)
	if err != nil {
		return nil, err
	}
	if err := f.inverse.ScreenCholesky(c, a, f.factors.MinPivot()); err != nil {
		return nil, err
	}
	return f, nil
}

func (s *CholeskyAnalysis[T]) factor(c *call.Call, a *csr.Matrix[T]) (*CholeskyFactors[T], error) {
	var factors triangle[T]
	var err error
	if s.layout != nil {
		factors, err = supernodal.Factor(c, s.layout, a)
	} else {
		factors, err = simplicial.Factor(c, s.tree, a)
	}
	if err != nil {
		return nil, err
	}
	f := &CholeskyFactors[T]{factors, s.tree.Order, newInverse(a, factors.Solve, accuracy.Conjugated(factors.Solve), s.stats)}
	size := make([]T, a.Rows)
	for i := range size {
		size[i] = scalar.FromFloat[T](math.Sqrt(scalar.Real(a.At(i, i))))
	}
	f.inverse.SetScaling(c, a, size, size)
	return f, nil
}

// CholeskyFactors is a factorization P·A·Pᵀ = L·Lᴴ.
type CholeskyFactors[T Number] struct {
	factors triangle[T]
	order   []int32
	inverse *inverse[T]
}

// A triangle is a Cholesky factor, however it is stored.
type triangle[T Number] interface {
	Solve(c call.Call, x, b []T) error
	LogDet() float64
	MinPivot() float64
	Upper() csr.Matrix[T]
}

// Solve returns the solution of A·x = b, in two passes over L on the caller. If A is
// near to singular it also checks x, and may return it with solver.ErrIllConditioned.
func (f *CholeskyFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	return f.inverse.solveNew("sparse.CholeskyFactors.Solve", p, b)
}

// SolveMatrix is Solve for each column of b, in parallel.
func (f *CholeskyFactors[T]) SolveMatrix(p policy.Policy, b dense.Matrix[T]) (dense.Matrix[T], error) {
	return f.inverse.solveMatrix("sparse.CholeskyFactors.SolveMatrix", p, b)
}

// SolveInto is Solve into x, which may be b, without allocating.
func (f *CholeskyFactors[T]) SolveInto(p policy.Policy, x, b []T) error {
	return f.inverse.solveInto("sparse.CholeskyFactors.SolveInto", p, x, b, false)
}

// Condition estimates the condition number, in the 1-norm, of A scaled to a unit diagonal. It costs about six solves.
func (f *CholeskyFactors[T]) Condition(p policy.Policy) (float64, error) {
	return f.inverse.condition(p)
}

// LogDet returns the logarithm of A's determinant, and its sign, which is 1.
func (f *CholeskyFactors[T]) LogDet() (log, sign T) {
	return scalar.FromFloat[T](f.factors.LogDet()), 1
}

// Stats describes the factorization.
func (f *CholeskyFactors[T]) Stats() Stats { return f.inverse.stats }

// Permutation returns P: row k of L belongs to row and column Permutation()[k] of A.
func (f *CholeskyFactors[T]) Permutation() []int { return csr.Widen(f.order) }

// L returns a copy of L, without the entries that are zero.
func (f *CholeskyFactors[T]) L() *CSR[T] {
	u := f.factors.Upper()
	csr.Conjugate(u.Val)
	return seal(csr.Transpose(&u))
}
