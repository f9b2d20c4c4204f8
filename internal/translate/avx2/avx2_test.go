package avx2_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/translate/generate"
	"github.com/godpp/godpp/internal/translate/source"
	"github.com/godpp/godpp/internal/translate/sourcetest"
)

var (
	seed     = flag.Uint64("seed", 1, "of the random functions and their inputs")
	programs = flag.Int("programs", 24, "how many random functions to compare with Go")
)

var vectorMethod = regexp.MustCompile(`func \(l \*(\w+)\) (\w+)AVX2\(`)

// The program in testdata runs each vector form and its plain function on the same memory, and compares all of it.
func TestVectorFormsDoWhatGoDoes(t *testing.T) {
	if len(isa.Supported()) == 0 {
		t.Skip("needs AVX2")
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		require.NoError(t, err)
		return string(text)
	}
	dir := sourcetest.Program(t, map[string]string{"cases.go": read("cases.go"), "exhaustive.go": exhaustive(), "random.go": random(*seed, *programs)})
	program, err := source.Load(dir, nil, ".")
	require.NoError(t, err)
	result, err := generate.Program(program)
	require.NoError(t, err)
	require.NoError(t, result.Write())
	for _, report := range result.Reports {
		assert.Contains(t, report.Became, "vectorised", "%s: %s", report.Name, report.Missed)
	}
	again, err := generate.Program(program)
	require.NoError(t, err)
	assert.True(t, assert.ObjectsAreEqual(result.Files, again.Files), "the output differs from run to run")

	var calls strings.Builder
	for stem, elements := range map[string]int{"cases": 1000, "exhaustive": 20000, "random": 1000} {
		for _, method := range vectorMethod.FindAllStringSubmatch(string(result.Files[filepath.Join(dir, stem+".godpp_amd64.go")]), -1) {
			fmt.Fprintf(&calls, "check(%q, %q, new(%[1]s), %[3]d)\n", method[1], method[2], elements)
		}
	}
	require.GreaterOrEqual(t, strings.Count(calls.String(), "\n"), len(result.Reports))
	sourcetest.Write(t, dir, map[string]string{
		"driver.go": read("driver.go"), "fused.go": read("fused.go"), "unfused.go": read("unfused.go"),
		"all.go": fmt.Sprintf("package main\n\nconst seed = %d\n\nfunc checkAll() {\n%s}\n", *seed, &calls),
	})
	sourcetest.Go(t, dir, "run", ".")
	sourcetest.Go(t, dir, "vet", "-asmdecl", "-framepointer", "-buildtag", ".")
}

func TestAssemblyIsWrittenOnlyWhereItBuildsAndGains(t *testing.T) {
	const marked = "\n\n//godpp:compile\nfunc %s(x int32) int32 { return x + 1 }\n"
	dir := sourcetest.Program(t, map[string]string{
		"a.go":      fmt.Sprintf("//go:build !never\n\npackage user"+marked, "f"),
		"b.go":      "package user\n\n//godpp:compile\nfunc bump(x [4]int) [4]int { x[0]++; return x }\n",
		"a_test.go": fmt.Sprintf("package user"+marked, "g"),
		"c/a.go":    fmt.Sprintf("package c"+marked, "h"),
		"c/c.go":    "//go:build never\n\npackage c\n\nimport \"C\"\n",
	})
	program, err := source.Load(dir, nil, "./...")
	require.NoError(t, err)
	result, err := generate.Program(program)
	require.NoError(t, err)

	missed := map[string]string{}
	for _, report := range result.Reports {
		missed[report.Name] = strings.Join(report.Missed, "\n")
	}
	assert.NotContains(t, missed["f"], "vectorised")
	assert.Contains(t, missed["bump"], "not vectorised: b.go:4: a struct whose fields cost more")
	assert.Contains(t, missed["g"], "not vectorised: a_test.go:4: a test file")
	assert.Contains(t, missed["h"], "not vectorised: a.go:4: a package that uses cgo")
	var written []string
	for path, text := range result.Files {
		if strings.Contains(filepath.Base(path), "amd64") {
			written = append(written, path)
			assert.Regexp(t, `\n//go:build \(?!never\)? && amd64 && !purego && !race\n`, string(text))
		}
	}
	assert.ElementsMatch(t, []string{filepath.Join(dir, "a.godpp_amd64.go"), filepath.Join(dir, "a.godpp_amd64.s")}, written)
}
