package cuda

import (
	"fmt"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

// An operand is memory on the card or a host slice, so that each algorithm is written once for both.
type operand struct {
	backend.Array
	onHost bool
	staged bool       // bind has uploaded the slice already
	ptr    driver.Ptr // for a slice, of its copy on the card, once it has one
	backup []byte     // if not nil, uploading the slice also copies it here
}

// host returns a slice of the library's own as an operand. For a caller's, see use.
func host[T any](s []T) operand { return operand{Array: backend.Of(s), onHost: true} }

// first returns the first n elements of an operand on the card.
func (o operand) first(n int) operand {
	o.Len = n
	return o
}

// from returns the elements from i on of an operand on the card.
func (o operand) from(i int) operand {
	o.ptr, o.Len = o.at(i), o.Len-i
	return o
}

// isWord reports whether the embedded kernels can move o's elements.
func (o operand) isWord() bool { return o.IsWord() && o.ptr%word(o.Size) == 0 }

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
		c.require(o.NeedNumber(c.fn, o.Name))
	}
	return c.err == nil
}

func (c *call) words(operands ...operand) bool {
	for _, o := range operands {
		if c.require(o.NeedWord(c.fn, o.Name)) && !o.isWord() {
			c.require(backend.Unsupported(c.fn, "%s is not aligned to its elements' size of %d bytes: use a copy", o.Name, o.Size))
		}
	}
	return c.err == nil
}

// The rest are for the functions on vectors. Slices have been checked by the package that passed them.

func (c *call) sameLen(a, b operand) bool {
	return a.Len == b.Len && c.err == nil || c.require(check.Invalid(c.fn, "len(%s) is %d but len(%s) is %d", a.Name, a.Len, b.Name, b.Len))
}

// overlap reports whether two operands share memory on the card.
func overlap(a, b operand) bool {
	return a.ptr != 0 && b.ptr != 0 && a.Len > 0 && b.Len > 0 && a.ptr < b.at(b.Len) && b.ptr < a.at(a.Len)
}

func (c *call) disjoint(out operand, others ...operand) bool {
	for _, o := range others {
		if overlap(out, o) {
			c.require(check.Invalid(c.fn, "%s (%d elements) overlaps %s (%d elements)", out.Name, out.Len, o.Name, o.Len))
		}
	}
	return c.err == nil
}

// elementwise refuses an output that cannot take one result for each element of in.
func (c *call) elementwise(out, in operand) bool {
	return c.sameLen(out, in) && (out.ptr == in.ptr && out.Size == in.Size || c.disjoint(out, in))
}
