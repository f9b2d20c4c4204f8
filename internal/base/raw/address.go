package raw

import "unsafe"

// AddressOf returns the address of *p, to hash it. It stays the same for
// anything that goroutines share.
func AddressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }
