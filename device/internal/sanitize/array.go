package sanitize

import (
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/internal/base/raw"
)

// An Array is the sanitizer's record of an array that one block uses.
type Array struct {
	block    *Block
	name     string
	length   int
	elemSize int
	address  func(i int) any // returns a pointer to element i

	life       *Lifetime   // of the buffer that holds a global array, if any does
	history    []history   // of each element of a shared array; nil for a global one
	allWritten atomic.Bool // whether to take every element as written
	hadPending bool        // whether block.pending lists it
}

func newArray[T any](b *Block, name string, data []T) *Array {
	return &Array{block: b, name: name, length: len(data), elemSize: raw.SizeOf[T](), address: func(i int) any { return &data[i] }}
}

// Shared starts the record of an array in shared memory.
func Shared[T any](b *Block, slot int, data []T) *Array {
	a := newArray(b, fmt.Sprintf("shared slot %d", slot), data)
	if a.elemSize > 0 {
		a.history = make([]history, len(data))
	}
	return a
}

// Global starts the record of an array in global memory. If life is nil, it
// looks for the buffer that holds data.
func Global[T any](b *Block, data []T, life *Lifetime) *Array {
	a := newArray(b, "a global array", data)
	if a.life = life; life == nil && len(data) > 0 && a.elemSize > 0 {
		a.life = b.launch.device.Allocations.find(raw.AddressOf(&data[0]))
	}
	return a
}

// AssumeWritten stops the reports of unwritten reads.
func (a *Array) AssumeWritten() { a.allWritten.Store(true) }

// The next three are called straight from the methods of device.Array, and
// report the line that called those. They are kept out of line so that those
// methods can be inlined.

// Read notes that the running thread reads element i.
//
//go:noinline
func (a *Array) Read(i int) { a.check(i, reads) }

// Write notes that the running thread writes element i.
//
//go:noinline
func (a *Array) Write(i int) { a.check(i, writes) }

// Update notes that the running thread takes the address of element i for an atomic operation.
//
//go:noinline
func (a *Array) Update(i int) { a.check(i, updates) }

func (a *Array) check(i int, kind accessKind) {
	if i < 0 || i >= a.length || a.elemSize == 0 {
		return // a bad index is about to panic
	}
	var pc [1]uintptr
	runtime.Callers(4, pc[:]) // past Callers, check, the hook and device.Array's method
	b, shared := a.block, a.history != nil
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		if shared {
			b.launch.addLate(b.newFinding(UseAfterFree, diag.SiteOf(pc[0]), a.name+" is used after that block has ended"))
		}
		return
	}
	if a.life.freedSite() != nil {
		b.ReportFreed(a.life, b.siteOf(pc[0]))
	}
	now := access{stamp{b.thread(), b.order.now}, kind, pc[0]}
	if shared {
		a.checkWritten(i, now)
		a.checkRaces(&a.history[i], i, now)
		a.history[i].record(now, b.order.threads)
	} else if b.running != nil {
		a.checkGlobal(i, now)
	}
	if b.running != nil && kind != updates {
		b.addRequest(a, now, i)
	}
}
