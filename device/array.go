package device

import (
	"slices"

	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/device/internal/simt"
)

// An Array is memory as a kernel sees it, from [Shared], [Global] or
// [Buffer.Array]. It is valid until its block ends. The sanitizer sees At, Set
// and Addr; when it is off they cost one more predictable branch than an index.
type Array[T any] struct {
	data    []T
	checker *sanitize.Array // nil unless the sanitizer is on
}

// At returns element i.
func (a Array[T]) At(i int) T {
	if a.checker != nil {
		a.checker.Read(i)
	}
	return a.data[i]
}

// Set sets element i.
func (a Array[T]) Set(i int, v T) {
	if a.checker != nil {
		a.checker.Write(i)
	}
	a.data[i] = v
}

// Addr returns the address of element i for one atomic operation, such as
// [AtomicAdd]. To the sanitizer it races with At and Set, but not with another Addr.
func (a Array[T]) Addr(i int) *T {
	if a.checker != nil {
		a.checker.Update(i)
	}
	return &a.data[i]
}

// Len returns the number of elements.
func (a Array[T]) Len() int { return len(a.data) }

// Slice returns the elements themselves. The sanitizer cannot see what is done
// with them, and from then on takes them all as written.
func (a Array[T]) Slice() []T {
	if a.checker != nil {
		a.checker.AssumeWritten()
	}
	return a.data
}

// MaxSharedSlots is the most shared arrays that a block may have.
const MaxSharedSlots = 256

// Shared returns the block's array of n elements in the given slot, which is
// below [MaxSharedSlots]. A slot is one array throughout a block, and starts as zeros.
// CUDA's does not, so the sanitizer reports a read that comes before any write.
//
// Asking for a slot again with another type or length, or for more than the
// device's shared memory, ends the launch with an error that wraps [ErrInvalid].
func Shared[T any](s Scope, slot, n int) Array[T] {
	b := s.block().core()
	if slot < 0 || slot >= MaxSharedSlots {
		b.Refuse("device.Shared", "slot is %d, outside 0 to %d", slot, MaxSharedSlots-1)
	}
	data, checker := simt.Shared[T](b, slot, n)
	if checker != nil {
		switch any((*T)(nil)).(type) {
		case *Mutex, *Flag: // whose zero values are meant for use
			checker.AssumeWritten()
		}
	}
	return Array[T]{data, checker}
}

// Global returns data as an Array, so that the sanitizer can report races among
// a block's threads, use of a freed [Buffer] or vector of the device, and accesses
// that a GPU would not coalesce. Kernels may also use any slice directly.
func Global[T any](s Scope, data []T) Array[T] {
	a := Array[T]{data: data}
	if c := s.block().checker(); c != nil {
		a.checker = sanitize.Global(c, data, nil)
	}
	return a
}

// A Constant is an array that kernels can only read. The zero value is empty.
type Constant[T any] struct{ data []T }

// NewConstant returns a Constant that holds a copy of values.
func NewConstant[T any](values []T) Constant[T] { return Constant[T]{slices.Clone(values)} }

// At returns element i.
func (c Constant[T]) At(i int) T { return c.data[i] }

// Len returns the number of elements.
func (c Constant[T]) Len() int { return len(c.data) }
