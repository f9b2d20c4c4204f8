package cuda

import (
	"math"
	"reflect"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// These are the functions that compare elements by ==, which skips padding, and treats floats as numbers.

// patternsOf returns value as a pattern for each of its units. It returns one that is empty if the call has failed.
func patternsOf[U gokernel.Unit](c *call, e backend.Elem, value []byte) []gokernel.Pattern[U] {
	if c.err != nil {
		return make([]gokernel.Pattern[U], 1)
	}
	masks, bits := make([]U, e.Size/raw.SizeOf[U]()), make([]U, e.Size/raw.SizeOf[U]())
	for _, f := range appendFields(nil, e.Type, 0) {
		width := int(f.width)
		x, mask := uint64(wordOf(value[f.offset:][:width])), allOnes(width)
		switch magnitude := x &^ signBit(width); {
		case f.isFloat == 0:
		case magnitude == 0:
			x, mask = 0, mask>>1
		case magnitude > infinityOf(width):
			mask = 0
		}
		copy(raw.Slice[byte](masks)[f.offset:], scalar(mask)[:width])
		copy(raw.Slice[byte](bits)[f.offset:], scalar(x)[:width])
	}
	patterns := make([]gokernel.Pattern[U], len(masks))
	for i := range patterns {
		patterns[i] = gokernel.Pattern[U]{Mask: masks[i], Bits: bits[i]}
	}
	return patterns
}

// infinityOf returns the bits of +Inf in a float of that many bytes.
func infinityOf(bytes int) uint64 {
	if bytes == 4 {
		return uint64(math.Float32bits(float32(math.Inf(1))))
	}
	return math.Float64bits(math.Inf(1))
}

// markEqual returns flags for whether each element of src, on the card, is == value, or if negated, is not.
func (c *call) markEqual(src operand, value []byte, negated bool) operand {
	return byWidth(unitOf(src, src), markEqual[uint8], markEqual[uint16], markEqual[uint32], markEqual[uint64])(c, src, value, negated)
}

func markEqual[U gokernel.Unit](c *call, src operand, value []byte, negated bool) operand {
	flags := c.scratchFor(flagElem, src.Len)
	c.launchGo(src.Len, 1, &gokernel.MarkEqual[U]{Flags: view[bool](c, flags), Src: view[U](c, src), Value: tableOf(c, patternsOf[U](c, src.Elem, value)), Negated: negated})
	return flags
}

// equalTo is markEqual as a source. For a number that is a built-in test, which needs no flags.
func (c *call) equalTo(src operand, value []byte, negated bool) source {
	if src.Kind < reflect.Bool || src.Kind > reflect.Float64 {
		return stored(c.markEqual(src, value, negated))
	}
	test := sourceOf(backend.Tested, flagElem, &src)
	test.Lo, test.Hi, test.Inside = value, value, !negated
	return test
}

func (b session) CountEqual(src backend.Array, value []byte) (int, error) {
	return returning(b.do, b.fn, func(c *call) int { return int(c.read(c.count(c.equalTo(c.reading(src), value, false)), 8)) })
}

func (b session) FindEqual(src backend.Array, value []byte) (int, error) {
	return returning(b.do, b.fn, func(c *call) int {
		in := c.reading(src)
		if unitOf(in, in) != in.Size {
			in, value = c.markEqual(in, value, false), backend.BytesOf(true)
		}
		return byWidth(in.Size, findEqual[uint8], findEqual[uint16], findEqual[uint32], findEqual[uint64])(c, in, value)
	})
}

func findEqual[U gokernel.Unit](c *call, src operand, value []byte) int {
	search := c.newSearch()
	c.launchGo(src.Len, gokernel.Many, &gokernel.Find[U]{First: search, Src: view[U](c, src), Value: patternsOf[U](c, src.Elem, value)[0]})
	return c.found(search)
}

func (b session) ReplaceEqual(dst, src backend.Array, old, value []byte) error {
	return b.run(func(c *call) {
		out, in := c.rewriting(dst, src)
		byWidth(unitOf(out, in), replaceEqual[uint8], replaceEqual[uint16], replaceEqual[uint32], replaceEqual[uint64])(c, out, in, old, value)
		c.download(&out)
	})
}

func replaceEqual[U gokernel.Unit](c *call, dst, src operand, old, value []byte) {
	if unitsIn[U](src) == 1 {
		c.launchGo(src.Len, gokernel.Few, &gokernel.Replace[U]{Dst: view[U](c, dst), Src: view[U](c, src), Old: patternsOf[U](c, src.Elem, old)[0], Value: U(wordOf(value))})
		return
	}
	c.launchGo(src.Len*unitsIn[U](src), 1, &gokernel.ReplaceFlagged[U]{
		Dst: view[U](c, dst), Src: view[U](c, src), Value: view[U](c, operandOf(tableOf(c, value))), Flags: view[bool](c, c.markEqual(src, old, false)),
	})
}

func (b session) Remove(dst backend.Output, src backend.Array, value []byte) error {
	return b.run(func(c *call) {
		in, out := c.reading(src), c.outputs(src.Len, dst)[0]
		c.deliver(c.filter(out.operand, stored(in), c.equalTo(in, value, true)), out)
	})
}

func (b session) RemoveFlagged(dst backend.Output, src, drop backend.Array) error {
	return b.run(func(c *call) {
		in, out := c.reading(src), c.outputs(src.Len, dst)[0]
		c.deliver(c.filter(out.operand, stored(in), stored(c.inverted(c.reading(drop)))), out)
	})
}

// inverted returns the opposites of flags on the card. It takes eight at a time if they are aligned.
func (c *call) inverted(flags operand) operand {
	dst, packed := c.scratchFor(flagElem, flags.Len), 0
	if flags.ptr%8 == 0 {
		packed = flags.Len &^ 7
	}
	c.launchGo(packed/8, 1, &gokernel.Invert[uint64]{Dst: view[uint64](c, dst), Src: view[uint64](c, flags.first(packed))})
	if packed < flags.Len {
		c.launchGo(flags.Len-packed, 1, &gokernel.Invert[uint8]{Dst: view[uint8](c, dst.from(packed)), Src: view[uint8](c, flags.from(packed))})
	}
	return dst
}

// A fieldRun is neighbouring numbers of one type in an element, which one launch compares.
type fieldRun struct {
	number        backend.Elem
	offset, count int
}

// fieldRunsOf returns all that == looks at in an element, or nothing if the call has failed.
func (c *call) fieldRunsOf(e backend.Elem) (runs []fieldRun) {
	if c.err != nil {
		return nil
	}
	for _, f := range appendFields(nil, e.Type, 0) {
		number := backend.Elem{Size: int(f.width)}
		if f.isFloat != 0 {
			number.Kind = byWidth(number.Size, reflect.Invalid, reflect.Invalid, reflect.Float32, reflect.Float64)
		}
		if last := len(runs) - 1; last >= 0 && runs[last].number == number && runs[last].offset+runs[last].count*number.Size == int(f.offset) {
			runs[last].count++
		} else {
			runs = append(runs, fieldRun{number, int(f.offset), 1})
		}
	}
	return runs
}

// in returns the numbers of o from the run's first on, and where each element has them.
func (r fieldRun) in(o operand) (operand, gokernel.Fields) {
	numbers := operand{Array: backend.Array{Elem: r.number, Len: (o.bytes() - r.offset) / r.number.Size}, ptr: o.ptr + word(r.offset)}
	return numbers, gokernel.Fields{N: o.Len, Count: r.count, Stride: o.Size / r.number.Size}
}

func (b session) Mismatch(first, second backend.Array) (int, error) {
	return returning(b.do, b.fn, func(c *call) int {
		x, y := c.reading(first), c.reading(second)
		if x.Len == 0 {
			return -1
		}
		search, perElement := c.newSearch(), 1
		for _, run := range c.fieldRunsOf(x.Elem) {
			a, fields := run.in(x)
			b, _ := run.in(y)
			if fields.Count == fields.Stride { // there is nothing else, so neighbouring threads can take neighbouring numbers
				perElement, fields = fields.Count, gokernel.Fields{N: a.Len, Count: 1, Stride: 1}
			}
			byNumber(run.number, mismatch[uint8], mismatch[uint16], mismatch[uint32], mismatch[uint64], mismatch[float32], mismatch[float64])(c, search, a, b, fields)
		}
		if at := c.found(search); at >= 0 {
			return at / perElement
		}
		return -1
	})
}

func mismatch[T gokernel.Real](c *call, search gokernel.Search, a, b operand, fields gokernel.Fields) {
	c.launchGo(fields.N, gokernel.Some, &gokernel.Mismatch[T]{First: search, A: view[T](c, a), B: view[T](c, b), Fields: fields})
}
