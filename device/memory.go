package device

import (
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/scratch"
)

// memory counts the bytes that are allocated on a device.
type memory struct{ used atomic.Int64 }

// reserve counts n elements of the given size, unless that would pass limit.
func (m *memory) reserve(n, size, limit int64) bool {
	for {
		used := m.used.Load()
		if size > 0 && n > (limit-used)/size {
			return false
		}
		if m.used.CompareAndSwap(used, used+n*size) {
			return true
		}
	}
}

func (m *memory) release(bytes int64) { m.used.Add(-bytes) }

// A Buffer is an allocation on a device, like the result of cudaMalloc. It is
// host memory that counts against the device's limit until it is freed, or is
// collected as garbage. Most programs want a vector.Vector instead.
type Buffer[T any] struct {
	data    []T
	device  *Device // nil once freed
	cleanup runtime.Cleanup
}

// Alloc allocates n zero elements on d. Past the device's limit it returns an
// error that wraps [ErrOutOfMemory].
func Alloc[T any](d *Device, n int) (*Buffer[T], error) {
	const fn = "device.Alloc"
	if err := check.First(d.checkMade(fn), check.NotNegative(fn, "n", n)); err != nil {
		return nil, err
	}
	if d.pool.isClosed() {
		return nil, errClosed(fn)
	}
	size := int64(raw.SizeOf[T]())
	if !d.memory.reserve(int64(n), size, d.config.MemoryLimit) {
		return nil, fmt.Errorf("%s: %w: %d elements of %d bytes are asked for, and %d of %d bytes are in use",
			fn, ErrOutOfMemory, n, size, d.memory.used.Load(), d.config.MemoryLimit)
	}
	if err := check.Allocatable[T](fn, "n", n); err != nil {
		d.memory.release(int64(n) * size)
		return nil, err
	}
	b := &Buffer[T]{data: make([]T, n), device: d}
	scratch.AdviseHugePages(b.data)
	b.cleanup = runtime.AddCleanup(b, d.memory.release, int64(n)*size)
	return b, nil
}

// Slice returns the buffer's elements, or nil once it is freed.
func (b *Buffer[T]) Slice() []T { return b.data }

// Free gives the memory back to the device. Freeing twice is harmless.
func (b *Buffer[T]) Free() {
	if b.device == nil {
		return
	}
	b.cleanup.Stop()
	b.device.memory.release(int64(len(b.data)) * int64(raw.SizeOf[T]()))
	b.data, b.device = nil, nil
}
