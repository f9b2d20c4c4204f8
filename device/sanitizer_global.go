package device

import (
	"cmp"
	"slices"
	"sync"
	"weak"

	"github.com/godpp/godpp/internal/base/raw"
)

// Global memory has no bound, so a block's record of it has. A race can be
// missed past these, but none is invented.
const (
	maxGlobalElements = 1 << 18 // between two barriers
	maxGlobalReaders  = 4       // of an element since its last write
)

// watchGlobal finds the lifetime of data if that is nil.
func watchGlobal[T any](c *checker, data []T, life *lifetime) *watch {
	w := newWatch(c, "a global array", data)
	if w.life = life; life == nil && bytesOf(data) > 0 {
		w.life = c.block.Device().allocations.find(raw.AddressOf(&data[0]))
	}
	return w
}

// seeGlobal knows an element by its address, since each thread makes its own
// Array, and they may be different parts of one slice.
func (w *watch) seeGlobal(i int, now access) {
	c, element := w.checker, w.address(i)
	h := c.global[element]
	if h == nil {
		if len(c.global) == maxGlobalElements {
			return
		}
		if c.global == nil {
			c.global = make(map[any]*history)
		}
		h = new(history)
		c.global[element] = h
	}
	w.checkRaces(h, i, now)
	if now.kind == writes || len(h.since) < maxGlobalReaders || h.kinds&(1<<now.kind) == 0 {
		h.record(now)
	}
}

// allocations tells the sanitizer which buffer a slice is part of. It keeps none of them alive.
type allocations struct {
	mu      sync.RWMutex
	list    []allocation // by address; none overlap
	sweepAt int          // the length at which to drop those that have been collected
}

type allocation struct {
	lo, hi    uintptr
	life      *lifetime
	collected func() bool // then its addresses may belong to something else
}

func addAllocation[T any](as *allocations, data []T, life *lifetime) {
	if bytesOf(data) == 0 {
		return
	}
	lo, first := raw.AddressOf(&data[0]), weak.Make(&data[0])
	added := allocation{lo, lo + uintptr(bytesOf(data)), life, func() bool { return first.Value() == nil }}

	as.mu.Lock()
	defer as.mu.Unlock()
	if len(as.list) >= as.sweepAt {
		as.list = slices.DeleteFunc(as.list, func(a allocation) bool { return a.collected() })
		as.sweepAt = 2*len(as.list) + 1
	}
	from := as.firstPast(lo)
	to := from
	for to < len(as.list) && as.list[to].lo < added.hi {
		to++
	}
	as.list = slices.Replace(as.list, from, to, added)
}

// firstPast returns the index of the first allocation that ends after address.
func (as *allocations) firstPast(address uintptr) int {
	i, _ := slices.BinarySearchFunc(as.list, address, func(a allocation, address uintptr) int { return cmp.Compare(a.hi-1, address) })
	return i
}

// find returns the lifetime of the buffer that holds address, or nil.
func (as *allocations) find(address uintptr) *lifetime {
	as.mu.RLock()
	defer as.mu.RUnlock()
	if i := as.firstPast(address); i < len(as.list) && as.list[i].lo <= address && !as.list[i].collected() {
		return as.list[i].life
	}
	return nil
}
