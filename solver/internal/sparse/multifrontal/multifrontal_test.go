package multifrontal

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// randomMatrix returns one whose diagonal entries are each absent, tiny or ordinary, so that pivots
// are of every kind. A path through all its rows keeps it from being singular, as n is even.
func randomMatrix[T scalar.Number](rng *rand.Rand, n, perRow int, symmetry Symmetry) *csr.Matrix[T] {
	draw := func() T { return scalar.FromParts[T](rng.NormFloat64(), rng.NormFloat64()) }
	full := make([]T, n*n)
	link := func(i, j int) {
		v := draw()
		full[i*n+j], full[j*n+i] = v, []T{Unsymmetric: draw(), Symmetric: v, Hermitian: scalar.Conj(v)}[symmetry]
	}
	for i := range n {
		link(i, (i+1)%n)
		for range perRow {
			link(i, rng.IntN(n))
		}
	}
	a, columns := csr.Empty[T](n, 0), csr.Identity(nil, n)
	for i := range n {
		if full[i*n+i] = draw() * []T{0, 1e-6, 1}[rng.IntN(3)]; symmetry == Hermitian {
			full[i*n+i] = scalar.FromFloat[T](scalar.Real(full[i*n+i]))
		}
		csr.AppendRow(&a, columns, full[i*n:])
	}
	return &a
}

func analyze[T scalar.Number](c *call.Call, a *csr.Matrix[T], symmetry Symmetry) *Analysis {
	tree, _, err := ordering.ForCholesky(c, must(a.Symmetrized(c)), ordering.AMF, nil)
	return must(Analyze(c, must(tree, err), nil, symmetry, raw.SizeOf[T]()))
}

func backwardError[T scalar.Number](a *csr.Matrix[T], x, b []T) (worst float64) {
	for i := range b {
		worst = max(worst, scalar.Abs(b[i]-csr.Dot(a, i, x)))
	}
	return worst / (csr.NormInf(a) * csr.MaxAbs(x))
}

// realForm returns the real matrix of twice the order that acts as a does.
func realForm[T scalar.Number](a *csr.Matrix[T]) *mat.Dense {
	n := a.Rows
	m := mat.NewDense(2*n, 2*n, nil)
	for i := range n {
		for k, j := range csr.Widen(a.Row(i)) {
			z := scalar.Complex128(a.RowValues(i)[k])
			m.Set(i, j, real(z))
			m.Set(n+i, n+j, real(z))
			m.Set(i, n+j, -imag(z))
			m.Set(n+i, j, imag(z))
		}
	}
	return m
}

// determinant eliminates with partial pivoting.
func determinant[T scalar.Number](a *csr.Matrix[T]) complex128 {
	rows := testkit.Make(a.Rows, func(i int) []complex128 {
		return testkit.Make(a.Cols, func(j int) complex128 { return scalar.Complex128(a.At(i, j)) })
	})
	product := 1 + 0i
	for k := range rows {
		for i := k + 1; i < len(rows); i++ {
			if cmplx.Abs(rows[i][k]) > cmplx.Abs(rows[k][k]) {
				rows[i], rows[k], product = rows[k], rows[i], -product
			}
		}
		for _, row := range rows[k+1:] {
			for j := len(row) - 1; j >= k; j-- {
				row[j] -= row[k] / rows[k][k] * rows[k][j]
			}
		}
		product *= rows[k][k]
	}
	return product
}

func TestRandomMatrices(t *testing.T) {
	t.Run("float64", randomMatrices[float64])
	t.Run("complex128", randomMatrices[complex128])
}

