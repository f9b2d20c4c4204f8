package sanitize

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/godpp/godpp/device/internal/diag"
	"github.com/godpp/godpp/internal/base/raw"
)

// A Lifetime says whether a buffer has been freed, and where.
type Lifetime struct{ freedAt atomic.Pointer[diag.Site] }

// End notes that the user's code on the stack is freeing the buffer.
func (l *Lifetime) End() { l.freedAt.Store(new(diag.Caller())) }

// freedSite returns nil if the buffer is live, or if l is nil.
func (l *Lifetime) freedSite() *diag.Site {
	if l == nil {
		return nil
	}
	return l.freedAt.Load()
}

// Allocations finds the buffer that holds an address. It keeps no buffer alive.
//
// A buffer of more than 2^(k-1) bytes and at most 2^k is listed under the one or
// two aligned ranges of 2^k bytes that it touches. So a range lists at most three
// live buffers, and a search tries one range for each k in use.
type Allocations struct {
	mu      sync.RWMutex
	byRange map[addressRange][]*allocation
	shifts  uint64 // a bit for each k in use
	sweepAt int    // the number of ranges at which to drop the buffers that have been collected
}

// An addressRange is the addresses that give index when shifted right by shift.
type addressRange struct {
	shift int
	index uintptr
}

type allocation struct {
	lo, hi    uintptr
	life      Lifetime
	collected func() bool // then its addresses may belong to something else
}

// Track starts the lifetime of a buffer. It replaces that of an earlier buffer in the same memory.
func Track[T any](as *Allocations, data []T) *Lifetime {
	size := uintptr(len(data)) * uintptr(raw.SizeOf[T]())
	if size == 0 {
		return new(Lifetime)
	}
	lo, first := raw.AddressOf(&data[0]), weak.Make(&data[0])
	a := &allocation{lo: lo, hi: lo + size, collected: func() bool { return first.Value() == nil }}
	as.add(a)
	return &a.life
}

func (as *Allocations) add(added *allocation) {
	as.mu.Lock()
	defer as.mu.Unlock()
	if len(as.byRange) >= as.sweepAt {
		as.sweep()
	}
	shift := bits.Len(uint(added.hi - added.lo - 1))
	as.shifts |= 1 << shift
	for index := added.lo >> shift; index <= (added.hi-1)>>shift; index++ {
		key := addressRange{shift, index}
		others := slices.DeleteFunc(as.byRange[key], func(a *allocation) bool { return a.lo < added.hi && added.lo < a.hi })
		as.byRange[key] = append(others, added)
	}
}

func (as *Allocations) sweep() {
	kept := make(map[addressRange][]*allocation)
	for key, listed := range as.byRange {
		if listed = slices.DeleteFunc(listed, func(a *allocation) bool { return a.collected() }); len(listed) > 0 {
			kept[key] = listed
		}
	}
	as.byRange, as.sweepAt = kept, 2*len(kept)+1
}

// find returns the lifetime of the buffer that holds address, or nil.
func (as *Allocations) find(address uintptr) *Lifetime {
	as.mu.RLock()
	defer as.mu.RUnlock()
	for left := as.shifts; left != 0; left &= left - 1 {
		shift := bits.TrailingZeros64(left)
		for _, a := range as.byRange[addressRange{shift, address >> shift}] {
			if a.lo <= address && address < a.hi && !a.collected() {
				return &a.life
			}
		}
	}
	return nil
}
