//go:build gpu

package cuda_test

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/sort"
)

var oneThread = cuda.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: 1}}

// compile returns the kernel f, whose parameters and body follow its name.
func compile(t *testing.T, g *cuda.GPU, preamble, definition string) *cuda.Kernel {
	t.Helper()
	t.Setenv("GODPP_CUDA_CACHE", t.TempDir())
	k, err := g.Compile(preamble+"\nextern \"C\" __global__ void f"+definition, "f")
	skipIfMissing(t, err)
	return k
}

func TestEditedHeaderIsSeen(t *testing.T) {
	g, v, header := gpu(t), upload(t, []int32{0}), filepath.Join(t.TempDir(), "value.h")
	for _, value := range []int32{1, 2} {
		require.NoError(t, os.WriteFile(header, fmt.Append(nil, "#define VALUE ", value), 0o600))
		require.NoError(t, compile(t, g, fmt.Sprintf("#include %q", header), "(int* x) { *x = VALUE; }").Launch(g.Stream(), oneThread, v))
		require.Equal(t, []int32{value}, download(t, v))
	}
}

func TestCardNewerThanNVRTC(t *testing.T) {
	gpu(t)
	g := ok(cuda.Open(0))(t)
	defer func() { require.NoError(t, g.Close()) }()
	cuda.ClaimUnknownCapability(g)
	xs := []int32{1, 2}
	v := ok(cuda.FromSlice(g, xs))(t)
	require.NoError(t, compile(t, g, "", "(int* x) { *x = 7; }").Launch(g.Stream(), oneThread, v))
	require.NoError(t, cuda.Transform(g.Stream(), v, v, "x + 1"))
	require.NoError(t, v.Download(g.Stream(), xs))
	require.Equal(t, []int32{8, 3}, xs)
}

func TestConcurrentLaunchesMayUseAllSharedMemory(t *testing.T) {
	g := gpu(t)
	const static = 40 << 10
	k := compile(t, g, "", `(int* x, int bytes) {
		__shared__ volatile int fixed[10 << 10];
		extern __shared__ volatile char dynamic[];
		fixed[bytes % 1000] = 1, dynamic[bytes - 1] = 1;
		*x += fixed[bytes % 1000] * dynamic[bytes - 1];
	}`)
	most := g.Properties().MaxSharedBytes - static
	launch := func(s *cuda.Stream, v *cuda.Vector[int32], bytes int) error {
		shape := oneThread
		shape.SharedBytes = bytes
		return k.Launch(s, shape, v, cuda.Value(int32(bytes)))
	}
	var all sync.WaitGroup
	for _, bytes := range []int{1, 20 << 10, most / 2, most - 1, most} {
		s, v := ok(g.NewStream())(t), upload(t, []int32{0})
		all.Go(func() {
			var err error
			for range 1000 {
				err = cmp.Or(err, launch(s, v, bytes))
			}
			if assert.NoError(t, cmp.Or(err, s.Close())) {
				assert.Equal(t, []int32{1000}, download(t, v))
			}
		})
	}
	all.Wait()
	testkit.Invalid(t, launch(g.Stream(), upload(t, []int32{0}), most+1), "shared bytes")
}

func TestConcurrentLaunchesOfOneGraph(t *testing.T) {
	g := gpu(t)
	v, ones := upload(t, make([]int32, 100)), upload(t, slices.Repeat([]int32{1}, 100))
	next, stop := iter.Pull(slices.Values([]int32{1, 2}))
	defer stop()
	graph := ok(g.Capture(func(s *cuda.Stream) error {
		for a, more := next(); more; a, more = next() {
			require.NoError(t, cuda.Axpy(s, v, a, ones))
			require.NoError(t, cuda.SortKeys(s, v))
		}
		return nil
	}))(t)
	var all sync.WaitGroup
	for range 8 {
		s := ok(g.NewStream())(t)
		all.Go(func() {
			var err error
			for range 100 {
				err = cmp.Or(err, graph.Launch(s))
			}
			assert.NoError(t, cmp.Or(err, s.Close()))
		})
	}
	all.Wait()
	require.Equal(t, slices.Repeat([]int32{2400}, 100), download(t, v))
	require.NoError(t, graph.Close())
}

func TestCaptureSurvivesFreeingAndAChangeOfThread(t *testing.T) {
	g := gpu(t)
	v := upload(t, []int32{3, 1, 2})
	graph := ok(g.Capture(func(s *cuda.Stream) error {
		var other sync.WaitGroup
		other.Go(func() { assert.NoError(t, cuda.SortKeys(s, v)) })
		other.Wait()
		require.NoError(t, compile(t, g, "", "(int* x) { *x = 9; }").Launch(s, oneThread, v))
		require.NoError(t, compile(t, g, "", "(int* unused) {}").Launch(g.Stream(), oneThread, v))
		cuda.ForgetModules(g)
		for range 5 { // for the collector to unload all that the graph does not use
			runtime.GC()
			time.Sleep(10 * time.Millisecond)
		}
		upload(t, make([]int32, 1000)).Free()
		require.NoError(t, g.Trim())
		return cuda.SortKeys(s, v)
	}))(t)
	require.NoError(t, graph.Launch(g.Stream()))
	require.Equal(t, []int32{2, 3, 9}, download(t, v))
	require.NoError(t, graph.Close())
}

// TestFault spoils CUDA for its process, so it runs itself in new ones.
func TestFault(t *testing.T) {
	g := gpu(t)
	statement := os.Getenv("GODPP_TEST_FAULT")
	if statement == "" {
		denseGPU(t)
		compile(t, g, "", "() {}")
		for _, statement := range []string{"*(volatile int*)8 = 1", "__trap()", "assert(x == 0)"} {
			child := exec.Command(os.Args[0], "-test.run=^TestFault$", "-test.v")
			child.Env = append(os.Environ(), "GODPP_TEST_FAULT="+statement, "GODPP_GPU=1")
			out, err := child.CombinedOutput()
			require.NoError(t, err, "%s", out)
			t.Logf("%s", out)
		}
		return
	}

	other, p := ok(cuda.Open(0))(t), denseGPU(t)
	k, v := compile(t, g, "", "(int* x) { "+statement+"; }"), upload(t, []int32{0})
	// The fault comes while sorts go on, so that it may strike a download.
	s, keys := ok(g.NewStream())(t), testkit.Numbers[uint32](testkit.NewSource(1), 1<<24)
	got := slices.Clone(keys)
	require.NoError(t, sort.Keys(p, got))
	var launching sync.WaitGroup
	for err := error(nil); err == nil; {
		copy(got, keys)
		launching.Go(func() { time.Sleep(3 * time.Millisecond); _ = k.Launch(s, oneThread, v) })
		if err = sort.Keys(p, got); err != nil {
			require.ErrorIs(t, err, cuda.ErrFault)
			testkit.Identical(t, keys, got)
		}
	}
	launching.Wait()
	require.ErrorIs(t, s.Synchronize(), cuda.ErrFault)
	require.ErrorIs(t, errOf(cuda.NewVector[int32](g, 1<<20)), cuda.ErrFault)
	require.ErrorIs(t, errOf(dense.LU(p, dense.Identity[float64](2))), cuda.ErrFault)
	require.ErrorIs(t, g.Close(), cuda.ErrFault)

	// NVIDIA promises nothing of other contexts, but if one fails, it must be for this reason.
	third, err := cuda.Open(0)
	for _, err := range []error{sort.Keys(policy.On(other), got), other.Close(), err, third.Close()} {
		if t.Log(err); err != nil {
			assert.ErrorIs(t, err, cuda.ErrFault)
		}
	}
}
