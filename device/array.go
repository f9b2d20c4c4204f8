package device

import "slices"

// An Array is memory as a kernel sees it, from [Shared], [Global] or
// [Buffer.Array]. It is valid until its block ends. The sanitizer sees At, Set
// and Addr; when it is off they cost one more predictable branch than an index.
type Array[T any] struct {
	data  []T
	watch *watch // nil unless the sanitizer is on
}

// At returns element i.
func (a Array[T]) At(i int) T {
	if a.watch != nil {
		a.watch.read(i)
	}
	return a.data[i]
}

// Set sets element i.
func (a Array[T]) Set(i int, v T) {
	if a.watch != nil {
		a.watch.write(i)
	}
	a.data[i] = v
}

// Addr returns the address of element i for one atomic operation, such as
// [AtomicAdd]. To the sanitizer it races with At and Set, but not with another Addr.
func (a Array[T]) Addr(i int) *T {
	if a.watch != nil {
		a.watch.update(i)
	}
	return &a.data[i]
}

// Len returns the number of elements.
func (a Array[T]) Len() int { return len(a.data) }

// Slice returns the elements themselves. The sanitizer cannot see what is done
// with them, and from then on takes them all as written.
func (a Array[T]) Slice() []T {
	if a.watch != nil {
		a.watch.exposed.Store(true)
	}
	return a.data
}

// Global returns data as an Array, so that the sanitizer can report races among
// a block's threads, use of a freed [Buffer] or vector of the device, and accesses
// that a GPU would not coalesce. Kernels may also use any slice directly.
func Global[T any](s Scope, data []T) Array[T] {
	a := Array[T]{data: data}
	if c := s.block().checker; c != nil {
		a.watch = watchGlobal(c, data, nil)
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
