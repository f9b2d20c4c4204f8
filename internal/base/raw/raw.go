// Package raw holds the library's unsafe views of memory.
package raw

import (
	"reflect"
	"sync"
	"unsafe"
)

// SizeOf returns the size of a T in bytes.
func SizeOf[T any]() int {
	var x T
	return int(unsafe.Sizeof(x))
}

// KindOf returns T's kind, with int, uint and uintptr given as the
// fixed-width kind of the same layout.
func KindOf[T any]() reflect.Kind {
	wide := SizeOf[T]() == 8
	switch kind := reflect.TypeFor[T]().Kind(); kind {
	case reflect.Int:
		if wide {
			return reflect.Int64
		}
		return reflect.Int32
	case reflect.Uint, reflect.Uintptr:
		if wide {
			return reflect.Uint64
		}
		return reflect.Uint32
	default:
		return kind
	}
}

// IsPlainComparable reports whether T is a type on which == is known not to panic.
func IsPlainComparable[T comparable]() bool {
	t := reflect.TypeFor[T]()
	return isScalar(t) || t.Kind() == reflect.String || t.Kind() == reflect.Pointer
}

func isScalar(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128
}

var pointerTypes sync.Map // reflect.Type to bool

// HasPointers reports whether the garbage collector must see the inside of a T.
func HasPointers[T any]() bool { return TypeHasPointers(reflect.TypeFor[T]()) }

// TypeHasPointers is HasPointers for a type that is known only at run time.
func TypeHasPointers(t reflect.Type) bool {
	if isScalar(t) {
		return false
	}
	has, known := pointerTypes.Load(t)
	if !known {
		has = hasPointers(t)
		pointerTypes.Store(t, has)
	}
	return has == true
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	default:
		return !isScalar(t)
	}
}

// Slice views the memory of s as elements of type To, which must have a size.
// Both types must be free of pointers, or share one layout.
func Slice[To, From any](s []From) []To {
	n := len(s)
	if SizeOf[From]() != SizeOf[To]() {
		n = n * SizeOf[From]() / SizeOf[To]()
	}
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Pointer views *p as a To, which must have the same layout.
func Pointer[To, From any](p *From) *To {
	return (*To)(unsafe.Pointer(p))
}

// At returns &s[i] with no bounds check, for the few loops where the check
// costs a measured share of the time.
func At[T any](s []T, i uint) *T {
	var x T
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(x)))
}

// Next returns the element after *p, which must not be the last of its slice.
func Next[T any](p *T) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p)))
}

// From returns s from its element *p on. T must have a size.
func From[T any](s []T, p *T) []T {
	return s[(uintptr(unsafe.Pointer(p))-Address(s))/unsafe.Sizeof(*p):]
}

// Address returns the address of the first element of s, to test alignment.
func Address[T any](s []T) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(s)))
}

// Overlap reports whether a and b share a byte.
func Overlap[A, B any](a []A, b []B) bool {
	sizeA := uintptr(len(a)) * uintptr(SizeOf[A]())
	sizeB := uintptr(len(b)) * uintptr(SizeOf[B]())
	startA, startB := Address(a), Address(b)
	return sizeA != 0 && sizeB != 0 && startA < startB+sizeB && startB < startA+sizeA
}

// SameStart reports whether a[i] and b[i] are the same memory for every i.
func SameStart[A, B any](a []A, b []B) bool {
	return Address(a) == Address(b) && SizeOf[A]() == SizeOf[B]()
}
