package main

import (
	"bytes"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/solver"
)

func saved(t *testing.T, body string) string {
	file := filepath.Join(t.TempDir(), "a.mtx")
	require.NoError(t, os.WriteFile(file, []byte("%%MatrixMarket matrix array real general\n"+body), 0o600))
	return file
}

func TestRun(t *testing.T) {
	for method, file := range map[string]string{"Cholesky": "", "LU": saved(t, "2 2\n1\n2\n3\n4\n"), "QR": saved(t, "2 1\n1\n2\n")} {
		var out, progress strings.Builder
		s := settings{file: file, grid: 10, picture: filepath.Join(t.TempDir(), "a.png")}
		require.NoError(t, run(t.Context(), &out, &progress, s))
		require.Regexp(t, `method +`+method+`.*\nfill.*\ntime.*\nbackward error +(0.0e\+00|\d\.\de-1[6-9]).*\ncondition`, out.String())
		require.Contains(t, progress.String(), "factor 100%")

		data, err := os.ReadFile(s.picture)
		require.NoError(t, err)
		picture, err := png.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		for _, left := range []int{margin, side + 2*margin} {
			require.Equal(t, palette[ink], picture.At(left, margin), "the first diagonal entry")
		}
	}
}

func TestBadFiles(t *testing.T) {
	require.ErrorIs(t, run(t.Context(), io.Discard, io.Discard, settings{file: saved(t, "2 2\n1\n2\n2\n4\n")}), solver.ErrSingular)
	require.ErrorContains(t, run(t.Context(), io.Discard, io.Discard, settings{file: saved(t, "2 2\n1\nx\n")}), "line 4")
}
