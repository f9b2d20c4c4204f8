package device

import (
	"errors"
	"math/bits"
	"reflect"
	"sync"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/devmem"
)

// AllocCached is [Alloc] through the device's caching allocator: Free keeps the
// memory for the next request of the same type and a similar length, so a loop
// that allocates and frees makes no large garbage. Lengths are rounded up by at
// most an eighth. A slice of the buffer must not be used after Free.
//
// Cached memory counts as in use, until [Device.TrimCache], or until another
// allocation needs the room.
func AllocCached[T any](d *Device, n int) (*Buffer[T], error) {
	const fn = "device.AllocCached"
	if err := d.checkAlloc(fn, n); err != nil {
		return nil, err
	}
	length := binLength(n)
	memory, hit := takeCached[T](&d.cache, length)
	if !hit {
		var err error
		if memory, err = allocate[T](fn, d, length); errors.Is(err, ErrOutOfMemory) {
			memory, err = allocate[T](fn, d, n)
		}
		if err != nil {
			return nil, err
		}
	} else if !raw.HasPointers[T]() {
		clear(memory[:n])
	}
	b := newBuffer(d, memory, n)
	if len(memory) == length {
		b.reuse = memory
	}
	return b, nil
}

// binLength rounds n up to a number with four significant bits.
func binLength(n int) int {
	step := 1 << max(bits.Len(uint(n))-4, 0)
	return max((n+step-1)&^(step-1), n) // n itself if that wraps
}

// TrimCache gives the memory that [AllocCached] keeps back to the device.
func (d *Device) TrimCache() { d.cache.trim(&d.memory) }

type bin struct {
	elem   reflect.Type
	length int
}

// A cache holds freed memory, which is still reserved.
type cache struct {
	mu     sync.Mutex
	bins   map[bin][]any // of []T
	bytes  int64
	hits   int64
	closed bool
}

func takeCached[T any](c *cache, length int) (memory []T, hit bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := bin{reflect.TypeFor[T](), length}
	free := c.bins[key]
	if len(free) == 0 {
		return nil, false
	}
	last := len(free) - 1
	memory, _ = free[last].([]T)
	free[last], c.bins[key] = nil, free[:last]
	c.bytes -= bytesOf(memory)
	c.hits++
	return memory, true
}

func putCached[T any](c *cache, memory []T) (kept bool) {
	if raw.HasPointers[T]() {
		clear(memory)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return false
	}
	if c.bins == nil {
		c.bins = make(map[bin][]any)
	}
	key := bin{reflect.TypeFor[T](), len(memory)}
	c.bins[key] = append(c.bins[key], memory)
	c.bytes += bytesOf(memory)
	return true
}

func (c *cache) trim(m *devmem.Memory) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m.Release(c.bytes)
	c.bins, c.bytes = nil, 0
}

func (c *cache) close(m *devmem.Memory) {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.trim(m)
}

func (c *cache) counts() (bytes, hits int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes, c.hits
}
