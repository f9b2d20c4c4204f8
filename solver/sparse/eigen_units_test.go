package sparse_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

var eigenDefaults sparse.EigenOptions

func diagonalOf(values ...float64) *testmatrix.Triplets {
	m := &testmatrix.Triplets{Rows: len(values), Cols: len(values)}
	for i, v := range values {
		m.Add(i, i, v)
	}
	return m
}

// similar returns D⁻¹·m·D, which has the eigenvalues of m.
func similar(m *testmatrix.Triplets, d []float64) *testmatrix.Triplets {
	u := *m
	u.V = testkit.Make(len(m.V), func(k int) float64 { return m.V[k] / d[m.I[k]] * d[m.J[k]] })
	return &u
}

// withSpring ties unknowns i and j together by a penalty, whose four entries cancel.
func withSpring(m *testmatrix.Triplets, i, j int, weight float64) *testmatrix.Triplets {
	m.Add(i, i, weight)
	m.Add(j, j, weight)
	m.Add(i, j, -weight)
	m.Add(j, i, -weight)
	return m
}

// chainValue returns eigenvalue j, from 1, of testmatrix.Convection(wind, 100).
func chainValue(wind float64, j int) float64 {
	return 2 - 2*math.Sqrt(1-wind*wind)*math.Cos(float64(j)*math.Pi/101)
}

func asComplex(v ...float64) []complex128 {
	return testkit.Make(len(v), func(i int) complex128 { return complex(v[i], 0) })
}

func TestSmallEigenvaluesBesideHugeEntries(t *testing.T) {
	clamped := testmatrix.Laplacian(102)
	clamped.Add(0, 0, 1e24)
	clamped.Add(101, 101, 1e24)
	clamped.Rows, clamped.Cols = 104, 104
	withSpring(clamped, 102, 103, 1)
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		for m, want := range map[*testmatrix.Triplets][]float64{
			diagonalOf(1e30, 0, 0.1): {0, 0.1},
			clamped:                  {0, chainValue(0, 1), chainValue(0, 2)},
		} {
			values, _, err := sparse.SymmetricEigenNear(p, build[float64](m), 0, len(want), eigenDefaults)
			require.NoError(t, err)
			requireNear(t, want, values, 1e-11)
			narrow, _, err := sparse.SymmetricEigenNear(p, build[float32](m), 0, len(want), eigenDefaults)
			require.NoError(t, err)
			requireNear(t, want, widen(narrow), 1e-6)
		}
		require.Equal(t, 1, must(sparse.CountEigenvalues(p, build[float64](diagonalOf(1e16, 1, 50)), 0, 2, eigenDefaults)))
	})
}

func TestEigenNearInMixedUnits(t *testing.T) {
	units := slices.Concat(ones(50), slices.Repeat([]float64{1e8}, 50))
	for wind, m := range map[float64]*testmatrix.Triplets{0: similar(testmatrix.Laplacian(100), units), 0.5: testmatrix.Convection(0.5, 100)} {
		a := build[float64](m)
		values, vectors, err := sparse.EigenNear(par, a, 0, 2, eigenDefaults)
		require.NoError(t, err)
		require.Len(t, values, 2)
		requirePairs(t, a, asComplex(chainValue(wind, 1), chainValue(wind, 2)), values, vectors)
		require.Equal(t, 2, must(sparse.CountEigenvalues(par, a, -1i, complex(chainValue(wind, 2)+1e-4, 1), eigenDefaults)))
	}
}

// No similarity makes this chain symmetric, and the one with the least Frobenius norm makes its lowest eigenvalues far more sensitive.
func TestEigenNearOfAChainWithJumps(t *testing.T) {
	const n = 100
	m := testmatrix.Convection(0.05, n)
	for i := range n - 2 {
		m.Add(i, i+2, -0.15)
		m.Add(i, i, 0.15)
	}
	a := build[float64](m)
	spectrum := denseSpectrum(t, a)
	slices.SortFunc(spectrum, func(u, v complex128) int { return cmp.Compare(real(u), real(v)) })
	values, vectors, err := sparse.EigenNear(par, a, 0, 3, eigenDefaults)
	require.NoError(t, err)
	require.Len(t, values, 3)
	requirePairs(t, a, spectrum, values, vectors)
}

