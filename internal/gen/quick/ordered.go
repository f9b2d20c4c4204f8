package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// ordered emits a search for the first vector in which a word ranks above the next.
func ordered(t target) {
	t.function("ordered", "func(words []%[1]s, flip %[1]s, float bool) int")
	words, end, index, flip := emit.Base("words"), emit.Length("words"), emit.Zero(), t.vector()
	SUBQ(I32(t.lanes()), end)
	t.broadcast("flip", flip)
	search := func(name string, float bool) {
		emit.Loop(name, index, end, t.lanes(), func() {
			at := t.at(words, index)
			PREFETCHT0(at.Offset(prefetchBytes))
			falls, _ := t.greater(t.ranks(at, flip, float), t.ranks(at.Offset(t.size), flip, float))
			TESTL(falls.As32(), falls.As32())
			JNE(LabelRef("found"))
		})
	}
	jumpUnlessFloat("integers")
	search("floats", true)
	JMP(LabelRef("found"))
	Label("integers")
	search("words", false)
	Label("found")
	Store(index, ReturnIndex(0))
	emit.Finish()
}

// ranks returns the ranks of a vector of words.
func (t target) ranks(words Op, flip reg.VecVirtual, float bool) reg.VecVirtual {
	out := t.vector()
	if float {
		t.move(words, out)
		t.rankFloats(out, out, t.vector())
		words = out
	}
	t.xor(words, flip, out)
	return out
}

// greater returns a bit for each lane in which a exceeds b, and in AVX-512 the same as a mask. It may overwrite a.
func (t target) greater(a, b reg.VecVirtual) (reg.GPVirtual, reg.OpmaskVirtual) {
	bits, mask, compare := GP64(), K(), bySize(t, VPCMPGTD, VPCMPGTQ)
	if t.avx512() {
		compare(b, a, mask)
		KMOVW(mask, bits.As32())
	} else {
		compare(b, a, a)
		bySize(t, VMOVMSKPS, VMOVMSKPD)(a, bits.As32())
	}
	return bits, mask
}
