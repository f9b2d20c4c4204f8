package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The marks around the part of a page that [Publish] rewrites.
const (
	beginMark = "<!-- begin: written by bench/peers -->\n"
	endMark   = "<!-- end: written by bench/peers -->\n"
)

// Write writes report.md and its charts to dir.
func Write(dir string, lines []Line) error {
	return writeWithCharts(filepath.Join(dir, "report.md"), "# godpp beside its peers\n"+Markdown(lines), lines)
}

// Publish rewrites the marked region of a page, and the charts beside it.
func Publish(path string, lines []Line) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(text), beginMark)
	_, after, found := strings.Cut(rest, endMark)
	if !found {
		return fmt.Errorf("%s has no region from %q to %q", path, beginMark, endMark)
	}
	return writeWithCharts(path, before+beginMark+Markdown(lines)+"\n"+endMark+after, lines)
}

func writeWithCharts(path, text string, lines []Line) error {
	charts, err := Charts(lines)
	if err != nil {
		return err
	}
	for name, svg := range charts {
		if err := os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(svg), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
