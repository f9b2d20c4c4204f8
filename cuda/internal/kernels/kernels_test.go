package kernels

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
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
