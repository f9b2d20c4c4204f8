package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/godpp/godpp/examples/internal/demo"
)

// maxText keeps positions within an int32, and memory within about 12 times itself.
const maxText = 1 << 30

// A reader joins files into one text, with a newline after each.
type reader struct {
	text  strings.Builder
	files int
}

// readText reads the named files, and the text files under the named folders.
// With no paths it reads the Go source under GOROOT.
func readText(paths []string) (text string, files int, err error) {
	var r reader
	suffix := ""
	if len(paths) == 0 {
		root, err := exec.Command("go", "env", "GOROOT").Output()
		if err != nil {
			return "", 0, fmt.Errorf("finding GOROOT: %w; name some files instead", err)
		}
		paths, suffix = []string{filepath.Join(strings.TrimSpace(string(root)), "src")}, ".go"
	}
	for _, path := range paths {
		if err := r.addPath(path, suffix); err != nil {
			return "", 0, err
		}
	}
	return r.text.String(), r.files, nil
}

func (r *reader) addPath(root, suffix string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		isText, err := r.addFile(root)
		if err == nil && !isText {
			return fmt.Errorf("%s is not text: it has NUL bytes", root)
		}
		return err
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("in %s: %w", root, err)
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(path, suffix):
			_, err = r.addFile(filepath.Join(root, path))
		}
		return err
	})
}

// addFile adds a file unless it is binary.
func (r *reader) addFile(path string) (isText bool, err error) {
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close() //nolint:errcheck // it is only read

	room := int64(maxText - r.text.Len())
	tooLarge := fmt.Errorf("%s takes the text past the limit of %d MiB", path, maxText>>20)
	if info, err := f.Stat(); err == nil && info.Size() >= room {
		return false, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, room))
	if err != nil {
		return false, err
	}
	switch data = demo.ToUTF8(data); {
	case bytes.IndexByte(data, 0) >= 0:
		return false, nil
	case int64(len(data)) >= room:
		return false, tooLarge
	}
	r.text.Write(data)
	r.text.WriteByte('\n')
	r.files++
	return true, nil
}
