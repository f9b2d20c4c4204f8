// Package mma is warp matrix multiply-accumulate, like CUDA's wmma: the 32 lanes
// of a warp each hold a fragment of three small matrices, and together compute A*B + C.
//
//	function     shape (m x n x k)  A and B          C
//	MulAddHalf   16 x 16 x 16       half.Float16     float32
//	MulAdd8      16 x 16 x 16       int8 or uint8    int32
//	MulAddInt4   8 x 8 x 32         4-bit signed     int32
//	MulAddUint4  8 x 8 x 32         4-bit unsigned   int32
//	XorPopcount  8 x 8 x 128        1-bit            int32
//
// Every lane of a whole warp must make each call, with the same matrix and
// stride; a call waits for them all. Integers wrap. A bad argument ends the
// launch with an error that wraps [device.ErrInvalid].
package mma

import (
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/half"
	"github.com/godpp/godpp/internal/base/check"
)

// Size is the side of the matrix that a warp's [Fragment]s make up.
const Size = 16

// A Layout says how a matrix lies in a slice.
type Layout uint8

// The layouts.
const (
	RowMajor Layout = iota // element (i, j) is at i*stride + j
	ColMajor               // element (i, j) is at j*stride + i
)

// A Fragment is one lane's part of a 16 x 16 matrix: lane l has row l/2, from
// column 8*(l%2). It may be changed element by element, and the zero value is zeros.
type Fragment[T any] [8]T

// Fill returns a fragment of the matrix whose every element is v.
func Fill[T any](v T) Fragment[T] { return Fragment[T]{v, v, v, v, v, v, v, v} }

// Load returns the thread's fragment of the matrix that starts at src[0].
func Load[T any](t *device.Thread, src []T, stride int, layout Layout) Fragment[T] {
	const fn = "mma.Load"
	return together(t, fn, Fragment[T]{}, func(lanes []Fragment[T]) {
		down, across := steps(t, fn, Size, len(src), stride, layout)
		for i := range Size * Size {
			lanes[i/8][i%8] = src[i/Size*down+i%Size*across]
		}
	})
}

// Store writes the matrix of the warp's fragments from dst[0].
func Store[T any](t *device.Thread, dst []T, stride int, layout Layout, f Fragment[T]) {
	const fn = "mma.Store"
	together(t, fn, f, func(lanes []Fragment[T]) {
		down, across := steps(t, fn, Size, len(dst), stride, layout)
		for i := range Size * Size {
			dst[i/Size*down+i%Size*across] = lanes[i/8][i%8]
		}
	})
}

// together has one lane do the work of the whole warp, once all have arrived.
func together[T any](t *device.Thread, fn string, v T, f func(lanes []T)) T {
	return device.WarpCollective(t.Warp(device.FullMask), v, func(lanes []T) {
		if len(lanes) != device.WarpSize {
			device.Abort(t, check.Invalid(fn, "%d lanes take part, not a whole warp", len(lanes)))
		}
		f(lanes)
	})
}

// steps returns how far apart the rows and the columns of a square matrix are.
func steps(t *device.Thread, fn string, side, length, stride int, layout Layout) (down, across int) {
	checkExtent(t, fn, side, side, length, stride)
	if layout > ColMajor {
		device.Abort(t, check.Invalid(fn, "layout is %d, not RowMajor or ColMajor", layout))
	}
	if layout == ColMajor {
		return 1, stride
	}
	return stride, 1
}

func checkExtent(t *device.Thread, fn string, lines, width, length, stride int) {
	if stride < width {
		device.Abort(t, check.Invalid(fn, "stride is %d, less than %d", stride, width))
	}
	if length < width || (length-width)/(lines-1) < stride {
		device.Abort(t, check.Invalid(fn, "the slice has %d elements, too few for %d lines of %d with stride %d", length, lines, width, stride))
	}
}

// operands is what a lane brings to a product. c takes the result.
type operands[In, Out any] struct {
	a, b In
	c    Out
}

func product[In, Out any](t *device.Thread, fn string, a, b In, c Out, f func([]operands[In, Out])) Out {
	return together(t, fn, operands[In, Out]{a, b, c}, f).c
}

// MulAddHalf returns the thread's fragment of A*B + C. Products are exact, and
// are added to C in float32 in order of k.
func MulAddHalf(t *device.Thread, a, b Fragment[half.Float16], c Fragment[float32]) Fragment[float32] {
	return mulAdd(t, "mma.MulAddHalf", a, b, c, half.Float16.Float32)
}

// MulAdd8 returns the thread's fragment of A*B + C.
func MulAdd8[T int8 | uint8](t *device.Thread, a, b Fragment[T], c Fragment[int32]) Fragment[int32] {
	return mulAdd(t, "mma.MulAdd8", a, b, c, func(v T) int32 { return int32(v) })
}

func mulAdd[In any, Out int32 | float32](t *device.Thread, fn string, a, b Fragment[In], c Fragment[Out], widen func(In) Out) Fragment[Out] {
	var wideA, wideB Fragment[Out]
	for i := range a {
		wideA[i], wideB[i] = widen(a[i]), widen(b[i])
	}
	return product(t, fn, wideA, wideB, c, func(lanes []operands[Fragment[Out], Fragment[Out]]) {
		for lane := range lanes {
			sums := &lanes[lane].c
			for k := range Size {
				x, row := lanes[lane&^1+k/8].a[k%8], &lanes[2*k+lane&1].b
				for j, y := range row {
					sums[j] += x * y
				}
			}
		}
	})
}
