package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	demotest.Succeeds(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func matches(t *testing.T, pattern, text string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("%q does not match %q", text, pattern)
	}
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
	demotest.Succeeds(t, run(&out, []string{dir}, 3))
	matches(t, `broken.txt: line 1 is not UTF-8(?s:.*)picture.png is not text(?s:.*)5 files(?s:.*)4  the\n +2  café\n +2  é\n\n(?s:.*)9 words, 4 of them distinct`, out.String())
}

func TestNoWords(t *testing.T) {
	var out strings.Builder
	demotest.Succeeds(t, run(&out, []string{t.TempDir()}, 10))
	matches(t, "0 words", out.String())
}

func TestBadInput(t *testing.T) {
	dir := t.TempDir()
	var out strings.Builder
	if err := run(&out, []string{filepath.Join(dir, "absent")}, 1); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an absent file gives %v", err)
	}
	demotest.Fails(t, run(&out, []string{write(t, dir, "latin", "tea\ncaf\xe9")}, 1), "latin: line 2 is not UTF-8")
	demotest.Fails(t, run(&out, []string{write(t, dir, "binary", "a\x00")}, 1), "binary is not text")
	huge := write(t, dir, "huge", "")
	demotest.Succeeds(t, os.Truncate(huge, maxText))
	demotest.Fails(t, run(&out, []string{huge}, 1), "past the limit of 1024 MiB")
	demotest.Fails(t, run(&out, []string{dir}, -1), "-top is -1")
	matches(t, "^$", out.String())
}

func TestCheckNoticesAWrongCount(t *testing.T) {
	want, _ := countPlainly("a b a\n")
	demotest.Fails(t, tally{words: []string{"a", "b"}, counts: []int32{2, 2}}.check(want), `"b", 2 times`)
	demotest.Fails(t, tally{}.check(want), "the map has 2")
}
