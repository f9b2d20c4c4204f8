package dense_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// exactFit solves the normal equations of a and b with so many bits that rounding does not matter.
func exactFit[T dense.Float](a dense.Matrix[T], b []T) []float64 {
	number := func(x T) *big.Float { return new(big.Float).SetPrec(512).SetFloat64(float64(x)) }
	n, term := a.Cols, number(0)
	normal := make([][]*big.Float, n)
	for j := range n {
		for k := range n + 1 {
			sum := number(0)
			for i := range a.Rows {
				other := b[i]
				if k < n {
					other = a.At(i, k)
				}
				sum.Add(sum, term.Mul(number(a.At(i, j)), number(other)))
			}
			normal[j] = append(normal[j], sum)
		}
	}
	for j, pivot := range normal {
		for i, row := range normal {
			ratio := number(0).Quo(row[j], pivot[j])
			for k := j; k <= n && i != j; k++ {
				row[k].Sub(row[k], term.Mul(ratio, pivot[k]))
			}
		}
	}
	x := make([]float64, n)
	for j, row := range normal {
		x[j], _ = term.Quo(row[n], row[j]).Float64()
	}
	return x
}

func relativeError[T dense.Float](x []T, want []float64) (worst float64) {
	for j, v := range x {
		worst = max(worst, math.Abs(float64(v)-want[j]))
	}
	return worst / micro.MaxAbs(want)
}

func TestNoErrorMeansCorrectDigits(t *testing.T) {
	bothTypes(t, testCorrectDigits[float32], testCorrectDigits[float64])
}

// These polynomials pass through the limit of each precision, as interpolants and as fits to noisy data.
func testCorrectDigits[T dense.Float](t *testing.T) {
	degrees := []int{4, 6, 7, 8, 9, 10}
	if scalar.IsDouble[T]() {
		degrees = mattest.Sizes([]int{12, 19}, 16, 18, 20, 22)
	}
	worst, solved := map[string]float64{}, map[string]int{}
	for _, degree := range degrees {
		for variant := range 12 {
			n, span := degree+1, []float64{1, 20, 0.1}[variant%3]
			m := n * (1 + 3*(variant/3%2))
			a := fill[T](m, n, func(i, j int) float64 { return math.Pow(span*float64(i+1)/float64(m), float64(j)) })
			b := randomVector[T](uint64(variant), m)
			for i := 0; i < m && variant < 6; i++ {
				b[i] = micro.AddAbs(make([]T, n), a.Row(i))
			}
			want := exactFit(a, b)
			_, rank, _ := dense.LeastSquaresMatrix(par, a, dense.New(m, 1, b), 0)
			for _, w := range ways[T]() {
				if w.symmetric || w.banded || m > n && !w.tall || w.shortest && rank < n {
					continue
				}
				x, err := w.solve(a, b)
				if err != nil {
					require.True(t, isRefusal(err), "%s: %v", w.name, err)
					continue
				}
				worst[w.name], solved[w.name] = max(worst[w.name], relativeError(x, want)), solved[w.name]+1
			}
		}
	}
	for name, err := range worst {
		if name == "LU" || name == "LU transposed" || name == "QR" { // these promise only the first digit
			require.Less(t, err, 0.05, name)
		} else {
			require.Less(t, err, 2e-3, name)
		}
	}
	require.Greater(t, solved["Solve"], 2*len(degrees))
	require.Greater(t, solved["LeastSquares"], 6*len(degrees))
}