func randomMatrices[T scalar.Number](t *testing.T) {
	c, rng, delayed := must(call.Begin(policy.Seq, "test")), rand.New(rand.NewPCG(1, 2)), 0
	sizes := [][2]int{{2, 0}, {4, 1}, {10, 0}, {16, 3}, {30, 1}, {44, 1}, {60, 0}}
	if !testing.Short() {
		sizes = append(slices.Repeat(sizes, 3), [2]int{330, 1}, [2]int{260, 30})
	}
	for k, size := range sizes {
		for symmetry := range Hermitian + 1 {
			n, threshold := size[0], []float64{0, 0.1, 1}[k%3]
			a := randomMatrix[T](rng, n, size[1], symmetry)
			s := analyze(c, a, symmetry)
			f := must(Factor(c, s, a, nil, threshold))
			if f.size.values > s.stored {
				delayed++
			}
			x, b := make([]T, n), testkit.Make(n, func(int) T { return scalar.FromParts[T](rng.NormFloat64(), 1) })
			require.NoError(t, f.Solve(*c, x, b))
			require.Less(t, backwardError(a, x, b), 1e-12, "%v of symmetry %d", size, symmetry)
			require.NoError(t, f.SolveTransposed(*c, x, b))
			require.Less(t, backwardError(new(csr.Transpose(a)), x, b), 1e-12, "%v of symmetry %d", size, symmetry)
			if symmetry == Unsymmetric {
				requireRebuilds(t, a, f, max(threshold, thresholds[0]))
			}
			if n > 60 {
				continue
			}
			log, sign := f.LogDet()
			require.Less(t, cmplx.Abs(complex(math.Exp(log), 0)*scalar.Complex128(sign)/determinant(a)-1), 1e-6)
			if symmetry == Hermitian {
				var eigen mat.EigenSym
				require.True(t, eigen.Factorize(mat.NewSymDense(2*n, realForm(a).RawMatrix().Data), false))
				twice, _ := slices.BinarySearch(eigen.Values(nil), 0)
				positive, negative, err := Inertia(c, s, a)
				require.NoError(t, err)
				for _, count := range []int{f.Negative, must(CountNegative(c, s, a)), negative, n - positive} {
					require.Equal(t, twice/2, count)
				}
			}
		}
	}
	require.Positive(t, delayed)
}

func requireRebuilds[T scalar.Number](t *testing.T, a *csr.Matrix[T], f *Factors[T], threshold float64) {
	p := f.Parts()
	require.LessOrEqual(t, csr.MaxAbs(p.L.Val), 1.5/threshold)
	for i, row := range p.Rows {
		require.Equal(t, []int32{int32(i), int32(i)}, []int32{slices.Max(p.L.Row(i)), p.U.Row(i)[0]})
		difference := testkit.Make(a.Cols, func(j int) T { return a.At(int(row), int(p.Cols[j])) * p.RowScale[row] })
		size := csr.MaxAbs(difference)
		for k, step := range p.L.Row(i) {
			for at, j := range p.U.Row(int(step)) {
				term := p.L.RowValues(i)[k] * p.U.RowValues(int(step))[at]
				difference[j], size = difference[j]-term, max(size, scalar.Abs1(term))
			}
		}
		require.Less(t, csr.MaxAbs(difference), 1e-14*size)
	}
}

// The root is large enough to be factored in parallel.
func TestLargeFrontsUnderEveryPolicy(t *testing.T) {
	if testing.Short() {
		t.Skip("too large for a short run")
	}
	const n = 900
	for _, symmetry := range []Symmetry{Unsymmetric, Hermitian} {
		a := randomMatrix[float64](rand.New(rand.NewPCG(3, 4)), n, 6, symmetry)
		s := analyze(must(call.Begin(policy.Seq, "test")), a, symmetry)
		require.Contains(t, s.climb.Late, true)
		solve := func(p policy.Policy) ([]float64, error) {
			c, err := call.Begin(p, "test")
			if err != nil {
				return nil, err
			}
			f, err := Factor(c, s, a, nil, 0)
			if err != nil {
				return nil, err
			}
			x := slices.Repeat([]float64{1}, n)
			return x, f.Solve(*c, x, x)
		}
		want := must(solve(policy.Seq))
		require.Less(t, backwardError(a, want, slices.Repeat([]float64{1}, n)), 1e-12)
		for _, p := range []policy.Policy{policy.Par.WithWorkers(2), policy.Par.WithWorkers(7), policy.Device} {
			testkit.Identical(t, want, must(solve(p)))
		}
		testkit.Interrupt(t, 4, solve)
	}
}

// bordered returns a matrix whose first unknowns each touch only most of the last ones. Every so many have a tiny diagonal.
func bordered(leaves, border, weakEvery int, symmetry Symmetry) *csr.Matrix[float64] {
	rng, n := rand.New(rand.NewPCG(7, 8)), leaves+border
	full := make([]float64, n*n)
	for i := range n {
		if full[i*n+i] = 1; i%weakEvery == 1 {
			full[i*n+i] = 1e-9
		}
		for j := leaves; j < n && i < leaves; j++ {
			if j == leaves || rng.IntN(20) > 0 {
				full[i*n+j] = rng.NormFloat64()
				if full[j*n+i] = full[i*n+j]; symmetry == Unsymmetric {
					full[j*n+i] = rng.NormFloat64()
				}
			}
		}
	}
	a, columns := csr.Empty[float64](n, 0), csr.Identity(nil, n)
	for i := range n {
		csr.AppendRow(&a, columns, full[i*n:])
	}
	return &a
}

