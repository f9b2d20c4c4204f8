package sparse

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// On a GPU, cuSOLVER factors and solves, in float64. The host orders and scales
// the matrix, and refines and verifies the solution just as it does its own.

// solveOnGPU is solve.
func solveOnGPU[T Number](fn string, p policy.Policy, a *csr.Matrix[T], b []T, o Options, needInverse bool) ([]T, Report, error) {
	c, gpu, err := call.BeginOnGPU[T](p, fn, csr.Length(fn, "b", b, a.Rows), o.valid(fn))
	if err != nil {
		return nil, Report{}, err
	}
	if o.Method == MethodLU || o.Method == MethodLDL {
		return nil, Report{}, backend.Unsupported(fn, "cuSOLVER has no sparse %v: leave the method to it, or use policy.Par", o.Method)
	}
	a, errA := matrixOnHost(gpu, a)
	b, errB := onHost(gpu, "b", b)
	if err := check.First(errA, errB, csr.Finite(c, a), csr.FiniteVector(c, "b", b)); err != nil {
		return nil, Report{}, err
	}
	card := &cardFactorizer{call: c, gpu: gpu}
	defer card.release()
	s := &system[T]{call: c, card: card, a: a, b: b, options: o, needInverse: needInverse && a.Rows == a.Cols, clock: time.Now()}
	x, err := s.solveOnCard()
	if errors.Is(err, solver.ErrSingular) && !s.needInverse {
		err = backend.Unsupported(fn, "the matrix is rank-deficient or near to it, and cuSOLVER's QR cannot drop a column: use policy.Par")
	}
	return s.finish(x, err)
}

// solveOnCard is solve, with QR in place of LDL and LU.
func (s *system[T]) solveOnCard() ([]T, error) {
	method, err := s.firstMethod()
	if err != nil {
		return nil, err
	}
	if method == MethodCholesky {
		if x, err := s.attempt(method); !s.unstable || s.options.Method != MethodAuto {
			return x, err
		}
	}
	x, err := s.attempt(MethodQR)
	if s.a.Rows == s.a.Cols && numerical(err) {
		return s.attemptEquilibrated(MethodQR, x, err)
	}
	return x, err
}

// factorOnCard is factor.
func (s *system[T]) factorOnCard(method Method) (*inverse[T], error) {
	defer s.lap(&s.report.FactorTime)
	const noise = 16 // rounding errors, within which a pivot counts as zero
	s.card.release()
	a, floor := &csr.Matrix[float64]{Pattern: s.a.Pattern, Val: realParts(s.a.Val)}, noise*scalar.Epsilon[T]()
	isWide := a.Rows < a.Cols
	if isWide {
		a = new(csr.Transpose(a))
	}
	if method == MethodCholesky {
		floor = math.Sqrt(floor)
	} else if s.options.RankTolerance != 0 {
		floor = max(s.options.RankTolerance, 0)
	}
	f, err := s.card.factor(method, a, s.options, floor)
	if err != nil {
		return nil, err
	}
	solve, transposed := inPrecision[T](f.solve), inPrecision[T](f.solve)
	size, rowSize := make([]T, a.Cols), []T(nil)
	for j, scale := range f.scales {
		size[j] = scalar.FromFloat[T](1 / scale)
	}
	if method == MethodCholesky {
		rowSize = size
	} else if transposed = inPrecision[T](s.card.transposedSolver(a, f)); isWide {
		solve, transposed, rowSize, size = transposed, solve, size, nil
	}
	result := newInverse(s.a, solve, transposed, f.stats)
	result.SetScaling(s.call, s.a, rowSize, size)
	return result, nil
}

func realParts[T Number](xs []T) []float64 {
	wide := make([]float64, len(xs))
	for i, x := range xs {
		wide[i] = scalar.Real(x)
	}
	return wide
}

// A wideSolver returns a solution in float64, and may overwrite b.
type wideSolver = func(b []float64) ([]float64, error)

func inPrecision[T Number](solve wideSolver) csr.SolveFunc[T] {
	return func(_ call.Call, x, b []T) error {
		wide, err := solve(realParts(b))
		for i, v := range wide {
			x[i] = scalar.FromFloat[T](v)
		}
		return err
	}
}

// A cardFactorizer owns the factors that one call has on a card.
type cardFactorizer struct {
	call *call.Call
	gpu  backend.Backend
	made []backend.SparseFactors
}

func (z *cardFactorizer) release() {
	for _, f := range z.made {
		f.Free()
	}
	z.made = nil
}

