// Package sanitize finds bugs in a kernel from the accesses and the
// synchronisation that its blocks report: races between threads of a block,
// reads of unwritten shared memory, and uses after free. It also gives advice
// on access patterns that would be slow on a GPU.
//
// A [Launch] makes a [Block] for each block that runs, and that makes an [Array]
// for each array that the kernel uses. Findings pass up the same way as each ends.
package sanitize

import (
	"fmt"
	"strings"
	"sync"

	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/device/internal/grid"
)

// A Device is what the sanitizer keeps from launch to launch. The zero value is ready for use.
type Device struct {
	Findings    Findings // of the launches that have ended
	Allocations Allocations
}

// A Launch is the sanitizer's record of one launch.
type Launch struct {
	device   *Device
	kernel   string
	blockDim grid.Dim

	mu       sync.Mutex
	ended    bool
	findings Findings
}

// BeginLaunch starts the record of a launch.
func (d *Device) BeginLaunch(kernel string, blockDim grid.Dim) *Launch {
	return &Launch{device: d, kernel: kernel, blockDim: blockDim}
}

// End passes the findings to the device, and returns an error that lists the
// bugs among them, if there are any. fn names the public function.
func (l *Launch) End(fn string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	var bugs strings.Builder
	for _, f := range l.findings.Take() {
		l.device.Findings.add(f, false)
		if f.Kind.IsBug() {
			fmt.Fprintf(&bugs, "\n\t%v", f)
		}
	}
	if bugs.Len() == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w:%s", fn, ErrBug, bugs.String())
}

// addLate takes a finding from a block that has ended. The launch may have too.
func (l *Launch) addLate(f Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		l.device.Findings.add(f, false)
	} else {
		l.findings.add(f, false)
	}
}

// A Block is the sanitizer's record of one block. Only the block's running thread may call its methods.
type Block struct {
	launch  *Launch
	index   grid.Dim
	running func() int // nil in the block form

	mu       sync.Mutex // for accesses, since a thread may hand an array to the workers of an algorithm
	ended    bool
	order    order
	requests map[requestKey]*requests
	global   map[any]*history // by pointer to the element, since the last barrier
	pending  []*Array         // those that have had a pending read
	found    []*Finding
	sites    map[uintptr]diag.Site
}

// BeginBlock starts the record of a block. running returns the ID of the thread
// whose turn it is, and is nil for a kernel that is called once a block.
func (l *Launch) BeginBlock(index grid.Dim, running func() int) *Block {
	return &Block{launch: l, index: index, running: running, order: order{threads: l.blockDim.Volume()}}
}

// End passes the block's findings to its launch.
func (b *Block) End() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.judgeRequests()
	b.resolvePendingReads()
	b.ended = true
	for _, f := range b.found {
		b.launch.findings.add(*f, true)
	}
}

// Barrier notes that every thread of the block has passed a barrier.
func (b *Block) Barrier() {
	b.order.barrier()
	// Clearing a map costs as much as the most that it has held, so a large one is dropped.
	if len(b.global) > 4*b.order.threads {
		b.global = nil
	}
	clear(b.global)
	b.judgeRequests()
}

// SyncLanes notes that the given lanes, of the warp that starts at thread lo, have synchronised.
func (b *Block) SyncLanes(lo int, lanes uint32) { b.order.syncLanes(lo, lanes) }

// Release notes that a thread has unlocked a mutex or set a flag, which object points to.
func (b *Block) Release(thread int, object any) { b.order.release(thread, object) }

// Acquire notes that a thread has locked a mutex or seen a flag set.
func (b *Block) Acquire(thread int, object any) { b.order.acquire(thread, object) }

// Report counts a finding by the given thread.
func (b *Block) Report(kind Kind, at diag.Site, thread int, format string, args ...any) {
	for _, f := range b.found {
		if f.Kind == kind && f.Site == at {
			f.Count++
			return
		}
	}
	f := b.newFinding(kind, at, fmt.Sprintf(format, args...))
	if b.running != nil {
		f.Thread = new(b.launch.blockDim.Point(thread))
	}
	b.found = append(b.found, &f)
}

// ReportFreed reports that the running thread uses a freed buffer. life may be nil.
func (b *Block) ReportFreed(life *Lifetime, at diag.Site) {
	detail := "the buffer is freed"
	if freedAt := life.freedSite(); freedAt != nil {
		detail = "the buffer was freed at " + freedAt.String()
	}
	b.Report(UseAfterFree, at, b.thread(), "%s", detail)
}

func (b *Block) newFinding(kind Kind, at diag.Site, detail string) Finding {
	return Finding{Key: Key{kind, b.launch.kernel, at}, Count: 1, Block: b.index, Detail: detail}
}

// thread returns the ID of the running thread, or 0 in the block form.
func (b *Block) thread() int {
	if b.running == nil {
		return 0
	}
	return b.running()
}

func (b *Block) siteOf(pc uintptr) diag.Site {
	at, known := b.sites[pc]
	if !known {
		if b.sites == nil {
			b.sites = make(map[uintptr]diag.Site)
		}
		at = diag.SiteOf(pc)
		b.sites[pc] = at
	}
	return at
}
