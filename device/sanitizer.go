package device

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
)

// A checker is the sanitizer's record of one block.
type checker struct {
	block *Block
	index Dim

	mu       sync.Mutex // a thread may hand an Array to the workers of an algorithm
	ended    bool
	order    order
	requests map[requestKey]*requests
	global   map[any]*history // by pointer, since the last barrier
	doubted  []*watch
	found    []*Finding
	sites    map[uintptr]site
}

func newChecker(b *Block) *checker {
	return &checker{block: b, index: b.BlockIdx(), order: order{threads: b.Size()}}
}

// thread returns the ID of the running thread, or 0 in the block form.
func (c *checker) thread() int {
	if crew := c.block.crew; crew != nil {
		return crew.running.id
	}
	return 0
}

func (c *checker) siteOf(pc uintptr) site {
	at, known := c.sites[pc]
	if !known {
		if c.sites == nil {
			c.sites = make(map[uintptr]site)
		}
		at = siteOf(pc)
		c.sites[pc] = at
	}
	return at
}

func (c *checker) report(kind FindingKind, at site, thread int, format string, args ...any) {
	for _, f := range c.found {
		if f.Kind == kind && f.Line == at.line && f.File == at.file {
			f.Count++
			return
		}
	}
	f := c.newFinding(kind, at, fmt.Sprintf(format, args...))
	if c.block.crew != nil {
		f.Thread = new(c.block.BlockDim().point(thread))
	}
	c.found = append(c.found, &f)
}

func (c *checker) newFinding(kind FindingKind, at site, detail string) Finding {
	return Finding{Kind: kind, Kernel: c.block.launch.shape.Name, File: at.file, Line: at.line, Count: 1, Block: c.index, Detail: detail}
}

func (c *checker) reportFreed(life *lifetime, at site) {
	detail := "the buffer is freed"
	if freedAt := life.freedSite(); freedAt != nil {
		detail = "the buffer was freed at " + freedAt.String()
	}
	c.report(UseAfterFree, at, c.thread(), "%s", detail)
}

func (c *checker) passBarrier() {
	c.order.barrier()
	clear(c.global)
	c.judgeRequests()
}

func (c *checker) endBlock() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.judgeRequests()
	c.resolveDoubts()
	c.ended = true
	for _, f := range c.found {
		c.block.launch.findings.add(*f, true)
	}
}

// A watch is the sanitizer's record of one Array.
type watch struct {
	checker  *checker
	name     string
	length   int
	elemSize int
	address  func(i int) any // a *T

	life    *lifetime   // of a buffer
	history []history   // of each element of shared memory
	exposed atomic.Bool // whether Slice has been called
	doubted bool        // whether the checker lists it
}

// A history is the accesses to an element that a later one could race with.
type history struct {
	write   access
	written bool
	since   []access // reads and atomic operations
	kinds   uint8    // a bit for each kind in since

	doubt  *doubt
	stored bool // whether an atomic store has given it a value
}

type accessKind uint8

const (
	reads accessKind = iota
	writes
	updates
)

func (k accessKind) String() string { return [...]string{"read", "write", "atomic operation"}[k] }

type access struct {
	stamp
	kind accessKind
	pc   uintptr
}

func newWatch[T any](c *checker, name string, data []T) *watch {
	return &watch{checker: c, name: name, length: len(data), elemSize: raw.SizeOf[T](), address: func(i int) any { return &data[i] }}
}

func watchShared[T any](c *checker, slot int, data []T) *watch {
	w := newWatch(c, fmt.Sprintf("shared slot %d", slot), data)
	if w.elemSize > 0 {
		w.history = make([]history, len(data))
	}
	switch any(data).(type) {
	case []Mutex, []Flag: // whose zero values are meant for use
		w.exposed.Store(true)
	}
	return w
}

// The three hooks are kept out of line, so that Array's methods can be inlined.

//go:noinline
func (w *watch) read(i int) { w.see(i, reads) }

//go:noinline
func (w *watch) write(i int) { w.see(i, writes) }

//go:noinline
func (w *watch) update(i int) { w.see(i, updates) }

func (w *watch) see(i int, kind accessKind) {
	if i < 0 || i >= w.length || w.elemSize == 0 {
		return // a bad index is about to panic
	}
	var pc [1]uintptr
	runtime.Callers(4, pc[:]) // past Callers, see, the hook and Array's method
	c := w.checker
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		w.seeAfterBlock(siteOf(pc[0]))
		return
	}
	if w.life.freedSite() != nil {
		c.reportFreed(w.life, c.siteOf(pc[0]))
	}
	now := access{stamp{c.thread(), c.order.now}, kind, pc[0]}
	if w.history != nil {
		w.checkWritten(i, now)
		w.checkRaces(&w.history[i], i, now)
		w.history[i].record(now)
	} else if c.block.crew != nil {
		w.seeGlobal(i, now)
	}
	if c.block.crew != nil && kind != updates {
		c.addRequest(w, now, i)
	}
}

// seeAfterBlock reports to the launch, or to the device if that too has ended.
func (w *watch) seeAfterBlock(at site) {
	if w.history == nil {
		return
	}
	f := w.checker.newFinding(UseAfterFree, at, w.name+" is used after that block has ended")
	l := w.checker.block.launch
	if !l.findings.addUnlessAbsorbed(f) {
		l.device.findings.add(f, false)
	}
}

func (w *watch) checkRaces(h *history, i int, now access) {
	if h.written {
		w.checkOrder(i, h.write, now)
	}
	if len(h.since) > 0 && h.since[len(h.since)-1].time < w.checker.order.lastBarrier {
		h.since, h.kinds = h.since[:0], 0
	}
	if h.kinds&^(1<<now.kind) != 0 {
		for _, earlier := range h.since {
			if earlier.kind != now.kind && !w.checkOrder(i, earlier, now) {
				break
			}
		}
	}
}

func (h *history) record(now access) {
	switch last := len(h.since) - 1; {
	case now.kind == writes:
		*h = history{write: now, written: true, since: h.since[:0]}
	case last >= 0 && h.since[last].thread == now.thread && h.since[last].kind == now.kind:
		h.since[last] = now
	default:
		h.since, h.kinds = append(h.since, now), h.kinds|1<<now.kind
	}
}

func (w *watch) checkOrder(i int, earlier, now access) (ordered bool) {
	c := w.checker
	if ordered = c.order.precedes(earlier.stamp, now.thread); !ordered {
		c.report(Race, c.siteOf(now.pc), now.thread, "its %v of element %d of %s races with the %v by thread %v at %v",
			now.kind, i, w.name, earlier.kind, c.block.BlockDim().point(earlier.thread), c.siteOf(earlier.pc))
	}
	return ordered
}
