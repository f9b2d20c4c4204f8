package rows

import (
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// directRows are whole calls of sparse.Solve on systems that are not positive definite.
func directRows() (rows []Row) {
	add := func(name, size string, work func(*bench), aims ...Aim) {
		rows = append(rows, Row{Section: Sparse, Work: "sparse/" + name, Size: size, Aims: aims, work: work})
	}
	convection := func(sides ...int) func(*bench) {
		return func(b *bench) {
			t := testmatrix.Convection(0.5, sides...)
			solveDirectly(b, "real", t, t.V)
		}
	}
	stokes := func(regularization float64, sides ...int) func(*bench) {
		return func(b *bench) {
			t := testmatrix.Stokes(regularization, sides...)
			solveDirectly(b, "real/symmetric", t, t.V)
		}
	}
	level := Aim{Speed: 1}
	add("convection", "40x40x40", convection(40, 40, 40), Aim{native.UMFPACK.Name, 2}, Aim{native.MUMPS.Name, 1})
	rows[0] = rows[0].among(native.UMFPACK.Name, native.MUMPS.Name) // SuperLU takes a minute
	add("convection", "500x500", convection(500, 500), level)
	add("stokes", "16x16x16", stokes(0, 16, 16, 16), level)
	add("stokes", "100x100", stokes(0, 100, 100), level)
	add("stokes-regularized", "16x16x16", stokes(1e-8, 16, 16, 16), level)
	add("stokes-regularized", "100x100", stokes(1e-8, 100, 100), level)
	add("helmholtz", "300x300", func(b *bench) {
		t, values := testmatrix.Helmholtz(300, 300)
		solveDirectly(b, "complex/symmetric", t, values)
	}, level)
	return rows
}

// solveDirectly sets up the system with t's pattern and the given values.
func solveDirectly[T float64 | complex128](b *bench, task string, t *testmatrix.Triplets, values []T) {
	a := must(sparse.FromTriplets(policy.Par, t.Rows, t.Cols, t.I, t.J, values))
	b.n = t.Rows
	offsets, indices, byColumns := must(sparse.ToCSC(policy.Par, a)).Arrays()
	for _, s := range [][]int{offsets, indices} {
		fill(shared[int64](b, len(s)), func(k int) int64 { return int64(s[k]) })
	}
	copy(shared[T](b, len(byColumns)), byColumns)
	x, entries := shared[T](b, b.n), shared[int64](b, 1)
	product := func(x []T) []T {
		y := make([]T, b.n)
		for k, v := range values {
			y[t.I[k]] += v * x[t.J[k]]
		}
		return y
	}
	want := make([]T, b.n)
	for i, v := 0, T(1); i < b.n; i, v = i+1, v+1 {
		if want[i] = v; v == 7 {
			v = -7
		}
	}
	rhs := product(want)
	b.Reset = func() { copy(x, rhs) }
	b.Check = func() error {
		return near("the residual", raw.Slice[float64](product(x)), raw.Slice[float64](rhs), tolerance64)
	}
	_, report, _ := sparse.SolveWith(policy.Par, a, rhs, sparse.Options{}) // the timed calls give any error
	b.library(func(p policy.Policy, _ int) error {
		solution, err := sparse.Solve(p, a, rhs)
		copy(x, solution)
		entries[0] = report.Entries
		return err
	})
	b.natives(task, native.UMFPACK, native.SuperLU, native.MUMPS)
	b.noteEntries(entries)
}
