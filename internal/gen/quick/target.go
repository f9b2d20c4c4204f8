package main

import (
	"encoding/binary"
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// A target is an instruction set and a size of word, both in bytes.
type target struct{ vectorBytes, size int }

func (t target) avx512() bool { return t.vectorBytes == 64 }
func (t target) lanes() int   { return t.vectorBytes / t.size }

// bySize picks the form for 32-bit or for 64-bit words.
func bySize[T any](t target, narrow, wide T) T {
	if t.size == 4 {
		return narrow
	}
	return wide
}

// bySet picks the form for AVX2 or for AVX-512.
func bySet[T any](t target, avx2, avx512 T) T {
	if t.avx512() {
		return avx512
	}
	return avx2
}

// function starts a routine whose signature names its word as %[1]s.
func (t target) function(name, signature string) {
	word := fmt.Sprint("int", 8*t.size)
	TEXT(fmt.Sprint(name, 8*t.size, bySet(t, "AVX2", "AVX512")), attr.NOSPLIT, fmt.Sprintf(signature, word))
	Pragma("noescape")
}

func (t target) vector() reg.VecVirtual { return bySet(t, YMM, ZMM)() }

func (t target) move(from, to Op) {
	if t.avx512() {
		VMOVDQU64(from, to)
	} else {
		VMOVDQU(from, to)
	}
}

func (t target) xor(a, b, to Op) {
	if t.avx512() {
		VPXORQ(a, b, to)
	} else {
		VPXOR(a, b, to)
	}
}

func (t target) broadcast(param string, to Op) {
	bySize(t, VBROADCASTSS, VBROADCASTSD)(emit.Address(Param(param)), to)
}

// words returns a constant vector.
func (t target) words(name string, value func(lane int) uint64) Mem {
	var data []byte
	for lane := range t.lanes() {
		data = append(data, binary.LittleEndian.AppendUint64(nil, value(lane))[:t.size]...)
	}
	return emit.Bytes(fmt.Sprintf("%s_%dx%d", name, 8*t.size, t.lanes()), data)
}

func (t target) splat(name string, x uint64) Mem { return t.words(name, func(int) uint64 { return x }) }

// invertNegatives inverts the magnitude of each negative float in x, which then orders as an integer.
func (t target) invertNegatives(x, to, spare Op) {
	magnitude := t.splat("magnitude", 1<<(8*t.size-1)-1)
	if t.avx512() {
		const firstAndThirdXorSecond = 0x6c
		bySize(t, VPSRAD, VPSRAQ)(U8(8*t.size-1), x, spare)
		VPTERNLOGQ(U8(firstAndThirdXorSecond), magnitude, x, spare)
		t.move(spare, to)
		return
	}
	VPXOR(spare, spare, spare)
	bySize(t, VPCMPGTD, VPCMPGTQ)(x, spare, spare)
	VPAND(magnitude, spare, spare)
	VPXOR(spare, x, to)
}

func (t target) positiveNaNs() Mem { return t.splat("nans", bySize[uint64](t, 1<<23-1, 1<<52-1)) }

// rankFloats is the first step of quick's rank.
func (t target) rankFloats(x, to, spare Op) {
	t.invertNegatives(x, to, spare)
	bySize(t, VPADDD, VPADDQ)(t.positiveNaNs(), to, to)
}

// unrankFloats undoes rankFloats.
func (t target) unrankFloats(x, spare Op) {
	bySize(t, VPSUBD, VPSUBQ)(t.positiveNaNs(), x, x)
	t.invertNegatives(x, x, spare)
}

// jumpUnlessFloat tests the parameter float.
func jumpUnlessFloat(label string) {
	CMPB(emit.Address(Param("float")), U8(0))
	JEQ(LabelRef(label))
}
