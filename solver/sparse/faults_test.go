package sparse_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

func TestBadArguments(t *testing.T) {
	a, wide, v := literal([]float64{2, 1}, []float64{1, 2}), literal([]float64{1, 2}), ones(2)
	var none *sparse.CSR[float64]
	with := func(o sparse.Options) error { return errOf2(sparse.SolveWith(par, a, v, o)) }
	iterative := sparse.IterativeOptions[float64]{}
	for words, err := range map[string]error{
		"(i[1], j[1]) is (2, 0)":      errOf(sparse.FromTriplets(par, 2, 2, []int{0, 2}, []int{0, 0}, v)),
		"(i[0], j[0]) is (0, -1)":     errOf(sparse.NewAssembler[float64](par, 2, 2, []int{0}, []int{-1})),
		"len(i) is 1 but len(v) is 2": errOf(sparse.FromTriplets(par, 2, 2, []int{0}, []int{0}, v)),
		"len(i) is 2 but len(j) is 0": errOf(sparse.FromTriplets(par, 2, 2, []int{0, 0}, nil, v)),
		"rows is -1":                  errOf(sparse.FromTriplets[float64](par, -1, 2, nil, nil, nil)),
		"past the limit":              errOf(sparse.Identity[float64](sparse.MaxDim + 1)),
		"len(offsets) is 2":           errOf(sparse.Wrap(par, 2, 2, []int{0, 2}, []int{0, 1}, v)),
		"goes from 1 to 2":            errOf(sparse.Wrap(par, 1, 2, []int{1, 2}, []int{0, 1}, v)),
		"offsets[2] is 2, below":      errOf(sparse.Wrap(par, 2, 2, []uint8{0, 9, 2}, []uint8{0, 1}, v)),
		"indices[1] is -1":            errOf(sparse.Wrap(par, 1, 2, []int{0, 2}, []int{0, -1}, v)),
		"indices[1] is 0, not above":  errOf(sparse.WrapCSC(par, 2, 1, []int{0, 2}, []int{0, 0}, v)),
		"len(values) is 2":            errOf(a.WithValues(v)),
		"rows[1] is 0, which it":      errOf(sparse.Permute(par, a, []int{0, 0}, nil)),
		"b is 1x2":                    errOf(sparse.Add(par, 1, a, 1, wide)),
		"sparse.Mul":                  errOf(sparse.Mul(par, a, wide)),
		"overlaps x":                  sparse.MulVec(par, v, a, v),
		"len(x) is 2 but must be 1":   sparse.MulVecTransposed(par, ones(2), wide, v),
		"not square":                  errOf(sparse.LU(par, wide)),
		"len(b) is 3":                 errOf(sparse.Solve(par, a, ones(3))),
		"Method is 9":                 with(sparse.Options{Method: 9}),
		"ordering is 99":              with(sparse.Options{Ordering: 99}),
		"PivotThreshold is NaN":       with(sparse.Options{PivotThreshold: math.NaN()}),
		"RankTolerance is 2":          with(sparse.Options{RankTolerance: 2}),
		"MemoryLimit is -1":           with(sparse.Options{MemoryLimit: -1}),
		"Permutation[1] is 2":         with(sparse.Options{Permutation: []int{0, 2}}),
		"both Permutation":            with(sparse.Options{Permutation: []int{0, 1}, Ordering: sparse.OrderAMD}),
		"x (2 elements) overlaps b":   errOf(sparse.CG(par, v, a, v, iterative)),
		"Restart is -1":               errOf(sparse.GMRES(par, ones(2), a, v, sparse.IterativeOptions[float64]{Restart: -1})),
		"k is 3":                      errOf2(sparse.EigenNear(par, a, 0, 3, sparse.EigenOptions{})),
		"shift is NaN":                errOf2(sparse.EigenNear(par, a, math.NaN(), 1, sparse.EigenOptions{})),
		"not the bottom left":         errOf(sparse.CountEigenvalues(par, a, 1, 0, sparse.EigenOptions{})),
	} {
		testkit.Invalid(t, err, words)
	}
	closed := must(device.New(device.Config{}))
	require.NoError(t, closed.Close())
	for _, call := range everyCall(v) {
		testkit.Invalid(t, call(policy.On(closed), a), "closed")
		testkit.Invalid(t, call(par, none), "is nil")
	}
}

