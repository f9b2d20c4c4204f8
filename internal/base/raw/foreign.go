package raw

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"unsafe"
)

// SliceAt returns n elements at an address that is not Go's memory.
func SliceAt[T any](address uintptr, n int) []T { return unsafe.Slice(*Pointer[*T](&address), n) }

// IsReadable reports whether the host can read the byte at address.
func IsReadable(address uintptr) (readable bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { readable = recover() == nil }()
	runtime.KeepAlive(load(*Pointer[*byte](&address)))
	return true
}

//go:noinline
//go:norace
func load(p *byte) byte { return *p }

// Memory returns the bytes of an addressable value.
func Memory(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

// Elements returns the bytes of a slice's elements.
func Elements(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
}