// exactlyBelow counts the eigenvalues of a symmetric matrix that are less than the sum of the terms,
// by the signs of the pivots of an elimination with so many digits that no scale matters.
func exactlyBelow(a *sparse.CSR[float64], terms ...float64) (count int) {
	number := func(v float64) *big.Float { return big.NewFloat(v).SetPrec(1200) }
	shift, term := number(0x1p-400/3), number(0) // so that no pivot is zero
	for _, v := range terms {
		shift.Add(shift, number(v))
	}
	n, _ := a.Dims()
	rows := testkit.Make(n, func(i int) []*big.Float {
		return testkit.Make(i+1, func(j int) *big.Float { return number(a.At(i, j)) })
	})
	for k := range n {
		pivot := rows[k][k].Sub(rows[k][k], shift)
		count += max(-pivot.Sign(), 0)
		for i := k + 1; i < n; i++ {
			multiplier := number(0).Quo(rows[i][k], pivot)
			for j := k + 1; j <= i && multiplier.Sign() != 0; j++ {
				rows[i][j].Sub(rows[i][j], term.Mul(multiplier, rows[j][k]))
			}
		}
	}
	return count
}

// requireNearest requires the values to be the eigenvalues of a that are nearest to shift, each to six digits of its own.
func requireNearest(t *testing.T, a *sparse.CSR[float64], shift float64, values []complex128, zero float64) {
	t.Helper()
	for i, z := range values {
		v, slack := real(z), 1e-6*math.Abs(real(z))+zero
		require.Less(t, math.Abs(imag(z)), slack)
		copies := 1
		for _, other := range values[:i] {
			if cmplx.Abs(other-z) < slack/2 {
				copies++
			}
		}
		require.GreaterOrEqual(t, exactlyBelow(a, v, slack)-exactlyBelow(a, v, -slack), copies, "%v is not so often an eigenvalue", v)
		if math.Abs(v-shift) > slack {
			inward := math.Copysign(slack, shift-v)
			nearer := exactlyBelow(a, v, inward) - exactlyBelow(a, 2*shift, -v, -inward)
			require.LessOrEqual(t, max(nearer, -nearer), i, "%v passes over a nearer eigenvalue", v)
		}
	}
}

// refused reports whether a call gave up, as it may where rounding hides the answer.
func refused(t *testing.T, err error, allowed bool) bool {
	t.Helper()
	if !allowed || !errors.Is(err, solver.ErrIllConditioned) && !errors.Is(err, solver.ErrNoConvergence) {
		require.NoError(t, err)
	}
	return err != nil
}

// unevenChains returns symmetric matrices whose rows differ hugely in size.
func unevenChains(seed uint64, n int) map[string]*testmatrix.Triplets {
	rng := rand.New(rand.NewPCG(seed, 11))
	chain := func() *testmatrix.Triplets { return testmatrix.Laplacian(n).Shifted(float64(seed%2) * 0.7) }
	huge, i := math.Ldexp(1, 20+rng.IntN(80)), rng.IntN(n-2)
	penalty, gradedDiagonal, graded, zeroRows := chain(), chain(), chain(), chain()
	penalty.Add(i, i, huge)
	for i := range n {
		gradedDiagonal.Add(i, i, math.Ldexp(1, 100*i/n))
	}
	d := powersOfTwo(seed, n, 50)
	for k := range graded.V {
		graded.V[k] *= d[graded.I[k]] * d[graded.J[k]]
	}
	zeroRows.Add(i, i, huge)
	zeroRows.Rows, zeroRows.Cols = n+2, n+2
	return map[string]*testmatrix.Triplets{
		"penalty": penalty, "graded diagonal": gradedDiagonal, "graded": graded, "zero rows": zeroRows, "spring": withSpring(chain(), i, i+2, huge),
	}
}

