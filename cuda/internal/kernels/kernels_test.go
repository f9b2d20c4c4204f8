package kernels

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPTXMatchesItsSource(t *testing.T) {
	require.True(t, IsCurrent(), "kernels.ptx is out of date: run go generate ./cuda/... with nvcc on the PATH")
	require.Less(t, len(ptx), 8_000_000, "it is in every program that imports cuda")
}

func TestEveryKernelLoadsAlone(t *testing.T) {
	instantiated := strings.Count(Unit(), "_KERNEL(") + 3*strings.Count(Unit(), "TEST_KERNELS(")
	require.Equal(t, instantiated+12, strings.Count(ptx, entry), "twelve kernels need no instantiation")
	require.Equal(t, -1, strings.Index(ptx, ".func"), "a function was not inlined")

	module, found := PTX("scan_Sum_f32")
	require.True(t, found)
	require.Equal(t, 1, strings.Count(module, entry))
	require.Contains(t, module, ".target sm_75")
	_, found = PTX("scan_Sum")
	require.False(t, found)
}
