package sparse

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/frontal"
)

// QR factors a matrix of any shape and rank. It is [AnalyzeQR] with the default
// options, and then [QRAnalysis.Factor].
func QR[T Number](p policy.Policy, a *CSR[T]) (*QRFactors[T], error) {
	const fn = "sparse.QR"
	m := a.open()
	c, err := csr.BeginFinite(p, fn, m)
	if err != nil {
		return nil, err
	}
	s, err := analyzeQR(c, m, Options{})
	if err != nil {
		return nil, err
	}
	return s.factorAndScreen(c, m)
}

// A QRAnalysis is an ordering and a tree of fronts, for any matrix of one pattern.
type QRAnalysis[T Number] struct {
	pattern csr.Pattern
	fronts  *frontal.Analysis
	options Options
}

// AnalyzeQR orders a's pattern and plans its fronts, without forming AᵀA. Its
// values only guide the choice of columns that need no work. A wide matrix is
// factored through its transpose, so there [Options.Permutation] orders the rows.
// One dense row (or column, if wide) makes R dense.
func AnalyzeQR[T Number](p policy.Policy, a *CSR[T], o Options) (*QRAnalysis[T], error) {
	const fn = "sparse.AnalyzeQR"
	c, err := call.Begin(p, fn, csr.Readable(fn, "a", a.open()), o.valid(fn))
	if err != nil {
		return nil, err
	}
	return analyzeQR(c, a.open(), o)
}

// upright returns a, or its transpose if it is wide.
func upright[T Number](c *call.Call, a *csr.Matrix[T]) (*csr.Matrix[T], error) {
	if a.Rows >= a.Cols {
		return a, nil
	}
	transposed, err := csr.TransposeWithin(c, a)
	return &transposed, err
}

func analyzeQR[T Number](c *call.Call, a *csr.Matrix[T], o Options) (*QRAnalysis[T], error) {
	method, given, err := o.resolve(c, min(a.Rows, a.Cols))
	if err != nil {
		return nil, err
	}
	tall, err := upright(c, a)
	if err != nil {
		return nil, err
	}
	c.StartStage("analyze", tall.Cols, 1)
	fronts, err := frontal.Analyze(c, tall, method, given)
	if err != nil {
		return nil, err
	}
	c.FinishStage()
	o.Permutation = nil
	return &QRAnalysis[T]{a.Pattern, fronts, o}, nil
}

// Factor factors a matrix of the analyzed pattern by multifrontal Householder
// QR, in parallel over the tree and within its large fronts. Columns that depend
// on earlier ones are found and left out. Solutions of least norm then take a basis
// of the null space, or if that is large, a second factorization, of Rᵀ, which can
// cost far more than the first. The errors are [ErrPatternChanged],
// [ErrMemoryLimit] and solver.ErrNotFinite.
func (s *QRAnalysis[T]) Factor(p policy.Policy, a *CSR[T]) (*QRFactors[T], error) {
	const fn = "sparse.QRAnalysis.Factor"
	m := a.open()
	c, err := csr.BeginFinite(p, fn, m, csr.SamePattern(fn, m, &s.pattern))
	if err != nil {
		return nil, err
	}
	return s.factorAndScreen(c, m)
}

func (s *QRAnalysis[T]) factorAndScreen(c *call.Call, a *csr.Matrix[T]) (*QRFactors[T], error) {
	f, err := s.factor(c, a)
	if err != nil {
		return nil, err
	}
	amplification, err := f.factors.Amplification(c)
	if err != nil {
		return nil, err
	}
	if err := f.inverse.ScreenQR(c, a, amplification); err != nil {
		return nil, err
	}
	return f, nil
}

func (s *QRAnalysis[T]) factor(c *call.Call, a *csr.Matrix[T]) (*QRFactors[T], error) {
	tall, err := upright(c, a)
	if err != nil {
		return nil, err
	}
	c.SetMemoryLimit(s.options.MemoryLimit)
	qr, err := frontal.Factor(c, s.fronts, tall, s.options.RankTolerance)
	if err != nil {
		return nil, err
	}
	size := make([]T, tall.Cols)
	least, _ := accuracy.Range(qr.Norms)
	for j, norm := range qr.Norms {
		if size[j] = scalar.FromFloat[T](max(scalar.Real(norm), scalar.Tiny[T]())); norm == 0 {
			size[j] = scalar.FromFloat[T](least) // any size will do, and this one leaves their range as it is
		}
	}
	f := &QRFactors[T]{qr, newInverse(a, qr.SolveTall, qr.SolveWide, Stats{
		Method: MethodQR, Ordering: Ordering(qr.Method), Entries: qr.Entries, Bytes: qr.Bytes, Flops: qr.Flops, Rank: qr.Rank,
	})}
	f.inverse.RankFromRounding = s.options.RankTolerance == 0
	if tall == a {
		f.inverse.SetScaling(c, a, nil, size)
	} else {
		f.inverse.Solve, f.inverse.Transposed = qr.SolveWide, qr.SolveTall
		f.inverse.SetScaling(c, a, size, nil)
	}
	return f, nil
}

