package cuda

import (
	"math/bits"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend"
)

const keptOrder, keptBytes = 128, 8 * 128 * 128

// newSmallGPU returns a fake card with room for the given number of kept matrices, whose memory all reads as sevens.
func newSmallGPU(t *testing.T, room int64) *fakeGPU {
	if bits.UintSize == 32 {
		t.Skip("a GPU's host has 64 bits")
	}
	g := newFakeGPU(t)
	allocate := g.api.MemAlloc
	g.properties.Memory = room * keptBytes
	g.api.MemAlloc = func(p *driver.Ptr, bytes uint64) driver.Result {
		if g.allocated.Load()+int64(bytes) > g.properties.Memory {
			return driver.ErrorOutOfMemory
		}
		return allocate(p, bytes)
	}
	g.api.CopyToHost = func(dst []byte, _ driver.Ptr, bytes uint64, _ driver.Handle) driver.Result {
		for i := range bytes {
			dst[i] = 7
		}
		return 0
	}
	return g
}

func (g *fakeGPU) dense(t *testing.T, work func(backend.Card)) error {
	return executor{gpu: g.GPU}.Begin(t.Context(), "test").Dense(backend.ElemOf[float64](), work)
}

func (g *fakeGPU) keep(t *testing.T) (k backend.Kept) {
	require.NoError(t, g.dense(t, func(c backend.Card) { _, k = c.Keep(keptOrder, keptOrder) }))
	return k
}

func requireSevens(t *testing.T, k backend.Kept) {
	contents := make([]byte, keptBytes)
	require.NoError(t, k.Read(backend.Of(contents)))
	require.Equal(t, []byte{7, 7}, []byte{contents[0], contents[keptBytes-1]})
}

func TestFactorsThatAreNeverFreedDoNotPileUp(t *testing.T) {
	g := newSmallGPU(t, 128)
	for range 40 {
		g.keep(t)
		require.LessOrEqual(t, g.allocated.Load(), int64(6*keptBytes))
	}
	require.NoError(t, g.Trim())
	require.Zero(t, g.allocated.Load())
}

func TestKeptMatricesGiveWay(t *testing.T) {
	g := newSmallGPU(t, 3)
	var all []backend.Kept
	for range 7 {
		all = append(all, g.keep(t))
	}
	g.vector(t, 2*keptBytes/4)
	require.NoError(t, g.dense(t, func(c backend.Card) { c.Open(all[0]) }))
	require.ErrorIs(t, g.dense(t, func(c backend.Card) { c.Open(all[0]); c.Open(all[1]) }), ErrOutOfMemory, "one that is in use stays")
	require.NoError(t, g.Close())
	for _, k := range all {
		requireSevens(t, k)
	}
	require.NoError(t, newSmallGPU(t, 1).dense(t, func(c backend.Card) { c.Open(all[0]) }))
}

func TestAPatternIsUploadedOnce(t *testing.T) {
	g := newSmallGPU(t, 8)
	func() {
		const n = 1000
		a := backend.CSR{Cols: n, Offsets: make([]int, n+1), Values: backend.Of([]float32{})}
		x, y, uploads := backend.Of(g.vector(t, n).Slice()), backend.Of(g.vector(t, n).Slice()), 0
		x.Elem, y.Elem = a.Values.Elem, a.Values.Elem
		g.api.CopyToDevice = func(driver.Ptr, []byte, uint64, driver.Handle) driver.Result { uploads++; return 0 }
		for range 3 {
			require.NoError(t, executor{gpu: g.GPU}.Begin(t.Context(), "test").MulVec(y, a, x, false))
		}
		require.Equal(t, 1, uploads)
		require.Len(t, g.kept.list(), 1)
		runtime.KeepAlive(a)
	}()
	require.NoError(t, g.Trim())
	require.Empty(t, g.kept.list())
}
