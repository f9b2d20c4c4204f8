package native

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

//go:embed harness
var sources embed.FS

// A Toolchain builds harnesses when they are first needed.
type Toolchain struct {
	Compiler string
	Prefix   string    // if not empty, its include and lib folders come before the system's
	Cache    string    // the folder that keeps harnesses from run to run
	Log      io.Writer // is told of each build, and of each missing peer

	release   string // of the compiler
	harnesses map[*Peer]*Harness
}

// A Harness is a peer's program, or else the reason that there is none.
type Harness struct {
	Version string
	Missing string // why, and how to install it

	path        string
	environment []string
}

// commonFlags returns the options that every harness is compiled with.
func commonFlags() []string {
	flags := []string{"-std=c++17", "-O3", "-march=native", "-DNDEBUG", "-fopenmp"}
	if cpu.X86.HasAVX512F {
		flags = append(flags, "-mprefer-vector-width=512")
	}
	return flags
}

// Harness returns p's harness.
func (t *Toolchain) Harness(p *Peer) *Harness {
	if h := t.harnesses[p]; h != nil {
		return h
	}
	h, err := t.load(p)
	if err != nil {
		h = &Harness{Missing: fmt.Sprintf("%v. Install it with %s", err, p.installation())}
		_, _ = fmt.Fprintf(t.Log, "%s is missing: %s.\n", p.Name, h.Missing)
	}
	if t.harnesses == nil {
		t.harnesses = map[*Peer]*Harness{}
	}
	t.harnesses[p] = h
	return h
}

// Versions describes the compiler, and each peer that has been asked for, by name.
func (t *Toolchain) Versions() map[string]string {
	versions := map[string]string{}
	for p, h := range t.harnesses {
		if versions[p.Name] = h.Version; h.Missing != "" {
			versions[p.Name] = "missing; install it with " + p.installation()
		}
	}
	if t.release != "" {
		versions["C++"] = fmt.Sprintf("%s %s `%s`", filepath.Base(t.Compiler), t.release, strings.Join(commonFlags(), " "))
	}
	return versions
}

var compilerRelease = regexp.MustCompile(`#define __VERSION__ "(.*)"`)

var narrowKernels = regexp.MustCompile(`kernels (Prescott|Core2|Nehalem|Barcelona|Sandybridge|Haswell|Zen)`)

func (t *Toolchain) load(p *Peer) (*Harness, error) {
	path, err := t.build(p)
	if err != nil {
		return nil, err
	}
	h := &Harness{path: path, environment: append(environment(), p.environment...)}
	if err = h.askVersion(); err == nil && cpu.X86.HasAVX512VL && narrowKernels.MatchString(h.Version) {
		// An OpenBLAS older than the processor does not know that it has AVX-512.
		h.environment = append(h.environment, "OPENBLAS_CORETYPE=SkylakeX")
		err = h.askVersion()
	}
	return h, err
}

func (h *Harness) askVersion() error {
	cmd := exec.Command(h.path)
	cmd.Env = h.environment
	text, err := output(cmd)
	h.Version = strings.Join(strings.Fields(text), " ")
	return err
}

// environment drops settings that could hold a peer back. It has the allocators
// keep freed memory, on huge pages, as the library does with its scratch.
func environment() []string {
	kept := slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(OPENBLAS|GOTO|G?OMP)_`).MatchString)
	return append(kept,
		"GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x1000000000",
		"TBB_MALLOC_USE_HUGE_PAGES=1")
}

func (t *Toolchain) options(p *Peer) []string {
	var paths []string
	if t.Prefix != "" {
		include, lib := filepath.Join(t.Prefix, "include"), filepath.Join(t.Prefix, "lib")
		paths = []string{"-I" + include, "-I" + include + "/cccl", "-I" + include + "/suitesparse", "-L" + lib, "-Wl,-rpath," + lib}
	}
	return slices.Concat(commonFlags(), paths, p.flags)
}

// build returns the path of p's harness, which is named after all that goes into it but the peer's own headers.
func (t *Toolchain) build(p *Peer) (string, error) {
	target, err := output(exec.Command(t.Compiler, "-march=native", "-dM", "-E", "-x", "c++", os.DevNull))
	if err != nil {
		return "", err
	}
	if match := compilerRelease.FindStringSubmatch(target); match != nil {
		t.release = match[1]
	}
	files, _ := fs.Sub(sources, "harness") // these are embedded, so they cannot fail
	shared, _ := fs.ReadFile(files, "harness.h")
	own, _ := fs.ReadFile(files, p.source)
	digest := sha256.Sum256(fmt.Append(nil, target, t.options(p), shared, own))
	path := filepath.Join(t.Cache, fmt.Sprintf("%s-%x", strings.TrimSuffix(p.source, ".cc"), digest[:8]))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}

	_, _ = fmt.Fprintf(t.Log, "Building the harness for %s.\n", p.Name)
	if err := os.MkdirAll(t.Cache, 0o755); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(t.Cache, "build")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	cmd := exec.Command(t.Compiler, append([]string{"-o", "harness", p.source}, t.options(p)...)...)
	cmd.Dir = dir
	if _, err := output(cmd); err != nil {
		return "", err
	}
	return path, os.Rename(filepath.Join(dir, "harness"), path)
}

var complaint = regexp.MustCompile(`(?m)^.*(error|cannot find|undefined).*$`)

// output runs cmd. Its error is the first line that tells of one.
func output(cmd *exec.Cmd) (string, error) {
	text, err := cmd.CombinedOutput()
	if line := complaint.Find(text); err != nil && line != nil {
		err = fmt.Errorf("%s", line)
	}
	return string(text), err
}
