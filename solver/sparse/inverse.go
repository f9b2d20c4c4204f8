package sparse

import (
	"errors"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// An inverse applies A⁺ through factors. It is what the factorizations have in common.
type inverse[T Number] struct {
	accuracy.Guard[T]
	stats Stats
}

func newInverse[T Number](a *csr.Matrix[T], solve, transposed csr.SolveFunc[T], stats Stats) *inverse[T] {
	f := &inverse[T]{stats: stats}
	f.Inverse = accuracy.Inverse[T]{Rows: a.Rows, Cols: a.Cols, Rank: stats.Rank, Solve: solve, Transposed: transposed}
	return f
}

// keepSolution returns x with err, unless err is one that leaves no solution.
func keepSolution[X any](x X, err error) (X, error) {
	if err != nil && !errors.Is(err, solver.ErrIllConditioned) {
		var none X
		return none, err
	}
	return x, err
}

func (f *inverse[T]) solveNew(fn string, p policy.Policy, b []T) ([]T, error) {
	x := make([]T, f.Cols)
	return keepSolution(x, f.solveInto(fn, p, x, b, false))
}

// solveInto is a whole call that solves with A, or if A is square, with its transpose.
func (f *inverse[T]) solveInto(fn string, p policy.Policy, x, b []T, transposed bool) error {
	c, err := call.Begin(p, fn, csr.ValidVectors(fn, x, f.Cols, b, f.Rows))
	if err != nil {
		return err
	}
	return f.SolveInto(c, x, b, transposed)
}

// solveMatrix solves for each column of b, in parallel.
func (f *inverse[T]) solveMatrix(fn string, p policy.Policy, b dense.Matrix[T]) (dense.Matrix[T], error) {
	if _, err := checkDense(fn, "b", b, f.Rows, b.Cols); call.Refusal(p, err) != nil {
		return dense.Matrix[T]{}, err
	}
	x, err := newDense[T](fn, f.Cols, b.Cols)
	if err != nil {
		return x, err
	}
	c, err := call.Begin(p, fn)
	if err != nil {
		return dense.Matrix[T]{}, err
	}
	return keepSolution(x, c.EachSystem(b.Cols, nil, func(c *call.Call, j int) error {
		loan := call.Borrow[T](c, max(f.Rows, f.Cols))
		defer loan.Return()
		for i := range f.Rows {
			loan.Data[i] = b.Data[i*b.Stride+j]
		}
		err := f.SolveInto(c, loan.Data[:f.Cols], loan.Data[:f.Rows], false)
		for i, v := range loan.Data[:f.Cols] {
			x.Data[i*x.Stride+j] = v
		}
		return err
	}))
}

// condition is a whole call that estimates the condition number.
func (f *inverse[T]) condition(p policy.Policy) (float64, error) {
	c, err := call.Begin(p, "sparse.Condition")
	if err != nil {
		return 1, err
	}
	return f.Condition(c)
}
