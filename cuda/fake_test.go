package cuda

import (
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda/internal/driver"
)

const illegalAddress = 700

// stubs returns a library whose functions all succeed and do nothing.
func stubs[L any]() *L {
	lib := new(L)
	stubAll(reflect.ValueOf(lib).Elem())
	return lib
}

func stubAll(lib reflect.Value) {
	for _, f := range lib.Fields() {
		if f.Kind() == reflect.Struct {
			stubAll(f)
			continue
		}
		success := []reflect.Value{reflect.Zero(f.Type().Out(0))}
		f.Set(reflect.MakeFunc(f.Type(), func([]reflect.Value) []reflect.Value { return success }))
	}
}

// A fakeGPU has a driver that only counts memory and modules. A test replaces the functions that it watches.
type fakeGPU struct {
	*GPU
	allocated, modules atomic.Int64 // bytes on the card, and modules loaded
}

// Fake cards take their addresses in turn from fakeMemory on, where the host has nothing.
const fakeMemory = 1 << 46

var fakeBytes atomic.Uint64

// newFakeGPU also resets userCode until the test ends, so the test must not be parallel.
func newFakeGPU(t *testing.T) *fakeGPU {
	g, api := new(fakeGPU), stubs[driver.API]()
	var sizes sync.Map
	api.FuncGetParamInfo = nil
	api.MemAlloc = func(p *driver.Ptr, bytes uint64) driver.Result {
		*p = driver.Ptr(fakeMemory + fakeBytes.Add(bytes) - bytes)
		sizes.Store(*p, int64(bytes))
		if bytes != stockBytes { // which belong to a queue, and are never freed
			g.allocated.Add(int64(bytes))
		}
		return 0
	}
	api.MemFree = func(p driver.Ptr) driver.Result {
		bytes, _ := sizes.LoadAndDelete(p)
		g.allocated.Add(-bytes.(int64))
		return 0
	}
	api.ModuleLoadData = func(*driver.Handle, []byte) driver.Result { g.modules.Add(1); return 0 }
	api.ModuleUnload = func(driver.Handle) driver.Result { g.modules.Add(-1); return 0 }

	var err error
	g.GPU, err = open("Open", api, Properties{Major: 9, SMs: 2, MaxSharedBytes: 100 << 10})
	require.NoError(t, err)
	t.Cleanup(func() { _ = g.Close() })
	hadUserCode := userCode.present.Swap(false)
	t.Cleanup(func() { userCode.present.Store(hadUserCode) })
	return g
}

func replace[T any](t *testing.T, variable *T, value T) {
	before := *variable
	*variable = value
	t.Cleanup(func() { *variable = before })
}

// fakeCompiler makes every source compile to the present value of *code, with no cache on disk.
func fakeCompiler(t *testing.T, code *byte) {
	blocker := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(blocker, nil, 0o600))
	t.Setenv("GODPP_CUDA_CACHE", filepath.Join(blocker, "cache"))
	lib := stubs[driver.NVRTC]()
	lib.NumArchs = func(n *int32) driver.Status { *n = 1; return 0 }
	lib.Archs = func(archs []int32) driver.Status { archs[0] = 90; return 0 }
	lib.CubinSize = func(_ driver.Handle, n *uint64) driver.Status { *n = 1; return 0 }
	lib.Cubin = func(_ driver.Handle, out []byte) driver.Status { out[0] = *code; return 0 }
	replace(t, &loadNVRTC, func() (*driver.NVRTC, error) { return lib, nil })
}

func (g *fakeGPU) vector(t *testing.T, n int) *Vector[int32] {
	v, err := NewVector[int32](g.GPU, n)
	require.NoError(t, err)
	t.Cleanup(v.Free)
	return v
}

func (g *fakeGPU) inUse(t *testing.T) int64 {
	use, err := g.Memory()
	require.NoError(t, err)
	return use.InUse
}
