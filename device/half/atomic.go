package half

import (
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
)

// Go has no 16-bit atomics, and one on the surrounding word would race with
// plain uses of the neighbour. So each address takes one of these locks.
var stripes [64]struct {
	sync.Mutex
	_ [56]byte
}

// AtomicAdd adds v to *p and returns the old value. It takes a short lock, so
// [AtomicAdd2] is faster.
func AtomicAdd(p *Float16, v Float16) (old Float16) {
	stripe := &stripes[raw.AddressOf(p)/2%uintptr(len(stripes))]
	stripe.Lock()
	defer stripe.Unlock()
	old = *p
	*p = Add(old, v)
	return old
}

// AtomicAdd2 adds v to *p, both halves at once, and returns the old value.
func AtomicAdd2(p *Half2, v Half2) (old Half2) {
	for {
		old = Half2{atomic.LoadUint32(&p.bits)}
		if atomic.CompareAndSwapUint32(&p.bits, old.bits, old.Add(v).bits) {
			return old
		}
	}
}