// cardFactors are those of a matrix whose rows and columns are put in order, and whose columns are scaled. For Cholesky its rows are too.
type cardFactors struct {
	backend.SparseFactors // nil for a matrix with no columns
	cardPlan
	scales []float64
}

// factor refuses a matrix whose factor, with the columns scaled to norms near 1, has a diagonal entry of at most floor.
func (z *cardFactorizer) factor(method Method, a *csr.Matrix[float64], o Options, floor float64) (*cardFactors, error) {
	c, kind, cause := z.call, backend.QR, solver.ErrSingular
	plan, err := planForCard(c, method, a, o)
	if err != nil {
		return nil, err
	}
	f := &cardFactors{cardPlan: plan, scales: csr.ColumnNorms(c, a)}
	if method == MethodCholesky {
		kind, cause = backend.Cholesky, solver.ErrNotPositiveDefinite
	}
	for j, size := range f.scales {
		if method == MethodCholesky {
			size = math.Sqrt(a.At(j, j))
		}
		if f.scales[j] = scalar.UnitScale(size); !(size > 0) {
			return nil, csr.AtColumn(c.Name(), int32(j), cause)
		}
	}
	if a.Cols == 0 {
		return f, nil
	}
	turned, err := csr.PermuteTransposed(c, a, f.rows, csr.Invert(nil, f.order))
	if err != nil {
		return nil, err
	}
	arranged := csr.Transpose(&turned)
	for i, original := range f.rows {
		for at := arranged.Ptr[i]; at < arranged.Ptr[i+1]; at++ {
			if arranged.Val[at] *= f.scales[f.order[arranged.Idx[at]]]; method == MethodCholesky {
				arranged.Val[at] *= f.scales[original]
			}
		}
	}
	var brokeDown bool
	if f.SparseFactors, brokeDown, err = z.gpu.FactorSparse(kind, forGPU(&arranged), floor); err != nil {
		return nil, err
	}
	if z.made, f.stats.Bytes = append(z.made, f.SparseFactors), f.Bytes(); brokeDown {
		return nil, fmt.Errorf("%s: %w", c.Name(), cause)
	}
	return f, nil
}

func (f *cardFactors) solve(b []float64) ([]float64, error) {
	x, y := make([]float64, len(f.order)), make([]float64, len(f.order))
	if len(x) == 0 {
		return x, nil
	}
	arranged := make([]float64, len(b))
	for k, i := range f.rows {
		if arranged[k] = b[i]; f.stats.Method == MethodCholesky {
			arranged[k] *= f.scales[i]
		}
	}
	err := f.Solve(y, arranged)
	for k, j := range f.order {
		x[j] = y[k] * f.scales[j]
	}
	return x, err
}

// transposedSolver multiplies by the transpose of a's pseudoinverse, which cuSOLVER cannot do with a's QR factors f.
// So it factors again: the transpose of a square a, and otherwise AᵀA, since that product is A·(AᵀA)⁻¹.
func (z *cardFactorizer) transposedSolver(a *csr.Matrix[float64], f *cardFactors) wideSolver {
	scaled := csr.Matrix[float64]{Pattern: a.Pattern, Val: make([]float64, len(a.Val))}
	for at, j := range a.Idx {
		scaled.Val[at] = a.Val[at] * f.scales[j]
	}
	turned, o := csr.Transpose(&scaled), Options{MemoryLimit: z.call.MemoryLimit()}
	second := sync.OnceValues(func() (*cardFactors, error) {
		if a.Rows == a.Cols {
			return z.factor(MethodQR, &turned, o, 0)
		}
		normal, err := gustavson(z.call, &turned, &scaled)
		if err != nil {
			return nil, err
		}
		const floor = 1e-6 // which leaves the normal equations a few digits
		o.Permutation = csr.Widen(f.order)
		factors, err := z.factor(MethodCholesky, normal.open(), o, floor)
		if errors.Is(err, solver.ErrNotPositiveDefinite) {
			err = fmt.Errorf("%s: %w", z.call.Name(), solver.ErrSingular)
		}
		return factors, err
	})
	return func(b []float64) ([]float64, error) {
		factors, err := second()
		if err != nil {
			return nil, err
		}
		for j, scale := range f.scales {
			b[j] *= scale
		}
		y, err := factors.solve(b)
		if err != nil || a.Rows == a.Cols {
			return y, err
		}
		x := make([]float64, a.Rows)
		return x, MulVec(z.call.Policy(), x, seal(scaled), y)
	}
}