// analyzeAsGiven keeps a's own order.
func analyzeAsGiven(a *csr.Matrix[float64], symmetry Symmetry) *Analysis {
	c := must(call.Begin(policy.Seq, "test"))
	tree, _, err := ordering.ForCholesky(c, must(a.Symmetrized(c)), ordering.Natural, nil)
	return must(Analyze(c, must(tree, err), nil, symmetry, 8))
}

// Were the leaves' contributions all to wait for the border, they would take 30 times the factors.
func TestADenseBorderIsSummedAsItComes(t *testing.T) {
	const leaves, border = 200, 100
	for _, symmetry := range []Symmetry{Unsymmetric, Hermitian} {
		for _, weakEvery := range []int{1, 7} {
			a := bordered(leaves, border, weakEvery, symmetry)
			s, b := analyzeAsGiven(a, symmetry), slices.Repeat([]float64{1}, a.Rows)
			var f *Factors[float64]
			solve := func(p policy.Policy) ([]float64, error) {
				c, err := call.Begin(p, "test")
				if err != nil {
					return nil, err
				}
				if f, err = Factor(c, s, a, nil, 0); err != nil {
					return nil, err
				}
				x := make([]float64, a.Rows)
				return x, f.Solve(*c, x, b)
			}
			var temporary policy.Scratch
			want := must(solve(policy.Seq.WithScratch(&temporary)))
			require.Less(t, backwardError(a, want, b), 1e-12)
			require.Equal(t, weakEvery > 1, f.size.values > s.stored, "whether pivots are delayed")
			require.Less(t, int64(temporary.Bytes()), 8*8*f.size.values)
			testkit.Identical(t, want, must(solve(policy.Par.WithWorkers(3))))
			if weakEvery > 1 && !testing.Short() {
				testkit.Interrupt(t, 4, solve)
			}
		}
	}
}

// A whole square for this symmetric front would take twice the factors, before any room for its panel.
func TestASymmetricFrontIsNearlyATriangle(t *testing.T) {
	testkit.SkipIfShort(t)
	const leaves, border = 3, 1500
	a, temporary := bordered(leaves, border, 1, Hermitian), new(policy.Scratch)
	s, c := analyzeAsGiven(a, Hermitian), must(call.Begin(policy.Seq.WithScratch(temporary), "test"))
	f := must(Factor(c, s, a, nil, 0))
	x, b := make([]float64, a.Rows), slices.Repeat([]float64{1}, a.Rows)
	require.NoError(t, f.Solve(*c, x, b))
	require.Less(t, backwardError(a, x, b), 1e-12)
	require.Less(t, int64(temporary.Bytes()), 2*8*s.stored)
}

// Every leaf of a star with no diagonal would be delayed to one dense front.
func TestAStarIsRefusedAndCounted(t *testing.T) {
	const n = 20_000
	c, a := must(call.Begin(policy.Seq, "test")), csr.Empty[float64](n, 0)
	csr.AppendRow(&a, csr.Identity(nil, n), slices.Repeat([]float64{1}, n))
	for range n - 1 {
		csr.AppendRow(&a, []int32{0}, []float64{1})
	}
	c.SetMemoryLimit(1 << 22)
	s := analyze(c, &a, Hermitian)
	_, err := Factor(c, s, &a, nil, 0)
	require.ErrorIs(t, err, solver.ErrSingular)
	positive, negative, err := Inertia(c, s, &a)
	require.NoError(t, err)
	require.Equal(t, []int{1, 1}, []int{positive, negative})
}

func TestWeightedMatchingIsTheBest(t *testing.T) {
	c, rng := must(call.Begin(policy.Seq, "test")), rand.New(rand.NewPCG(5, 6))
	for range 30 {
		a := randomMatrix[float64](rng, 40, 2, Unsymmetric)
		for k := range a.Val {
			a.Val[k] = math.Ldexp(a.Val[k], rng.IntN(40))
		}
		m := must(ordering.MatchWeighted(c, a, ordering.AnyDrift))
		require.Equal(t, csr.Identity(nil, 40), slices.Sorted(slices.Values(m.RowOf)))
		for j, i := range csr.Widen(m.RowOf) { // a scaling under which each matched entry leads its row proves it
			for k, other := range a.Row(i) {
				require.LessOrEqual(t, ordering.Exponent(a.RowValues(i)[k])+m.ColExponents[other], ordering.Exponent(a.At(i, j))+m.ColExponents[j])
			}
		}
	}
}
