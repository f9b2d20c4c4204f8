// Package scratch lends temporary slices and takes them back for reuse.
package scratch

import (
	"math"
	"math/bits"
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
)

// A block is one allocation. Types without pointers share blocks of words;
// any other type has blocks of its own, which the collector can scan.
type block struct {
	shelf shelf
	words []uint64
	typed any // a []T
}

// A shelf names the blocks that can stand in for each other.
type shelf struct {
	elem  reflect.Type // nil for words
	bytes int
}

// A Loan is a borrowed slice.
type Loan[T any] struct {
	// Data has unspecified contents, unless T has pointers: then it is zero.
	Data []T

	block *block
	owner *Held
}

// Borrow lends n elements from owner, or from the shared store if owner is nil.
func Borrow[T any](owner *Held, n int) Loan[T] {
	size := raw.SizeOf[T]()
	if n <= 0 || size == 0 {
		return Loan[T]{Data: make([]T, n)}
	}
	want := shelf{bytes: roundUp(n * size)}
	if raw.HasPointers[T]() {
		want.elem = reflect.TypeFor[T]()
	}
	var b *block
	if owner != nil {
		b = owner.take(want)
	} else {
		b = takeShared(want)
	}
	if b == nil {
		b = allocate[T](want)
	}
	data, typed := b.typed.([]T)
	if !typed {
		data = raw.Slice[T](b.words)
	}
	return Loan[T]{Data: data[:n:n], block: b, owner: owner}
}

// Return ends the loan. Call it once.
func (l Loan[T]) Return() {
	if l.block == nil {
		return
	}
	if l.block.typed != nil {
		clear(l.Data)
	}
	if l.owner != nil {
		l.owner.put(l.block)
	} else {
		putShared(l.block)
	}
}

func allocate[T any](s shelf) *block {
	if s.elem != nil {
		data := make([]T, s.bytes/raw.SizeOf[T]())
		AdviseHugePages(data)
		return &block{shelf: s, typed: data}
	}
	words := make([]uint64, s.bytes/8)
	AdviseHugePages(words)
	return &block{shelf: s, words: words}
}

// largeBytes is where rounding up to a power of two starts to waste too much.
const largeBytes = 1 << 20

func roundUp(bytes int) int {
	if bytes <= largeBytes {
		return 1 << bits.Len(uint(max(bytes, 64)-1))
	}
	step := 1 << (bits.Len(uint(bytes)) - 7) // at most 1/64 is wasted
	return (bytes + step - 1) &^ (step - 1)
}

// serves reports whether a block from s can be lent for want. A much larger
// block is kept back, or small calls would stop it from ever going idle.
func (s shelf) serves(want shelf) bool {
	return s.elem == want.elem && s.bytes >= want.bytes && s.bytes/2 <= want.bytes
}

// outgrownBy reports whether a new block for want replaces the idle ones from s.
// Small blocks come in powers of two, so those left behind add up to little.
func (s shelf) outgrownBy(want shelf) bool {
	return s.elem == want.elem && largeBytes < s.bytes && s.bytes < want.bytes
}

// bestFit returns the index of the smallest block that serves, or -1. Of equal
// ones it takes the last, so that those which a burst of calls left stay idle.
func bestFit[B any](free []B, want shelf, shelfOf func(B) shelf) int {
	best, bytes := -1, math.MaxInt
	for i, b := range free {
		if s := shelfOf(b); s.serves(want) && s.bytes <= bytes {
			best, bytes = i, s.bytes
		}
	}
	return best
}