// everyCall returns the functions that take a symmetric positive definite matrix, with b as their vector.
func everyCall(b []float64) map[string]func(policy.Policy, *sparse.CSR[float64]) error {
	type matrix = *sparse.CSR[float64]
	x := func() []float64 { return make([]float64, len(b)) }
	calls := map[string]func(policy.Policy, matrix) error{
		"Transpose":        func(p policy.Policy, a matrix) error { return errOf(sparse.Transpose(p, a)) },
		"Permute":          func(p policy.Policy, a matrix) error { return errOf(sparse.Permute(p, a, nil, nil)) },
		"Add":              func(p policy.Policy, a matrix) error { return errOf(sparse.Add(p, 1, a, 1, a)) },
		"Mul":              func(p policy.Policy, a matrix) error { return errOf(sparse.Mul(p, a, a)) },
		"MulVec":           func(p policy.Policy, a matrix) error { return sparse.MulVec(p, x(), a, b) },
		"MulVecTransposed": func(p policy.Policy, a matrix) error { return sparse.MulVecTransposed(p, x(), a, b) },
		"SolveTriangular": func(p policy.Policy, a matrix) error {
			return sparse.SolveTriangular(p, x(), a, b, sparse.Triangular{})
		},
		"Match":        func(p policy.Policy, a matrix) error { return errOf2(sparse.Match(p, a)) },
		"Cholesky":     func(p policy.Policy, a matrix) error { return errOf(sparse.Cholesky(p, a)) },
		"LU":           func(p policy.Policy, a matrix) error { return errOf(sparse.LU(p, a)) },
		"LDL":          func(p policy.Policy, a matrix) error { return errOf(sparse.LDL(p, a)) },
		"QR":           func(p policy.Policy, a matrix) error { return errOf(sparse.QR(p, a)) },
		"Solve":        func(p policy.Policy, a matrix) error { return errOf(sparse.Solve(p, a, b)) },
		"LeastSquares": func(p policy.Policy, a matrix) error { return errOf(sparse.LeastSquares(p, a, b)) },
		"Jacobi":       func(p policy.Policy, a matrix) error { return errOf(sparse.Jacobi(p, a)) },
		"IC0":          func(p policy.Policy, a matrix) error { return errOf(sparse.IC0(p, a)) },
		"ILU0":         func(p policy.Policy, a matrix) error { return errOf(sparse.ILU0(p, a)) },
		"ILUT":         func(p policy.Policy, a matrix) error { return errOf(sparse.ILUT(p, a, sparse.ILUTOptions{})) },
		"AMG": func(p policy.Policy, a matrix) error {
			m, err := sparse.AMG(p, a)
			if err != nil {
				return err
			}
			return m.Apply(p, x(), b)
		},
		"LSQR": func(p policy.Policy, a matrix) error {
			return errOf(sparse.LSQR(p, x(), a, b, sparse.LSQROptions[float64]{Damping: 1}))
		},
		"Slice":      func(p policy.Policy, a matrix) error { return errOf(sparse.Slice(p, a, 0, len(b), 0, 1)) },
		"Submatrix":  func(p policy.Policy, a matrix) error { return errOf(sparse.Submatrix(p, a, []int{0, 1}, []int{1, 0})) },
		"FromBlocks": func(p policy.Policy, a matrix) error { return errOf(sparse.FromBlocks(p, [][]matrix{{a, a}})) },
		"Kronecker":  func(p policy.Policy, a matrix) error { return errOf(sparse.Kronecker(p, a, literal([]float64{1, 2}))) },
		"SymmetricEigenNear": func(p policy.Policy, a matrix) error {
			return errOf2(sparse.SymmetricEigenNear(p, a, 0, 1, sparse.EigenOptions{}))
		},
		"CountEigenvalues": func(p policy.Policy, a matrix) error {
			return errOf(sparse.CountEigenvalues(p, a, 0, 1, sparse.EigenOptions{}))
		},
	}
	for _, o := range orderings {
		calls["Order "+o.String()] = func(p policy.Policy, a matrix) error { return errOf(sparse.Order(p, a, o)) }
	}
	for name, iterate := range iterativeMethods {
		calls[name] = func(p policy.Policy, a matrix) error {
			return errOf(iterate(p, x(), a, b, sparse.IterativeOptions[float64]{}))
		}
	}
	return calls
}

// A fuse is a context that is cancelled once it has been looked at so many times.
type fuse struct {
	context.Context
	looks atomic.Int64
	after int64
}

func (f *fuse) Err() error {
	if f.looks.Add(1) > f.after {
		return context.Canceled
	}
	return nil
}

