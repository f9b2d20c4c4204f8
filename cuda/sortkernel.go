package cuda

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/godpp/godpp/internal/backend"
)

// This file has what the algorithms of package sort share on the card. It mirrors rows.cuh.

// A sortKernel is a program whose body may use rows.cuh.
type sortKernel struct {
	*program
	body strings.Builder
}

func (c *call) newSortKernel() *sortKernel { return &sortKernel{program: c.newProgram()} }

// add appends a statement to the body.
func (k *sortKernel) add(format string, args ...any) { fmt.Fprintf(&k.body, format+"\n", args...) }

// let gives the body a constant.
func (k *sortKernel) let(name, value string) { k.add("const auto %s = %s;", name, value) }

// build compiles the body, which ends with the given statement.
func (k *sortKernel) build(format string, args ...any) *sortKernel {
	k.add(format, args...)
	k.include("rows.cuh")
	k.compile("threads", k.body.String())
	return k
}

// each builds a body that runs a statement for each i in the range of its launch.
func (k *sortKernel) each(format string, args ...any) *sortKernel {
	return k.build("forEach(lo, hi, [&](i64 i) { "+format+" });", args...)
}

// over launches a kernel from each on [0, n).
func (k *sortKernel) over(n int) { k.launch(batchesIn(n), 0, n) }

// records passes o as a pointer to its recordType.
func (k *sortKernel) records(o operand) string { return k.pointer(recordType(o), o.ptr) }

// unsigned passes o as a pointer to unsigned integers.
func (k *sortKernel) unsigned(o operand) string { return k.pointer(o.wordType(), o.ptr) }

// recordType names the C++ type that suits the elements of o.
func recordType(o operand) string { return cType(o.Elem, o.ptr) }

// realType returns the C++ for an integer or a float of any size.
func realType(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return fmt.Sprint("go::i", 8*t.Size())
	case zero.CanFloat():
		return fmt.Sprint("go::f", 8*t.Size())
	default:
		return fmt.Sprint("go::u", 8*t.Size())
	}
}

// usePlain is use for elements of any type that a card can hold.
func (c *call) usePlain(a backend.Array) operand {
	c.require(a.NeedPlain(c.fn, a.Name))
	return c.use(a)
}

// useRows returns the zero operand for values of no size.
func (c *call) useRows(r backend.Pairs) (keys, vals operand) {
	if keys = c.usePlain(r.Keys); r.Vals.Size > 0 {
		vals = c.usePlain(r.Vals)
	}
	return keys, vals
}

// findFirst returns the least i below n for which a condition is true, or -1. It waits.
func (k *sortKernel) findFirst(n int, condition string) int {
	found := k.c.zeros(8)
	k.build("sorting::findFirst(%s, hi, [&](i64 i) { return %s; });", k.pointer("u64", found), condition)
	k.launch(k.c.blocksFor(ceilDiv(n, 4)), 0, n)
	return k.c.firstNoted(found, n)
}

// withScratch runs f, and lets the rest of the call use again the scratch memory that f has borrowed.
func (c *call) withScratch(f func()) {
	mark := len(c.scratch)
	f()
	for _, b := range c.scratch[mark:] {
		c.memory.put(b, c.queue)
	}
	c.scratch = c.scratch[:mark]
}

// commit ends a sort, unless it has failed or is cancelled so far. write leaves the result in the keys
// and values on the card, or else fails with nothing written. Stopping after that would lose elements or break pairs.
func (c *call) commit(keys, vals operand, write func()) {
	if c.wait(); !c.require(c.ctx.Err()) {
		return
	}
	c.ctx = context.Background()
	defer prepareBackups(&keys, &vals)()
	copy(keys.backup, keys.Bytes)
	copy(vals.backup, vals.Bytes)
	write()
	c.output(&keys, &vals)
	if c.inPieces(keys.Len, nil); c.err != nil {
		copy(keys.Bytes, keys.backup)
		copy(vals.Bytes, vals.backup)
	}
}

// gathered returns a copy of o, which is on the card or has no size, with element order[i] at place i.
func (c *call) gathered(o, order operand) operand {
	if o.Size == 0 {
		return o
	}
	dst := c.scratchFor(o.Elem, o.Len)
	c.pick(dst, o, order, 0, 0)
	return dst
}

// commitCopies is commit for a result in scratch memory.
func (c *call) commitCopies(keys, vals, sortedKeys, sortedVals operand) {
	c.commit(keys, vals, func() {
		c.copy(keys.ptr, sortedKeys.ptr, keys.bytes())
		c.copy(vals.ptr, sortedVals.ptr, vals.bytes())
	})
}

// reorder ends a sort by moving row order[i] to place i.
func (c *call) reorder(keys, vals, order operand) {
	c.commitCopies(keys, vals, c.gathered(keys, order), c.gathered(vals, order))
}