// QRFactors is a factorization M·P = Q·R, where M is A, or Aᵀ if A is wide. Q is
// kept as sparse Householder reflectors.
type QRFactors[T Number] struct {
	factors *frontal.QR[T]
	inverse *inverse[T]
}

// Solve returns, of the x that minimize ‖A·x - b‖₂, the one of least norm. It takes one pass
// over the factors. If A is rank-deficient, near to it or badly scaled, it also refines and
// checks x, and may return it with solver.ErrIllConditioned.
func (f *QRFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	return f.inverse.solveNew("sparse.QRFactors.Solve", p, b)
}

// SolveMatrix is Solve for each column of b, in parallel.
func (f *QRFactors[T]) SolveMatrix(p policy.Policy, b dense.Matrix[T]) (dense.Matrix[T], error) {
	return f.inverse.solveMatrix("sparse.QRFactors.SolveMatrix", p, b)
}

// SolveInto is Solve into x, which may start where b does, without allocating.
func (f *QRFactors[T]) SolveInto(p policy.Policy, x, b []T) error {
	return f.inverse.solveInto("sparse.QRFactors.SolveInto", p, x, b, false)
}

// Rank returns the number of columns of M that were found independent. Each is
// judged against those before it, which can miss a dependence that is spread
// over many; the solves then give solver.ErrIllConditioned. So they do if the singular
// values sink into rounding error with no gap, which leaves the rank in doubt.
func (f *QRFactors[T]) Rank() int { return f.factors.Rank }

// Dependent returns, rising, the columns of M that were left out.
func (f *QRFactors[T]) Dependent() []int { return csr.Widen(f.factors.Dependent()) }

// Condition estimates ‖A‖₁·‖A⁺‖₁, with M's columns scaled to unit norm. It costs about six solves.
func (f *QRFactors[T]) Condition(p policy.Policy) (float64, error) {
	return f.inverse.condition(p)
}

// Stats describes the factorization.
func (f *QRFactors[T]) Stats() Stats { return f.inverse.stats }

// Permutation returns P: column k of R belongs to column Permutation()[k] of M.
func (f *QRFactors[T]) Permutation() []int { return csr.Widen(f.factors.Order) }

// R returns a copy of R, which has Rank rows, without the entries that are zero.
func (f *QRFactors[T]) R() *CSR[T] { return seal(csr.Transpose(new(f.factors.RTransposed(false)))) }

// SolveBatch solves many least-squares problems of the analyzed pattern, in
// parallel: system k has the values values[k], in the order of [CSR.Values], and
// the right-hand side b[k], and its solution goes to x[k]. x[k] may start
// where b[k] does, but must not overlap any other vector. No factor outlives its system.
//
// A system that fails gets NaN for its solution and its error in status[k], and
// spoils no other; the rest of status is set to nil. status itself may be nil. If
// any system fails, the error that is returned counts them and wraps the first.
func (s *QRAnalysis[T]) SolveBatch(p policy.Policy, x [][]T, status []error, values, b [][]T) error {
	return s.solveBatch("sparse.QRAnalysis.SolveBatch", p, x, make([]int, len(values)), status, values, b)
}

// SolveBatchRanks is SolveBatch, and also sets ranks[k] to the rank of system k, or to 0 if that could not be factored.
func (s *QRAnalysis[T]) SolveBatchRanks(p policy.Policy, x [][]T, ranks []int, status []error, values, b [][]T) error {
	return s.solveBatch("sparse.QRAnalysis.SolveBatchRanks", p, x, ranks, status, values, b)
}

func (s *QRAnalysis[T]) solveBatch(fn string, p policy.Policy, x [][]T, ranks []int, status []error, values, b [][]T) error {
	n := len(values)
	c, err := call.Begin(p, fn, call.ValidStatus(fn, status, n), csr.Length(fn, "ranks", ranks, n))
	if err != nil {
		return err
	}
	if err := check.First(csr.Batch(c, "values", values, n, len(s.pattern.Idx)),
		csr.Batch(c, "b", b, n, s.pattern.Rows), csr.Batch(c, "x", x, n, s.pattern.Cols)); err != nil {
		return err
	}
	return c.EachSystem(n, status, func(c *call.Call, k int) (err error) {
		ranks[k], err = s.solveOnce(c, x[k], &csr.Matrix[T]{Pattern: s.pattern, Val: values[k]}, b[k])
		return call.NaNOnError(x[k], err)
	})
}

func (s *QRAnalysis[T]) solveOnce(c *call.Call, x []T, a *csr.Matrix[T], b []T) (rank int, err error) {
	if err := check.First(csr.Finite(c, a), csr.ValidVectors(c.Name(), x, a.Cols, b, a.Rows)); err != nil {
		return 0, err
	}
	f, err := s.factorAndScreen(c, a)
	if err != nil {
		return 0, err
	}
	return f.Rank(), f.inverse.SolveInto(c, x, b, false)
}