// Each function is stopped at every look on a tiny input, and in every phase on a larger one.
func TestCancellationAndPanics(t *testing.T) {
	l := newLate()
	require.NoError(t, l.arrive(par))
	for name, call := range lateCalls() {
		t.Run(name, func(t *testing.T) {
			testkit.Interrupt(t, int64(serialSize(20, 1000)), func(p policy.Policy) ([]float64, error) {
				l.text.Reset()
				l.text.WriteString(lateText)
				result, err := call(p, l)
				return slices.Clone(result), err
			})
		})
	}
	side := serialSize(4, 30)
	a := build[float64](testmatrix.Laplacian(side, side))
	for name, call := range everyCall(ones(side * side)) {
		t.Run(name+" on a grid", func(t *testing.T) {
			testkit.Interrupt(t, int64(size(3, 12)), func(p policy.Policy) ([]float64, error) { return nil, call(p, a) })
		})
	}
}

func TestProgress(t *testing.T) {
	side := size(6, 14)
	a, n := build[float64](testmatrix.Laplacian(side, side, side)), side*side*side
	for method := sparse.MethodCholesky; method <= sparse.MethodLDL; method++ {
		run := func(p policy.Policy, report func(context.CancelFunc, solver.Progress)) error {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			p = p.WithContext(solver.WithProgress(ctx, func(at solver.Progress) { report(cancel, at) }))
			return errOf2(sparse.SolveWith(p, a, ones(n), sparse.Options{Method: method}))
		}
		done := map[string][]int{}
		require.NoError(t, run(par, func(_ context.CancelFunc, at solver.Progress) { done[at.Stage] = append(done[at.Stage], at.Done) }))
		require.Equal(t, []int{0, n}, done["analyze"])
		require.IsNonDecreasing(t, done["factor"])
		require.Greater(t, len(done["factor"]), 5)
		require.Equal(t, n, done["factor"][len(done["factor"])-1])

		// Workers that are waiting for others must not be left behind.
		crowd, midway := par.WithWorkers(7), func(at solver.Progress) bool { return at.Stage == "factor" && at.Done > n/3 }
		require.ErrorIs(t, run(crowd, func(cancel context.CancelFunc, at solver.Progress) {
			if midway(at) {
				cancel()
			}
		}), context.Canceled)
		func() {
			defer func() { require.IsType(t, &policy.PanicError{}, recover()) }()
			_ = run(crowd, func(_ context.CancelFunc, at solver.Progress) {
				if midway(at) {
					panic("stop")
				}
			})
		}()
	}
}

func TestSingular(t *testing.T) {
	requireColumn(t, errOf(sparse.LU(par, literal([]float64{2, 2}, []float64{2, 2}))), solver.ErrSingular, 1)
	requireColumn(t, errOf(sparse.Solve(par, literal([]float64{1, 0, 1}, []float64{1, 0, 2}, []float64{3, 0, 1}), ones(3))), solver.ErrSingular, 1)

	// Rounding hides these. A skew-symmetric matrix of odd order is singular, and so is one whose rows sum to zero.
	for seed := range uint64(serialSize(2, 20)) {
		n := serialSize(21, 201)
		b := build[float64](testmatrix.Random(seed, n, n, 4))
		skew := must(sparse.Add(par, 1, b, -1, must(sparse.Transpose(par, b))))
		graph := &testmatrix.Triplets{Rows: n, Cols: n}
		for i, weight := range random[float64](seed, 2*n) {
			u, v, w := i%n, (i+1+i/n*7)%n, weight*weight+0.1
			graph.Add(u, u, w/2)
			graph.Add(v, v, w/2)
			graph.Add(u, v, -w)
		}
		for _, a := range []*sparse.CSR[float64]{skew, build[float64](graph.Symmetrized()), literal([]float64{2, 2}, []float64{2, 2})} {
			n, _ := a.Dims()
			for _, method := range []sparse.Method{sparse.MethodAuto, sparse.MethodLU, sparse.MethodQR} {
				x, _, err := sparse.SolveWith(par, a, times(a, ones(n)), sparse.Options{Method: method})
				require.True(t, errors.Is(err, solver.ErrSingular) && x == nil || errors.Is(err, solver.ErrIllConditioned) && x != nil, "%v: %v", method, err)
			}
		}
	}
}

