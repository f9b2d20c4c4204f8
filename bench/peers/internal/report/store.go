// Package report keeps the results of runs, and writes them as Markdown and as charts.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/godpp/godpp/bench/peers/internal/rows"
)

// A Record is a row's result, with where it came from.
type Record struct {
	rows.Result
	Command  string
	Hardware string
	Versions map[string]string // by the name of the software
}

// A Store holds the latest record of each row, by name, so partial runs add up to one report.
type Store map[string]Record

const storeFile = "results.json"

// Load returns the store in dir, which is empty if there is none.
func Load(dir string) (Store, error) {
	s, path := Store{}, filepath.Join(dir, storeFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Save writes s to dir. If it is interrupted, the earlier results stay.
func (s Store) Save(dir string) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(dir, storeFile)
	if err := os.WriteFile(path+".new", text, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Lines returns those of the rows that have a record.
func (s Store) Lines(all []rows.Row) (lines []Line) {
	for _, r := range all {
		if record, ok := s[r.Name()]; ok {
			lines = append(lines, Line{r, record})
		}
	}
	return lines
}
