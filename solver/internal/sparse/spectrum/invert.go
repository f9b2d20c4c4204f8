package spectrum

import (
	"errors"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/autolu"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/simplicial"
	"github.com/godpp/godpp/solver/internal/sparse/supernodal"
)

// A solveFunc sets x, which may be b, to the solution of a linear system.
type solveFunc = csr.SolveFunc[float64]

// A cholesky factors matrices of one pattern.
type cholesky func(a *sparse) (solveFunc, error)

// order returns the elimination tree of a symmetric matrix, which serves every shift.
func (m *Matrix) order() (_ *etree.Tree, err error) {
	if m.tree == nil {
		m.tree, _, err = ordering.ForCholesky(m.call, &m.balanced.Pattern, m.ordering, nil)
	}
	return m.tree, err
}

func (m *Matrix) analyzeCholesky(tree *etree.Tree) (cholesky, error) {
	const valueBytes = 8
	if simplicial.Suits(tree) {
		return func(a *sparse) (solveFunc, error) {
			f, err := simplicial.Factor(m.call, tree, a)
			return f.Solve, err
		}, m.call.Afford(simplicial.Bytes(tree, valueBytes))
	}
	layout, err := supernodal.Analyze(m.call, tree, valueBytes)
	return func(a *sparse) (solveFunc, error) {
		f, err := supernodal.Factor(m.call, layout, a)
		return f.Solve, err
	}, err
}

// An inverse solves with a matrix and with its transpose.
type inverse struct {
	solve, transposed solveFunc
	definite          bool // whether the matrix is known to be positive definite
}

// invert factors A - pole·M + nudge·diag(e.sizes) after scaling it by e. Unlike
// the public factorizations it accepts a matrix that is singular but for rounding.
func (m *Matrix) invert(a *sparse, symmetric bool, pole, nudge float64, e *equilibration) (inverse, error) {
	exponents, scales := make([]int, a.Rows), make([]float64, a.Rows)
	for i := range scales {
		exponents[i] = min(max(e.exponents[i%len(e.sizes)], -maxExponent/2), maxExponent/2)
		scales[i] = ldexp(1, exponents[i])
	}
	shifted := m.shifted(a, pole, exponents, func(i int) float64 { return nudge * ldexp(e.sizes[i%len(e.sizes)], 2*exponents[i]) })
	if err := m.call.Err(); err != nil {
		return inverse{}, err
	}
	scaled := func(solve solveFunc) solveFunc {
		return func(c call.Call, x, b []float64) error {
			copy(x, b)
			micro.ScaleEach(x, scales)
			err := solve(c, x, x)
			if micro.ScaleEach(x, scales); err != nil {
				return err
			}
			return csr.FiniteVector(&c, "the solution overflows, and x", x)
		}
	}
	f, err := m.factor(shifted, symmetric)
	return inverse{scaled(f.solve), scaled(f.transposed), f.definite}, err
}

func (m *Matrix) factor(a *sparse, symmetric bool) (inverse, error) {
	const threshold = 0.1 // there is no refinement to make up for lax pivots
	definite := symmetric
	for i := 0; i < a.Rows && definite; i++ {
		definite = a.At(i, i) > 0
	}
	if definite {
		tree, err := m.order()
		if err != nil {
			return inverse{}, err
		}
		factor, err := m.analyzeCholesky(tree)
		if err != nil {
			return inverse{}, err
		}
		if solve, err := factor(a); !errors.Is(err, solver.ErrNotPositiveDefinite) {
			return inverse{solve, solve, true}, err
		}
	}
	analysis, err := autolu.Analyze(m.call, a, m.ordering, nil)
	if err != nil {
		return inverse{}, err
	}
	f, _, err := autolu.Factor(m.call, analysis, a, threshold)
	if err != nil {
		return inverse{}, err
	}
	return inverse{f.Solve, f.SolveTransposed, false}, nil
}

// nudges are the shares of each row's size that are added to the diagonal, in turn, while a matrix is too near to singular.
var nudges = []float64{0, rounding, 1e2 * rounding, 1e4 * rounding, 1e6 * rounding}

func tooSingular(err error) bool {
	return errors.Is(err, solver.ErrSingular) || errors.Is(err, solver.ErrNotFinite)
}
