package cuda

import (
	"math"
	"reflect"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
)

// A recurrence has operands on the card. With no dst it is Horner's rule, and a has one element.
type recurrence struct {
	dst, a, b operand
	init      []byte
}

func (b session) LinearRecurrence(dst, factors, terms backend.Array, init []byte) error {
	return b.run(func(c *call) {
		out := c.writing(dst)
		c.recur(recurrence{out, c.reading(factors), c.reading(terms), init})
		c.download(&out)
	})
}

func (b session) Polynomial(coefficients, x backend.Array) ([]byte, error) {
	return returning(b.do, b.fn, func(c *call) []byte {
		terms, factor := c.reading(coefficients), operandOf(tableOf(c, x.Bytes))
		if factor.Array = x; x.Size > terms.Size {
			wide := c.scratchFor(x.Elem, terms.Len)
			c.launchGo(parts(terms).Len, 1, &gokernel.Widen{Dst: view[float64](c, wide), Src: view[float32](c, terms)})
			terms = wide
		}
		last := c.recur(recurrence{a: factor, b: terms, init: make([]byte, x.Size)})
		return c.resultOf(x.Elem, func(dst operand) { c.copy(dst.ptr, last.ptr, x.Size) })
	})
}

// recur returns the last value, on the card.
func (c *call) recur(r recurrence) operand {
	switch r.b.Kind {
	case reflect.Complex64:
		return recur[complex64, gokernel.OfComplex[complex64]](c, r)
	case reflect.Complex128:
		return recur[complex128, gokernel.OfComplex[complex128]](c, r)
	}
	return byNumber(r.b.Elem, recur[uint8, gokernel.OfIntegers[uint8]], recur[uint16, gokernel.OfIntegers[uint16]],
		recur[uint32, gokernel.OfIntegers[uint32]], recur[uint64, gokernel.OfIntegers[uint64]],
		recur[float32, gokernel.OfFloats[float32]], recur[float64, gokernel.OfFloats[float64]])(c, r)
}

func recur[T gokernel.Number, G gokernel.Gauge[T]](c *call, r recurrence) operand {
	// One warp may have to take every step, so it is launched on this many stretches at a time, and can be cancelled.
	const mostEntered = 512
	n, carry := r.b.Len, tableOf(c, []T{backend.FromBytes[T](r.init)})
	steps := gokernel.Steps[T, G]{A: view[T](c, r.a), B: view[T](c, r.b), Limits: gokernel.Limits{Epsilon: 0x1p-53, Tiny: 0x1p-996, Huge: 0x1p996}, Horner: r.dst.Size == 0}
	if parts(r.b).Kind == reflect.Float32 {
		steps.Limits = gokernel.Limits{Epsilon: 0x1p-24, Tiny: 0x1p-100, Huge: 0x1p100}
	}
	steps.Length = min((int(math.Sqrt(float64(n)))/gokernel.Some+1)*gokernel.Some, gokernel.LongestStretch)
	stretches := ceilDiv(n, steps.Length)
	steps.Stretches = scratchOf[gokernel.Stretch[T]](c, stretches)
	c.launchGo(stretches, 1, &gokernel.Summarize[T, G]{Steps: steps})
	for lo := 0; lo < stretches && c.require(c.ctx.Err()); lo += mostEntered {
		if c.launchBlocks(1, &gokernel.Enter[T, G]{Steps: steps, Carry: carry, Lo: lo, Hi: min(lo+mostEntered, stretches)}); c.ctx.Done() != nil {
			c.wait()
		}
	}
	if !steps.Horner {
		c.launchGo(stretches, 1, &gokernel.Recur[T, G]{Steps: steps, Dst: view[T](c, r.dst)})
	}
	return operandOf(carry)
}
