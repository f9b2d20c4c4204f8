package device

import (
	"runtime"
	"sync/atomic"

	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/device/internal/profile"
	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/scratch"
)

// A Buffer is an allocation on a device, like the result of cudaMalloc. It is
// host memory that counts against the device's limit until it is freed, or is
// collected as garbage. Most programs want a vector.Vector instead.
type Buffer[T any] struct {
	data    atomic.Pointer[[]T] // nil once freed
	device  *Device
	bytes   int64
	reuse   []T // all the memory, if it is for the cache
	cleanup runtime.Cleanup
	life    *sanitize.Lifetime // nil unless the sanitizer is on
}

// Alloc allocates n zero elements on d. To stay within the device's limit it
// empties the cache and evicts managed pages, and failing that returns an error
// that wraps [ErrOutOfMemory].
func Alloc[T any](d *Device, n int) (*Buffer[T], error) {
	const fn = "device.Alloc"
	if err := d.checkAlloc(fn, n); err != nil {
		return nil, err
	}
	data, err := allocate[T](fn, d, n)
	if err != nil {
		return nil, err
	}
	return newBuffer(d, data, n), nil
}

func (d *Device) checkAlloc(fn string, n int) error {
	if err := check.First(d.checkMade(fn), check.NotNegative(fn, "n", n)); err != nil {
		return err
	}
	if d.core.Pool.Closed() {
		return simt.Closed(fn)
	}
	return nil
}

func allocate[T any](fn string, d *Device, n int) ([]T, error) {
	size := int64(raw.SizeOf[T]())
	if err := d.memory.Reserve(fn, int64(n), size); err != nil {
		return nil, err
	}
	if err := check.Allocatable[T](fn, "n", n); err != nil {
		d.memory.Release(int64(n) * size)
		return nil, err
	}
	data := make([]T, n)
	scratch.AdviseHugePages(data)
	return data, nil
}

// newBuffer returns a buffer of the first n elements of memory, all of which is reserved.
func newBuffer[T any](d *Device, memory []T, n int) *Buffer[T] {
	b := &Buffer[T]{device: d, bytes: bytesOf(memory)}
	b.data.Store(new(memory[:n:n]))
	if checker := d.core.Sanitizer; checker != nil {
		b.life = sanitize.Track(&checker.Allocations, memory)
	}
	b.cleanup = runtime.AddCleanup(b, d.memory.Release, b.bytes)
	return b
}

func bytesOf[T any](s []T) int64 { return int64(len(s)) * int64(raw.SizeOf[T]()) }

// Slice returns the buffer's elements, or nil once it is freed.
func (b *Buffer[T]) Slice() []T {
	if data := b.data.Load(); data != nil {
		return *data
	}
	return nil
}

// Array returns the buffer's elements for a kernel. If the buffer is freed
// already, the launch ends with an error; the sanitizer also checks at each access.
func (b *Buffer[T]) Array(s Scope) Array[T] {
	data, block := b.data.Load(), s.block()
	if data == nil {
		if block.checker() != nil {
			block.checker().ReportFreed(b.life, diag.Caller())
		}
		block.core().Refuse("device.Buffer.Array", "the buffer is used after it is freed, at %v", diag.Caller())
	}
	a := Array[T]{data: *data}
	if block.checker() != nil {
		a.checker = sanitize.Global(block.checker(), a.data, b.life)
	}
	return a
}

// Free gives the memory back to the device. Unlike cudaFree it waits for no
// stream: to free after queued work, call it from [Stream.Call]. Freeing twice,
// or freeing nil, is harmless.
func (b *Buffer[T]) Free() {
	if b == nil || b.data.Swap(nil) == nil {
		return
	}
	if b.life != nil {
		b.life.End()
	}
	b.cleanup.Stop()
	if b.reuse == nil || !putCached(&b.device.cache, b.reuse) {
		b.device.memory.Release(b.bytes)
	}
	b.reuse = nil
}

// memoryOwner is a device as its memory sees it.
type memoryOwner struct{ *Device }

func (o memoryOwner) Closed() bool { return o.core.Pool.Closed() }

func (o memoryOwner) Migrated(what string, bytes int64) {
	if source := o.core.Profiler.Load(); source != nil {
		source.Add(profile.Span{Kind: string(SpanMigration), Name: what, Track: "unified memory", Start: source.Now(), Bytes: bytes})
	}
}
