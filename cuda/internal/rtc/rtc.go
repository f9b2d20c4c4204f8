// Package rtc compiles CUDA C++ with NVRTC, and caches the results on disk.
package rtc

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/base/check"
)

// A Program is a source, with the headers that it may include from memory.
type Program struct {
	Source  string
	Headers []kernels.Header
	Flags   []string
}

var (
	lineSplice = regexp.MustCompile(`\\[ \t]*\r?\n`)
	fileAccess = regexp.MustCompile(`(?s)(?:#|%:)(?:\s|/\*.*?\*/)*(?:include|import|embed)(?: "([^"\n]*)")?|__has_include|__has_embed`)
)

// ReadsFiles reports whether p may include a file other than its own headers. NVRTC does
// not say which files it read, so the code of such a program must never be cached.
func (p Program) ReadsFiles() bool {
	if !strings.ContainsAny(p.Source, "#%") {
		return false
	}
	for _, match := range fileAccess.FindAllStringSubmatch(lineSplice.ReplaceAllString(p.Source, ""), -1) {
		if !slices.ContainsFunc(p.Headers, func(h kernels.Header) bool { return h.Name == match[1] }) {
			return true
		}
	}
	return false
}

// A Target is a card, and the driver that will load the code.
type Target struct {
	Capability int // such as 90
	Driver     int // its version, such as 13000
}

// Compile returns a module for a target. That is machine code, or PTX for the driver to finish
// if the card is newer than NVRTC. Loading NVRTC is slow, so load is not called for cached code.
//
// For a mistake in the source the error wraps check.ErrInvalid, and holds the compiler's
// log. If the installation of NVRTC is at fault, it wraps driver.ErrNoLibrary.
func Compile(load func() (*driver.NVRTC, error), p Program, t Target) ([]byte, error) {
	if strings.ContainsRune(p.Source, 0) {
		return nil, fmt.Errorf("%w: the source has a NUL byte", check.ErrInvalid)
	}
	var disk cache
	if !p.ReadsFiles() {
		disk = userCache()
	}
	key := fmt.Sprintf("%v %q", t, p)
	if code := disk.load(key); code != nil {
		return code, nil
	}
	lib, err := load()
	if err != nil {
		return nil, err
	}
	target := newestTarget(lib, t.Capability)
	if target == 0 {
		return nil, fmt.Errorf("%w: %s cannot compile for compute capability %d.%d", driver.ErrNoLibrary, version(lib), t.Capability/10, t.Capability%10)
	}
	architecture, size, get := "sm_", lib.CubinSize, lib.Cubin
	if target != t.Capability {
		architecture, size, get = "compute_", lib.PTXSize, lib.PTX
	}
	p.Flags = append([]string{fmt.Sprint("--gpu-architecture=", architecture, target)}, p.Flags...)
	code, err := compile(lib, p, size, get)
	if err == nil {
		_ = disk.store(key, code) // without a cache the next run compiles again
	}
	return code, err
}

func version(lib *driver.NVRTC) string {
	var major, minor int32
	lib.Version(&major, &minor)
	return fmt.Sprintf("NVRTC %d.%d", major, minor)
}

// newestTarget returns the greatest compute capability that lib knows, up to the given one, or 0.
func newestTarget(lib *driver.NVRTC, capability int) (newest int) {
	var count int32
	lib.NumArchs(&count)
	known := make([]int32, count)
	lib.Archs(known)
	for _, arch := range known {
		if int(arch) <= capability {
			newest = max(newest, int(arch))
		}
	}
	return newest
}

// NVRTC returns each of its outputs through a pair of functions.
type (
	sizeFunc = func(program driver.Handle, size *uint64) driver.Status
	getFunc  = func(program driver.Handle, out []byte) driver.Status
)

func fetch(program driver.Handle, size sizeFunc, get getFunc) []byte {
	var n uint64
	size(program, &n)
	if out := make([]byte, n); n > 0 && get(program, out) == 0 {
		return out
	}
	return nil
}

func compile(lib *driver.NVRTC, p Program, size sizeFunc, get getFunc) ([]byte, error) {
	var names, texts []string
	for _, header := range p.Headers {
		names, texts = append(names, header.Name), append(texts, header.Text)
	}
	var program driver.Handle
	if status := lib.CreateProgram(&program, p.Source, "source.cu", int32(len(names)), driver.CStrings(texts), driver.CStrings(names)); status != 0 {
		return nil, fmt.Errorf("%s failed with status %d", version(lib), status)
	}
	defer lib.DestroyProgram(&program)
	if status := lib.CompileProgram(program, int32(len(p.Flags)), driver.CStrings(p.Flags)); status != 0 {
		return nil, fmt.Errorf("%w:\n%s", cause(lib, status), bytes.TrimRight(fetch(program, lib.LogSize, lib.Log), "\x00\n"))
	}
	if code := fetch(program, size, get); code != nil {
		return code, nil
	}
	return nil, errors.New("NVRTC returned no code")
}

// cause tells a mistake in the source from a failure of the compiler. The options are never the user's.
func cause(lib *driver.NVRTC, status driver.Status) error {
	switch status {
	case driver.NVRTCCompilation:
		return fmt.Errorf("%w: the source does not compile", check.ErrInvalid)
	case driver.NVRTCInvalidOption:
		return fmt.Errorf("%w: %s refuses an option: install a newer one", driver.ErrNoLibrary, version(lib))
	case driver.NVRTCNoBuiltins:
		return fmt.Errorf("%w: %s cannot load libnvrtc-builtins: install it, or add its folder to LD_LIBRARY_PATH", driver.ErrNoLibrary, version(lib))
	default:
		return fmt.Errorf("%s failed with status %d", version(lib), status)
	}
}
