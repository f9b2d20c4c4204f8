package device

import (
	"sync"
	"sync/atomic"
)

// A doubt is an Array.Addr of an unwritten element. That is a bug unless the
// address goes to an atomic store, which knows only the pointer.
type doubt struct {
	watch  *watch
	index  int
	access access
	stored atomic.Bool
}

// doubts holds those of every block, by pointer, until the next access to the
// element or the end of the block.
var doubts struct {
	count     atomic.Int64
	byAddress sync.Map
}

// noteStore tells the sanitizer that *p is written whatever it held.
func noteStore[T any](p *T) {
	if doubts.count.Load() == 0 {
		return
	}
	found, _ := doubts.byAddress.Load(p)
	if d, ok := found.(*doubt); ok {
		d.stored.Store(true)
	}
}

func (w *watch) checkWritten(i int, now access) {
	h := &w.history[i]
	if h.doubt != nil {
		h.doubt.resolve()
	}
	switch {
	case h.written || h.stored || now.kind == writes || w.exposed.Load():
	case now.kind == reads:
		w.reportUnwritten(i, now)
	default:
		h.doubt = &doubt{watch: w, index: i, access: now}
		doubts.count.Add(1)
		doubts.byAddress.Store(w.address(i), h.doubt)
		if !w.doubted {
			w.doubted, w.checker.doubted = true, append(w.checker.doubted, w)
		}
	}
}

func (d *doubt) resolve() {
	w, h := d.watch, &d.watch.history[d.index]
	doubts.byAddress.Delete(w.address(d.index))
	doubts.count.Add(-1)
	if h.doubt, h.stored = nil, d.stored.Load(); !h.stored {
		w.reportUnwritten(d.index, d.access)
	}
}

func (c *checker) resolveDoubts() {
	for _, w := range c.doubted {
		for i := range w.history {
			if d := w.history[i].doubt; d != nil {
				d.resolve()
			}
		}
	}
}

func (w *watch) reportUnwritten(i int, a access) {
	w.checker.report(UnwrittenRead, w.checker.siteOf(a.pc), a.thread, "no thread has written element %d of %s", i, w.name)
}
