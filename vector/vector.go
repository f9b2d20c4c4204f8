// Package vector holds the element-by-element algorithms, [Alloc] for slices
// that stay on a GPU, and [Vector], an array on a virtual device.
//
// Callbacks are called once for each element, concurrently and in any order.
// Their cost is unknown, so even a few elements are spread over every worker.
//
// The work is O(n), with scratch memory for a tile a worker unless a function
// says otherwise. An output that follows an input element by element has that
// input's length. Where it may be the input, any other overlap is refused.
//
// The random functions are counter-based, so their results are the same under
// every policy. They are not for secrets.
package vector

import (
	"errors"
	"fmt"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/check"
)

// A Vector is an array on a virtual device, like Thrust's device_vector. It counts
// against the device's memory limit until it is freed or collected as garbage.
// It is no safer for concurrent use than a slice.
type Vector[T any] struct {
	device *device.Device
	buffer *device.Buffer[T] // nil once freed
	n      int
}

// New returns a vector of n zeros on d. Past the device's limit it returns an
// error that wraps [device.ErrOutOfMemory].
func New[T any](d *device.Device, n int) (*Vector[T], error) {
	buffer, err := allocate[T]("vector.New", d, n)
	if err != nil {
		return nil, err
	}
	return &Vector[T]{d, buffer, n}, nil
}

// FromSlice returns a vector on d that holds a copy of src.
func FromSlice[T any](d *device.Device, src []T) (*Vector[T], error) {
	buffer, err := allocate[T]("vector.FromSlice", d, len(src))
	if err != nil {
		return nil, err
	}
	copy(buffer.Slice(), src)
	return &Vector[T]{d, buffer, len(src)}, nil
}

func allocate[T any](fn string, d *device.Device, n int) (*device.Buffer[T], error) {
	buffer, err := device.Alloc[T](d, n)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fn, err)
	}
	return buffer, nil
}

// Device returns the device that v is on.
func (v *Vector[T]) Device() *device.Device { return v.device }

// Len returns the number of elements, which is 0 once v is freed.
func (v *Vector[T]) Len() int { return len(v.Slice()) }

// Slice returns the elements themselves, for the algorithms and for kernels. It
// is v's memory until the next Resize or Free.
func (v *Vector[T]) Slice() []T {
	if v == nil || v.buffer == nil {
		return nil
	}
	return v.buffer.Slice()[:v.n:v.n]
}

// CopyIn overwrites v with src, which has v's length.
func (v *Vector[T]) CopyIn(src []T) error {
	const fn = "vector.Vector.CopyIn"
	if err := check.First(v.checkLive(fn), check.SameLen(fn, "src", src, "v", v.Slice())); err != nil {
		return err
	}
	copy(v.Slice(), src)
	return nil
}

// CopyOut overwrites dst, which has v's length, with v.
func (v *Vector[T]) CopyOut(dst []T) error {
	const fn = "vector.Vector.CopyOut"
	if err := check.First(v.checkLive(fn), check.SameLen(fn, "dst", dst, "v", v.Slice())); err != nil {
		return err
	}
	copy(dst, v.Slice())
	return nil
}

// Resize makes v's length n, keeping the first elements and adding zeros. It
// moves them to a new allocation, so growing needs room for both; a vector that
// shrinks on a full device keeps the one it has. On an error v is unchanged.
func (v *Vector[T]) Resize(n int) error {
	const fn = "vector.Vector.Resize"
	if err := v.checkLive(fn); err != nil || n == v.n {
		return err
	}
	buffer, err := allocate[T](fn, v.device, n)
	switch {
	case err == nil:
		copy(buffer.Slice(), v.Slice())
		v.buffer.Free()
		v.buffer = buffer
	case errors.Is(err, device.ErrOutOfMemory) && n < v.n:
		clear(v.Slice()[n:])
	default:
		return err
	}
	v.n = n
	return nil
}

// Free gives v's memory back to the device. Freeing twice is harmless.
func (v *Vector[T]) Free() {
	if v != nil && v.buffer != nil {
		v.buffer.Free()
		v.buffer = nil
	}
}

func (v *Vector[T]) checkLive(fn string) error {
	if v == nil || v.buffer == nil {
		return check.Invalid(fn, "the vector is freed, or was never allocated")
	}
	return nil
}
