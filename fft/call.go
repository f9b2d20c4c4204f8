package fft

import (
	"math"
	"slices"

	"github.com/godpp/godpp/fft/internal/plan"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// A call is a transform's arguments without their types, so that a user's program compiles none of the work again.
type call struct {
	fn               string
	dst, src         []byte
	dstSize, srcSize int // of an element
	isReal, inverse  bool
}

func complexCall[C Complex](fn string, dst, src []C, inverse bool) call {
	return call{fn, raw.Slice[byte](dst), raw.Slice[byte](src), raw.SizeOf[C](), raw.SizeOf[C](), false, inverse}
}

func realCall[C Complex, F Float](fn string, spectrum []C, signal []F, inverse bool) call {
	if inverse {
		return call{fn, raw.Slice[byte](signal), raw.Slice[byte](spectrum), raw.SizeOf[F](), raw.SizeOf[C](), true, true}
	}
	return call{fn, raw.Slice[byte](spectrum), raw.Slice[byte](signal), raw.SizeOf[C](), raw.SizeOf[F](), true, false}
}

// Whether a call takes any number of arrays, or just one.
const batch, single = true, false

func (c call) run(p policy.Policy, isBatch bool, shape ...int) error {
	if err := jobs.Reach(p, c.fn, jobs.Slice("dst", c.dst), jobs.Slice("src", c.src)); err != nil {
		return err
	}
	count, err := c.check(isBatch, shape)
	if err != nil {
		return err
	}
	request := plan.Request{Name: c.fn, Count: count, Real: c.isReal, Inverse: c.inverse}
	if max(c.dstSize, c.srcSize) == 8 {
		return plan.Transform(p, request, raw.Slice[float32](c.dst), raw.Slice[float32](c.src), shape)
	}
	return plan.Transform(p, request, raw.Slice[float64](c.dst), raw.Slice[float64](c.src), shape)
}

// check returns the number of arrays.
func (c *call) check(isBatch bool, shape []int) (count int, err error) {
	if c.isReal && max(c.dstSize, c.srcSize) != 2*min(c.dstSize, c.srcSize) {
		return 0, check.Invalid(c.fn, "dst and src differ in precision: pair float32 with complex64, or float64 with complex128")
	}
	if len(shape) == 0 {
		return 0, check.Invalid(c.fn, "the shape is missing")
	}
	size := 1
	for _, n := range shape {
		if n < 0 || n > 0 && size > math.MaxInt/n {
			return 0, check.Invalid(c.fn, "no array has the shape %v", slices.Clone(shape))
		}
		size *= n
	}
	// The signal has the given shape, and the spectrum is shorter if that is real.
	signalName, signal, spectrumName, spectrum := "src", len(c.src)/c.srcSize, "dst", len(c.dst)/c.dstSize
	if c.isReal && c.inverse {
		signalName, signal, spectrumName, spectrum = spectrumName, spectrum, signalName, signal
	}
	switch {
	case isBatch && (size == 0 && signal > 0 || size > 0 && signal%size != 0):
		return 0, check.Invalid(c.fn, "len(%s) is %d, which is not a whole number of arrays of the shape %v", signalName, signal, slices.Clone(shape))
	case !isBatch && signal != size:
		return 0, check.Invalid(c.fn, "len(%s) is %d but the shape %v has %d elements", signalName, signal, slices.Clone(shape), size)
	}
	want := signal
	if last := shape[len(shape)-1]; c.isReal && signal > 0 {
		want = signal / last * (last/2 + 1)
	}
	if spectrum != want {
		return 0, check.Invalid(c.fn, "len(%s) is %d but len(%s) is %d, which needs %d", spectrumName, spectrum, signalName, signal, want)
	}
	if c.isReal {
		return signal / max(size, 1), check.Disjoint(c.fn, "dst", c.dst, "src", c.src)
	}
	return signal / max(size, 1), check.InPlaceOrDisjoint(c.fn, "dst", c.dst, "src", c.src)
}
