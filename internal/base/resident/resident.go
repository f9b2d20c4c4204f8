// Package resident knows which addresses are memory on a GPU. A slice over one
// looks like any other, but the host cannot read it.
package resident

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
)

// A Block is the addresses [Start, End) of one allocation.
type Block struct {
	Start, End uintptr
	// Owner is what the back end keeps for it, or nil once it is freed.
	Owner any
}

var (
	mu     sync.RWMutex
	blocks []Block // in order of address, and disjoint. A freed one stays until its addresses are reused.
	// Every block lies in [low, high), which spares most host slices the lock.
	low, high atomic.Uintptr
)

// Exists reports whether the process has ever had resident memory.
func Exists() bool { return high.Load() != 0 }

// after returns the first block that ends after address.
func after(address uintptr) int {
	return sort.Search(len(blocks), func(i int) bool { return blocks[i].End > address })
}

// Add enters b in place of whatever had its addresses.
func Add(b Block) {
	mu.Lock()
	defer mu.Unlock()
	first, end := after(b.Start), after(b.End)
	replacement := []Block{b}
	if first < len(blocks) && blocks[first].Start < b.Start {
		replacement = []Block{{Start: blocks[first].Start, End: b.Start}, b}
	}
	if end < len(blocks) {
		blocks[end].Start = max(blocks[end].Start, b.End)
	}
	blocks = slices.Replace(blocks, first, end, replacement...)
	low.Store(blocks[0].Start)
	high.Store(blocks[len(blocks)-1].End)
}

// Free marks the block at start as freed, if there is one.
func Free(start uintptr) {
	if !Exists() {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	if i := after(start); i < len(blocks) && blocks[i].Start == start {
		blocks[i].Owner = nil
	}
}

// FreeIf marks the blocks of the chosen owners as freed.
func FreeIf(chosen func(owner any) bool) {
	mu.Lock()
	defer mu.Unlock()
	for i, b := range blocks {
		if b.Owner != nil && chosen(b.Owner) {
			blocks[i].Owner = nil
		}
	}
}

// Find returns the block that holds address, unless that is host memory.
func Find(address uintptr) (b Block, found bool) {
	if address < low.Load() || address >= high.Load() {
		return b, false
	}
	mu.RLock()
	if i := after(address); i < len(blocks) && blocks[i].Start <= address {
		b, found = blocks[i], true
	}
	mu.RUnlock()
	// The system may have given freed addresses to the host since.
	return b, found && (b.Owner != nil || !raw.IsReadable(address))
}
