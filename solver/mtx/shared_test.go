package mtx_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

func TestDialects(t *testing.T) {
	type matrix = *sparse.CSR[float64]
	type expectation func(*testing.T, matrix, error)
	sums := func(shape string, sum float64) expectation {
		return func(t *testing.T, a matrix, err error) {
			require.NoError(t, err)
			require.Equal(t, shape, fmt.Sprint(a.Dims()))
			require.InDelta(t, sum, floats.Sum(a.Values()), 1e-12)
		}
	}
	holds := func(entries int, want map[[2]int]float64) expectation {
		return func(t *testing.T, a matrix, err error) {
			require.NoError(t, err)
			require.Equal(t, entries, a.NNZ())
			for at, v := range want {
				require.Equal(t, v, a.At(at[0], at[1]))
			}
		}
	}
	fails := func(line int, cause string) expectation {
		return func(t *testing.T, _ matrix, err error) { requireFault(t, err, line, cause) }
	}
	complexValues, inf := fails(1, "complex values are not supported"), math.Inf(1)
	expected := map[string]expectation{
		"plain": sums("5 5", 33.335), "uppercase_blank_lines": sums("5 5", 33.335), "crlf": sums("5 5", 33.335),
		"one_percent_banner": sums("3 3", 3), "indented": sums("1 1", 1),
		"array_real": sums("3 2", 72), "array_symmetric": sums("3 3", 204), "array_skew": sums("3 3", 0),
		"array_hermitian": complexValues, "hermitian": complexValues, "complex": complexValues,
		"skew": sums("3 3", 0), "pattern_symmetric": sums("3 3", 4), "pattern": sums("3 3", 3),
		"duplicates": sums("3 3", 120), "vector": sums("4 1", 707), "no_entries": sums("3 4", 0),
		"integer": sums("11 12", 5), "comment_between_entries": sums("2 2", 11),
		"beyond_float64": fails(4, "too large"), "index_zero": fails(4, "column index"),
		"integer_int64":        holds(12, map[[2]int]float64{{3, 0}: -0x1p63, {0, 1}: 0x1p63, {6, 2}: 9}),
		"integer_with_inf":     holds(12, map[[2]int]float64{{3, 0}: -inf, {0, 1}: inf}),
		"skew_inf_leading_dot": holds(20, map[[2]int]float64{{4, 0}: inf, {0, 4}: -inf, {3, 0}: -.12565458736262625}),
		"fortran_d":            holds(3, map[[2]int]float64{{0, 0}: 1.5, {1, 1}: -0.025, {2, 2}: 300}),
	}
	folder := testmatrix.Folder(t, "dialects")
	files, err := filepath.Glob(filepath.Join(folder, "*.mtx"))
	require.NoError(t, err)
	require.Len(t, files, len(expected))
	for name, expect := range expected {
		t.Run(name, func(t *testing.T) {
			a, err := mtx.ReadFile(filepath.Join(folder, name+".mtx"))
			expect(t, a, err)
		})
	}
}

func TestRealMatrices(t *testing.T) {
	folder := testmatrix.Folder(t, "matrices")
	for _, want := range testmatrix.Reference(t, folder) {
		a, err := mtx.ReadFile(filepath.Join(folder, want["file"]))
		sum, errSum := strconv.ParseFloat(want["sum"], 64)
		norm, errNorm := strconv.ParseFloat(want["frobenius"], 64)
		require.NoError(t, errors.Join(err, errSum, errNorm))
		rows, cols := a.Dims()
		require.Equal(t, fmt.Sprintln(want["rows"], want["cols"], want["entries"]), fmt.Sprintln(rows, cols, a.NNZ()), want["file"])
		require.InEpsilon(t, norm, floats.Norm(a.Values(), 2), 1e-12, want["file"])
		require.InDelta(t, sum, floats.SumCompensated(a.Values()), 1e-11*norm, want["file"])
	}
}