func TestIndefinite(t *testing.T) {
	side := size(5, 14)
	triplets := testmatrix.Laplacian(side, side, side)
	triplets.Add(77, 77, -7)
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		requireColumn(t, errOf(sparse.Cholesky(p, build[float64](triplets))), solver.ErrNotPositiveDefinite, 77)
	})

	// Of many bad pivots, every policy names the same one.
	a := build[float64](triplets.Shifted(2))
	want := errOf(sparse.Cholesky(policy.Seq, a))
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) { require.Equal(t, want, errOf(sparse.Cholesky(p, a))) })

	triangle := literal([]float64{2, 1}, []float64{0, 2})
	require.ErrorIs(t, errOf(sparse.Cholesky(par, triangle)), sparse.ErrNotSymmetric)
	require.ErrorIs(t, errOf(sparse.LDL(par, triangle)), sparse.ErrNotSymmetric)
	require.ErrorIs(t, errOf(sparse.CG(par, ones(2), triangle, ones(2), sparse.IterativeOptions[float64]{})), sparse.ErrNotSymmetric)
	require.ErrorIs(t, errOf2(sparse.SymmetricEigenNear(par, triangle, 0, 1, sparse.EigenOptions{})), sparse.ErrNotSymmetric)
}

func TestNotFinite(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		calls := everyCall(ones(2))
		for _, name := range []string{"Cholesky", "LDL", "LU", "QR", "Solve", "LeastSquares", "IC0", "ILU0", "ILUT", "AMG", "Jacobi", "CG", "MINRES", "GMRES", "LSQR", "SymmetricEigenNear", "CountEigenvalues"} {
			requireColumn(t, calls[name](par, literal([]float64{1, 0}, []float64{0, bad})), solver.ErrNotFinite, 1)
		}
		require.ErrorIs(t, errOf(sparse.Solve(par, literal([]float64{1}), []float64{bad})), solver.ErrNotFinite)
	}
	require.ErrorIs(t, errOf(sparse.Solve(par, literal([]float64{1e-300}), []float64{1e300})), solver.ErrNotFinite)

	// Whatever the threshold, the last column doubles at every step, and passes the range of float32.
	const n = 140
	doubling := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n {
		doubling.Add(i, i, 1)
		doubling.Add(i, n-1, 0.5)
		for j := range i {
			doubling.Add(i, j, -0.99)
		}
	}
	a := build[float32](doubling)
	requireColumn(t, errOf(must(sparse.AnalyzeLU(par, a, sparse.Options{Ordering: sparse.OrderNatural})).Factor(par, a)), solver.ErrNotFinite, n-1)
}

func TestChangedPattern(t *testing.T) {
	a, moved := literal([]float64{2, 1}, []float64{0, 2}), literal([]float64{2, 0}, []float64{1, 2})
	for _, err := range []error{
		errOf(must(sparse.AnalyzeCholesky(par, a, sparse.Options{})).Factor(par, moved)),
		errOf(must(sparse.AnalyzeLU(par, a, sparse.Options{})).Factor(par, moved)),
		errOf(must(sparse.AnalyzeLDL(par, a, sparse.Options{})).Factor(par, moved)),
		errOf(must(sparse.AnalyzeQR(par, a, sparse.Options{})).Factor(par, moved)),
		must(sparse.NewAssembler[float64](par, 2, 2, []int{0, 0, 1}, []int{0, 1, 1})).Fill(par, moved, ones(3)),
	} {
		require.ErrorIs(t, err, sparse.ErrPatternChanged)
	}
}

func TestMemoryLimit(t *testing.T) {
	a := build[float64](testmatrix.Laplacian(15, 15))
	for method := sparse.MethodCholesky; method <= sparse.MethodLDL; method++ {
		_, report, err := sparse.SolveWith(par, a, ones(225), sparse.Options{Method: method})
		require.NoError(t, err)
		require.NoError(t, errOf2(sparse.SolveWith(par, a, ones(225), sparse.Options{Method: method, MemoryLimit: report.Bytes})))
		for _, limit := range []int64{1, report.Bytes - 1} {
			require.ErrorIs(t, errOf2(sparse.SolveWith(par, a, ones(225), sparse.Options{Method: method, MemoryLimit: limit})), sparse.ErrMemoryLimit)
		}
	}

	skipIfSlow(t)
	full := build[float64](arrow(600_000)) // in its own order, its factor would take 1.4 TB
	require.ErrorIs(t, errOf(sparse.AnalyzeCholesky(par, full, sparse.Options{Ordering: sparse.OrderNatural})), sparse.ErrMemoryLimit)
	require.ErrorIs(t, errOf(sparse.AnalyzeLDL(par, full, sparse.Options{Ordering: sparse.OrderNatural})), sparse.ErrMemoryLimit)
	require.ErrorIs(t, errOf(sparse.AnalyzeLU(par, full, sparse.Options{Ordering: sparse.OrderNatural})), sparse.ErrMemoryLimit)
}
