package sanitize

import "slices"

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

// A history is the accesses to an element that a later one could race with.
type history struct {
	write   access // the last one, if written is set
	written bool
	since   []access // the reads and atomic operations after it, oldest first
	kinds   uint8    // a bit for each kind in since

	pending *pendingRead
	stored  bool // whether an atomic store has given it a value
}

// record adds an access in a block of the given number of threads.
func (h *history) record(now access, threads int) {
	switch last := len(h.since) - 1; {
	case now.kind == writes:
		*h = history{write: now, written: true, since: h.since[:0]}
	case last >= 0 && h.since[last].thread == now.thread && h.since[last].kind == now.kind:
		h.since[last] = now
	default:
		h.since, h.kinds = append(h.since, now), h.kinds|1<<now.kind
		if len(h.since) > 4*threads {
			h.keepLatest(threads)
		}
	}
}

// keepLatest leaves in since only each thread's latest access of each kind.
// Whatever races with an earlier one races with that one too.
func (h *history) keepLatest(threads int) {
	seen, first := make([]uint8, threads), len(h.since)
	for _, a := range slices.Backward(h.since) {
		if seen[a.thread]&(1<<a.kind) == 0 {
			seen[a.thread] |= 1 << a.kind
			first--
			h.since[first] = a
		}
	}
	h.since = slices.Delete(h.since, 0, first)
}

// checkRaces reports an access in the history of element i that conflicts with now and is not ordered before it.
func (a *Array) checkRaces(h *history, i int, now access) {
	if h.written {
		a.checkOrder(i, h.write, now)
	}
	if len(h.since) > 0 && h.since[len(h.since)-1].time < a.block.order.lastBarrier {
		h.since, h.kinds = h.since[:0], 0
	}
	if h.kinds&^(1<<now.kind) != 0 {
		for _, earlier := range h.since {
			if earlier.kind != now.kind && !a.checkOrder(i, earlier, now) {
				break
			}
		}
	}
}

func (a *Array) checkOrder(i int, earlier, now access) (ordered bool) {
	b := a.block
	if ordered = b.order.precedes(earlier.stamp, now.thread); !ordered {
		b.Report(Race, b.siteOf(now.pc), now.thread, "its %v of element %d of %s races with the %v by thread %v at %v",
			now.kind, i, a.name, earlier.kind, b.launch.blockDim.Point(earlier.thread), b.siteOf(earlier.pc))
	}
	return ordered
}

// A block may touch any amount of global memory, so its record of that is
// limited. A race can be missed past these limits, but none is invented.
const (
	maxGlobalElements = 1 << 18 // between two barriers
	maxGlobalReaders  = 4       // of an element since its last write
)

// checkGlobal knows an element by its address, since each thread makes its own
// Array, and they may be different parts of one slice.
func (a *Array) checkGlobal(i int, now access) {
	b, element := a.block, a.address(i)
	h := b.global[element]
	if h == nil {
		if len(b.global) == maxGlobalElements {
			return
		}
		if b.global == nil {
			b.global = make(map[any]*history)
		}
		h = new(history)
		b.global[element] = h
	}
	a.checkRaces(h, i, now)
	if now.kind == writes || len(h.since) < maxGlobalReaders || h.kinds&(1<<now.kind) == 0 {
		h.record(now, b.order.threads)
	}
}
