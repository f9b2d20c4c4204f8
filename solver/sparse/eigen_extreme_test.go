package sparse_test

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

var spectrumEnds = map[sparse.SpectrumEnd]func(complex128) float64{
	sparse.LargestMagnitude: func(z complex128) float64 { return -cmplx.Abs(z) },
	sparse.LargestReal:      func(z complex128) float64 { return -real(z) },
	sparse.SmallestReal:     func(z complex128) float64 { return real(z) },
}

func fromEnd(spectrum []complex128, end sparse.SpectrumEnd) []complex128 {
	return slices.SortedStableFunc(slices.Values(spectrum), func(u, v complex128) int { return cmp.Compare(spectrumEnds[end](u), spectrumEnds[end](v)) })
}

// hidden returns an operator that does not show its entries.
func hidden(m *testmatrix.Triplets) sparse.Operator[float64] {
	return sparse.OperatorFunc[float64](build[float64](m).Apply)
}

func TestSymmetricEigenExtreme(t *testing.T) {
	side := serialSize(5, 8)
	grid, spectrum := testmatrix.Laplacian(side, side, side).Shifted(7), gridSpectrum(side)
	floats.AddConst(-7, spectrum)
	a := build[float64](grid)
	for end := range spectrumEnds {
		for _, k := range []int{1, 18} { // some come six times, which is more than the first block sees
			values, vectors, err := sparse.SymmetricEigenExtreme(par, hidden(grid), grid.Rows, end, k, eigenDefaults)
			require.NoError(t, err)
			require.Len(t, values, k)
			want := fromEnd(asComplex(spectrum...), end)
			requirePairs(t, a, want, asComplex(values...), testkit.Make(k, func(i int) []complex128 { return asComplex(vectors[i]...) }))
			for i := 1; i < k; i++ {
				require.InDelta(t, 0, floats.Dot(vectors[i-1], vectors[i]), 1e-12)
			}
			narrow, _, err := sparse.SymmetricEigenExtreme(par, build[float32](grid), grid.Rows, end, k, eigenDefaults)
			require.NoError(t, err)
			requireNear(t, values, widen(narrow), 1e-5)
		}
	}
	for _, factor := range []float64{0, 1e-200, 1, 1e200} { // the smallest is zero, and the others are double
		values, _, err := sparse.SymmetricEigenExtreme(par, scaled(cycle(100), factor), 100, sparse.SmallestReal, 3, eigenDefaults)
		require.NoError(t, err)
		second := factor * (1 - math.Cos(math.Pi/50))
		requireNear(t, []float64{0, second, second}, values, 1e-10)
	}
	many := append(slices.Repeat([]float64{1, 0.9}, 100), 2)
	values, _, err := sparse.SymmetricEigenExtreme(par, hidden(diagonalOf(many...)), len(many), sparse.LargestReal, 12, eigenDefaults)
	require.NoError(t, err)
	requireNear(t, append([]float64{2}, ones(11)...), values, 1e-12)
}

func TestEigenExtremeInAnyUnits(t *testing.T) {
	for seed := range uint64(serialSize(2, 3)) {
		n := []int{7, 45, 100}[seed]
		m := testmatrix.Random(seed, n, n, 8)
		a := build[float64](m)
		spectrum := denseSpectrum(t, a)
		for end := range spectrumEnds {
			values, vectors, err := sparse.EigenExtreme(par, hidden(m), n, end, 5, eigenDefaults)
			require.NoError(t, err)
			require.Len(t, values, 5)
			requirePairs(t, a, fromEnd(spectrum, end), values, vectors)
			for _, limit := range []int{2, 15, 100} {
				got, _, err := sparse.EigenExtreme(par, hidden(similar(m, powersOfTwo(seed, n, limit))), n, end, 5, sparse.EigenOptions{MaxIterations: 100})
				for i := 0; !refused(t, err, limit > 2) && i < len(got); i++ {
					require.Less(t, cmplx.Abs(got[i]-values[i]), 1e-4, "units of up to 2^%d", limit)
				}
			}
		}
	}
	// Any number near these eigenvalues has a tiny residual.
	values, _, err := sparse.EigenExtreme(par, hidden(testmatrix.Convection(0.5, 100)), 100, sparse.SmallestReal, 2, sparse.EigenOptions{MaxIterations: 300})
	if !refused(t, err, true) {
		require.Less(t, cmplx.Abs(values[0]-complex(chainValue(0.5, 1), 0)), 1e-5)
	}
	// All the eigenvalues of a rotation tie in magnitude.
	values, _, err = sparse.EigenExtreme(par, literal([]float64{0, 1, 0}, []float64{0, 0, 1}, []float64{1, 0, 0}), 3, sparse.LargestMagnitude, 1, eigenDefaults)
	require.NoError(t, err)
	require.InDelta(t, 1, cmplx.Abs(values[0]), 1e-12)
}

