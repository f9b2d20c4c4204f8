package cuda

import (
	"reflect"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/policy"
)

var (
	flagElem = backend.ElemOf[bool]()
	intElem  = backend.ElemOf[int64]()
)

// rowElem returns the narrowest type that the kernels take for the indices of n elements.
func rowElem(n int) backend.Elem {
	if uint64(n) <= 1<<32 {
		return backend.ElemOf[uint32]()
	}
	return backend.ElemOf[uint64]()
}

// marks returns heads as the Marks of strip.cuh take them, which is as flags, or as keys that are
// numbers. For no source it returns the zero operand. A stored slice is not uploaded yet.
func (c *call) marks(heads source) operand {
	switch {
	case heads.Kind == backend.NoSource:
		return operand{}
	case heads.Kind == backend.Stored || heads.Kind == backend.EqualRuns && heads.inputs[0].IsNumber():
		return *heads.inputs[0]
	}
	return c.elements(heads)
}

// flags returns the result of marks as flags on the card.
func (c *call) flags(marks operand) operand {
	if marks.Size > 1 {
		return c.elements(sourceOf(backend.EqualRuns, flagElem, &marks))
	}
	c.fetch(&marks)
	return marks
}

// markHeads sets flags on the card to the heads of runs of keys, or of rows.
func (c *call) markHeads(flags operand, s source) {
	if s.Kind == backend.EqualRuns {
		c.launch(c.kernel("mark_runs"), c.blocksFor(s.Len), append([]word{flags.ptr, word(s.Len)}, c.keys(s.inputs[0])...)...)
		return
	}
	if c.set(flags.ptr, 0, s.Len); s.Len > 0 {
		c.launch(c.kernel("mark_rows"), c.blocksFor(s.Len/s.Cols), flags.ptr, word(s.Len/s.Cols), word(s.Cols))
	}
}

// A field is a Field of compose.cuh.
type field struct {
	offset         uint32
	width, isFloat uint16
}

// keys puts o on the card, and returns the fields of a Keys of compose.cuh.
func (c *call) keys(o *operand) []word {
	fields := host(appendFields(nil, o.Type, 0))
	c.fetch(o, &fields)
	return []word{o.ptr, word(o.Size), fields.ptr, word(fields.Len)}
}

// appendFields adds the parts of a value at offset that == compares, which leaves out padding and blank fields.
func appendFields(fields []field, t reflect.Type, offset uintptr) []field {
	switch size := t.Size(); t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" {
				fields = appendFields(fields, f.Type, offset+f.Offset)
			}
		}
		return fields
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			fields = appendFields(fields, t.Elem(), offset+i*t.Elem().Size())
		}
		return fields
	case reflect.Complex64, reflect.Complex128:
		return append(fields, field{uint32(offset), uint16(size / 2), 1}, field{uint32(offset + size/2), uint16(size / 2), 1})
	default:
		return append(fields, field{uint32(offset), uint16(size), uint16(flag(t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64))})
	}
}

// convert sets dst to src, which are integers on the card.
func (c *call) convert(dst, src operand) {
	c.launch(c.kernel("convert"), c.blocksFor(src.Len), dst.ptr, word(dst.Size), src.ptr, word(src.Size), src.flip(false), word(src.Len))
}

// converted returns integers on the card, in the width of e.
func (c *call) converted(e backend.Elem, src operand) operand {
	if c.fetch(&src); src.Size == e.Size {
		return src
	}
	dst := c.scratchFor(e, src.Len)
	c.convert(dst, src)
	return dst
}

// onHost returns a copy of 8-byte integers, for the checks of a CPU policy to put an error into words.
func (c *call) onHost(o operand) []int64 {
	copied := make([]int64, o.Len)
	c.transfer(host(copied), o)
	return copied
}

// A segmentation is offsets that have been checked.
type segmentation struct {
	offsets       operand // in 64 bits, and counted from start
	start, length int     // of all the segments together
	longest       int
}

