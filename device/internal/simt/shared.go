package simt

import (
	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/internal/base/raw"
)

// sharedMemory is reused from block to block of one launch.
type sharedMemory struct {
	slots []sharedSlot
	epoch int // counts blocks
	bytes int // taken by this block
}

type sharedSlot struct {
	array   any // a *[]T
	epoch   int // of the last block to ask for it
	checker *sanitize.Array
}

func (m *sharedMemory) reset() {
	m.epoch++
	m.bytes = 0
}

// Shared returns the block's array of n elements in a slot, and the sanitizer's
// record of it or nil. It allocates or clears the array on the block's first call.
func Shared[T any](b *Block, slot, n int) ([]T, *sanitize.Array) {
	m := &b.shared
	for len(m.slots) <= slot {
		m.slots = append(m.slots, sharedSlot{})
	}
	entry := &m.slots[slot]
	array, sameType := entry.array.(*[]T)
	if entry.epoch == m.epoch {
		if !sameType || len(*array) != n {
			b.Refuse(sharedFn, "slot %d is asked for as %d of %T, but already holds another type or length", slot, n, *new(T))
		}
		return (*array)[:n:n], entry.checker
	}

	b.reserveShared(n, raw.SizeOf[T]())
	if sameType && cap(*array) >= n {
		*array = (*array)[:n]
		clear(*array)
	} else {
		array = new(make([]T, n))
	}
	*entry = sharedSlot{array: array, epoch: m.epoch}
	if b.checker != nil {
		entry.checker = sanitize.Shared(b.checker, slot, *array)
	}
	return (*array)[:n:n], entry.checker
}

const sharedFn = "device.Shared"

func (b *Block) reserveShared(n, size int) {
	m, l, limit := &b.shared, b.launch, b.launch.Device.SharedMemory
	if n < 0 {
		b.Refuse(sharedFn, "n is %d, which is negative", n)
	}
	if size > 0 && n > (limit-m.bytes)/size {
		b.Refuse(sharedFn, "%d elements of %d bytes, with %d bytes taken, are past the %d bytes of shared memory", n, size, m.bytes, limit)
	}
	m.bytes += n * size
	if l.Cooperative {
		perSM := (l.Grid.Volume()-1)/l.Device.SMs + 1
		if m.bytes > limit/perSM {
			b.Refuse(sharedFn, "the grid cannot be resident: %d blocks on an SM, with %d bytes each, are past its %d bytes of shared memory", perSM, m.bytes, limit)
		}
	}
}
