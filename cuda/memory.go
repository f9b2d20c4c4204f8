package cuda

import (
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/scratch"
)

// A block is one allocation on the card.
type block struct {
	ptr   driver.Ptr
	bytes int
	// Scratch goes back to the cache while its work is still queued. Then busyOn
	// is that queue, and fence marks the end of the work.
	busyOn *queue
	fence  driver.Handle
}

// An allocator caches blocks, since the driver takes up to milliseconds to allocate or free one.
type allocator struct {
	mu            sync.Mutex
	idle          map[int][]*block // by size
	inUse, cached int64
}

// sizeClass rounds up by at most a sixteenth.
func sizeClass(bytes int) int {
	step := max(512, 1<<bits.Len(uint(bytes))>>5)
	return (max(bytes, 1) + step - 1) &^ (step - 1)
}

// take returns a block that work on q may use at once.
func (a *allocator) take(api *driver.API, bytes int, q *queue) (*block, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	size := sizeClass(bytes)
	for i, b := range slices.Backward(a.idle[size]) {
		if b.busyOn == nil || b.busyOn == q || api.EventQuery(b.fence) == 0 {
			a.idle[size] = slices.Delete(a.idle[size], i, i+1)
			a.cached -= int64(size)
			a.inUse += int64(size)
			b.busyOn = nil
			return b, nil
		}
	}
	b := &block{bytes: size}
	result := api.MemAlloc(&b.ptr, uint64(size))
	if result == driver.ErrorOutOfMemory {
		a.trim(api)
		result = api.MemAlloc(&b.ptr, uint64(size))
	}
	if result != 0 {
		var free, total uint64
		api.MemGetInfo(&free, &total)
		return nil, fmt.Errorf("allocating %d bytes on the GPU, with %d of %d free: %w", bytes, free, total, api.Err(result))
	}
	if result := api.EventCreate(&b.fence, driver.EventDisableTiming); result != 0 {
		api.MemFree(b.ptr)
		return nil, api.Err(result)
	}
	a.inUse += int64(size)
	return b, nil
}

// put caches a block. busyOn, if not nil, has work that uses it.
func (a *allocator) put(api *driver.API, b *block, busyOn *queue) {
	if b.busyOn = busyOn; busyOn != nil {
		api.EventRecord(b.fence, busyOn.handle) // fails only after a fault, when nothing more runs
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.idle == nil {
		a.idle = map[int][]*block{}
	}
	a.idle[b.bytes] = append(a.idle[b.bytes], b)
	a.inUse -= int64(b.bytes)
	a.cached += int64(b.bytes)
}

func (a *allocator) trim(api *driver.API) {
	for _, blocks := range a.idle {
		for _, b := range blocks {
			api.EventSynchronize(b.fence)
			api.EventDestroy(b.fence)
			api.MemFree(b.ptr)
		}
	}
	a.idle, a.cached = nil, 0
}

// MemoryUse is the state of a card's memory, in bytes.
type MemoryUse struct {
	InUse  int64 // by this GPU's vectors, graphs and calls
	Cached int64 // kept by this GPU for reuse
	Free   int64 // on the whole card, besides

	_ struct{}
}

// Memory returns the state of the card's memory.
func (g *GPU) Memory() (use MemoryUse, err error) {
	const fn = "cuda.GPU.Memory"
	err = g.enter(fn, func() error {
		g.memory.mu.Lock()
		defer g.memory.mu.Unlock()
		var free, total uint64
		result := g.api.MemGetInfo(&free, &total)
		use = MemoryUse{InUse: g.memory.inUse, Cached: g.memory.cached, Free: int64(free)}
		return named(fn, g.api.Err(result))
	})
	return use, err
}

// Trim gives cached memory back to the driver, for other programs. An allocation
// that finds the card full does so by itself.
func (g *GPU) Trim() error {
	return g.enter("cuda.GPU.Trim", func() error { g.trim(); return nil })
}

func (g *GPU) trim() {
	g.memory.mu.Lock()
	defer g.memory.mu.Unlock()
	g.memory.trim(g.api)
}

// withRoom makes a call that takes memory past the allocator, and if it fails, again with the cache emptied.
func withRoom[R driver.Result | driver.Status](g *GPU, f func() R) R {
	if f() == 0 {
		return 0
	}
	g.trim()
	return f()
}

const pageBytes = 4096

// A pinning is Go memory that the card can reach. Being Go's, it stays safe to touch after it is unpinned.
type pinning struct {
	bytes  []byte
	ptr    driver.Ptr
	pinner runtime.Pinner
}

func (g *GPU) pin(bytes int) (*pinning, error) {
	// The driver locks whole pages, and refuses to lock one twice.
	size := (max(bytes, 1) + pageBytes - 1) &^ (pageBytes - 1)
	memory := make([]byte, size+pageBytes)
	scratch.AdviseHugePages(memory)
	p := &pinning{bytes: memory[-raw.Address(memory)%pageBytes:][:size]}
	if result := g.api.HostRegister(p.bytes, uint64(size), driver.RegisterDeviceMap); result != 0 {
		return nil, fmt.Errorf("pinning %d bytes of host memory: %w", size, g.api.Err(result))
	}
	p.pinner.Pin(&memory[0])
	g.mu.Lock()
	g.pinned[p] = true
	g.mu.Unlock()
	return p, g.api.Err(g.api.HostDevicePointer(&p.ptr, p.bytes, 0))
}

func (g *GPU) unpin(p *pinning) {
	g.api.HostUnregister(p.bytes)
	p.pinner.Unpin()
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.pinned, p)
}
