package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// classify emits the vector form of radix sort's Ranks and Classify. AVX2
// compares only signed lanes, so flip, least and greatest come with their top bits inverted.
func classify(e element) {
	function("classify", e, "func(ids []uint16, keys []%[1]s, cells []uint32, flip, least, greatest, cellShift, lastBucket uint64)")
	ids, keys, cells, index := emit.Base("ids"), emit.Base("keys"), emit.Base("cells"), emit.Zero()
	param := func(name string) reg.VecVirtual {
		v := YMM()
		VBROADCASTSD(emit.Address(Param(name)), v)
		if e.size == 4 {
			VPSHUFD(U8(0), v, v)
		}
		return v
	}
	flip, least, greatest, cellShift, lastBucket := param("flip"), param("least"), param("greatest"), param("cellShift"), param("lastBucket")
	greater, shiftRight := bySize(e, VPCMPGTD, VPCMPGTQ), bySize(e, VPSRLVD, VPSRLVQ)

	emit.Loop("vectors", index, emit.Length("keys"), e.lanes(), func() {
		rank := load(e.at(keys, index))
		if e.class == float {
			rankFloats(e, rank)
		}
		VPXOR(flip, rank, rank)
		above, outside := YMM(), YMM()
		greater(greatest, rank, above)
		greater(rank, least, outside)
		VPOR(above, outside, outside)
		bySize(e, VPSUBD, VPSUBQ)(least, rank, rank)
		VPANDN(rank, outside, rank)

		place, all, cell := YMM(), YMM(), load(splat(e, 0))
		shiftRight(cellShift, rank, place)
		VPCMPEQD(flip, flip, all)
		bySize(e, VPGATHERDD, VPGATHERQQ)(all, Mem{Base: cells, Index: place, Scale: 4}, cell)
		VPAND(splat(e, 63), cell, all)
		shiftRight(all, rank, rank)
		VPSRLD(U8(16), cell, cell)
		VPADDD(cell, rank, rank)
		VPAND(lastBucket, above, above)
		VPBLENDVB(outside, above, rank, rank)

		storeLowWords(e, rank, Mem{Base: ids, Index: index, Scale: 2})
	})
	emit.Finish()
}

// rankFloats is radix's rankFloats.
func rankFloats(e element, x reg.VecVirtual) {
	negative, nan := load(splat(e, 0)), YMM()
	bySize(e, VPCMPGTD, VPCMPGTQ)(x, negative, negative)
	bySize(e, VCMPPS, VCMPPD)(U8(3), x, x, nan)
	VPAND(splat(e, e.signBit()-1), x, x)
	VPXOR(negative, x, x)
	bySize(e, VPSUBD, VPSUBQ)(negative, x, x)
	VPXOR(splat(e, e.signBit()), x, x)
	VPANDN(x, nan, x)
}

// storeLowWords stores the low 16 bits of each lane.
func storeLowWords(e element, v reg.VecVirtual, to Mem) {
	pick := make([]byte, vectorBytes)
	for i := range pick {
		pick[i] = byte((i/2*e.size + i%2) % 16)
	}
	upper := XMM()
	VPSHUFB(emit.Bytes("lowWords"+e.suffix(), pick), v, v)
	VEXTRACTI128(U8(1), v, upper)
	bySize(e, VPUNPCKLQDQ, VPUNPCKLDQ)(upper, v.AsX(), upper)
	bySize(e, VMOVDQU, VMOVQ)(upper, to)
}
