package rtc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/base/check"
)

// fake returns a compiler for capabilities 7.5 and 8.9 that ends with the given status,
// and a pointer to the number of its runs. Its output is "cubin" or "ptx".
func fake(t *testing.T, status driver.Status) (*driver.NVRTC, *int) {
	t.Setenv("GODPP_CUDA_CACHE", t.TempDir())
	runs := new(int)
	lib := &driver.NVRTC{
		CreateProgram:  func(*driver.Handle, string, string, int32, []*byte, []*byte) driver.Status { return 0 },
		DestroyProgram: func(*driver.Handle) driver.Status { return 0 },
		CompileProgram: func(driver.Handle, int32, []*byte) driver.Status { *runs++; return status },
		NumArchs:       func(n *int32) driver.Status { *n = 2; return 0 },
		Archs:          func(archs []int32) driver.Status { copy(archs, []int32{75, 89}); return 0 },
		Version:        func(major, _ *int32) driver.Status { *major = 12; return 0 },
	}
	output := func(text string) (sizeFunc, getFunc) {
		return func(_ driver.Handle, n *uint64) driver.Status { *n = uint64(len(text)); return 0 },
			func(_ driver.Handle, out []byte) driver.Status { copy(out, text); return 0 }
	}
	lib.LogSize, lib.Log = output("the log")
	lib.CubinSize, lib.Cubin = output("cubin")
	lib.PTXSize, lib.PTX = output("ptx")
	return lib, runs
}

func TestOnlySelfContainedSourcesAreCached(t *testing.T) {
	lib, runs := fake(t, 0)
	for source, want := range map[string]int{
		"int x; // includes nothing":              1,
		"#include \"own.h\"\n#define N 1":         1,
		"#include \"own.h\"\n#include \"user.h\"": 2,
		"#include <user.h>":                       2,
		" # /* a\n */ include \"user.h\"":         2,
		"#inc\\\nlude \"user.h\"":                 2,
		"%:include NAME":                          2,
		"#if __has_include(\"user.h\")\n#endif":   2,
	} {
		*runs = 0
		for range 2 {
			_, err := compileWith(lib, Program{Source: source, Headers: []kernels.Header{{Name: "own.h"}}}, 75)
			require.NoError(t, err)
		}
		require.Equal(t, want, *runs, source)
	}
}

func TestEveryInputIsInTheKey(t *testing.T) {
	lib, runs := fake(t, 0)
	for _, capability := range []int{75, 89, 90} {
		for _, p := range []Program{{}, {Source: "x"}, {Flags: []string{"-G"}}, {Headers: []kernels.Header{{Text: "x"}}}, {Headers: []kernels.Header{{Text: "y"}}}} {
			_, err := compileWith(lib, p, capability)
			require.NoError(t, err)
		}
	}
	require.Equal(t, 15, *runs)
}

func TestCardNewerThanTheCompilerGetsPTX(t *testing.T) {
	lib, _ := fake(t, 0)
	for capability, want := range map[int]string{89: "cubin", 120: "ptx"} {
		code, err := compileWith(lib, Program{}, capability)
		require.NoError(t, err)
		require.Equal(t, want, string(code))
	}
	_, err := compileWith(lib, Program{}, 70)
	require.ErrorIs(t, err, driver.ErrNoLibrary)
	require.ErrorContains(t, err, "NVRTC 12.0 cannot compile for compute capability 7.0")
}

func TestOnlyAMistakeInTheSourceIsInvalid(t *testing.T) {
	const outOfMemory = 1
	for _, status := range []driver.Status{driver.NVRTCCompilation, driver.NVRTCInvalidOption, driver.NVRTCNoBuiltins, outOfMemory} {
		lib, _ := fake(t, status)
		_, err := compileWith(lib, Program{}, 75)
		require.ErrorContains(t, err, "the log")
		require.Equal(t, status == driver.NVRTCCompilation, errors.Is(err, check.ErrInvalid))
		require.Equal(t, status == driver.NVRTCInvalidOption || status == driver.NVRTCNoBuiltins, errors.Is(err, driver.ErrNoLibrary))
	}
}

func TestCacheEvictsTheLeastRecentlyUsed(t *testing.T) {
	for _, c := range []cache{{t.TempDir(), 3, 1 << 20}, {t.TempDir(), 100, 3 * 33}} {
		users := filepath.Join(c.dir, "mine.cubin")
		require.NoError(t, os.WriteFile(users, make([]byte, 1000), 0o600))
		for i, key := range []string{"a", "b", "c"} {
			require.NoError(t, c.store(key, []byte(key)))
			require.NoError(t, os.Chtimes(c.path(key), time.Time{}, time.Unix(int64(1000+i), 0)))
		}
		require.NotNil(t, c.load("a"))
		require.NoError(t, c.store("d", []byte("d")))
		require.Equal(t, "acd", fmt.Sprintf("%s%s%s%s", c.load("a"), c.load("b"), c.load("c"), c.load("d")))
		require.FileExists(t, users)

		require.NoError(t, os.WriteFile(c.path("d"), make([]byte, 33), 0o600))
		require.Nil(t, c.load("d"), "it is damaged")
	}
}

// TestHeadersAndNewCardsCompile needs NVRTC, but no card.
func TestHeadersAndNewCardsCompile(t *testing.T) {
	lib, err := driver.LoadNVRTC()
	if err != nil && os.Getenv("GODPP_GPU") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Setenv("GODPP_CUDA_CACHE", t.TempDir())
	t.Chdir(t.TempDir())
	for _, value := range []string{"12345", "54321"} {
		require.NoError(t, os.WriteFile("sort.cuh", []byte("#define VALUE "+value), 0o600))
		ptx, err := compileWith(lib, Program{Source: "#include \"sort.cuh\"\n__global__ void f(int* x) { *x = VALUE; }"}, 999)
		require.NoError(t, err)
		require.Contains(t, string(ptx), value)
	}
}

func compileWith(lib *driver.NVRTC, p Program, capability int) ([]byte, error) {
	return Compile(func() (*driver.NVRTC, error) { return lib, nil }, p, Target{Capability: capability})
}

func TestCachedCodeNeedsNoCompiler(t *testing.T) {
	lib, _ := fake(t, 0)
	_, err := compileWith(lib, Program{}, 75)
	require.NoError(t, err)
	missing := func() (*driver.NVRTC, error) { return nil, driver.ErrNoLibrary }
	code, err := Compile(missing, Program{}, Target{Capability: 75})
	require.NoError(t, err)
	require.Equal(t, "cubin", string(code))
	_, err = Compile(missing, Program{}, Target{Capability: 75, Driver: 12000})
	require.ErrorIs(t, err, driver.ErrNoLibrary, "another driver may not load that code")
}