func TestEigenvaluesOfUnevenRows(t *testing.T) {
	for seed := range uint64(serialSize(2, 8)) {
		for kind, m := range unevenChains(seed, []int{7, 12, 40}[seed%3]) {
			t.Run(fmt.Sprint(kind, seed), func(t *testing.T) {
				a, scaled := build[float64](m), build[float64](similar(m, powersOfTwo(seed+1, m.Rows, 100)))
				cancels, zero, largest := kind == "spring", 1e-14, slices.Max(m.V)
				if kind == "graded" {
					zero = 0
				}
				for _, shift := range []float64{0, 0.4, 1.1 * largest} {
					mayFail := cancels || shift > 0 && (kind == "graded" || shift > 1) // the shift swamps the small rows
					if values, _, err := sparse.SymmetricEigenNear(par, a, shift, 4, eigenDefaults); !refused(t, err, mayFail) {
						requireNearest(t, a, shift, asComplex(values...), zero)
					}
					if values, _, err := sparse.EigenNear(par, scaled, shift, 4, eigenDefaults); !refused(t, err, mayFail) {
						requireNearest(t, a, shift, values, zero)
					}
				}
				for _, box := range [][2]float64{{0, 1.9}, {0, 4 * largest}, {0, 0}, {-0.1, 1e6}} {
					want := exactlyBelow(a, box[1]) - exactlyBelow(a, box[0], -0x1p-300)
					for _, b := range []*sparse.CSR[float64]{a, scaled} {
						if count, err := sparse.CountEigenvalues(par, b, complex(box[0], 0), complex(box[1], 0), eigenDefaults); !refused(t, err, cancels) {
							require.Equal(t, want, count, "in %v", box)
						}
					}
				}
			})
		}
	}
}

// A penalty on the diagonal leaves the eigenvalues of the other rows and columns, and one huge one.
func TestUnsymmetricEigenvaluesInAnyUnits(t *testing.T) {
	for seed := range uint64(serialSize(2, 9)) {
		n := []int{6, 15, 45}[seed%3]
		m := testmatrix.Random(seed, n, n, 4)
		for i, v := range random[float64](seed, n) {
			m.Add(i, i, v)
		}
		spectrum := denseSpectrum(t, build[float64](m))
		slices.SortStableFunc(spectrum, func(u, v complex128) int { return cmp.Compare(cmplx.Abs(u), cmplx.Abs(v)) })
		if seed%2 == 1 {
			m.Rows, m.Cols = n+1, n+1
			m.Add(n, 1, 1)
			m.Add(2, n, -1)
			m.Add(n, n, 1e30)
		}
		d := powersOfTwo(seed, m.Rows, 100)
		plain, a := build[float64](m), build[float64](similar(m, d))
		values, vectors, err := sparse.EigenNear(par, a, 0, 4, eigenDefaults)
		require.NoError(t, err)
		require.Len(t, values, 4)
		for _, v := range vectors { // back to the first units
			norm := 0.0
			for i := range v {
				v[i] *= complex(d[i], 0)
				norm = math.Hypot(norm, cmplx.Abs(v[i]))
			}
			for i := range v {
				v[i] /= complex(norm, 0)
			}
		}
		requirePairs(t, plain, spectrum, values, vectors)
		for _, lo := range []complex128{-0.5i, -1.1, 0.3 - 2i} {
			require.Equal(t, inBox(spectrum, lo-1e-9i, 1.3+1i), must(sparse.CountEigenvalues(par, a, lo, 1.3+1i, eigenDefaults)), "seed %d", seed)
		}
	}
}

// No diagonal similarity makes this matrix normal, and rounding moves its eigenvalues in the first digit.
func TestEigenNearRefusesWhatRoundingDecides(t *testing.T) {
	const n = 200
	grcar := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n {
		for j := max(i-1, 0); j < min(i+4, n); j++ {
			grcar.Add(i, j, math.Copysign(1, float64(j-i)))
		}
	}
	require.True(t, refused(t, errOf2(sparse.EigenNear(par, build[float64](grcar), 3, 2, sparse.EigenOptions{MaxIterations: 40})), true))
}

