package schur

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

func fill(n int, f func(i, j int) float64) matrix { return mattest.Fill[float64](n, n, false, f) }

func when(condition bool, v float64) float64 {
	if condition {
		return v
	}
	return 0
}

func tridiagonal(n int, below, diagonal, above float64) matrix {
	return fill(n, func(i, j int) float64 { return when(i == j+1, below) + when(i == j, diagonal) + when(j == i+1, above) })
}

func reduced(n int) matrix {
	h := mattest.Random[float64](5, n, n, false)
	hessenberg(mattest.Begin(policy.Seq), h)
	clearReflectors(h)
	return h
}

// gallery returns matrices that are hard in different ways.
func gallery(n int) map[string]matrix {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	random := mattest.Random[float64](1, n, n, false)
	of := func(f func(i, j int) float64) matrix { return fill(n, f) }
	return map[string]matrix{
		"random":     random,
		"zero":       of(func(_, _ int) float64 { return 0 }),
		"ones":       of(func(_, _ int) float64 { return 1 }),
		"cycle":      of(func(i, j int) float64 { return when((j+1)%n == i, 1) }),
		"jordan":     tridiagonal(n, 0, 2, 1),
		"nilpotent":  tridiagonal(n, 1e200, 0, 0),
		"faint":      tridiagonal(n, 1e-270, 0, 0),
		"convection": tridiagonal(n, -1.9, 2, -0.1),
		"skew":       tridiagonal(n, -1, 0, 1),
		"hessenberg": reduced(n),
		"huge":       of(func(i, j int) float64 { return 1e304 * random.At(i, j) }),
		"small":      of(func(i, j int) float64 { return 1e-290 * random.At(i, j) }),
		"graded":     of(func(i, j int) float64 { return math.Ldexp(random.At(i, j), 200*(i+j)/n) }),
		"wild":       of(func(i, j int) float64 { return math.Ldexp(random.At(i, j), r.IntN(1200)-600) }),
		"sparse":     of(func(i, j int) float64 { return when(r.IntN(2*n) < 3, random.At(i, j)) }),
		"integers":   of(func(_, _ int) float64 { return when(r.IntN(n) < 2, float64(r.IntN(3)-1)) }),
		"companion":  of(func(i, j int) float64 { return when(i == 0, random.At(0, j)) + when(i == j+1, 1) }),
		"frank":      of(func(i, j int) float64 { return when(j >= i-1, float64(n-max(i, j))) }),
		"grcar":      of(func(i, j int) float64 { return when(j >= i && j <= i+3, 1) - when(i == j+1, 1) }),
		"rotations":  of(func(i, j int) float64 { return when(i^1 == j, float64(i-j)) + when(j == i+2, 1) }),
		"weak swaps": of(func(i, j int) float64 { return when(i^1 == j, 1) + when(i%2 == 0 && (j+1)%n == i, 1e-9) }),
		"weak cycle": of(func(i, j int) float64 {
			return when(i == j, float64(i+1)) + when(j == i+1, 1) + when(i == n-1 && j == 0, 1e-32)
		}),
	}
}

// shrink sends all but the smallest matrices through windows and chains.
func shrink(t *testing.T) {
	old := tuning
	t.Cleanup(func() { tuning = old })
	tuning.largestSmall, tuning.chainBulges = 4, 2
}

func requireForm(t *testing.T, a matrix, f Form) {
	t.Helper()
	mattest.Orthonormal(t, f.Zt)
	mattest.Rebuilds(t, a, mattest.Product(f.Zt.T(), mattest.Product(f.T, f.Zt)))
	require.Equal(t, -1, f.FirstMalformedRow())
}

func requireVectors(t *testing.T, a, vt matrix, values []complex128, sign float64) {
	t.Helper()
	products, worst := mattest.Product(vt, a.T()), 0.0
	for k, v := range values {
		if imag(v) < 0 {
			require.Equal(t, cmplx.Conj(v), values[k-1])
			continue
		}
		x, r := vectorAt(vt, values, k), vectorAt(products, values, k)
		for i := range x.re {
			worst = max(worst, cmplx.Abs(r.at(i)-complex(real(v), sign*imag(v))*x.at(i)))
		}
		require.InDelta(t, 1, x.norm(), 1e-14)
	}
	mattest.Small[float64](t, "residual", worst, mattest.Norm(a), a.Rows)
}

