package main

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/godpp/godpp/examples/internal/demo"
)

// maxText keeps positions within an int32, and memory within about 20 times itself.
const maxText = 1 << 30

// A reader joins files into one text, with a newline after each.
type reader struct {
	text         strings.Builder
	files        int
	onlyComments bool
	notes        strings.Builder // a line for each file in a folder that is not wholly text
}

// readText reads the named files, and the text files under the named folders.
// With no paths it reads the comments of the Go source under GOROOT.
func readText(paths []string) (text string, files int, notes string, err error) {
	var r reader
	suffix := ""
	if len(paths) == 0 {
		root, err := exec.Command("go", "env", "GOROOT").Output()
		if err != nil {
			return "", 0, "", fmt.Errorf("finding GOROOT: %w; name some files instead", err)
		}
		paths, suffix = []string{filepath.Join(strings.TrimSpace(string(root)), "src")}, ".go"
		r.onlyComments = true
	}
	for _, path := range paths {
		if err := r.addPath(path, suffix); err != nil {
			return "", 0, "", err
		}
	}
	return r.text.String(), r.files, r.notes.String(), nil
}

func (r *reader) addPath(root, suffix string) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return cmp.Or(r.addFile(root))
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("in %s: %w", root, err)
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(path, suffix):
			var flaw error
			if flaw, err = r.addFile(filepath.Join(root, path)); flaw != nil {
				fmt.Fprintln(&r.notes, flaw)
			}
		}
		return err
	})
}

// addFile adds a file unless it is binary. The flaw says why it is not wholly text, if it is not.
func (r *reader) addFile(path string) (flaw, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it is only read

	name, room := demo.Printable(path), int64(maxText-r.text.Len())
	tooLarge := fmt.Errorf("%s takes the text past the limit of %d MiB", name, maxText>>20)
	if info, err := f.Stat(); err == nil && info.Size() >= room {
		return nil, tooLarge
	}
	limited := &io.LimitedReader{R: f, N: room}
	text, err := demo.ReadText(limited)
	switch {
	case err != nil:
		return nil, err
	case strings.Contains(text, "\x00"):
		return fmt.Errorf("%s is not text: it has NUL bytes, as binary files and UTF-16 with no byte order mark do", name), nil
	case limited.N == 0 || int64(len(text)) >= room:
		return nil, tooLarge
	}
	if r.onlyComments {
		text = comments(text)
	}
	r.text.WriteString(text)
	r.text.WriteByte('\n')
	r.files++
	if !utf8.ValidString(text) {
		line := slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) }) + 1
		return fmt.Errorf("%s: line %d is not UTF-8, which splits its words; save the file as UTF-8", name, line), nil
	}
	return nil, nil
}

// comments returns the lines of Go source that are comments, unless a program wrote it.
func comments(source string) string {
	var prose strings.Builder
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "// Code generated ") {
			return ""
		}
		if comment, is := strings.CutPrefix(strings.TrimLeft(line, " \t"), "// "); is {
			prose.WriteString(comment)
		}
	}
	return prose.String()
}
