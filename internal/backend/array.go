package backend

import (
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// An Elem describes an element type.
type Elem struct {
	Type     reflect.Type
	Kind     reflect.Kind // of a fixed width
	Size     int
	Pointers bool
}

// ElemOf describes T.
func ElemOf[T any]() Elem {
	return Elem{reflect.TypeFor[T](), raw.KindOf[T](), raw.SizeOf[T](), raw.HasPointers[T]()}
}

// IsWord reports whether the kernels can move the type.
func (e Elem) IsWord() bool { return !e.Pointers && (e.Size == 4 || e.Size == 8) }

// IsFloat reports whether the type is float32 or float64.
func (e Elem) IsFloat() bool { return e.Kind == reflect.Float32 || e.Kind == reflect.Float64 }

// IsSigned reports whether the type is a signed integer.
func (e Elem) IsSigned() bool { return reflect.Int8 <= e.Kind && e.Kind <= reflect.Int64 }

// IsNumber reports whether the type is an integer or a float of 32 or 64 bits, for which kernels are embedded.
func (e Elem) IsNumber() bool {
	return e.IsFloat() || e.IsSigned() && e.Size >= 4 || e.Kind == reflect.Uint32 || e.Kind == reflect.Uint64
}

// NeedNumber refuses the named argument unless IsNumber.
func (e Elem) NeedNumber(fn, name string) error {
	if !e.IsNumber() {
		return Unsupported(fn, "%s has elements of type %v: use integers or floats of 32 or 64 bits, or policy.Par", name, e.Type)
	}
	return nil
}

// NeedWord refuses the named argument unless IsWord.
func (e Elem) NeedWord(fn, name string) error {
	if !e.IsWord() {
		return Unsupported(fn, "%s has elements of type %v: use a type of 4 or 8 bytes with no pointers, or policy.Par", name, e.Type)
	}
	return nil
}

// NeedPlain refuses the named argument unless a card can hold its elements.
func (e Elem) NeedPlain(fn, name string) error {
	if e.Pointers || e.Size == 0 {
		return Unsupported(fn, "%s has elements of type %v, which has pointers or no size: use numbers, arrays and structs of them, or policy.Par", name, e.Type)
	}
	return nil
}

// An Array is a slice, on the host or resident.
type Array struct {
	Elem
	Name    string // of the parameter
	Len     int
	Address uintptr // which even an empty slice has
	Bytes   []byte  // nil if the elements hold pointers
}

// Named returns s as an Array.
func Named[T any](name string, s []T) Array {
	a := Array{Elem: ElemOf[T](), Name: name, Len: len(s), Address: raw.Address(s)}
	if !a.Pointers {
		a.Bytes = raw.Slice[byte](s)
	}
	return a
}

// Of is Named for a slice that is no parameter.
func Of[T any](s []T) Array { return Named("a slice", s) }

// An Output takes a result whose length is not known yet.
type Output struct {
	Array // all the capacity
	// Resize gives it a length, as append(dst[:0], ...) would. A resident slice must have the capacity.
	Resize func(n int) Array
}

// Into returns the Output that resizes *dst.
func Into[T any](name string, dst *[]T) Output {
	return Output{Named(name, (*dst)[:cap(*dst)]), func(n int) Array {
		*dst = kernel.Grow(*dst, n)
		return Named(name, *dst)
	}}
}

// Bits returns the bits of x, or 0 if it has pointers. It has at most 8 bytes. A GPU's host is little-endian.
func Bits[T any](x T) uint64 {
	var bits [1]uint64
	if !raw.HasPointers[T]() {
		copy(raw.Slice[byte](bits[:]), raw.Slice[byte]([]T{x}))
	}
	return bits[0]
}

// FromBits undoes Bits.
func FromBits[T any](bits uint64) T {
	var x [1]T
	if !raw.HasPointers[T]() {
		copy(raw.Slice[byte](x[:]), raw.Slice[byte]([]uint64{bits}))
	}
	return x[0]
}

// BytesOf returns the bytes of x, or nil if it holds pointers.
func BytesOf[T any](x T) []byte { return Of([]T{x}).Bytes }

// FromBytes undoes BytesOf. For nil it returns zero.
func FromBytes[T any](bytes []byte) T {
	x := make([]T, 1)
	copy(Of(x).Bytes, bytes)
	return x[0]
}