func solve(t *testing.T, p policy.Policy, a matrix, vectors bool) Eigensystem {
	t.Helper()
	c := mattest.Begin(p)
	e := Eigen(c, a, vectors, vectors)
	require.NoError(t, c.Err())
	return e
}

func testGallery(t *testing.T, orders ...int) {
	for _, n := range orders {
		for name, a := range gallery(n) {
			t.Run(fmt.Sprint(name, n), func(t *testing.T) {
				c := mattest.Begin(policy.Seq)
				f := Decompose(c, a)
				require.NoError(t, c.Err())
				requireForm(t, a, f)
				e := solve(t, policy.Seq, a, true)
				requireVectors(t, a, e.Right, e.Values, 1)
				requireVectors(t, a.T(), e.Left, e.Values, -1)
				require.Equal(t, e.Values, solve(t, policy.Seq, a, false).Values)
			})
		}
	}
}

func TestGallery(t *testing.T) { testGallery(t, mattest.Sizes([]int{1, 2, 3, 9}, 4, 72)...) }

func TestGalleryInWindows(t *testing.T) {
	shrink(t)
	testGallery(t, mattest.Sizes([]int{12}, 5, 33)...)
}

// farthest returns the largest distance from a wanted value to the nearest one found, relative to 1 or more.
func farthest(want, got []complex128) (worst float64) {
	for _, w := range want {
		nearest := math.Inf(1)
		for _, g := range got {
			nearest = min(nearest, cmplx.Abs(g-w))
		}
		worst = max(worst, nearest/max(cmplx.Abs(w), 1))
	}
	return worst
}

func TestUnitsDoNotMatter(t *testing.T) {
	order, r := slices.Max(mattest.Sizes([]int{12}, 66)), rand.New(rand.NewPCG(2, 2))
	all := gallery(order)
	for _, name := range []string{"random", "cycle", "convection", "skew", "hessenberg", "sparse", "companion", "weak cycle", "rotations"} {
		a := all[name]
		want := solve(t, policy.Seq, a, false).Values
		var defective []complex128 // its zero has Jordan blocks, which rounding splits by a root of ε
		if name == "sparse" {
			defective = slices.DeleteFunc(slices.Clone(want), func(z complex128) bool { return cmplx.Abs(z) > 1e-4 })
			want = slices.DeleteFunc(want, func(z complex128) bool { return cmplx.Abs(z) <= 1e-4 })
		}
		for kind, unit := range map[string]func(i int) int{
			"random": func(int) int { return r.IntN(201) - 100 },
			"slope":  func(i int) int { return 200*i/order - 100 },
			"gentle": func(i int) int { return -i },
			"step":   func(i int) int { return 2 * i / order * 100 },
		} {
			units := make([]int, order)
			for i := range units {
				units[i] = unit(i)
			}
			scaled := fill(order, func(i, j int) float64 { return math.Ldexp(a.At(i, j), units[j]-units[i]) })
			t.Run(name+" in "+kind+" units", func(t *testing.T) {
				e := solve(t, policy.Seq, scaled, true)
				require.Less(t, farthest(want, e.Values), 1e-11)
				require.Less(t, farthest(defective, e.Values), 1e-4)
				requireVectors(t, scaled, e.Right, e.Values, 1)
				requireVectors(t, scaled.T(), e.Left, e.Values, -1)
			})
		}
	}
}

func TestValuesThatNeedBalancing(t *testing.T) {
	const n = 90
	want := make([]complex128, n)
	for k := range want {
		want[k] = complex(2+2*math.Sqrt(0.19)*math.Cos(float64(k+1)*math.Pi/(n+1)), 0)
	}
	require.Less(t, farthest(want, solve(t, policy.Seq, tridiagonal(n, -1.9, 2, -0.1), false).Values), 1e-13)
}

