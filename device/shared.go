package device

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/raw"
)

// SharedSlots is the number of shared arrays that a block may have.
const SharedSlots = 256

// A Scope is the part of a kernel that asks for shared memory.
type Scope interface {
	block() *Block
}

// An Array is a block's shared memory.
type Array[T any] struct{ data []T }

// At returns element i.
func (a Array[T]) At(i int) T { return a.data[i] }

// Set sets element i.
func (a Array[T]) Set(i int, v T) { a.data[i] = v }

// Len returns the number of elements.
func (a Array[T]) Len() int { return len(a.data) }

// Slice returns the elements themselves, valid until the block ends.
func (a Array[T]) Slice() []T { return a.data }

// sharedMemory is reused from block to block of one launch.
type sharedMemory struct {
	slots []sharedSlot
	epoch int // counts blocks
	bytes int // taken by this block
}

type sharedSlot struct {
	array any // a *[]T
	epoch int // of the last block to ask for it
}

func (m *sharedMemory) reset() {
	m.epoch++
	m.bytes = 0
}

// Shared returns the block's array of n elements in the given slot, which is
// below [SharedSlots]. A slot is one array throughout a block, and starts as zeros.
//
// Asking for a slot again with another type or length, or for more than the
// device's shared memory, ends the launch with an error that wraps [ErrInvalid].
func Shared[T any](s Scope, slot, n int) Array[T] {
	b := s.block()
	m := &b.shared
	if slot < 0 || slot >= SharedSlots {
		b.refuseShared("slot is %d, outside 0 to %d", slot, SharedSlots-1)
	}
	for len(m.slots) <= slot {
		m.slots = append(m.slots, sharedSlot{})
	}
	entry := &m.slots[slot]
	array, sameType := entry.array.(*[]T)
	if entry.epoch == m.epoch {
		if !sameType || len(*array) != n {
			b.refuseShared("slot %d is asked for as %d of %T, but already holds another type or length", slot, n, *new(T))
		}
		return Array[T]{(*array)[:n:n]}
	}

	size, limit := raw.SizeOf[T](), b.launch.device.config.SharedMemoryPerBlock
	if n < 0 {
		b.refuseShared("n is %d, which is negative", n)
	}
	if size > 0 && n > (limit-m.bytes)/size {
		b.refuseShared("%d elements of %d bytes, with %d bytes taken, are past the %d bytes of shared memory", n, size, m.bytes, limit)
	}
	m.bytes += n * size
	if sameType && cap(*array) >= n {
		*array = (*array)[:n]
		clear(*array)
	} else {
		array = new(make([]T, n))
	}
	*entry = sharedSlot{array: array, epoch: m.epoch}
	return Array[T]{(*array)[:n:n]}
}

func (b *Block) refuseShared(format string, args ...any) {
	where := []any{b.launch.shape.Name, b.BlockIdx()}
	panic(launchError{check.Invalid("device.Shared", "kernel %q, block %v: "+format, append(where, args...)...)})
}
