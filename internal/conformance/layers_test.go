package conformance

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/godpp/godpp/"

// layers lists folders from the bottom up, as docs/internals.md does. A package
// belongs to the longest folder that holds it. It may import from that folder and
// from lower layers, but not from the folders beside it.
var layers = [][]string{
	{"internal/base"},
	{"internal/exec", "compiled", "column"},
	{"internal/kernel"},
	{"internal/backend", "op"},
	{"device/internal/grid", "device/internal/sm"},
	{"device/internal/diag", "device/internal/fault"},
	{"device/internal/profile", "device/internal/sanitize"},
	{"device/internal/simt"},
	{"device/internal/graph"},
	{"device/internal/stream"},
	{"device"},
	{"policy"},
	{"internal/schedule"},
	{"scan", "reduce", "vector", "bitmap"},
	{"sort", "compact", "fft", "hashmap"},
	{"solver/internal/scalar"},
	{"suffix"},
	{"solver/internal/call"},
	{"solver"},
	{"solver/internal/dense"},
	{"solver/internal/sparse", "solver/dense", "solver/blas", "solver/lapack"},
	{"solver/sparse"},
	{"solver/refactor", "solver/mtx"},
	{"cuda"},
	{"internal/testkit", "solver/internal/gputest", "internal/gen", "internal/translate"},
	{"internal/conformance", "cmd", "examples", "bench"},
}

// heavyImports gives, for each dependency that few users need, the folders that may import it.
var heavyImports = map[string][]string{
	"github.com/ebitengine/purego": {"cuda"},
	"gonum.org/v1/gonum":           {"solver", "examples", "bench"},
	"golang.org/x/tools":           {"internal/translate", "internal/gen"},
}

func within(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

func layerOf(pkg string) (layer int, folder string) {
	for l, folders := range layers {
		for _, f := range folders {
			if within(pkg, f) && len(f) > len(folder) {
				layer, folder = l, f
			}
		}
	}
	return layer, folder
}

func TestImportsPointDown(t *testing.T) {
	root, imports := os.DirFS("../.."), 0
	require.NoError(t, fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		pkg := path.Dir(file)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case pkg == "." || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		layer, folder := layerOf(pkg)
		assert.NotEmpty(t, folder, "%s is in no layer", file)
		for _, spec := range parsed.Imports {
			name := strings.Trim(spec.Path.Value, `"`)
			if ours, found := strings.CutPrefix(name, module); found {
				imports++
				itsLayer, itsFolder := layerOf(ours)
				assert.True(t, itsFolder == folder || itsLayer < layer, "%s imports %s, which is not below it", file, ours)
			}
			for heavy, allowed := range heavyImports {
				if within(name, heavy) {
					assert.True(t, slices.ContainsFunc(allowed, func(f string) bool { return within(pkg, f) }), "%s imports %s", file, name)
				}
			}
		}
		return nil
	}))
	require.Positive(t, imports)
}
