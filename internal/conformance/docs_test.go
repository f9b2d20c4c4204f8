package conformance

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var algorithmPackages = []string{"vector", "scan", "reduce", "compact", "sort", "bitmap", "hashmap", "suffix"}

// declared returns the exported functions and types of the algorithm packages,
// each with whether it takes a policy.
func declared(t *testing.T) map[string]bool {
	declaration := regexp.MustCompile(`(?m)^(?:func|type) ([A-Z]\w*)(.*\(p policy\.Policy)?`)
	names := map[string]bool{}
	for _, pkg := range algorithmPackages {
		files, err := filepath.Glob(filepath.Join("../..", pkg, "*.go"))
		require.NoError(t, err)
		for _, file := range slices.DeleteFunc(files, func(f string) bool { return strings.HasSuffix(f, "_test.go") }) {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
				names[pkg+"."+match[1]] = match[2] != ""
			}
		}
	}
	return names
}

func TestEveryAlgorithmIsListedAndHeldToTheContract(t *testing.T) {
	page, err := os.ReadFile("../../docs/names.md")
	require.NoError(t, err)
	listed := regexp.MustCompile(`\b(`+strings.Join(algorithmPackages, "|")+`)\.[A-Z]\w*`).FindAllString(string(page), -1)
	names, calls := declared(t), everyCall(0)
	assert.Subset(t, slices.Collect(maps.Keys(names)), listed)
	for name, isAlgorithm := range names {
		if isAlgorithm {
			assert.True(t, slices.Contains(listed, name), "%s is not in docs/names.md", name)
			assert.True(t, calls[name] != nil || name == "vector.Alloc" || name == "vector.Free", "%s is not in calls_test.go", name)
		}
	}
}