// Each b is a line plus a multiple of the differences of the next order, to which every column is orthogonal.
func TestQRBesideALargeResidual(t *testing.T) {
	const m, n = 24, 3
	solved := 0
	for _, unit := range []float64{1, 0x1p-990, 0x1p900} {
		for _, origin := range []float64{0, 1e2, 1e4, 1e5} {
			a := fill[float64](m, n, func(i, j int) float64 { return unit * math.Pow(origin+float64(i), float64(j)) })
			f := must(dense.QR(par, a))
			for _, size := range []float64{0, 1, 1e4, 1e8} {
				b := make([]float64, m)
				for i := range b {
					b[i] = a.At(i, 0)*origin + a.At(i, 1) + unit*size*[]float64{1, -3, 3, -1}[i%4]
				}
				x, err := f.Solve(par, b)
				if err != nil {
					require.ErrorIs(t, err, solver.ErrIllConditioned)
					require.True(t, size > 0 && origin > 1e2, "origin %g, residual %g: %v", origin, size, err)
					continue
				}
				solved++
				// An error that is small beside the residual is no matter.
				require.InDelta(t, origin, x[0], 0.1*max(origin, 1, size), "origin %g, residual %g", origin, size)
			}
		}
	}
	require.Greater(t, solved, 30)
	require.Less(t, solved, 48, "some of these cannot be trusted")
}

func TestQRNearItsLimit(t *testing.T) {
	source, solved := rand.New(rand.NewPCG(3, 4)), 0
	for range 200 {
		row, gap := randomVector[float32](source.Uint64(), 2), math.Pow(10, -5-2*source.Float64())
		a := fill[float32](2, 2, func(i, j int) float64 { return float64(row[j]) * (1 + 0.3*float64(i) + gap*source.NormFloat64()) })
		b := randomVector[float32](source.Uint64(), 2)
		if x, err := must(dense.QR(par, a)).Solve(par, b); err == nil {
			require.Less(t, relativeError(x, exactFit(a, b)), 0.08)
			solved++
		}
	}
	require.Greater(t, solved, 20)
}

// saddlePoint returns the equations of a grid with slightly soft constraints on pairs of its unknowns.
func saddlePoint(source *rand.Rand) wide {
	free := 10 + source.IntN(40)
	n, side := free+1+source.IntN(free/2), int(math.Sqrt(float64(free)))
	return fill[float64](n, n, func(i, j int) float64 {
		switch i, j = max(i, j), min(i, j); {
		case i < free:
			return map[int]float64{0: 4, 1: -1, side: -1}[i-j]
		case i == j:
			return -1e-8
		default:
			return map[bool]float64{true: 1}[j/2 == i-free]
		}
	})
}

// In the order of their lengths, the columns of seed 93 lose one, and those of seed 27 give a wrong solution.
func TestSaddlePointsInAnyUnits(t *testing.T) {
	for _, seed := range mattest.Sizes([]uint64{27, 93}, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9) {
		source := rand.New(rand.NewPCG(seed, 8))
		a := saddlePoint(source)
		rows, cols := make([]float64, a.Rows), make([]float64, a.Rows)
		for i := range rows {
			rows[i], cols[i] = powers[float64](source, 1, 100)[0], powers[float64](source, 1, 100)[0]
		}
		for _, w := range ways[float64]() {
			if w.shortest {
				worst, err := solveInUnits(w, a, rows, cols)
				require.NoError(t, err, "%s, seed %d", w.name, seed)
				require.Less(t, worst, 1e-9, "%s, seed %d", w.name, seed)
			}
		}
	}
}

func TestCholeskyTakesAComputedInverse(t *testing.T) {
	for n := 7; n <= 10; n++ {
		h := hilbert(n)
		for k, inverse := range []wide{
			must(must(dense.Cholesky(par, h)).Inverse(par)), must(must(dense.LU(par, h)).Inverse(par)),
			must(must(dense.QR(par, h)).Inverse(par)), must(dense.SolveMatrix(par, h, dense.Identity[float64](n))),
		} {
			f, err := dense.CholeskyInPlace(par, inverse)
			require.NoError(t, err, "order %d, method %d", n, k)
			require.Less(t, mattest.Distance(view(must(f.Inverse(par))), view(h)), math.Pow(30, float64(n-10))/100, "order %d, method %d", n, k)
		}
	}

	// A gap of that size that rounding did not make changes the solution, or is plain to see.
	for _, a := range []wide{hilbert(10), dominant[float64](1, 10)} {
		a.Set(9, 3, a.At(9, 3)+1e-5)
		before := clone(a)
		require.ErrorIs(t, failure(dense.CholeskyInPlace(par, a)), policy.ErrInvalid)
		mattest.SameBits(t, before.Data, a.Data)
	}
}
