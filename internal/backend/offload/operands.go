package offload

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

// IsSigned reports whether the type is int32 or int64.
func (e Elem) IsSigned() bool { return e.Kind == reflect.Int32 || e.Kind == reflect.Int64 }

// IsNumber reports whether the kernels can compute with the type.
func (e Elem) IsNumber() bool {
	return e.IsFloat() || e.IsSigned() || e.Kind == reflect.Uint32 || e.Kind == reflect.Uint64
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

// An Array is a slice.
type Array struct {
	Elem
	Len   int
	Bytes []byte // nil if the elements hold pointers
}

// Of returns s as an Array.
func Of[T any](s []T) Array {
	a := Array{Elem: ElemOf[T](), Len: len(s)}
	if !a.Pointers {
		a.Bytes = raw.Slice[byte](s)
	}
	return a
}

// A Grow returns the output for a result whose length is now known.
type Grow func(n int) Array

// Into returns the Grow that resizes *dst as append((*dst)[:0], ...) would.
func Into[T any](dst *[]T) Grow {
	return func(n int) Array {
		*dst = kernel.Grow(*dst, n)
		return Of(*dst)
	}
}

// Bits returns the bits of x, or 0 if it is not a word. A GPU's host is little-endian.
func Bits[T any](x T) uint64 {
	var bits [1]uint64
	if ElemOf[T]().IsWord() {
		copy(raw.Slice[byte](bits[:]), raw.Slice[byte]([]T{x}))
	}
	return bits[0]
}

// FromBits undoes Bits.
func FromBits[T any](bits uint64) T {
	var x [1]T
	if ElemOf[T]().IsWord() {
		copy(raw.Slice[byte](x[:]), raw.Slice[byte]([]uint64{bits}))
	}
	return x[0]
}

// An Op describes an operator. With neither a Family nor an Expression, it is a Go function.
type Op struct {
	Family     string // the template in operators.cuh
	Expression string // a user's, in CUDA C++
	Identity   uint64
}

// Compiled is an operator with a twin in CUDA C++.
type Compiled[T any] struct {
	kernel.Operator[T]
	Expression string
}

// OpOf describes o, which is not nil.
func OpOf[T any](o kernel.Operator[T]) Op {
	described := Op{Identity: Bits(o.Identity())}
	if compiled, ok := o.(*Compiled[T]); ok {
		described.Expression = compiled.Expression
	} else if o.Builtin() && ElemOf[T]().IsNumber() {
		described.Family = families[probe(o)]
	}
	return described
}

// families tells the built-in operators apart by what they make of 6 and 3.
var families = map[int64]string{9: "Sum", 18: "Prod", 3: "Extreme", 6: "Extreme", 2: "Logic", 7: "Logic", 5: "Xor"}

func probe[T any](o kernel.Operator[T]) int64 {
	number := func(x int) T { return reflect.ValueOf(x).Convert(reflect.TypeFor[T]()).Interface().(T) }
	return reflect.ValueOf(o.Apply(number(6), number(3))).Convert(reflect.TypeFor[int64]()).Int()
}
