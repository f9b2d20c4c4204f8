// Package sourcetest gives the translators' tests a module to work on.
package sourcetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/translate/source"
)

// Module makes the module example.com/user, which may import this checkout of godpp, and returns its folder.
// It skips the test under -short, since that runs where the go command cannot.
func Module(t testing.TB, files map[string]string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the go command")
	}
	root := strings.TrimSpace(Go(t, ".", "list", "-m", "-f", "{{.Dir}}", source.Module))
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		return string(text)
	}
	dir := t.TempDir()
	goMod := strings.Replace(read("go.mod"), source.Module, "example.com/user", 1) +
		"\nrequire " + source.Module + " v0.0.0\n\nreplace " + source.Module + " => " + root + "\n"
	Write(t, dir, map[string]string{"go.mod": goMod, "go.sum": read("go.sum")})
	Write(t, dir, files)
	return dir
}

// Program is Module for a test that goes on to build and run it. That takes long, so the test is
// skipped unless GODPP_BUILDS is set.
func Program(t testing.TB, files map[string]string) string {
	t.Helper()
	if os.Getenv("GODPP_BUILDS") == "" {
		t.Skip("builds programs: set GODPP_BUILDS=1")
	}
	return Module(t, files)
}

// Write saves files under dir.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

// Go runs the go command in dir, and returns its output.
func Go(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	var diagnostics strings.Builder
	cmd.Stderr = &diagnostics
	out, err := cmd.Output()
	require.NoError(t, err, "go %s\n%s%s", strings.Join(args, " "), out, &diagnostics)
	return string(out)
}

// Marked returns the marked functions of the package in dir, in the order of the source.
func Marked(t testing.TB, dir string) (marked []*source.Func) {
	t.Helper()
	program, err := source.Load(dir, nil, ".")
	require.NoError(t, err)
	for _, file := range program.Files {
		inFile, err := file.Marked()
		require.NoError(t, err)
		marked = append(marked, inFile...)
	}
	return marked
}
