package mtx_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

func readComplex(text string) (*sparse.CSR[complex128], error) {
	return mtx.ReadWith[complex128](policy.Par, strings.NewReader("%%MatrixMarket matrix "+text), mtx.ReadOptions{})
}

func TestComplexFiles(t *testing.T) {
	for text, want := range map[string][4]complex128{
		"coordinate complex general\n2 2 3\n1 2 1 2\n2 2 1d1 -.5\n1 2 3 4\n": {0, 4 + 6i, 0, 10 - 0.5i},
		"coordinate complex hermitian\n2 2 2\n1 1 4 0\n2 1 1 2\n":            {4, 1 - 2i, 1 + 2i, 0},
		"coordinate complex hermitian\n2 2 1\n1 2 1 2\n":                     {0, 1 + 2i, 1 - 2i, 0},
		"coordinate complex symmetric\n2 2 2\n1 1 4 1\n2 1 1 2\n":            {4 + 1i, 1 + 2i, 1 + 2i, 0},
		"coordinate complex skew-symmetric\n2 2 1\n2 1 1 2\n":                {0, -1 - 2i, 1 + 2i, 0},
		"array complex hermitian\n2 2\n1 0\n0 3\n4 0\n":                      {1, -3i, 3i, 4},
		"array complex general\n2 2\n1 1\n2 2\n3 3\n0 4\n":                   {1 + 1i, 3 + 3i, 2 + 2i, 4i},
		"coordinate real symmetric\n2 2 1\n2 1 7\n":                          {0, 7, 7, 0},
		"coordinate pattern general\n2 2 1\n2 1\n":                           {0, 0, 1, 0},
	} {
		a, err := readComplex(text)
		require.NoError(t, err, text)
		require.Equal(t, want, [4]complex128{a.At(0, 0), a.At(0, 1), a.At(1, 0), a.At(1, 1)}, text)
	}
}

func TestComplexFaults(t *testing.T) {
	for _, c := range []struct {
		text  string
		line  int
		cause string
	}{
		{"coordinate complex general\n2 2 1\n1 2 1\n", 3, "imaginary part, the value is missing"},
		{"coordinate complex general\n2 2 1\n1 2 1 2 3\n", 3, "goes on with"},
		{"coordinate real general\n2 2 1\n1 2 1 2\n", 3, "goes on with"},
		{"coordinate complex general\n1 1 2\n1 1 0 1e308\n1 1 0 1e308\n", 4, "too large"},
		{"coordinate complex hermitian\n2 2 2\n2 1 1 1\n2 2 1 1\n", 4, "is real"},
		{"array complex hermitian\n2 2\n0 0\n\n0 3\n4 1\n%\n", 6, "is real"},
	} {
		_, err := readComplex(c.text)
		requireFault(t, err, c.line, c.cause)
	}
	_, err := mtx.Read(strings.NewReader("%%MatrixMarket matrix coordinate complex general\n1 1 0\n"))
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "ReadWith[complex128]")
}

func TestComplexRoundTrip(t *testing.T) {
	a, err := sparse.FromTriplets(policy.Seq, 2, 2, []int{0, 0, 1}, []int{0, 1, 0}, []complex64{0.1, 1e-30 + 0.3i, 1e-30 - 0.3i})
	require.NoError(t, err)
	for _, o := range []mtx.WriteOptions{{}, {Symmetry: mtx.Hermitian}, {Symmetry: mtx.Hermitian, Array: true}} {
		var file strings.Builder
		require.NoError(t, mtx.WriteWith(policy.Seq, &file, a, o))
		require.Contains(t, file.String(), "complex "+o.Symmetry.String())
		require.Contains(t, file.String(), "1e-30 -0.3\n")
		back, err := mtx.ReadWith[complex64](policy.Seq, strings.NewReader(file.String()), mtx.ReadOptions{})
		require.NoError(t, err)
		require.Equal(t, a.Values(), back.Values())
	}
	require.ErrorIs(t, mtx.WriteWith(policy.Seq, new(strings.Builder), a, mtx.WriteOptions{Symmetry: mtx.Symmetric}), policy.ErrInvalid)
	a.Values()[0] = 1i
	require.ErrorIs(t, mtx.WriteWith(policy.Seq, new(strings.Builder), a, mtx.WriteOptions{Symmetry: mtx.Hermitian}), policy.ErrInvalid)
}
