package cuda

import (
	"context"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/resident"
)

// allocate returns memory with unspecified contents, or nil if the call has failed.
func (c *call) allocate(bytes int) (*owner, *block) {
	if c.err != nil {
		return nil, nil
	}
	g := c.GPU
	b, err := g.memory.take(bytes, c.queue)
	if !c.require(named(c.fn, err)) {
		return nil, nil
	}
	return g.own(func() {
		resident.Free(uintptr(b.ptr))
		g.memory.put(b, nil)
	}), b
}

// makeResident lets slices refer to b, and reports false if it is freed. From then on o is never garbage.
func makeResident(o *owner, b *block) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.freed {
		resident.Add(resident.Block{Start: uintptr(b.ptr), End: uintptr(b.ptr) + uintptr(b.bytes), Owner: o})
	}
	return !o.freed
}

// Slice returns v as a resident slice, like one from vector.Alloc, or nil once v is freed. The garbage
// collector then no longer frees v. Calls under policy.On(gpu) do not wait for the work that a
// stream has queued on v: use policy.On(stream), or synchronize first.
func (v *Vector[T]) Slice() (xs []T) {
	if v == nil || v.owner == nil {
		return nil
	}
	_ = v.owner.gpu.whileOpen("", func() error { // closing the GPU frees v
		switch {
		case !makeResident(v.owner, v.block):
		case v.n == 0:
			xs = raw.SliceAt[T](uintptr(v.block.ptr), 0) // an empty view may lie past the end
		default:
			xs = raw.SliceAt[T](uintptr(v.ptr), v.n)
		}
		return nil
	})
	return xs
}

func (b session) Alloc(e backend.Elem, n int) (uintptr, error) {
	var o *owner
	address, err := returning(b.do, b.fn, func(c *call) uintptr {
		var memory *block
		c.require(e.NeedPlain(c.fn, "the slice"))
		if o, memory = c.allocate(n * e.Size); !c.hold("the slice", o) {
			return 0
		}
		c.set(memory.ptr, 0, n*e.Size)
		makeResident(o, memory)
		return uintptr(memory.ptr)
	})
	if err != nil {
		_ = o.free(b.fn) // the first error says more
	}
	return address, err
}

func (b session) Free(xs backend.Array) error {
	b.ctx = context.Background()
	var o *owner
	if err := b.run(func(c *call) {
		if memory, found := resident.Find(xs.Address); found {
			if o = c.holdResident(xs.Name, memory); o != nil && xs.Address != memory.Start {
				c.require(check.Invalid(c.fn, "%s does not start where its allocation does", xs.Name))
			}
		}
	}); err != nil {
		return err
	}
	return o.free(b.fn)
}

func (b session) Copy(dst, src backend.Array) error {
	return b.run(func(c *call) {
		if c.require(src.NeedPlain(c.fn, src.Name)) {
			c.transfer(c.use(dst), c.use(src))
		}
	})
}

// transfer copies between operands of one length, wherever they are.
func (c *call) transfer(dst, src operand) {
	switch {
	case c.err != nil:
	case dst.onHost && src.onHost:
		copy(dst.Bytes, src.Bytes)
	case dst.onHost:
		dst.ptr = src.ptr
		c.download(&dst)
	case src.onHost:
		src.ptr = dst.ptr
		c.upload(&src)
	default:
		c.copy(dst.ptr, src.ptr, src.bytes())
	}
}

// holdResident holds the memory of the named slice, and returns its owner, or nil if the call has failed.
func (c *call) holdResident(name string, memory resident.Block) *owner {
	o, live := memory.Owner.(*owner)
	if !live {
		c.require(check.Invalid(c.fn, "%s is memory on a GPU that has been freed", name))
	}
	if !c.hold(name, o) {
		return nil
	}
	return o
}

// use returns a caller's slice as an operand. It comes after bind, if the call has functions.
func (c *call) use(a backend.Array) operand {
	memory, found := resident.Find(a.Address)
	if !found {
		o := operand{Array: a, onHost: true}
		o.ptr, o.staged = c.stagedAt(a)
		return o
	}
	c.holdResident(a.Name, memory)
	c.usesResident, a.Bytes = true, nil
	return operand{Array: a, ptr: driver.Ptr(a.Address)}
}

// An output is where kernels write a result whose length is not known yet.
type output struct {
	operand
	dst  backend.Output
	room operand // all the capacity of dst
}

// outputs returns room for up to most elements of each dst. That is dst itself only if all
// are sure to fit, since a result that is too long must leave them as they were.
func (c *call) outputs(most int, dsts ...backend.Output) []output {
	outs, fit := make([]output, len(dsts)), true
	for i, dst := range dsts {
		c.require(dst.NeedPlain(c.fn, dst.Name))
		outs[i] = output{dst: dst, room: c.use(dst.Array)}
		fit = fit && (outs[i].room.onHost || most <= dst.Len)
	}
	for i := range outs {
		if out := &outs[i]; fit && !out.room.onHost {
			out.operand = out.room.first(most)
		} else {
			out.operand = c.scratchFor(out.room.Elem, most)
			out.Name = out.room.Name
		}
	}
	return outs
}

// requireRoom refuses a result of n elements that a resident output cannot hold.
func (c *call) requireRoom(n int, outs ...output) {
	for _, out := range outs {
		if !out.room.onHost && n > out.room.Len {
			c.require(check.Invalid(c.fn, "the result has %d elements, but %s is on the GPU, where it cannot grow past its capacity of %d", n, out.Name, out.room.Len))
		}
	}
}

// deliver gives the caller the first n elements of each output.
func (c *call) deliver(n int, outs ...output) {
	c.requireRoom(n, outs...)
	for _, out := range outs {
		if c.err != nil {
			return
		}
		switch resized := out.dst.Resize(n); {
		case out.room.onHost:
			c.transfer(operand{Array: resized, onHost: true}, out.first(n))
		case out.ptr != out.room.ptr:
			c.copy(out.room.ptr, out.ptr, n*out.Size)
		}
	}
}
