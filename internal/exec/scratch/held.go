package scratch

import (
	"slices"
	"sync"
)

// Held is a store that keeps its blocks until it is released. The zero value is empty.
type Held struct {
	mu   sync.Mutex
	free []*block
}

func (h *Held) take(want shelf) *block {
	h.mu.Lock()
	defer h.mu.Unlock()
	best := bestFit(h.free, want, func(b *block) shelf { return b.shelf })
	if best < 0 {
		h.free = slices.DeleteFunc(h.free, func(b *block) bool { return b.shelf.outgrownBy(want) })
		return nil
	}
	b := h.free[best]
	h.free = slices.Delete(h.free, best, best+1)
	return b
}

func (h *Held) put(b *block) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.free = append(h.free, b)
}

// Bytes returns the size of the blocks that are not on loan.
func (h *Held) Bytes() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	total := 0
	for _, b := range h.free {
		total += b.shelf.bytes
	}
	return total
}

// Release drops the blocks that are not on loan.
func (h *Held) Release() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.free = nil
}
