package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/bench/peers/internal/rows"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestPartialRunsAddUpToThePageWithoutAnyNativePeer(t *testing.T) {
	three := slices.DeleteFunc(rows.All(), func(r rows.Row) bool {
		return !slices.Contains([]string{"odd/sum/float32/777", "odd/scan/int32/777", "sparse/lu/30x30"}, r.Name())
	})
	dir, original := t.TempDir(), read(t, "../../docs/performance.md")
	page := filepath.Join(dir, "performance.md")
	require.NoError(t, os.WriteFile(page, []byte(original), 0o644))
	compare := func(args ...string) string {
		var log strings.Builder
		require.NoError(t, run(append(args, "-rounds", "1", "-cxx", "no-such-compiler", "-out", dir, "-page", page), three, &log))
		return log.String()
	}

	log := compare("-run", "sparse")
	assert.Regexp(t, "SuiteSparse is missing: .*no-such-compiler.*apt install g.. libsuitesparse-dev", log)
	assert.Contains(t, log, "1 of 3 rows have a result")
	assert.Contains(t, compare("-resume", "-stop", "1ns"), "2 of 3 rows have a result")
	assert.Equal(t, original, read(t, page))

	log = compare("-resume")
	assert.Contains(t, log, "odd/scan/int32/777")
	assert.NotContains(t, log, "odd/sum/float32/777")
	for _, path := range []string{page, filepath.Join(dir, "report.md")} {
		text := read(t, path)
		assert.Regexp(t, `\| odd/sum/float32/777 \| .* \| vek `, text)
		assert.Regexp(t, `\| sparse/lu/30x30 \| .* \| none; \*\*missing:\*\* KLU \|`, text)
		assert.NotContains(t, text, "| sort/uint32/2^25 |")
	}
}

func TestMatrixFilesGetTheTasksThatSuitThem(t *testing.T) {
	dir := t.TempDir()
	for name, body := range map[string]string{
		"definite": "2 2 2\n1 1 4\n2 2 9\n", "tall": "3 2 3\n1 1 4\n2 2 9\n3 1 1\n", "wide": "1 2 1\n1 1 4\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".mtx"), []byte("%%MatrixMarket matrix coordinate real general\n"+body), 0o644))
	}
	var log strings.Builder
	args := []string{"-matrices", filepath.Join(dir, "*.mtx"), "-run", "definite|tall|wide", "-rounds", "1", "-cxx", "no-such-compiler", "-out", dir}
	require.NoError(t, run(args, nil, &log))
	assert.Regexp(t, "Skipping .*wide.mtx: it is 1×2", log.String())
	report := read(t, filepath.Join(dir, "report.md"))
	for _, row := range []string{"amd/definite", "cholesky/definite/shuffled", "qr/tall"} {
		assert.Contains(t, report, "| matrices/"+row+" |")
	}
	assert.NotContains(t, report, "lu/definite")
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-run (":                 "missing closing )",
		"-run 2^25":              "no row matches",
		"-rounds 0":              "-rounds is 0",
		"-prefix no-such-folder": "no such file",
		"-matrices none*.mtx":    "no file matches",
		"sort":                   "select rows with -run",
	} {
		assert.ErrorContains(t, run(strings.Fields(args), rows.All(), io.Discard), want)
	}
}
