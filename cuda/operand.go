package cuda

import (
	"fmt"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/internal/base/check"
)

// An operand is a vector or a host slice, so that each algorithm is written once for both.
type operand struct {
	offload.Array
	name   string
	onHost bool
	ptr    driver.Ptr // for a slice, of its copy on the card, once it has one
	backup []byte     // if not nil, uploading the slice also copies it here
}

func host(name string, a offload.Array) operand { return operand{Array: a, name: name, onHost: true} }

func (o operand) bytes() int { return o.Len * o.Size }

func (o operand) at(i int) driver.Ptr { return o.ptr + driver.Ptr(i*o.Size) }

// tile returns the number of elements that one block reduces or scans.
func (o operand) tile() int { return kernels.TileBytes / o.Size }

func (o operand) tiles(n int) int { return ceilDiv(n, o.tile()) }

// wordType, wrappingType and exactType name the type for kernels that move
// elements, that add and multiply them, and that compare them.
func (o operand) wordType() string { return fmt.Sprint("u", 8*o.Size) }

func (o operand) wrappingType() string {
	if o.IsFloat() {
		return fmt.Sprint("f", 8*o.Size)
	}
	return o.wordType()
}

func (o operand) exactType() string {
	if o.IsSigned() {
		return fmt.Sprint("i", 8*o.Size)
	}
	return o.wrappingType()
}

// flip is the argument of that name to ordered in base.cuh.
func (o operand) flip(descending bool) (mask word) {
	if o.IsSigned() {
		mask = word(signBit(o.Size))
	}
	if descending {
		mask ^= word(allOnes(o.Size))
	}
	return mask
}

// These checks report whether the call can go on.

func (c *call) numbers(operands ...operand) bool {
	for _, o := range operands {
		c.require(o.NeedNumber(c.fn, o.name))
	}
	return c.err == nil
}

func (c *call) words(o operand) bool { return c.require(o.NeedWord(c.fn, o.name)) }

func (c *call) sameLen(a, b operand) bool {
	return a.Len == b.Len && c.err == nil || c.require(check.Invalid(c.fn, "len(%s) is %d but len(%s) is %d", a.name, a.Len, b.name, b.Len))
}

// overlap reports whether two vectors share memory. Slices have been checked by the package that passed them.
func overlap(a, b operand) bool {
	return !a.onHost && !b.onHost && a.ptr != 0 && a.Len > 0 && b.Len > 0 && a.ptr < b.at(b.Len) && b.ptr < a.at(a.Len)
}

func (c *call) disjoint(out operand, others ...operand) bool {
	for _, o := range others {
		if overlap(out, o) {
			c.require(check.Invalid(c.fn, "%s (%d elements) overlaps %s (%d elements)", out.name, out.Len, o.name, o.Len))
		}
	}
	return c.err == nil
}

// elementwise refuses an output that cannot take one result for each element of in.
func (c *call) elementwise(out, in operand) bool {
	return c.sameLen(out, in) && (out.ptr == in.ptr && out.Size == in.Size || c.disjoint(out, in))
}
