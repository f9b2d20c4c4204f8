package cuda

import (
	"context"
	"fmt"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
)

// A Vector is an array on the card. Host code cannot index it: Upload and
// Download are the ways in and out, and Slice hands it to the ordinary packages.
type Vector[T any] struct {
	owner *owner
	block *block
	ptr   driver.Ptr
	n     int
}

func checkStorable[T any](fn string, n int) error {
	if e := backend.ElemOf[T](); e.Pointers || e.Size == 0 {
		return backend.Unsupported(fn, "the type %v has pointers or no size: use numbers, or arrays and structs of them", e.Type)
	}
	return check.Allocatable[T](fn, "n", n)
}

// NewVector returns a vector of n zeros. T must have a size and no pointers. On a
// full card the error wraps [ErrOutOfMemory].
func NewVector[T any](g *GPU, n int) (*Vector[T], error) {
	return makeVector(g, "cuda.NewVector", n, func(c *call, v *Vector[T]) { c.set(v.ptr, 0, n*raw.SizeOf[T]()) })
}

// FromSlice returns a vector that holds a copy of src. See [NewVector].
func FromSlice[T any](g *GPU, src []T) (*Vector[T], error) {
	return makeVector(g, "cuda.FromSlice", len(src), func(c *call, v *Vector[T]) { c.upload(v.pairWith(c, "src", src)) })
}

func makeVector[T any](g *GPU, fn string, n int, fill func(*call, *Vector[T])) (v *Vector[T], err error) {
	err = g.do(context.Background(), fn, func(c *call) {
		if v = allocate[T](c, n); v != nil {
			fill(c, v)
			c.wait()
		}
	})
	if err != nil {
		v.Free()
		return nil, err
	}
	return v, nil
}

// allocate returns a vector of unspecified elements, or nil if the call has failed.
func allocate[T any](c *call, n int) *Vector[T] {
	c.require(checkStorable[T](c.fn, n))
	o, b := c.allocate(n * raw.SizeOf[T]())
	if o == nil {
		return nil
	}
	return &Vector[T]{o, b, b.ptr, n}
}

// Len returns the number of elements.
func (v *Vector[T]) Len() int {
	if v == nil {
		return 0
	}
	return v.n
}

// View returns elements [lo, hi) of v, without copying. Like slicing, it panics if a bound is out of range.
func (v *Vector[T]) View(lo, hi int) *Vector[T] {
	if lo < 0 || lo > hi || hi > v.Len() {
		panic(fmt.Sprintf("cuda: [%d:%d] is out of range for a vector of %d elements", lo, hi, v.Len()))
	}
	if v == nil {
		return nil
	}
	return &Vector[T]{v.owner, v.block, v.ptr + driver.Ptr(lo*raw.SizeOf[T]()), hi - lo}
}

// Free waits for the streams that have work queued on v, and gives its memory
// back, that of all its views included. The garbage collector does so too, but
// does not see the card filling. Freeing twice is harmless.
func (v *Vector[T]) Free() {
	if v != nil {
		_ = v.owner.free("cuda.Vector.Free") // only a fault can fail this, and the next call reports that
	}
}

// use holds v for the call.
func (v *Vector[T]) use(c *call, name string) operand {
	if v == nil {
		v = new(Vector[T])
	}
	c.hold(name, v.owner)
	return operand{Array: backend.Array{Elem: backend.ElemOf[T](), Name: name, Len: v.n}, ptr: v.ptr}
}

// pairWith returns a slice as an operand whose copy on the card is v.
func (v *Vector[T]) pairWith(c *call, name string, s []T) *operand {
	o, onCard := c.use(backend.Named(name, s)), v.use(c, "v")
	if c.sameLen(o, onCard) && !o.onHost {
		c.require(check.Invalid(c.fn, "%s is on the GPU already: use vector.Copy", name))
	}
	o.ptr = onCard.ptr
	return &o
}

// Upload overwrites v with src, which has its length, and waits.
func (v *Vector[T]) Upload(s *Stream, src []T) error {
	return s.do("cuda.Vector.Upload", func(c *call) { c.upload(v.pairWith(c, "src", src)); c.wait() })
}

// Download overwrites dst, which has v's length, with v, and waits.
func (v *Vector[T]) Download(s *Stream, dst []T) error {
	return s.do("cuda.Vector.Download", func(c *call) { c.download(v.pairWith(c, "dst", dst)); c.wait() })
}

// UploadAsync is Upload, but does not wait. Leave src unchanged until s has done the copy.
func (v *Vector[T]) UploadAsync(s *Stream, src *Pinned[T]) error {
	return s.do("cuda.Vector.UploadAsync", func(c *call) {
		if o := v.pairWith(c, "src", src.use(c, "src")); c.err == nil && o.Len > 0 {
			c.queued(c.api.CopyToDevice(o.ptr, o.Bytes, uint64(o.bytes()), c.queue.handle))
		}
	})
}

// DownloadAsync is Download, but does not wait. Leave dst alone until s has done the copy.
func (v *Vector[T]) DownloadAsync(s *Stream, dst *Pinned[T]) error {
	return s.do("cuda.Vector.DownloadAsync", func(c *call) {
		if o := v.pairWith(c, "dst", dst.use(c, "dst")); c.err == nil && o.Len > 0 {
			c.queued(c.api.CopyToHost(o.Bytes, o.ptr, uint64(o.bytes()), c.queue.handle))
		}
	})
}

// Pinned is host memory that the card copies by itself, at the full speed of the bus.
type Pinned[T any] struct {
	owner *owner
	data  []T
}

// NewPinned returns n pinned zeros. Pinning costs more than a copy, so reuse the result.
func NewPinned[T any](g *GPU, n int) (p *Pinned[T], err error) {
	const fn = "cuda.NewPinned"
	if err := checkStorable[T](fn, n); err != nil {
		return nil, err
	}
	err = g.enter(fn, func() error {
		memory, err := g.pin(n * raw.SizeOf[T]())
		if err == nil {
			p = &Pinned[T]{g.own(func() { g.unpin(memory) }), raw.Slice[T](memory.bytes)[:n:n]}
		}
		return named(fn, err)
	})
	return p, err
}

// Slice returns the elements themselves. After Free they are ordinary memory.
func (p *Pinned[T]) Slice() []T {
	if p == nil {
		return nil
	}
	return p.data
}

// Free waits for the copies that use p, and unpins it. Freeing twice is harmless.
func (p *Pinned[T]) Free() {
	if p != nil {
		_ = p.owner.free("cuda.Pinned.Free") // as for a Vector
	}
}

func (p *Pinned[T]) use(c *call, name string) []T {
	if p == nil {
		p = new(Pinned[T])
	}
	c.hold(name, p.owner)
	return p.data
}
