package cuda

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/base/resident"
)

// A function is C++ in the form of registry.GPU.Source, bound to one call.
type function struct {
	registry.GPU
	name     string
	byUser   bool       // it is a user's own C++, which unlike translated Go may trap
	receiver []byte     // with its slices pointing at the card
	fault    *fault     // in pinned memory, or nil if it cannot panic
	faultPtr driver.Ptr // the same, for the card
}

// A fault is a go::Fault.
type fault struct {
	site uint32
	a, b int64
}

// faultsOffset is where the faults start in a queue's result page. What comes before is for results.
const faultsOffset = pageBytes / 2

// A region is host memory that has one copy on the card, so that the slices in it stay aliases there.
type region struct {
	start, end uintptr
	ptr        driver.Ptr
}

// bind makes compiled Go functions ready to run, and refuses any other Go function. It comes
// once in a call, before use. arrays are the call's other slices, which a receiver may share
// memory with. If several functions panic, the first of them is reported.
//
// When the call ends, it waits, raises a panic or else copies back the slices that were written.
// The result has an entry for each of funcs, which is nil for one that is not compiled Go.
func (c *call) bind(funcs []backend.Func, arrays ...backend.Array) []*function {
	bound, receivers := make([]*function, len(funcs)), make([]backend.Receiver, len(funcs))
	captured := make([]backend.Array, 0, 4)
	for i, f := range funcs {
		var exists bool
		receivers[i], exists = f.Receiver()
		c.require(f.Check(c.fn), check.NotNil(c.fn, f.Name+"'s receiver", !exists))
		for _, s := range receivers[i].Slices {
			captured = append(captured, s.Array)
		}
	}
	c.stage(captured, arrays)
	for i, f := range funcs {
		if f.Compiled != nil {
			bound[i] = &function{GPU: f.Compiled.GPU, name: f.Compiled.Name, receiver: c.translate(receivers[i])}
			c.watch(bound[i])
		}
	}
	return bound
}

// stage uploads the host slices among captured, together with those of others that overlap them.
func (c *call) stage(captured, others []backend.Array) {
	type span struct {
		backend.Array
		captured bool
	}
	if len(captured) == 0 {
		return
	}
	var spans []span
	for i, a := range append(captured, others...) {
		if _, onCard := resident.Find(a.Address); !onCard && len(a.Bytes) > 0 {
			spans = append(spans, span{a, i < len(captured)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.Address, b.Address) })
	for len(spans) > 0 && c.err == nil {
		r, needed := region{start: spans[0].Address, end: spans[0].Address}, false
		var parts []backend.Array // which cover the region once
		for ; len(spans) > 0 && (parts == nil || spans[0].Address < r.end); spans = spans[1:] {
			s := spans[0]
			if end := s.Address + uintptr(len(s.Bytes)); end > r.end {
				parts, r.end = append(parts, backend.Of(s.Bytes[r.end-s.Address:])), end
			}
			needed = needed || s.captured
		}
		if !needed {
			continue
		}
		const alignment = 16 // each slice keeps its own
		r.ptr = c.borrow(int(r.end-r.start)+alignment) + driver.Ptr(r.start%alignment)
		c.regions = append(c.regions, r)
		for _, part := range parts {
			c.upload(&operand{Array: part, onHost: true, ptr: r.ptr + driver.Ptr(part.Address-r.start)})
		}
	}
}

// stagedAt returns where a host slice is on the card, if it lies in a region.
func (c *call) stagedAt(a backend.Array) (_ driver.Ptr, staged bool) {
	for _, r := range c.regions {
		if r.start <= a.Address && a.Address+uintptr(len(a.Bytes)) <= r.end {
			return r.ptr + driver.Ptr(a.Address-r.start), true
		}
	}
	return 0, false
}

// translate returns a receiver's bytes for the card. Only the length of a host slice is there, so that is its capacity.
func (c *call) translate(r backend.Receiver) []byte {
	translated := bytes.Clone(r.Bytes)
	for _, s := range r.Slices {
		o := c.use(s.Array)
		if !o.onHost {
			continue
		}
		header := []uint64{uint64(o.ptr), uint64(s.Len), uint64(s.Len)}
		if s.Len == 0 {
			header[0] = uint64(s.Address) // which is only compared with nil
		} else if s.Written {
			c.written = append(c.written, o)
		}
		copy(translated[s.Offset:], raw.Slice[byte](header))
	}
	return translated
}

// watch gives f a place for its panic. That is pinned memory, so a call that has none copies nothing for it.
func (c *call) watch(f *function) {
	if len(f.Sites) == 0 {
		return
	}
	if c.wait(); c.err != nil { // a cancelled call may have left kernels that still report there
		return
	}
	offset := faultsOffset + len(c.watched)*raw.SizeOf[fault]()
	if offset+raw.SizeOf[fault]() > pageBytes {
		c.require(backend.Unsupported(c.fn, "more than %d of its functions can panic: use several calls", len(c.watched)))
		return
	}
	f.fault, f.faultPtr = &raw.Slice[fault](c.queue.result.bytes[offset:])[0], c.queue.result.ptr+driver.Ptr(offset)
	*f.fault = fault{}
	c.watched = append(c.watched, f)
}

// checkPanics fails the call if one of its functions has panicked. The queue is empty.
func (c *call) checkPanics() {
	for _, f := range c.watched {
		site := f.fault.site
		if site == 0 || c.err != nil {
			continue
		}
		value, where := f.Panic(site, f.fault.a, f.fault.b)
		if int64(site) <= int64(len(f.Sites)) && f.Sites[site-1].Kind == registry.Invalid {
			c.require(fmt.Errorf("%s: %s: %w", c.fn, where, value.(error)))
			return
		}
		c.panicked = &device.PanicError{Value: value, Kernel: c.fn, Stack: fmt.Appendf(nil, "%s, on the GPU\n\t%s\n", f.name, where)}
		c.require(c.panicked)
	}
}

// settle ends the work of the call's functions.
func (c *call) settle() {
	if len(c.watched)+len(c.written) > 0 {
		c.wait()
	}
	for i := range c.written {
		c.download(&c.written[i])
	}
	if c.panicked != nil {
		panic(c.panicked)
	}
}
