package testmatrix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Folder returns the named folder of public test data, such as "matrices". The
// folders are in $GODPP_SHARED, or else in shared/ beside the module's root.
// The test is skipped if they are in neither, or if it is short.
func Folder(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("public test data is not for short runs")
	}
	if shared := os.Getenv("GODPP_SHARED"); shared != "" {
		require.DirExists(t, filepath.Join(shared, name))
		return filepath.Join(shared, name)
	}
	dir, err := os.Getwd()
	require.NoError(t, err)
	for !exists(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	folder := filepath.Join(dir, "..", "shared", name)
	if !exists(folder) {
		t.Skipf("no public test data: set GODPP_SHARED to the folder that holds %s/", name)
	}
	return folder
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Reference returns the rows of reference.tsv in the folder of matrices, each by its columns' names.
func Reference(t testing.TB, folder string) (rows []map[string]string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, "reference.tsv"))
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range lines[1:] {
		row, fields := map[string]string{}, strings.Fields(line)
		for k, name := range strings.Fields(lines[0]) {
			row[name] = fields[k]
		}
		rows = append(rows, row)
	}
	require.NotEmpty(t, rows)
	return rows
}
