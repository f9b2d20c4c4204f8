package conformance

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheDocsShowCodeThatRuns(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("../../" + name)
		require.NoError(t, err)
		return strings.Join(strings.Fields(string(text)), " ")
	}
	code := read("example_test.go") + read("guide_test.go") + read("marked_test.go")
	for _, page := range []string{"README.md", "docs/guide.md", "docs/compile.md"} {
		blocks := regexp.MustCompile("```go (.*?) ```").FindAllStringSubmatch(read(page), -1)
		require.NotEmpty(t, blocks, page)
		for _, block := range blocks {
			if !strings.Contains(code, block[1]) {
				t.Errorf("%s has code that no example has: %s", page, block[1])
			}
		}
	}
}
