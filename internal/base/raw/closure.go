package raw

import "unsafe"

// A Closure is what a func value points to: the address of its code, and then what it captured.
type Closure struct{ at unsafe.Pointer }

// ClosureOf returns the closure of f, which must be a func and not nil.
func ClosureOf[F any](f F) Closure { return Closure{*(*unsafe.Pointer)(unsafe.Pointer(&f))} }

// Code returns the address of the closure's code.
func (c Closure) Code() uintptr { return *(*uintptr)(c.at) }

// Receiver returns the receiver that a method value captured, as an R, which must have
// its layout. If R has no size, c may be any closure.
func Receiver[R any](c Closure) *R {
	if SizeOf[R]() == 0 {
		return new(R)
	}
	return &(*struct {
		code     uintptr
		receiver R
	})(c.at).receiver
}
