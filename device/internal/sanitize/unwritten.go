package sanitize

import (
	"sync"
	"sync/atomic"
)

// A pendingRead is an atomic operation on an element of shared memory that no
// thread has written. Every such operation reads the element, which is a bug,
// except a store or an exchange, which initialises it.
//
// The sanitizer first hears of the operation when the kernel takes the element's
// address, and cannot yet tell which it will be. So the read stays pending, and
// [NoteStore] may cancel it. If it is still pending at the next access to the
// element, or at the end of the block, it is reported.
type pendingRead struct {
	array  *Array
	index  int
	access access
	stored atomic.Bool // whether the operation turned out to be a store
}

// pendingReads holds those of every block. It is global because an atomic store
// is given only a pointer, and does not know its block.
var pendingReads struct {
	count     atomic.Int64 // spares a store the look-up while there are none
	byAddress sync.Map     // from a pointer to the element, to its *pendingRead
}

// NoteStore tells the sanitizer that an atomic operation is writing *p whatever it held.
func NoteStore[T any](p *T) {
	if pendingReads.count.Load() == 0 {
		return
	}
	found, _ := pendingReads.byAddress.Load(p)
	if r, ok := found.(*pendingRead); ok {
		r.stored.Store(true)
	}
}

// checkWritten reports a read of element i if nothing has written it.
func (a *Array) checkWritten(i int, now access) {
	h := &a.history[i]
	if h.pending != nil {
		h.pending.resolve()
	}
	switch {
	case h.written || h.stored || now.kind == writes || a.allWritten.Load():
	case now.kind == reads:
		a.reportUnwritten(i, now)
	default:
		h.pending = &pendingRead{array: a, index: i, access: now}
		pendingReads.count.Add(1)
		pendingReads.byAddress.Store(a.address(i), h.pending)
		if !a.hadPending {
			a.hadPending, a.block.pending = true, append(a.block.pending, a)
		}
	}
}

// resolve marks the element as written if the operation was a store, and reports the read if not.
func (r *pendingRead) resolve() {
	a, h := r.array, &r.array.history[r.index]
	pendingReads.byAddress.Delete(a.address(r.index))
	pendingReads.count.Add(-1)
	if h.pending, h.stored = nil, r.stored.Load(); !h.stored {
		a.reportUnwritten(r.index, r.access)
	}
}

func (b *Block) resolvePendingReads() {
	for _, a := range b.pending {
		for i := range a.history {
			if r := a.history[i].pending; r != nil {
				r.resolve()
			}
		}
	}
}

func (a *Array) reportUnwritten(i int, read access) {
	a.block.Report(UnwrittenRead, a.block.siteOf(read.pc), read.thread, "no thread has written element %d of %s", i, a.name)
}
