package generate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
)

const infix = ".godpp"

// outputPath returns the path of one of a source's generated files, by how its name ends.
func outputPath(file *source.File, ending string) string {
	if stem, isTest := strings.CutSuffix(file.Path, "_test.go"); isTest {
		return stem + infix + "_test" + ending
	}
	return strings.TrimSuffix(file.Path, ".go") + infix + ending
}

// sourcePath undoes outputPath.
func sourcePath(output string) string {
	stem := output[:strings.LastIndex(output, infix)]
	if strings.HasSuffix(output, "_test.go") {
		return stem + "_test.go"
	}
	return stem + ".go"
}

// Stale returns the generated files that are missing, that differ, or that nothing needs any more.
func (r *Result) Stale() (paths []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(r.Files)) {
		old, err := os.ReadFile(path)
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case len(old) > 0 && !bytes.HasPrefix(old, []byte(source.Header)):
			return nil, fmt.Errorf("%s is in the way, and godppgen did not write it: rename or remove it", path)
		case registry.Hash(old) != registry.Hash(r.Files[path]):
			paths = append(paths, path)
		}
	}
	for _, dir := range r.program.Dirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); strings.Contains(entry.Name(), infix) && r.isOrphan(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// isOrphan reports whether a generated file has lost its source or its marks. A source
// that this build leaves out, such as another platform's, keeps its generated files.
func (r *Result) isOrphan(path string) bool {
	text, err := os.ReadFile(path)
	if r.Files[path] != nil || err != nil || !bytes.HasPrefix(text, []byte(source.Header)) || !slices.Contains([]string{".go", ".s"}, filepath.Ext(path)) {
		return false
	}
	_, err = os.Stat(sourcePath(path))
	return errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(r.program.Files, func(f *source.File) bool { return f.Path == sourcePath(path) })
}

// Write brings the generated files up to date, and touches no other.
func (r *Result) Write() error {
	stale, err := r.Stale()
	for i := 0; err == nil && i < len(stale); i++ {
		if text := r.Files[stale[i]]; text != nil {
			err = os.WriteFile(stale[i], text, 0o666)
		} else {
			err = os.Remove(stale[i])
		}
	}
	return err
}
