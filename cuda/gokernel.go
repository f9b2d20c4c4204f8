package cuda

import (
	"reflect"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// This file launches the kernels of package gokernel, and turns operands into their arguments.

// launchGo queues a kernel that has a thread for each of n things, or for that many items of them.
func (c *call) launchGo(n, items int, k gokernel.Kernel) {
	c.launchBlocks(ceilDiv(n, items*gokernel.Threads), k)
}

func (c *call) launchBlocks(blocks int, k gokernel.Kernel) {
	form, err := gokernel.FormOf(k)
	if !c.require(named(c.fn, err)) || blocks == 0 {
		return
	}
	if f := c.kernel(form.Name); c.err == nil {
		params := []*byte{&raw.Memory(reflect.ValueOf(k).Elem())[0]}
		c.queued(c.api.LaunchKernel(f, uint32(blocks), 1, 1, gokernel.Threads, 1, 1, uint32(form.SharedBytes), c.queue.handle, params, nil))
	}
}

// foldingBlocks returns the grid of a kernel whose blocks each fold many tiles into one result. It
// does not depend on the card, since it fixes how floats are grouped.
func foldingBlocks(n, items int) int { return min(ceilDiv(n, items*gokernel.Threads), 4096) }

// view returns the memory of an operand on the card as a slice of T, or nil if the call has failed.
func view[T any](c *call, o operand) []T {
	if c.err != nil || o.ptr == 0 {
		return nil
	}
	return raw.SliceAt[T](uintptr(o.ptr), o.bytes()/raw.SizeOf[T]())
}

// scratchOf borrows n elements of T.
func scratchOf[T any](c *call, n int) []T { return view[T](c, c.scratchFor(backend.ElemOf[T](), n)) }

// zerosOf is scratchOf, cleared.
func zerosOf[T any](c *call, n int) []T {
	return view[T](c, operand{Array: backend.Array{Elem: backend.ElemOf[T](), Len: n}, ptr: c.zeros(n * raw.SizeOf[T]())})
}

// operandOf undoes view.
func operandOf[T any](s []T) operand {
	return operand{Array: backend.Array{Elem: backend.ElemOf[T](), Len: len(s)}, ptr: word(raw.Address(s))}
}

// tableOf returns a copy on the card of a few values. The driver has taken them when its copy returns, so nothing waits.
func tableOf[T any](c *call, values []T) []T {
	table := scratchOf[T](c, len(values))
	if bytes := raw.Slice[byte](values); c.err == nil && len(bytes) > 0 {
		c.queued(c.api.CopyToDevice(operandOf(table).ptr, bytes, uint64(len(bytes)), c.queue.handle))
	}
	return table
}

// resultsOf runs work, which writes n values on the card, and returns those.
func resultsOf[T any](c *call, n int, work func(dst []T)) []T {
	return raw.Slice[T](c.resultOf(backend.Elem{Size: n * raw.SizeOf[T]()}, func(dst operand) { work(view[T](c, dst)) }))
}

// byWidth picks among the forms of a function for units of 1, 2, 4 and 8 bytes.
func byWidth[F any](bytes int, of8, of16, of32, of64 F) F {
	switch bytes {
	case 1:
		return of8
	case 2:
		return of16
	case 4:
		return of32
	}
	return of64
}

// byNumber picks among the forms of a function for integers of each width, for float32 and for float64.
func byNumber[F any](e backend.Elem, of8, of16, of32, of64, ofFloat32, ofFloat64 F) F {
	if e.IsFloat() {
		return byWidth(e.Size, ofFloat32, ofFloat32, ofFloat32, ofFloat64)
	}
	return byWidth(e.Size, of8, of16, of32, of64)
}

// unitOf returns the widest unit that the elements of two operands on the card can be cut into.
func unitOf(a, b operand) int { return min(alignmentOf(a.Elem, a.ptr, b.ptr), 8) }

// unitsIn returns the number of units in an element of o.
func unitsIn[U any](o operand) int { return o.Size / raw.SizeOf[U]() }

// parts returns numbers as real ones, of which a complex number has two.
func parts(o operand) operand {
	switch o.Kind {
	case reflect.Complex64:
		o.Elem, o.Len = backend.ElemOf[float32](), 2*o.Len
	case reflect.Complex128:
		o.Elem, o.Len = backend.ElemOf[float64](), 2*o.Len
	}
	return o
}

// reading returns a caller's slice, whole and on the card.
func (c *call) reading(a backend.Array) operand {
	o := c.usePlain(a)
	c.fetch(&o)
	return o
}

// writing returns where to write all of a caller's slice, before it is downloaded.
func (c *call) writing(a backend.Array) operand {
	o := c.usePlain(a)
	c.reserve(&o)
	return o
}

// rewriting is writing and reading, for a dst that may be src. Then it is on the card too.
func (c *call) rewriting(dst, src backend.Array) (out, in operand) {
	if out, in = c.usePlain(dst), c.reading(src); dst.Address == src.Address {
		out.ptr = in.ptr
	}
	c.reserve(&out)
	return out, in
}

// newSearch returns a search that has found nothing yet.
func (c *call) newSearch() gokernel.Search {
	first := scratchOf[uint64](c, 1)
	c.set(operandOf(first).ptr, 0xFF, 8)
	return first
}

// found waits, and returns what a search has found, or -1.
func (c *call) found(s gokernel.Search) int {
	if at := c.read(operandOf(s).ptr, 8); c.err == nil {
		return int(at)
	}
	return -1
}
