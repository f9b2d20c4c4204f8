package cuda

import (
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/godpp/godpp/cuda/internal/driver"
)

// A block is one allocation on the card.
type block struct {
	ptr   driver.Ptr
	bytes int
	// Scratch goes back to the cache while its work is still queued. Then busyOn
	// is that queue, and fence marks the end of the work.
	busyOn *queue
	fence  driver.Handle
	stale  bool // it has been in the cache since the last call of expire
}

const (
	cacheSlack   = 64 << 20  // bytes that the cache may hold beyond the peak use
	maxExcess    = 256 << 20 // bytes by which a block of scratch may exceed the request
	expiryPeriod = 10 * time.Second
)

// An allocator caches blocks, since the driver takes up to milliseconds to allocate or free one.
// The cache follows the size of the work: it is emptied rather than grow past the peak use, and
// a block that stays in it for a whole expiryPeriod is freed.
type allocator struct {
	gpu *GPU

	mu            sync.Mutex
	idle          map[int][]*block // by size
	inUse, cached int64
	peak          int64 // the greatest inUse, lowered as blocks expire
	expiring      bool  // a call of expire is scheduled
}

// sizeClass rounds up by at most a sixteenth.
func sizeClass(bytes int) int {
	step := max(512, 1<<bits.Len(uint(bytes))>>5)
	return (max(bytes, 1) + step - 1) &^ (step - 1)
}

// take returns a block of sizeClass(bytes) that work on q may use at once.
func (a *allocator) take(bytes int, q *queue) (*block, error) { return a.takeUpTo(bytes, 0, q) }

// takeScratch is take for a short loan. It accepts a cached block of up to twice
// the size, so that calls of varying sizes do not each need their own.
func (a *allocator) takeScratch(bytes int, q *queue) (*block, error) {
	return a.takeUpTo(bytes, min(bytes, maxExcess), q)
}

func (a *allocator) takeUpTo(bytes, excess int, q *queue) (*block, error) {
	return a.gpu.takeMakingRoom(bytes, func() (*block, error) { return a.tryToTake(bytes, excess, q) })
}

func (a *allocator) tryToTake(bytes, excess int, q *queue) (b *block, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	least := sizeClass(bytes)
	for size := least; b == nil && size-least <= excess; size = sizeClass(size + 1) {
		b = a.reuse(size, q)
	}
	if b == nil {
		if b, err = a.allocate(least); err != nil {
			return nil, err
		}
	}
	a.inUse += int64(b.bytes)
	a.peak = max(a.peak, a.inUse)
	return b, nil
}

// reuse removes a block that q may use from the cache, or returns nil.
func (a *allocator) reuse(size int, q *queue) *block {
	for i, b := range slices.Backward(a.idle[size]) {
		if b.busyOn == q || a.isDone(b) {
			a.idle[size] = slices.Delete(a.idle[size], i, i+1)
			a.cached -= int64(size)
			return b
		}
	}
	return nil
}

func (a *allocator) isDone(b *block) bool {
	return b.busyOn == nil || a.gpu.api.EventQuery(b.fence) == 0
}

func (a *allocator) allocate(size int) (*block, error) {
	if a.cached > a.peak+cacheSlack {
		a.freeIf(a.isDone)
	}
	api, b := a.gpu.api, &block{bytes: size}
	result := api.MemAlloc(&b.ptr, uint64(size))
	if result == driver.ErrorOutOfMemory {
		a.freeAll()
		result = api.MemAlloc(&b.ptr, uint64(size))
	}
	if result == driver.ErrorOutOfMemory {
		var free, total uint64
		api.MemGetInfo(&free, &total)
		return nil, fmt.Errorf("allocating %d bytes on the GPU, with %d of %d free: %w", size, free, total, api.Err(result))
	}
	if result != 0 {
		return nil, api.Err(result)
	}
	if result := api.EventCreate(&b.fence, driver.EventDisableTiming); result != 0 {
		api.MemFree(b.ptr)
		return nil, api.Err(result)
	}
	return b, nil
}

// put caches a block. busyOn, if not nil, has work that uses it.
func (a *allocator) put(b *block, busyOn *queue) {
	if b.busyOn, b.stale = busyOn, false; busyOn != nil {
		a.gpu.api.EventRecord(b.fence, busyOn.handle) // fails only after a fault, when nothing more runs
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.idle == nil {
		a.idle = map[int][]*block{}
	}
	a.idle[b.bytes] = append(a.idle[b.bytes], b)
	a.inUse -= int64(b.bytes)
	a.cached += int64(b.bytes)
	a.scheduleExpiry()
}

func (a *allocator) scheduleExpiry() {
	if !a.expiring && a.cached > 0 {
		a.expiring = true
		time.AfterFunc(expiryPeriod, func() { _ = a.gpu.enter("cuda", a.expire) }) // a closed GPU has nothing to free
	}
}

// expire frees the blocks that nothing has used since it last ran.
func (a *allocator) expire() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := a.cached
	a.freeIf(func(b *block) bool {
		wasStale := b.stale
		b.stale = true
		return wasStale && a.isDone(b)
	})
	if a.cached < before {
		a.peak = min(a.peak, a.inUse+a.cached)
	}
	a.expiring = false
	a.scheduleExpiry()
	return nil
}

func (a *allocator) freeAll() { a.freeIf(func(*block) bool { return true }) }

// freeIf gives the chosen blocks of the cache back to the driver, once their work is done.
func (a *allocator) freeIf(chosen func(*block) bool) {
	api := a.gpu.api
	for size, blocks := range a.idle {
		a.idle[size] = slices.DeleteFunc(blocks, func(b *block) bool {
			if !chosen(b) {
				return false
			}
			api.EventSynchronize(b.fence)
			api.EventDestroy(b.fence)
			api.MemFree(b.ptr)
			a.cached -= int64(size)
			return true
		})
	}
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

// Trim gives cached memory back to the driver, for other programs, and that of factors that are garbage. Without it,
// memory goes back when the card is full, or within 20 seconds of its last use.
func (g *GPU) Trim() error {
	return g.enter("cuda.GPU.Trim", func() error { g.kept.collect(); g.trim(); return nil })
}

func (g *GPU) trim() {
	g.memory.mu.Lock()
	defer g.memory.mu.Unlock()
	g.memory.freeAll()
}

// retryAfterTrim calls f, in which the driver or a library allocates for itself. If that fails, it empties the cache and calls f again.
func retryAfterTrim[R driver.Result | driver.Status](g *GPU, f func() R) R {
	if f() == 0 {
		return 0
	}
	g.trim()
	return f()
}
