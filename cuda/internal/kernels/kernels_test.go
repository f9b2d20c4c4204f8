package kernels

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPTXMatchesItsSource(t *testing.T) {
	require.True(t, IsCurrent(), "kernels.ptx is out of date: run go generate ./cuda/... with nvcc on the PATH")
	require.Less(t, len(ptx), 4<<20)
}

func TestEveryKernelLoadsAlone(t *testing.T) {
	require.Equal(t, strings.Count(Unit(), "_KERNEL(")+5, strings.Count(ptx, entry), "five kernels need no instantiation")
	require.Equal(t, -1, strings.Index(ptx, ".func"), "a function was not inlined")

	module, found := PTX("scan_Sum_f32")
	require.True(t, found)
	require.Equal(t, 1, strings.Count(module, entry))
	require.Contains(t, module, ".target sm_75")
	_, found = PTX("scan_Sum")
	require.False(t, found)
}