func TestValuesThatBalancingWouldSpoil(t *testing.T) {
	n := slices.Max(mattest.Sizes([]int{30}, 100))
	want, h := solve(t, policy.Seq, mattest.Random[float64](5, n, n, false), false).Values, reduced(n)
	for _, noise := range []float64{0, 1e-17, 1e-200} {
		a := fill(n, func(i, j int) float64 { return h.At(i, j) + when(i > j+1, noise) })
		require.Less(t, farthest(want, solve(t, policy.Seq, a, false).Values), 1e-11, "noise of %g", noise)
	}
}

// Balancing sees only the faint elements off the diagonal here, and has nothing to gain.
func TestResidualsNearTheIdentity(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for trial := range slices.Max(mattest.Sizes([]int{20}, 2000)) {
		n := 5 + trial%5
		a := fill(n, func(i, j int) float64 { return when(i == j, 1) + math.Ldexp(r.NormFloat64(), -r.IntN(70)) })
		e := solve(t, policy.Seq, a, true)
		requireVectors(t, a, e.Right, e.Values, 1)
	}
}

func TestSmallValuesBesidePenalties(t *testing.T) {
	const n = 40
	random := mattest.Random[float64](6, n, n, false)
	free := func(i int) int { return i + i/9 + 1 } // all but every tenth
	want := solve(t, policy.Seq, fill(n-4, func(i, j int) float64 { return random.At(free(i), free(j)) }), false).Values
	for _, penalty := range []float64{1e14, 1e30, 1e200} {
		a := fill(n, func(i, j int) float64 { return random.At(i, j) + when(i == j && i%10 == 0, penalty*float64(1+i*i)) })
		e := solve(t, policy.Seq, a, true)
		require.Less(t, farthest(want, e.Values), 1e-12, "a penalty of %g", penalty)
		requireVectors(t, a, e.Right, e.Values, 1)
	}
}

func TestDefectiveDoubleValueIsJoined(t *testing.T) {
	gear := tridiagonal(30, 1, 0, 1)
	gear.Set(0, 29, 1)
	gear.Set(29, 0, -1)
	require.Less(t, farthest([]complex128{0}, solve(t, policy.Seq, gear, false).Values), 1e-14)
}

func TestReorder(t *testing.T) {
	const n = 40
	a, c := mattest.Random[float64](3, n, n, false), mattest.Begin(policy.Seq)
	f := Decompose(c, a)
	var want []complex128
	first := make([]bool, n)
	for i, v := range f.Values() {
		if first[i] = real(v) < 0 && imag(v) <= 0; real(v) < 0 {
			want = append(want, v)
		}
	}
	count, ok := f.Reorder(c, first)
	require.True(t, ok)
	require.Len(t, want, count)
	requireForm(t, a, f)
	for i, w := range want {
		require.Less(t, cmplx.Abs(w-f.Values()[i]), 1e-12)
	}
}

func TestRunningOutOfSteps(t *testing.T) {
	shrink(t)
	tuning.mostStalled = 1
	for _, n := range []int{4, 30} {
		c := mattest.Begin(policy.Seq)
		Eigen(c, gallery(n)["cycle"], true, true)
		require.ErrorIs(t, c.Err(), solver.ErrNoConvergence)
	}
}

func flatten(e Eigensystem) (all []float64) {
	for _, v := range e.Values {
		all = append(all, real(v), imag(v))
	}
	return slices.Concat(all, e.Left.Data, e.Right.Data)
}

func TestPoliciesGiveTheSameBits(t *testing.T) {
	if testing.Short() {
		t.Skip("only a large matrix is shared out")
	}
	a := mattest.Random[float64](4, 170, 170, false)
	e := solve(t, policy.Seq, a, true)
	requireVectors(t, a, e.Right, e.Values, 1)
	for _, p := range mattest.Policies()[1:] {
		mattest.SameBits(t, flatten(e), flatten(solve(t, p, a, true)))
	}
}

func TestCancellation(t *testing.T) {
	shrink(t)
	for _, name := range []string{"random", "sparse", "weak cycle"} {
		a := gallery(14)[name]
		testkit.Interrupt(t, slices.Max(mattest.Sizes([]int64{5}, 60)), func(p policy.Policy) ([]float64, error) {
			c, err := call.Begin(p, "test")
			if err != nil {
				return nil, err
			}
			e := Eigen(c, a, true, true)
			Decompose(c, a)
			return flatten(e), c.Err()
		})
	}
}
