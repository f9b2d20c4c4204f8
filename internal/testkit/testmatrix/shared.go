package testmatrix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Folder returns the named folder of public test data in $GODPP_SHARED, such as
// "matrices". The test is skipped if that is not set, or if it is short.
func Folder(t testing.TB, name string) string {
	t.Helper()
	shared := os.Getenv("GODPP_SHARED")
	if shared == "" || testing.Short() {
		t.Skipf("needs a full run, with GODPP_SHARED set to the folder that holds %s/", name)
	}
	require.DirExists(t, filepath.Join(shared, name))
	return filepath.Join(shared, name)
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
