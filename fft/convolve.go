package fft

import (
	"reflect"

	"github.com/godpp/godpp/fft/internal/plan"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Convolve sets dst[k] to the sum of a[i]·b[k-i], as in a filter or a product of polynomials. dst has
// len(a)+len(b)-1 elements, or none if a or b has none, and overlaps neither.
//
// The work is O(n log m), where m is the shorter length. With m up to 8 the sums are direct. Above
// that it goes by transforms, in blocks of several times m, and an element's error is relative to the
// largest elements of its block. A NaN or an infinity likewise spreads through a block.
func Convolve[T Float | Complex](p policy.Policy, dst, a, b []T) error {
	const fn = "fft.Convolve"
	want := len(a) + len(b) - 1
	if len(a) == 0 || len(b) == 0 {
		want = 0
	}
	if len(dst) != want {
		return check.Invalid(fn, "len(dst) is %d but the convolution of %d and %d elements has %d", len(dst), len(a), len(b), want)
	}
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("a", a), jobs.Slice("b", b)),
		check.Disjoint(fn, "dst", dst, "a", a), check.Disjoint(fn, "dst", dst, "b", b),
	); err != nil {
		return err
	}
	return convolve(p, fn, raw.KindOf[T](), raw.Slice[byte](dst), raw.Slice[byte](a), raw.Slice[byte](b))
}

func convolve(p policy.Policy, fn string, kind reflect.Kind, dst, a, b []byte) error {
	isReal := kind == reflect.Float32 || kind == reflect.Float64
	if kind == reflect.Float32 || kind == reflect.Complex64 {
		return plan.Convolve(p, fn, isReal, raw.Slice[float32](dst), raw.Slice[float32](a), raw.Slice[float32](b))
	}
	return plan.Convolve(p, fn, isReal, raw.Slice[float64](dst), raw.Slice[float64](a), raw.Slice[float64](b))
}