// eigenCalls returns calls on a matrix, which is symmetric, and on an unsymmetric one of the same pattern.
func eigenCalls(m *testmatrix.Triplets, shift float64) map[string]func(policy.Policy) ([]float64, error) {
	u := similar(m, powersOfTwo(1, m.Rows, 20))
	for k := range u.V {
		if u.I[k] > u.J[k] && k%3 == 0 {
			u.V[k] *= -0.5
		}
	}
	a, b := build[float64](m), build[float64](u)
	mass := build[float64](testmatrix.Laplacian(m.Rows).Shifted(-9))
	count := func(a *sparse.CSR[float64]) func(policy.Policy) ([]float64, error) {
		return func(p policy.Policy) ([]float64, error) {
			count, err := sparse.CountEigenvalues(p, a, complex(shift-1, -0.5), complex(shift, 0.5), eigenDefaults)
			return []float64{float64(count)}, err
		}
	}
	return map[string]func(policy.Policy) ([]float64, error){
		"inertia": count(a),
		"winding": count(b),
		"CountGeneralizedEigenvalues": func(p policy.Policy) ([]float64, error) {
			count, err := sparse.CountGeneralizedEigenvalues(p, a, mass, shift/11-0.1, shift/11, eigenDefaults)
			return []float64{float64(count)}, err
		},
		"GeneralizedEigenNear": func(p policy.Policy) ([]float64, error) {
			values, _, err := sparse.GeneralizedEigenNear(p, a, mass, shift/11, 2, eigenDefaults)
			return values, err
		},
		"EigenExtreme": func(p policy.Policy) ([]float64, error) {
			end := map[bool]sparse.SpectrumEnd{true: sparse.SmallestReal}[shift != 0] // a penalty leaves only the largest
			values, _, err := sparse.EigenExtreme(p, a, m.Rows, end, 1, eigenDefaults)
			return testkit.Make(len(values), func(i int) float64 { return real(values[i]) }), err
		},
		"SymmetricEigenNear": func(p policy.Policy) ([]float64, error) {
			values, _, err := sparse.SymmetricEigenNear(p, a, shift, 2, eigenDefaults)
			return values, err
		},
		"EigenNear": func(p policy.Policy) ([]float64, error) {
			values, _, err := sparse.EigenNear(p, b, shift, 2, eigenDefaults)
			return testkit.Make(len(values), func(i int) float64 { return real(values[i]) }), err
		},
	}
}

func TestEigenvaluesCostInProportion(t *testing.T) {
	// A few eigenvalues lie near zero and the rest far off, so that the steps do not grow with n.
	for shape, link := range map[string]func(n, i int) int{
		"chain":      func(n, i int) int { return (i + 1) % n },
		"arrow up":   func(int, int) int { return 0 },
		"arrow down": func(n, _ int) int { return n - 1 },
	} {
		calls := func(n int) map[string]func(policy.Policy) ([]float64, error) {
			m := diagonalOf(testkit.Make(n, func(i int) float64 { return 50 + float64(i%7) })...)
			for i := range n {
				m.Add(i, link(n, i), 1/math.Sqrt(float64(n)))
			}
			for i := 7; i < 14; i++ {
				m.Add(i, i, -50)
			}
			return eigenCalls(m.Symmetrized(), 0.5)
		}
		n := serialSize(150, 400)
		small, large := calls(n), calls(10*n)
		for name := range small {
			looks, bytes := costOf(t, func(p policy.Policy) error { return errOf(small[name](p)) })
			moreLooks, moreBytes := costOf(t, func(p policy.Policy) error { return errOf(large[name](p)) })
			require.Less(t, moreLooks, 12*looks, "steps of %s on %s", name, shape)
			require.Less(t, moreBytes, 16*bytes, "bytes of %s on %s", name, shape)
		}
	}
}

// The matrix is reducible and singular, with a penalty and a zero on the diagonal, so that every phase runs.
func TestEigenvaluesCanBeInterrupted(t *testing.T) {
	m := penalized(testmatrix.Laplacian(2, 3), 1, 1e20)
	m.Add(3, 3, -4)
	m.Rows, m.Cols = 7, 7
	for name, call := range eigenCalls(m, 0) {
		t.Run(name, func(t *testing.T) { testkit.Interrupt(t, int64(serialSize(10, 150)), call) })
	}
}
