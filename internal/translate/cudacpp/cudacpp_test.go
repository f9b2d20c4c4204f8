package cudacpp

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
	"github.com/godpp/godpp/internal/translate/sourcetest"
)

var (
	seeds     = flag.Uint64("seeds", 8, "how many random programs to compare with Go")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first")
	saveTo    = flag.String("save", "", "a folder for each NAME.cu and its input NAME.in, to build with nvcc --fmad=false and run on a card")
	results   = flag.String("results", "", "a folder with the output NAME.out of those runs, to compare instead of g++'s")
)

const prelude = "../../../cuda/internal/kernels/src"

// module makes a module of some folders of testdata.
func module(t *testing.T, folders ...string) string {
	files := map[string]string{}
	for _, folder := range folders {
		names, err := fs.Glob(os.DirFS("testdata"), folder+"/*.go")
		require.NoError(t, err)
		for _, name := range names {
			files[name] = read(t, "testdata/"+name)
		}
	}
	return sourcetest.Program(t, files)
}

func load(t *testing.T, dir string) []*source.Func {
	if testing.Short() {
		t.Skip("needs the go command")
	}
	return sourcetest.Marked(t, dir)
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func run(t *testing.T, input []byte, command string, args ...string) []byte {
	cmd := exec.Command(command, args...)
	var diagnostics strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &diagnostics
	out, err := cmd.Output()
	require.NoError(t, err, "%s: %.4000s", command, &diagnostics)
	return out
}

// gxx runs g++ on a source, or skips the test.
func gxx(t *testing.T, text string, flags ...string) {
	if _, err := exec.LookPath("g++"); err != nil || runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("needs g++ on linux/amd64")
	}
	run(t, []byte(text), "g++", append(flags, "-std=c++17", "-ffp-contract=off", "-I"+prelude, "-xc++", "-")...)
}

// runCpp returns the output of a program that g++ has built, and checks that nvcc can build it too.
func runCpp(t *testing.T, name, unit string, input []byte) []byte {
	if *results != "" {
		return []byte(read(t, filepath.Join(*results, name+".out")))
	}
	dir := cmp.Or(*saveTo, t.TempDir())
	sourcetest.Write(t, dir, map[string]string{name + ".cu": unit, name + ".in": string(input)})
	program := filepath.Join(dir, name)
	t.Run("nvcc", func(t *testing.T) {
		if _, err := exec.LookPath("nvcc"); err != nil {
			t.Skip("needs nvcc")
		}
		run(t, nil, "nvcc", "--std=c++17", "--ptx", "-arch=compute_80", "-I"+prelude, "-o", program+".ptx", program+".cu")
	})
	gxx(t, unit, "-O0", "-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all", "-o", program)
	return run(t, input, program)
}

func inNamespace(name string, gpu registry.GPU) string {
	return "namespace " + name + " {\n" + gpu.Source + "}\n"
}

