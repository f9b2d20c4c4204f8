package rows

import (
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

type csr = *sparse.CSR[float64]

// A sparseMethod does what is not timed, and returns the rest: a call that solves a*x = rhs.
type sparseMethod func(a csr, x, rhs []float64) func(policy.Policy) error

// solvingOnGrid solves with the Laplacian of a grid, which a wind makes unsymmetric.
func solvingOnGrid(task, peer string, method sparseMethod, wind float64, sides ...int) func(*bench) {
	return func(b *bench) {
		t := testmatrix.Convection(wind, sides...)
		b.n = t.Rows
		product := func(x []float64) []float64 {
			y := make([]float64, t.Rows)
			for k, v := range t.V {
				y[t.I[k]] += v * x[t.J[k]]
			}
			return y
		}
		a := must(sparse.FromTriplets(policy.Par, t.Rows, t.Cols, t.I, t.J, t.V))
		offsets, indices, values := must(sparse.ToCSC(policy.Par, a)).Arrays()
		for _, s := range [][]int{offsets, indices} {
			fill(shared[int64](b, len(s)), func(k int) int64 { return int64(s[k]) })
		}
		copy(shared[float64](b, len(values)), values)
		x, rhs := shared[float64](b, b.n), product(probe(b.n))
		b.Reset = func() { copy(x, rhs) }
		b.Check = func() error { return near("the residual", product(x), rhs, tolerance64) }
		solve := method(a, x, rhs)
		b.library(func(p policy.Policy, _ int) error { return solve(p) })
		b.nativeAs(peer, task, native.SuiteSparse)
	}
}

type sparseFactors interface {
	SolveInto(p policy.Policy, x, b []float64) error
}

// afresh times the factorization, with whatever analysis it includes, and a solve.
func afresh[F sparseFactors](factor func(policy.Policy, csr) (F, error)) sparseMethod {
	return func(a csr, x, rhs []float64) func(policy.Policy) error {
		return func(p policy.Policy) error {
			f, err := factor(p, a)
			if err != nil {
				return err
			}
			return f.SolveInto(p, x, rhs)
		}
	}
}

func analyzedCholesky(a csr, x, rhs []float64) func(policy.Policy) error {
	return afresh(must(sparse.AnalyzeCholesky(policy.Par, a, sparse.Options{})).Factor)(a, x, rhs)
}

func refactoring(a csr, x, rhs []float64) func(policy.Policy) error {
	s := must(refactor.New(policy.Par, a))
	return afresh(func(p policy.Policy, a csr) (*refactor.Solver[float64], error) { return s, s.Refactor(p, a) })(a, x, rhs)
}
