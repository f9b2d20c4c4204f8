// Package fft computes discrete Fourier transforms of any length in O(n log n), as cuFFT does.
//
// Signs and scaling are NumPy's. The forward transform of n numbers is
//
//	dst[k] = Σ src[j]·exp(-2πi·jk/n)
//
// and the inverse has the other sign and divides by n. The error is within 2ε·log2(n) of
// the result's norm. A NaN or an infinity in the input spreads to the whole result.
//
// There is no plan to manage. The tables for a length are made at its first use, and are let go
// when two garbage collections have found them idle, or when newer ones need their room.
// Lengths with no prime factor above 5 are the fastest: see [FastLength].
package fft

import (
	"golang.org/x/exp/constraints"

	"github.com/godpp/godpp/fft/internal/plan"
	"github.com/godpp/godpp/policy"
)

// Complex is any complex type.
type Complex = constraints.Complex

// Float is any floating-point type.
type Float = constraints.Float

// Forward writes the transform of src to dst, which is as long, and may be src.
// It takes scratch memory for one more copy, or up to five if the length has a prime factor above 61.
func Forward[C Complex](p policy.Policy, dst, src []C) error {
	return complexCall("fft.Forward", dst, src, false).run(p, single, len(src))
}

// Inverse undoes [Forward]. It divides by the length.
func Inverse[C Complex](p policy.Policy, dst, src []C) error {
	return complexCall("fft.Inverse", dst, src, true).run(p, single, len(src))
}

// ForwardBatch is [Forward] for each of the arrays of the given shape that lie end to end in src.
// With one number for a shape, it transforms the rows of a matrix.
func ForwardBatch[C Complex](p policy.Policy, dst, src []C, shape ...int) error {
	return complexCall("fft.ForwardBatch", dst, src, false).run(p, batch, shape...)
}

// InverseBatch undoes [ForwardBatch].
func InverseBatch[C Complex](p policy.Policy, dst, src []C, shape ...int) error {
	return complexCall("fft.InverseBatch", dst, src, true).run(p, batch, shape...)
}

// ForwardND is [Forward] along every axis of a row-major array, such as an image of the shape (rows, columns).
func ForwardND[C Complex](p policy.Policy, dst, src []C, shape ...int) error {
	return complexCall("fft.ForwardND", dst, src, false).run(p, single, shape...)
}

// InverseND undoes [ForwardND]. It divides by the number of elements.
func InverseND[C Complex](p policy.Policy, dst, src []C, shape ...int) error {
	return complexCall("fft.InverseND", dst, src, true).run(p, single, shape...)
}

// ForwardReal writes the first len(src)/2+1 numbers of the transform of src to dst. The rest would be
// their conjugates. The two types have one precision, and the slices do not overlap.
func ForwardReal[C Complex, F Float](p policy.Policy, dst []C, src []F) error {
	return realCall("fft.ForwardReal", dst, src, false).run(p, single, len(src))
}

// InverseReal undoes [ForwardReal], so len(src) is len(dst)/2+1. It ignores the imaginary parts that
// the transform of real numbers cannot have: that of src[0], and of the last number if len(dst) is even.
func InverseReal[F Float, C Complex](p policy.Policy, dst []F, src []C) error {
	return realCall("fft.InverseReal", src, dst, true).run(p, single, len(dst))
}

// ForwardRealBatch is [ForwardRealND] for each of the arrays of the given shape that lie end to end in src.
func ForwardRealBatch[C Complex, F Float](p policy.Policy, dst []C, src []F, shape ...int) error {
	return realCall("fft.ForwardRealBatch", dst, src, false).run(p, batch, shape...)
}

// InverseRealBatch undoes [ForwardRealBatch]. The shape is that of a real array.
func InverseRealBatch[F Float, C Complex](p policy.Policy, dst []F, src []C, shape ...int) error {
	return realCall("fft.InverseRealBatch", src, dst, true).run(p, batch, shape...)
}

// ForwardRealND is [ForwardND] for a real array. Where its last axis has n elements, that of dst has n/2+1.
func ForwardRealND[C Complex, F Float](p policy.Policy, dst []C, src []F, shape ...int) error {
	return realCall("fft.ForwardRealND", dst, src, false).run(p, single, shape...)
}

// InverseRealND undoes [ForwardRealND]. The shape is that of dst. It takes scratch memory for a copy of src.
func InverseRealND[F Float, C Complex](p policy.Policy, dst []F, src []C, shape ...int) error {
	return realCall("fft.InverseRealND", src, dst, true).run(p, single, shape...)
}

// FastLength returns the least even length from n up that has no prime factor above 5. Pad to it where
// the length is free, as in a convolution. It returns n if there is no such int.
func FastLength(n int) int { return plan.FastLength(n) }
