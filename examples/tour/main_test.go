package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestCountsFilesAsPeopleSaveThem(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "plain.txt", "café the the\nend")
	write(t, dir, "windows.txt", "\uFEFFthe—“café”\r\n")
	write(t, dir, "utf16.txt", "\xFF\xFEt\x00h\x00e\x00")
	write(t, dir, "broken.txt", strings.Repeat("é\xA9\xA9\xA9\xA9\xA9\xE2\x80", 2))
	write(t, dir, "empty.txt", "")
	write(t, dir, "picture.png", "the\x00the")
	var out strings.Builder
	require.NoError(t, run(&out, []string{dir}, 3))
	require.Regexp(t, `5 files(?s:.*)4  the\n +2  café\n +2  é\n\n(?s:.*)9 words, 4 of them distinct`, out.String())
}

func TestNoWords(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, []string{t.TempDir()}, 10))
	require.Contains(t, out.String(), "0 words")
}

func TestBadInput(t *testing.T) {
	dir := t.TempDir()
	var out strings.Builder
	require.ErrorIs(t, run(&out, []string{filepath.Join(dir, "absent")}, 1), os.ErrNotExist)
	require.ErrorContains(t, run(&out, []string{write(t, dir, "binary", "a\x00")}, 1), "binary is not text")
	huge := write(t, dir, "huge", "")
	require.NoError(t, os.Truncate(huge, maxText))
	require.ErrorContains(t, run(&out, []string{huge}, 1), "past the limit of 1024 MiB")
	require.ErrorContains(t, run(&out, []string{dir}, -1), "-top is -1")
	require.Empty(t, out.String())
}

func TestCheckNoticesAWrongCount(t *testing.T) {
	want, _ := countPlainly("a b a\n")
	require.ErrorContains(t, tally{words: []string{"a", "b"}, counts: []int32{2, 2}}.check(want), `"b", 2 times`)
	require.ErrorContains(t, tally{}.check(want), "the map has 2")
}
