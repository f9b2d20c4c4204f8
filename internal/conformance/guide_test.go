package conformance

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheGuideAndTheReadmeShowCodeThatRuns(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile("../../" + name)
		require.NoError(t, err)
		return strings.Join(strings.Fields(string(text)), " ")
	}
	for page, examples := range map[string]string{"docs/guide.md": "guide_test.go", "README.md": "example_test.go"} {
		code, blocks := read(examples), regexp.MustCompile("```go (.*?) ```").FindAllStringSubmatch(read(page), -1)
		require.NotEmpty(t, blocks, page)
		for _, block := range blocks {
			if !strings.Contains(code, block[1]) {
				t.Errorf("%s has code that %s lacks: %s", page, examples, block[1])
			}
		}
	}
}