func TestExtremeEigenvaluesOfUnevenRows(t *testing.T) {
	for seed := range uint64(serialSize(2, 6)) {
		for kind, m := range unevenChains(seed, []int{7, 12, 40}[seed%3]) {
			a := build[float64](m)
			for _, end := range []sparse.SpectrumEnd{sparse.LargestReal, sparse.SmallestReal} {
				for _, k := range []int{1, 3} {
					values, _, err := sparse.SymmetricEigenExtreme(par, hidden(m), m.Rows, end, k, eigenDefaults)
					if refused(t, err, k > 1 || end == sparse.SmallestReal) {
						continue
					}
					for i, v := range values {
						if end == sparse.LargestReal {
							i = m.Rows - 1 - i
						}
						slack := 1e-5*math.Abs(v) + 1e-7
						require.True(t, exactlyBelow(a, v, -slack) <= i && i < exactlyBelow(a, v, slack), "%s %d: %v is not eigenvalue %d", kind, seed, v, i)
					}
				}
			}
		}
	}
}

func TestEigenExtremeRefusals(t *testing.T) {
	errOwn := errors.New("the operator's own")
	chain := hidden(testmatrix.Laplacian(100))
	filled := func(v float64, err error) sparse.OperatorFunc[float64] {
		return func(_ policy.Policy, y, _ []float64) error {
			y[0] = v
			return err
		}
	}
	call := func(a sparse.Operator[float64], n int, end sparse.SpectrumEnd, k int, o sparse.EigenOptions) error {
		return errOf2(sparse.SymmetricEigenExtreme(par, a, n, end, k, o))
	}
	for i, c := range [][2]error{
		{call(nil, 2, 0, 1, eigenDefaults), policy.ErrInvalid},
		{call(sparse.OperatorFunc[float64](nil), 2, 0, 1, eigenDefaults), policy.ErrInvalid},
		{call(cycle(5), 4, 0, 1, eigenDefaults), policy.ErrInvalid},
		{call(chain, 100, 3, 1, eigenDefaults), policy.ErrInvalid},
		{call(chain, 100, 0, 101, eigenDefaults), policy.ErrInvalid},
		{call(chain, -1, 0, 0, eigenDefaults), policy.ErrInvalid},
		{call(chain, 100, 0, 0, eigenDefaults), nil},
		{call(hidden(testmatrix.Convection(0.01, 100)), 100, 0, 1, eigenDefaults), sparse.ErrNotSymmetric},
		{call(filled(math.NaN(), nil), 100, 0, 1, eigenDefaults), solver.ErrNotFinite},
		{call(filled(0, errOwn), 100, 0, 1, eigenDefaults), errOwn},
		{call(chain, 100, 0, 1, sparse.EigenOptions{MaxIterations: 3}), solver.ErrNoConvergence},
		{call(chain, 100, 0, 1, sparse.EigenOptions{MemoryLimit: 20_000}), sparse.ErrMemoryLimit},
		{call(chain, math.MaxInt, 0, math.MaxInt-1, eigenDefaults), sparse.ErrMemoryLimit},
	} {
		require.ErrorIs(t, c[0], c[1], "case %d", i)
	}
}