// measure waits, and refuses offsets that are negative or fall.
func (c *call) measure(offsets operand) segmentation {
	wide, facts := c.inspect(offsets)
	c.read(facts, 24)
	return c.acceptOffsets(offsets, wide)
}

// inspect returns offsets in 64 bits, and where an OffsetFacts of segments.cuh will be on the card.
func (c *call) inspect(offsets operand) (wide operand, facts word) {
	wide, facts = c.converted(intElem, offsets), c.zeros(24)
	c.launch(c.kernel("inspect_offsets"), c.blocksFor(wide.Len), facts, wide.ptr, word(wide.Len))
	return wide, facts
}

// reported waits for the facts on offsets to be in the result page, and reports whether they rise from 0.
func (c *call) reported(offsets operand, start int) (segmentation, bool) {
	falls, facts := c.result() != 0, raw.Slice[int64](c.queue.result.bytes)
	if c.err != nil || falls || offsets.Len == 0 {
		return segmentation{}, false
	}
	return segmentation{offsets, start, int(facts[2]), int(facts[1])}, true
}

// acceptOffsets ends measure. The kernels take offsets from 0, so any that start later are moved there, and inspected again.
func (c *call) acceptOffsets(offsets, wide operand) segmentation {
	s, rises := c.reported(wide, 0)
	if !rises && wide.Len > 0 {
		if start := int(c.read(wide.ptr, 8)); start > 0 {
			moved := c.scratchFor(intElem, wide.Len)
			c.launchGo(wide.Len, 1, &gokernel.Rebase{Dst: view[int64](c, moved), Src: view[int64](c, wide)})
			_, facts := c.inspect(moved)
			c.read(facts, 24)
			s, rises = c.reported(moved, start)
		}
	}
	if rises || c.err != nil {
		return s
	}
	if copied := c.onHost(wide); offsets.IsSigned() {
		c.require(segments.CheckOrder(policy.Seq, c.fn, copied))
	} else {
		c.require(segments.CheckOrder(policy.Seq, c.fn, raw.Slice[uint64](copied)), check.Invalid(c.fn, "the last of offsets is more than an int can count"))
	}
	return s
}

// cover refuses segments that do not end where the first of operands does, and cuts off what each has before them.
func (c *call) cover(s segmentation, operands ...*operand) bool {
	if !c.require(segments.CheckLast(c.fn, s.offsets.Len-1, s.start+s.length, operands[0].Name, operands[0].Len)) {
		return false
	}
	for _, o := range operands {
		if o.onHost {
			o.Bytes = o.Bytes[s.start*o.Size:]
		}
		if o.ptr != 0 {
			o.ptr = o.at(s.start)
		}
		o.Len = min(o.Len, s.length) // values of no size have none
	}
	return true
}

// headsOf returns a flag for each element of the segments, which is true where one starts.
func (c *call) headsOf(s segmentation) operand {
	heads := operand{Array: backend.Array{Elem: flagElem, Len: s.length}, ptr: c.zeros(s.length)}
	c.launch(c.kernel("mark_offsets"), c.blocksFor(s.offsets.Len-1), heads.ptr, s.offsets.ptr, word(s.offsets.Len-1))
	return heads
}

// pick sets each dst[i] to src[index[i]], or if index is zero, to src[first+i*step]. All are on the card.
func (c *call) pick(dst, src, index operand, first, step int) {
	unit := min(alignmentOf(src.Elem, dst.ptr, src.ptr), 8)
	units := src.Size / unit
	c.launch(c.kernel("move_"+cType(backend.Elem{Size: unit})), batchesIn(dst.Len*units),
		dst.ptr, src.ptr, word(dst.Len), word(units), index.ptr, word(index.Size), word(first), word(step))
}

// reverse sets dst, on the card, to the last elements of src, from the end backwards.
func (c *call) reverse(dst, src operand) { c.pick(dst, src, operand{}, src.Len-1, -1) }
