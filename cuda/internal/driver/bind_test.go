package driver

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type answerer struct {
	Answer func() Status `c:"answer"`
}

// buildLibrary compiles C to a shared library in dir, with the other files of dir that it names as dependencies.
func buildLibrary(t *testing.T, dir, file, source string, dependencies ...string) {
	if _, err := exec.LookPath("cc"); err != nil || errNoLoader != nil {
		t.Skip("needs a C compiler and the dynamic loader")
	}
	require.NoError(t, os.MkdirAll(dir, 0o700))
	args := []string{"-shared", "-fPIC", "-nostdlib", "-o", filepath.Join(dir, file), "-xc", "-", "-L" + dir, "-Wl,--no-as-needed"}
	for _, dependency := range dependencies {
		args = append(args, "-l:"+dependency)
	}
	compiler := exec.Command("cc", args...)
	compiler.Stdin = strings.NewReader(source)
	out, err := compiler.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

const answers = "int answer(void) { return 42; }"

func TestLibrariesAreFoundInEachLayout(t *testing.T) {
	for _, layout := range [][2]string{{"CUDA_HOME", "lib64"}, {"CUDA_HOME", "lib"}, {"CONDA_PREFIX", "lib"}} {
		t.Run(layout[0]+"/"+layout[1], func(t *testing.T) {
			root := t.TempDir()
			t.Setenv(layout[0], root)
			buildLibrary(t, filepath.Join(root, layout[1]), "libgodpp-test.so.12", answers)
			lib, err := bind[answerer]("libgodpp-test.so.13", "libgodpp-test.so.12")
			require.NoError(t, err)
			require.Equal(t, Status(42), lib.Answer())
		})
	}
}

func TestUnusableLibraryIsNotReportedAsAbsent(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "lib")
	t.Setenv("CUDA_HOME", root)
	buildLibrary(t, dir, "libgodpp-needed.so", "int x;")
	buildLibrary(t, dir, "libgodpp-test.so.12", answers, "libgodpp-needed.so")
	require.NoError(t, os.Remove(filepath.Join(dir, "libgodpp-needed.so")))
	_, err := bind[answerer]("libgodpp-test.so.13", "libgodpp-test.so.12")
	require.ErrorContains(t, err, "libgodpp-test.so.12 is there, but unusable: libgodpp-needed.so")
	require.NotContains(t, err.Error(), "so.13")

	_, err = bind[answerer]("libgodpp-test.so.14", "libgodpp-test.so.13")
	require.ErrorContains(t, err, "there is no libgodpp-test.so.14 or libgodpp-test.so.13")

	buildLibrary(t, dir, "libgodpp-test.so.14", "int x;")
	buildLibrary(t, dir, "libgodpp-test.so.13", answers)
	_, err = bind[answerer]("libgodpp-test.so.14")
	require.ErrorContains(t, err, "undefined symbol: answer")
	_, err = bind[answerer]("libgodpp-test.so.14", "libgodpp-test.so.13")
	require.NoError(t, err, "the next version has the symbol")
}
