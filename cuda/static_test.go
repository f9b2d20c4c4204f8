package cuda

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTagGivesAStaticProgram(t *testing.T) {
	if os.Getenv("GODPP_BUILDS") == "" || runtime.GOOS+"/"+runtime.GOARCH != "linux/amd64" {
		t.Skip("builds a program: set GODPP_BUILDS=1, on linux/amd64")
	}
	program := filepath.Join(t.TempDir(), "static")
	out, err := exec.Command("go", "build", "-tags=nocuda", "-ldflags=-s -w", "-o", program, "./testdata/static").CombinedOutput()
	require.NoError(t, err, "%s", out)

	file, err := elf.Open(program)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	for _, segment := range file.Progs {
		require.NotContains(t, []elf.ProgType{elf.PT_INTERP, elf.PT_DYNAMIC}, segment.Type)
	}
	out, err = exec.Command(program).Output()
	require.NoError(t, err)
	require.Regexp(t, "^true cuda.Open: .*built with the tag nocuda", string(out))
}
