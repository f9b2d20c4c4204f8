// Package rtc compiles CUDA C++ with NVRTC, and caches the results on disk.
package rtc

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/base/check"
)

// Compile returns machine code for a compute capability such as 90. The source
// may include the library's own headers. For a source with a mistake, the error
// wraps check.ErrInvalid and holds the compiler's log.
func Compile(source string, capability int, flags ...string) ([]byte, error) {
	if strings.ContainsRune(source, 0) {
		return nil, fmt.Errorf("%w: the source has a NUL byte", check.ErrInvalid)
	}
	lib, err := driver.LoadNVRTC()
	if err != nil {
		return nil, err
	}
	var major, minor int32
	lib.Version(&major, &minor)
	flags = append([]string{fmt.Sprint("--gpu-architecture=sm_", capability)}, flags...)
	file := cacheFile(fmt.Sprintf("%d.%d %q %q %q", major, minor, flags, kernels.Stamp(), source))
	if cubin := load(file); cubin != nil {
		return cubin, nil
	}
	cubin, err := compile(lib, source, flags)
	if err == nil && file != "" {
		_ = store(file, cubin) // without a cache the next run compiles again
	}
	return cubin, err
}

func compile(lib *driver.NVRTC, source string, flags []string) ([]byte, error) {
	var names, texts []string
	for _, header := range kernels.Headers() {
		names, texts = append(names, header.Name), append(texts, header.Text)
	}
	var program driver.Handle
	if status := lib.CreateProgram(&program, source, "source.cu", int32(len(names)), driver.CStrings(texts), driver.CStrings(names)); status != 0 {
		return nil, fmt.Errorf("NVRTC failed with status %d", status)
	}
	defer lib.DestroyProgram(&program)
	fetch := func(size func(driver.Handle, *uint64) driver.Status, get func(driver.Handle, []byte) driver.Status) []byte {
		var n uint64
		size(program, &n)
		if out := make([]byte, n); n > 0 && get(program, out) == 0 {
			return out
		}
		return nil
	}
	if status := lib.CompileProgram(program, int32(len(flags)), driver.CStrings(flags)); status != 0 {
		return nil, fmt.Errorf("%w: the source does not compile (NVRTC status %d):\n%s", check.ErrInvalid, status, bytes.TrimRight(fetch(lib.LogSize, lib.Log), "\x00\n"))
	}
	if cubin := fetch(lib.CubinSize, lib.Cubin); cubin != nil {
		return cubin, nil
	}
	return nil, errors.New("NVRTC returned no code")
}

// cacheFile returns "" if there is nowhere to cache.
func cacheFile(key string) string {
	dir := os.Getenv("GODPP_CUDA_CACHE")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(base, "godpp", "cuda")
	}
	return filepath.Join(dir, fmt.Sprintf("%x.cubin", sha256.Sum256([]byte(key))))
}

// load returns nil for a file that is missing or damaged. A file ends with the hash of its code.
func load(file string) []byte {
	data, err := os.ReadFile(file)
	if n := len(data) - sha256.Size; err == nil && n > 0 && sha256.Sum256(data[:n]) == [sha256.Size]byte(data[n:]) {
		return data[:n]
	}
	return nil
}

func store(file string, cubin []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), "partial")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	sum := sha256.Sum256(cubin)
	_, err = temp.Write(append(bytes.Clone(cubin), sum[:]...))
	if err := cmp.Or(err, temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}
