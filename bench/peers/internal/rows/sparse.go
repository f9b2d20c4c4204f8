package rows

import (
	"errors"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

type csr = *sparse.CSR[float64]

// A sparseMethod does what is not timed, and returns the rest: a call that
// solves a*x = rhs, and returns the number of entries in its factor.
type sparseMethod func(a csr, x, rhs []float64) func(policy.Policy) (int64, error)

// A sparseTask is work that godpp and one of SuiteSparse's libraries both do.
type sparseTask struct {
	name, peer string
	method     sparseMethod
	solves     bool // false for an analysis alone
}

var (
	orderAMD         = sparseTask{"amd", "CHOLMOD", analyzing(sparse.OrderAMD), false}
	orderDissection  = sparseTask{"dissection", "CHOLMOD", analyzing(sparse.OrderNestedDissection), false}
	sparseCholesky   = sparseTask{"cholesky", "CHOLMOD", afresh(sparse.Cholesky[float64]), true}
	analyzedCholesky = sparseTask{"cholesky-analyzed", "CHOLMOD", reusingAnalysis, true}
	sparseLU         = sparseTask{"lu", "KLU", afresh(sparse.LU[float64]), true}
	sparseRefactor   = sparseTask{"refactor", "KLU", refactoring, true}
	sparseQR         = sparseTask{"qr", "SPQR", afresh(sparse.QR[float64]), true}
)

// grid returns the Laplacian of a grid, which a wind makes unsymmetric.
func grid(wind float64, sides ...int) csr {
	t := testmatrix.Convection(wind, sides...)
	return must(sparse.FromTriplets(policy.Par, t.Rows, t.Cols, t.I, t.J, t.V))
}

// on sets the task up for a matrix that is square or tall.
func (task sparseTask) on(matrix func() csr) func(*bench) {
	return func(b *bench) {
		a := matrix()
		rows, cols := a.Dims()
		b.n = cols
		offsets, indices, values := must(sparse.ToCSC(policy.Par, a)).Arrays()
		product := func(x []float64) []float64 {
			y := make([]float64, rows)
			for j := range cols {
				for k := offsets[j]; k < offsets[j+1]; k++ {
					y[indices[k]] += values[k] * x[j]
				}
			}
			return y
		}
		for _, s := range [][]int{offsets, indices} {
			fill(shared[int64](b, len(s)), func(k int) int64 { return int64(s[k]) })
		}
		copy(shared[float64](b, len(values)), values)
		x, rhs := shared[float64](b, rows), product(probe(cols))
		height, entries := shared[int64](b, 1), shared[int64](b, 1)
		height[0] = int64(rows)
		b.Reset = func() { copy(x, rhs); entries[0] = 0 }
		b.Check = func() error {
			if entries[0] <= 0 {
				return errors.New("there is no factor")
			}
			if !task.solves {
				return nil
			}
			return near("the residual", product(x), rhs, tolerance64)
		}
		call := task.method(a, x[:cols], rhs)
		b.library(func(p policy.Policy, _ int) (err error) {
			entries[0], err = call(p)
			return err
		})
		b.nativeAs(task.peer, task.name, native.SuiteSparse)
		b.noteEntries(entries)
	}
}

// noteEntries keeps the size of the factor that each contestant leaves in entries[0].
func (b *bench) noteEntries(entries []int64) {
	b.entries = map[string]int64{}
	for k, c := range b.Contestants {
		if c.Name != contest.Device {
			b.Contestants[k].Check = func() error {
				b.entries[c.Name] = entries[0]
				return b.Check()
			}
		}
	}
}

func analyzing(o sparse.Ordering) sparseMethod {
	return func(a csr, _, _ []float64) func(policy.Policy) (int64, error) {
		return func(p policy.Policy) (int64, error) {
			analysis, err := sparse.AnalyzeCholesky(p, a, sparse.Options{Ordering: o})
			if err != nil {
				return 0, err
			}
			return analysis.Stats().Entries, nil
		}
	}
}

type sparseFactors interface {
	SolveInto(p policy.Policy, x, b []float64) error
	Stats() sparse.Stats
}

// afresh times the factorization, with whatever analysis it includes, and a solve.
func afresh[F sparseFactors](factor func(policy.Policy, csr) (F, error)) sparseMethod {
	return func(a csr, x, rhs []float64) func(policy.Policy) (int64, error) {
		return func(p policy.Policy) (int64, error) {
			f, err := factor(p, a)
			if err != nil {
				return 0, err
			}
			return f.Stats().Entries, f.SolveInto(p, x, rhs)
		}
	}
}

func reusingAnalysis(a csr, x, rhs []float64) func(policy.Policy) (int64, error) {
	return afresh(must(sparse.AnalyzeCholesky(policy.Par, a, sparse.Options{})).Factor)(a, x, rhs)
}

func refactoring(a csr, x, rhs []float64) func(policy.Policy) (int64, error) {
	s := must(refactor.New(policy.Par, a))
	return func(p policy.Policy) (int64, error) {
		if err := s.Refactor(p, a); err != nil {
			return 0, err
		}
		return s.Entries(), s.SolveInto(p, x, rhs)
	}
}
