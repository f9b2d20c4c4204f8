package cuda

import (
	"fmt"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// An order is one of those in rows.cuh: a comparator's, or if cmp is nil, that of numbers.
type order struct {
	key        backend.Elem
	cmp        *function
	descending bool
	addresses  word // of all the keys that a kernel sees, combined by or
}

// bindOrder is bind for a comparator, which may be nil, of the first of arrays.
func (c *call) bindOrder(cmp *backend.Func, arrays ...backend.Array) order {
	by := order{key: arrays[0].Elem}
	if cmp != nil {
		by.cmp = c.bind([]backend.Func{*cmp}, arrays...)[0]
	}
	return by
}

// of returns the order for kernels that also see these keys, which are on the card.
func (by order) of(keys ...operand) order {
	for _, o := range keys {
		by.addresses |= o.ptr
	}
	return by
}

// An orderedKernel names a struct that ORDERED_KERNEL in rows.cuh can take, and its header.
type orderedKernel struct{ name, header string }

// launchOrdered queues a kernel with the given fields. It needs NVRTC for a comparator, and for keys of 8 or 16 bits.
func (c *call) launchOrdered(k orderedKernel, by order, blocks int, fields ...word) {
	if c.err != nil || blocks == 0 {
		return
	}
	keys := operand{Array: backend.Array{Elem: by.key}}
	if by.cmp == nil && keys.IsNumber() {
		params := []*byte{raw.Pointer[byte](&fields[0]), raw.Pointer[byte](new(keys.flip(by.descending)))}
		if f := c.kernel(k.name + "_" + keys.wrappingType()); c.err == nil {
			c.queued(c.api.LaunchKernel(f, uint32(blocks), 1, 1, kernels.Threads, 1, 1, 0, c.queue.handle, params, nil))
		}
		return
	}
	p := c.newProgram()
	p.include(k.header)
	var argument string
	if by.cmp == nil {
		argument = fmt.Sprintf("sorting::Numbers<%s>{%s}", keys.wordType(), p.value("u32", scalar(uint64(keys.flip(by.descending)))))
	} else {
		argument = fmt.Sprintf("sorting::compared<%s>(%s)", cType(by.key, by.addresses), p.function(by.cmp))
	}
	p.compile("threads", p.value("sorting::"+k.name, raw.Slice[byte](fields))+".run("+argument+");")
	p.launch(blocks, 0, 0)
}

// layoutOf returns the fields of a Layout in rows.cuh, for values that may have no size.
func layoutOf(vals operand, others ...operand) (units, unitBytes word) {
	addresses := vals.ptr
	for _, o := range others {
		addresses |= o.ptr
	}
	unit := min(alignmentOf(vals.Elem, addresses), 8)
	if unit < 4 {
		unit = 1
	}
	return word(vals.Size / unit), word(unit)
}

// gateReport is where a Gate of rows.cuh reports, after the scalar that result returns.
func (c *call) gateReport() word { return c.resultPtr() + 8 }

// shutAt waits, and returns the index below n that the last Gate has reported, or -1.
func (c *call) shutAt(n int) int {
	if c.wait(); c.err != nil {
		return -1
	}
	return indexNoted(raw.Slice[uint64](c.queue.result.bytes)[1], n)
}

// firstNoted waits, and returns the index below n that noteFirst in rows.cuh has kept, or -1.
func (c *call) firstNoted(found word, n int) int { return indexNoted(c.read(found, 8), n) }

func indexNoted(fromEnd uint64, n int) int {
	if fromEnd == 0 {
		return -1
	}
	return n - int(fromEnd)
}
