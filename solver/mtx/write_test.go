package mtx_test

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

func TestRoundTrip(t *testing.T) {
	t.Run("float32", roundTrip[float32])
	t.Run("float64", roundTrip[float64])
}

func roundTrip[T sparse.Float](t *testing.T) {
	for symmetry, triplets := range map[mtx.Symmetry]*testmatrix.Triplets{
		mtx.General:       testmatrix.Random(1, 9, 7, 3),
		mtx.Symmetric:     testmatrix.FromRows([]float64{math.Inf(1), 0.1}, []float64{0.1, math.NaN()}),
		mtx.SkewSymmetric: testmatrix.FromRows([]float64{0, 1.0 / 3, 0}, []float64{-1.0 / 3, 0, 1e-30}, []float64{0, -1e-30, 0}),
	} {
		wide, err := sparse.FromTriplets(policy.Seq, triplets.Rows, triplets.Cols, triplets.I, triplets.J, triplets.V)
		require.NoError(t, err)
		a := sparse.Convert[T](wide)
		for form := range 4 {
			o := mtx.WriteOptions{Symmetry: symmetry, Array: form&1 != 0, Gzip: form&2 != 0, Comment: "two\r1 1 1"}
			var out strings.Builder
			require.NoError(t, mtx.WriteWith(policy.Seq, &out, a, o))
			require.Equal(t, o.Gzip, !strings.HasPrefix(out.String(), banner))
			back, err := mtx.ReadWith[T](policy.Seq, strings.NewReader(out.String()), mtx.ReadOptions{})
			require.NoError(t, err)
			require.Equal(t, contents(a), contents(back), "%+v", o)
		}
	}
}

func TestFiles(t *testing.T) {
	a := mustRead(t, clean)
	for name, start := range map[string]string{"a.mtx": banner, "a.mtx.gz": "\x1f\x8b"} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, mtx.WriteFile(path, a))
		testkit.Invalid(t, mtx.WriteFile[float64](path, nil), "a is nil")
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(string(data), start))
		back, err := mtx.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, contents(a), contents(back))
	}
	_, err := mtx.ReadFile(filepath.Join(t.TempDir(), "absent"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestCommentsAreWrapped(t *testing.T) {
	a := mustRead(t, clean)
	written := func(comment string) (lines []string) {
		var out strings.Builder
		require.NoError(t, mtx.WriteWith(policy.Seq, &out, a, mtx.WriteOptions{Comment: comment}))
		require.Equal(t, contents(a), contents(mustRead(t, out.String())))
		for line := range strings.Lines(out.String()) {
			require.LessOrEqual(t, len(line), 1024)
			if text, ok := strings.CutPrefix(line, "% "); ok {
				require.True(t, utf8.ValidString(text))
				lines = append(lines, strings.TrimSuffix(text, "\n"))
			}
		}
		return lines
	}
	for _, word := range []string{"x", "é", "😀", "a few words "} {
		long := strings.Repeat(word, 1500)
		require.Equal(t, long, strings.Join(written(long), ""))
	}
	require.Equal(t, []string{"a ", strings.Repeat("b", 1020)}, written("a "+strings.Repeat("b", 1020)))
	require.Equal(t, []string{"a\tb", "1 1 1", "c", "d", "e"}, written("a\tb\r\n1 1 1\fc\u2028d\x00e"))
}

func TestWriteFaults(t *testing.T) {
	var out strings.Builder
	lopsided, diagonal := mustRead(t, general+"2 2 1\n2 1 5\n"), mustRead(t, general+"1 1 1\n1 1 5\n")
	testkit.Invalid(t, mtx.WriteWith(policy.Seq, &out, lopsided, mtx.WriteOptions{Symmetry: mtx.Symmetric}), "(1, 0) is 5")
	testkit.Invalid(t, mtx.WriteWith(policy.Seq, &out, diagonal, mtx.WriteOptions{Symmetry: mtx.SkewSymmetric}), "not skew-symmetric")
	testkit.Invalid(t, mtx.WriteWith(policy.Seq, &out, mustRead(t, clean), mtx.WriteOptions{Symmetry: mtx.Symmetric}), "2x3")
	testkit.Invalid(t, mtx.WriteWith(policy.Seq, &out, diagonal, mtx.WriteOptions{Symmetry: 9}), "Symmetry is 9")
	require.Empty(t, out.String())

	full := errors.New("disk full")
	r, w := io.Pipe()
	require.NoError(t, r.CloseWithError(full))
	require.ErrorIs(t, mtx.Write(w, diagonal), full)
}
