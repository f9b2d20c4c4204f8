package truncated

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
)

var generous = Limits{DefaultTolerance(epsilon), 1000, math.MaxInt}

func operator(a matrix) Operator {
	return Operator{a.Rows, a.Cols, func(c *call.Call, y, x matrix, transposed bool) {
		if transposed {
			linalg.Mul(c, y, 1, a.T(), x, 0)
		} else {
			linalg.Mul(c, y, 1, a, x, 0)
		}
	}, float64(a.Rows * a.Cols), 3}
}

func diagonal(m, n int, value func(i int) float64) matrix {
	return mattest.Fill[float64](m, n, false, func(i, j int) float64 {
		if i == j {
			return value(i)
		}
		return 0
	})
}

// rotated multiplies a by random orthogonal matrices.
func rotated(a matrix) matrix {
	c := mattest.Begin(policy.Seq)
	for seed, x := range []matrix{a, a.T()} {
		q, tau := mattest.Random[float64](uint64(seed), x.Rows, x.Rows, false), make([]float64, x.Rows)
		factor.QR(c, q, tau)
		factor.ApplyQ(c, q, tau, false, x)
	}
	return a
}

func requireTriplets(t *testing.T, a matrix, k int) []float64 {
	t.Helper()
	f, ok := SVD(mattest.Begin(policy.Seq), operator(a), k, generous)
	require.True(t, ok, "%g", mattest.Norm(a))
	require.Len(t, f.Values, k)
	mattest.Orthonormal(t, f.Ut.T())
	mattest.Orthonormal(t, f.Vt.T())
	values := diagonal(k, k, func(i int) float64 { return f.Values[i] })
	require.LessOrEqual(t, mattest.Distance(mattest.Product(f.Vt, a.T()), mattest.Product(values, f.Ut)), 1e-11*f.Values[0])
	require.LessOrEqual(t, mattest.Distance(mattest.Product(f.Ut, a), mattest.Product(values, f.Vt)), 1e-11*f.Values[0])
	return f.Values
}

func TestSpectra(t *testing.T) {
	for name, value := range map[string]func(i int) float64{
		"slow":      func(i int) float64 { return 1 - float64(i)*1e-5 },
		"fast":      func(i int) float64 { return math.Pow(0.01, float64(i)) },
		"repeated":  func(i int) float64 { return 1 / float64(max(i-6, 1)) },
		"pairs":     func(i int) float64 { return 2 - float64(i/4)/100 },
		"clustered": func(i int) float64 { return 1/float64(max(i-6, 1)) - float64(i)*1e-11 },
		"barely":    func(i int) float64 { return 1/float64(max(i-6, 1)) - float64(i)*1e-13 },
		"identity":  func(int) float64 { return 1 },
		"rank 3":    func(i int) float64 { return float64(max(3-i, 0)) },
		"zero":      func(int) float64 { return 0 },
	} {
		t.Run(name, func(t *testing.T) {
			matrices := []matrix{rotated(diagonal(12, 20, value))}
			if !testing.Short() {
				matrices = append(matrices, diagonal(120, 130, value), rotated(diagonal(130, 120, value)))
			}
			for _, a := range matrices {
				for i, got := range requireTriplets(t, a, 11) {
					require.InDelta(t, value(i), got, 4e-12*value(i)+1e-14, "value %d of %dx%d", i, a.Rows, a.Cols)
				}
			}
		})
	}
}

func TestSmallValuesBesideHeavyRows(t *testing.T) {
	const n, k = 96, 6
	for _, weight := range mattest.Sizes([]float64{1e120}, 1e6, 1e30) {
		for _, wholeRows := range []bool{false, true} {
			a := mattest.Random[float64](1, n, n, false)
			for _, i := range []int{3, 50, 51} {
				if a.Set(i, i, 1); wholeRows {
					linalg.Scale(linalg.Full, a.RowRange(i, i+1), weight)
				} else {
					a.Set(i, i, weight)
				}
			}
			want := make([]float64, n)
			spectral.SVD(mattest.Begin(policy.Seq), want, matrix{}, matrix{}, mattest.Clone(a))
			require.InEpsilonSlice(t, want[:k], requireTriplets(t, a, k), 1e-10, "%g, %v", weight, wholeRows)
		}
	}
}

func TestLimits(t *testing.T) {
	a := operator(mattest.Random[float64](1, 100, 100, false))
	for _, limits := range []Limits{{1e-12, 1, math.MaxInt}, {1e-12, 1000, 20}} {
		_, ok := SVD(mattest.Begin(policy.Seq), a, 3, limits)
		require.False(t, ok)
	}
}

func TestResidualsAreMeasured(t *testing.T) {
	a := operator(mattest.Random[float64](1, 100, 100, false))
	apply := a.Apply
	a.Apply = func(c *call.Call, y, x matrix, transposed bool) {
		if apply(c, y, x, transposed); transposed {
			linalg.Scale(linalg.Full, y, 1+1e-6)
		}
	}
	_, ok := SVD(mattest.Begin(policy.Seq), a, 3, generous)
	require.False(t, ok)
}

func TestCancellation(t *testing.T) {
	a := operator(rotated(diagonal(90, 90, func(i int) float64 { return math.Pow(0.02, float64(i)) })))
	testkit.Interrupt(t, slices.Max(mattest.Sizes([]int64{2}, 12)), func(p policy.Policy) ([]float64, error) {
		c, err := call.Begin(p, "test")
		if err != nil {
			return nil, err
		}
		f, _ := SVD(c, a, 4, generous)
		return slices.Concat(f.Values, f.Ut.Data, f.Vt.Data), c.Err()
	})
}
