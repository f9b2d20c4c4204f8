package kernels

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda/internal/gokernel"
)

func TestPTXMatchesItsSource(t *testing.T) {
	size := 0
	for _, f := range Families {
		require.True(t, f.IsCurrent(), "ptx/%s.ptx is out of date: run go generate ./cuda/... with nvcc on the PATH", f.Name)
		size += len(f.ptx)
	}
	require.Less(t, size, 8_000_000, "it is in every program that imports cuda")
}

func TestEveryKernelLoadsAlone(t *testing.T) {
	families := map[string]string{} // of each kernel
	for _, f := range Families {
		source := f.Unit()
		want := strings.Count(source, "_KERNEL(") + 3*strings.Count(source, "TEST_KERNELS(")
		for _, h := range Headers() {
			if includes(source, h.Name) {
				want += strings.Count(h.Text, "\nKERNEL(") // these need no instantiation
			}
		}
		entries := regexp.MustCompile(regexp.QuoteMeta(entry)+`(\w+)`).FindAllStringSubmatch(f.ptx, -1)
		require.Len(t, entries, want, f.Name)
		require.Equal(t, -1, strings.Index(f.ptx, ".func"), "a function in %s was not inlined", f.Name)
		for _, match := range entries {
			require.Empty(t, families[match[1]], "%s is in %s too", match[1], f.Name)
			families[match[1]] = f.Name
		}
	}

	module, found := PTX("scan_Sum_f32")
	require.True(t, found)
	require.Equal(t, 1, strings.Count(module, entry))
	require.Contains(t, module, ".target sm_75")
	_, found = PTX("scan_Sum")
	require.False(t, found)
}

// ptxas checks only static shared memory. These are the kernels that are launched with dynamic memory too.
func TestSharedMemoryFitsAT4(t *testing.T) {
	const limit, padding = 64 << 10, 16
	dynamic := map[string]int{}
	forms, err := gokernel.Forms()
	require.NoError(t, err)
	for _, f := range forms {
		if f.SharedBytes > 0 {
			dynamic[f.Name] = f.SharedBytes
		}
	}
	for _, keyBytes := range []int{4, 8} {
		for _, valueBytes := range []int{0, 4, 8, 16} {
			for _, key := range []string{"u", "f"} {
				s := SweepFor(keyBytes, valueBytes, key == "f")
				dynamic[fmt.Sprintf("sweep_%s%d_%d", key, 8*keyBytes, valueBytes)] = s.Threads * s.Items * max(keyBytes, valueBytes)
			}
		}
	}
	declaration := regexp.MustCompile(`^\.shared \.align \d+ \.[a-z](\d+) [^\[;]+(?:\[(\d+)\])?;`)
	for name, bytes := range dynamic {
		module, found := PTX(name)
		require.True(t, found, name)
		for line := range strings.Lines(module) {
			if !strings.HasPrefix(line, ".shared") {
				continue
			}
			match := declaration.FindStringSubmatch(line)
			require.NotNil(t, match, line)
			bits, _ := strconv.Atoi(match[1])
			count, _ := strconv.Atoi(match[2]) // 0 for a scalar
			if variable := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" [;", r) })[4]; strings.Count(module, variable) > 1 {
				bytes += max(count, 1)*bits/8 + padding
			}
		}
		require.LessOrEqual(t, bytes, limit, name)
	}
}
