package device

import (
	"github.com/godpp/godpp/internal/base/raw"
)

// MaxSharedSlots is the most shared arrays that a block may have.
const MaxSharedSlots = 256

// sharedMemory is reused from block to block of one launch.
type sharedMemory struct {
	slots []sharedSlot
	epoch int // counts blocks
	bytes int // taken by this block
}

type sharedSlot struct {
	array any // a *[]T
	epoch int // of the last block to ask for it
	watch *watch
}

func (m *sharedMemory) reset() {
	m.epoch++
	m.bytes = 0
}

// Shared returns the block's array of n elements in the given slot, which is
// below [MaxSharedSlots]. A slot is one array throughout a block, and starts as zeros.
// CUDA's does not, so the sanitizer reports a read that comes before any write.
//
// Asking for a slot again with another type or length, or for more than the
// device's shared memory, ends the launch with an error that wraps [ErrInvalid].
func Shared[T any](s Scope, slot, n int) Array[T] {
	const fn = "device.Shared"
	b := s.block()
	m := &b.shared
	if slot < 0 || slot >= MaxSharedSlots {
		b.refuse(fn, "slot is %d, outside 0 to %d", slot, MaxSharedSlots-1)
	}
	for len(m.slots) <= slot {
		m.slots = append(m.slots, sharedSlot{})
	}
	entry := &m.slots[slot]
	array, sameType := entry.array.(*[]T)
	if entry.epoch == m.epoch {
		if !sameType || len(*array) != n {
			b.refuse(fn, "slot %d is asked for as %d of %T, but already holds another type or length", slot, n, *new(T))
		}
		return Array[T]{(*array)[:n:n], entry.watch}
	}

	size, limit := raw.SizeOf[T](), b.launch.device.config.SharedMemoryPerBlock
	if n < 0 {
		b.refuse(fn, "n is %d, which is negative", n)
	}
	if size > 0 && n > (limit-m.bytes)/size {
		b.refuse(fn, "%d elements of %d bytes, with %d bytes taken, are past the %d bytes of shared memory", n, size, m.bytes, limit)
	}
	m.bytes += n * size
	if l := b.launch; l.cooperative {
		perSM := (l.shape.Grid.volume()-1)/l.device.config.SMs + 1
		if m.bytes > limit/perSM {
			b.refuse(fn, "the grid cannot be resident: %d blocks on an SM, with %d bytes each, are past its %d bytes of shared memory", perSM, m.bytes, limit)
		}
	}
	if sameType && cap(*array) >= n {
		*array = (*array)[:n]
		clear(*array)
	} else {
		array = new(make([]T, n))
	}
	*entry = sharedSlot{array: array, epoch: m.epoch}
	if b.checker != nil {
		entry.watch = watchShared(b.checker, slot, *array)
	}
	return Array[T]{(*array)[:n:n], entry.watch}
}