// inputs returns every pair of edge values, each with a random word.
func inputs() (all [][3]uint64) {
	edges := []uint64{0, 1, 2, 3, 7, 8, 9, 31, 32, 63, 64, 127, 128, 255, 1 << 15, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1<<53 + 1, 1<<63 - 1, 1 << 63, 1<<63 + 1<<39 + 1, 1<<64 - 2, 1<<64 - 1}
	for _, x := range []float64{0.1, 0.5, -0.5, 1, -1, 2, 2.5, -3, 200.7, 1 << 31, -1<<31 - 1, 1<<32 + 5, 1 << 63, 1.5 * (1 << 63), 1 << 64, -1e19, 1e-40, math.MaxFloat32, math.MaxFloat64, math.Inf(1), math.Inf(-1)} {
		edges = append(edges, math.Float64bits(x))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, a := range edges {
		for _, b := range edges {
			all = append(all, [3]uint64{a, b, random.Uint64()})
		}
	}
	return all
}

// An outcome is what a case wrote, and "file:line: value" if it panicked.
type outcome struct {
	out   [32]uint64
	panic string
}

func takeWords(data *[]byte, words []uint64) {
	for i := range words {
		words[i], *data = binary.LittleEndian.Uint64(*data), (*data)[8:]
	}
}

func takeFromGo(data *[]byte) (o outcome) {
	takeWords(data, o.out[:])
	var quoted []byte
	quoted, *data, _ = bytes.Cut(*data, []byte("\n"))
	o.panic, _ = strconv.Unquote(string(quoted))
	return o
}

func takeFromCpp(data *[]byte, gpu registry.GPU) (o outcome) {
	var fault [3]uint64
	takeWords(data, o.out[:])
	if takeWords(data, fault[:]); uint32(fault[0]) != 0 {
		value, where := gpu.Panic(uint32(fault[0]), int64(fault[1]), int64(fault[2]))
		o.panic = fmt.Sprintf("%s: %v", where, value)
	}
	return o
}

// agree reports whether the outcomes of a case are as close as they must be.
func agree(name string, want, got outcome) bool {
	switch {
	case strings.HasPrefix(name, "Near"):
		for i := range want.out {
			x, y := math.Float64frombits(want.out[i]), math.Float64frombits(got.out[i])
			if x != 0 && math.Abs(x-y) <= 1e-12*min(math.Abs(x), math.MaxFloat64) {
				got.out[i] = want.out[i]
			}
		}
	case strings.HasPrefix(name, "Random"): // Go leaves open which of a statement's checks comes first.
		want.panic, _, _ = strings.Cut(want.panic, ": ")
		got.panic, _, _ = strings.Cut(got.panic, ": ")
	}
	return want == got
}

func TestSameAsGo(t *testing.T) {
	t.Setenv("GOAMD64", "v1") // v3 fuses x*y+z
	dir, random := module(t, "cases", "driver"), randomHelpers
	for seed := range *seeds {
		random += randomFunc(*firstSeed + seed)
	}
	sourcetest.Write(t, dir, map[string]string{"cases/random.go": random})
	cases := sourcetest.Marked(t, filepath.Join(dir, "cases"))
	forms := make([]registry.GPU, len(cases))
	unit, macro, table := "#include \"go1.cuh\"\n", "#define CASES(f)", ""
	for i, f := range cases {
		var err error
		forms[i], err = Translate(f)
		require.NoError(t, err)
		unit, macro, table = unit+inNamespace(f.Name(), forms[i]), macro+" f("+f.Name()+")", table+"cases."+f.Name()+", "
	}
	unit += macro + "\n" + read(t, "testdata/driver.cu")
	input, _ := binary.Append(nil, binary.LittleEndian, inputs())
	fromCpp := runCpp(t, "cases", unit, input)
	sourcetest.Write(t, dir, map[string]string{"driver/all.go": "package main\nimport \"example.com/user/cases\"\nvar all = []func(a, b, c uint64, out []uint64){" + table + "}\n"})
	sourcetest.Go(t, dir, "build", "-o", "reference", "./driver")
	fromGo := run(t, input, filepath.Join(dir, "reference"))

	all, panics := inputs(), 0
	for i, f := range cases {
		wrong := 0
		for _, in := range all {
			want, got := takeFromGo(&fromGo), takeFromCpp(&fromCpp, forms[i])
			if want.panic != "" {
				panics++
			}
			if !agree(f.Name(), want, got) {
				if wrong++; wrong <= 2 {
					t.Errorf("%s%#x:%s", f.Name(), in, difference(want, got))
				}
			}
		}
	}
	assert.Positive(t, panics)
	assert.Less(t, panics, len(cases)*len(all)/2, "most calls should reach their end")
}

func difference(want, got outcome) (text string) {
	for i := range want.out {
		if want.out[i] != got.out[i] {
			text += fmt.Sprintf(" out[%d] is %#x, not %#x;", i, got.out[i], want.out[i])
		}
	}
	return fmt.Sprintf("%.300s the panic is %q, and Go's %q", text, got.panic, want.panic)
}

// checkLimits holds the functions of a file to its "refused:" and "writes:" comments, and returns the translations.
func checkLimits(t *testing.T, path string, marked []*source.Func) map[string]registry.GPU {
	var want, got []string
	for i, line := range strings.Split(read(t, path), "\n") {
		if match := regexp.MustCompile(`// refused: (.*)`).FindStringSubmatch(line); match != nil {
			want = append(want, fmt.Sprintf("%s:%d: %s", filepath.Base(path), i+1, match[1]))
		}
	}
	forms := map[string]registry.GPU{}
	for _, f := range marked {
		if f.File.Name() != filepath.Base(path) {
			continue
		}
		gpu, err := Translate(f)
		if err != nil {
			require.ErrorAs(t, err, new(*source.Refusal))
			got = append(got, err.Error())
			continue
		}
		assert.Equal(t, f.Decl.Doc.Text(), fmt.Sprintf("writes: %q %t\n", gpu.Writes, gpu.WritesParam), f.Name())
		again, _ := Translate(f)
		assert.Equal(t, gpu, again)
		forms[f.Object.Name()] = gpu
	}
	assert.Equal(t, want, got)
	return forms
}

func TestLimits(t *testing.T) {
	forms, unit := checkLimits(t, "testdata/limits/limits.go", load(t, "testdata/limits")), "#include \"go1.cuh\"\n#include <stddef.h>\n"
	assert.Contains(t, forms["itself"].Source, `"limits.go"
GO_FUNC void vector_itself(go::Fault& fault, const go::Slice<f32>& v, i64 i) {
`)
	for name, gpu := range forms {
		unit += inNamespace(name, gpu)
	}
	gxx(t, unit+`using P = layout::Function::Param0;
		static_assert(offsetof(P, b) == 4 && offsetof(P, c) == 8 && offsetof(P, d) == 16 && sizeof(P) == 32);
		static_assert(sizeof(throughPointers::Function) == 6*24 + 8);`, "-fsyntax-only")
}
