package main

import (
	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// selectedDwords returns the table that lists the 32-bit parts of each mask's lanes.
func selectedDwords(e element) reg.Register {
	return maskTable("selected", e, func(mask int) (list [8]byte) {
		n := 0
		for i := range list {
			if mask>>(i*4/e.size)&1 != 0 {
				list[n] = byte(i)
				n++
			}
		}
		return list
	})
}

// appendSelected emits a routine's loop over flags. For each vector it stores
// what pack makes of the list of selected parts, and advances by their number.
func appendSelected(e element, invert reg.Register, pack func(list reg.VecVirtual, index reg.Register)) {
	dst, flags, table := base("dst"), newFlagPacker(e, "flags"), selectedDwords(e)
	index, kept := zero(), zero()
	loop("vectors", index, length("flags"), e.lanes(), func() {
		mask, list := flags.mask(index), YMM()
		if invert != nil {
			XORQ(invert, mask)
		}
		VPMOVZXBD(row(table, mask), list)
		pack(list, index)
		VMOVDQU(list, e.at(dst, kept))
		POPCNTQ(mask, mask)
		ADDQ(mask, kept)
	})
	Store(kept, ReturnIndex(0))
	finish()
}

func compress(e element) {
	function("compress", e, "func(dst, src []%[1]s, flags []bool, want bool) int")
	src, invert := base("src"), GP64()
	MOVBQZX(address(Param("want")), invert)
	DECQ(invert)
	ANDQ(I32(1<<e.lanes()-1), invert)
	appendSelected(e, invert, func(list reg.VecVirtual, index reg.Register) {
		VPERMD(e.at(src, index), list, list)
	})
}

func positions() {
	e := elements[1]
	function("positions", e, "func(dst []%[1]s, flags []bool) int")
	first, step := load(splat(e, 0)), load(splat(e, 8))
	appendSelected(e, nil, func(list reg.VecVirtual, _ reg.Register) {
		VPADDD(first, list, list)
		VPADDD(step, first, first)
	})
}

// markChanges emits flags[i] = keys[i+1] != keys[i].
func markChanges(e element) {
	function("markChanges", e, "func(flags []bool, keys []%[1]s)")
	flags, keys, index := base("flags"), base("keys"), zero()
	table := maskTable("unequal", e, func(equal int) (bools [8]byte) {
		for i := range bools {
			bools[i] = byte(^equal >> i & 1)
		}
		return bools
	})
	loop("vectors", index, length("flags"), e.lanes(), func() {
		v, next, mask := load(e.at(keys, index)), e.at(keys, index).Offset(e.size), GP64()
		if e.class == float {
			bySize(e, VCMPPS, VCMPPD)(U8(0), next, v, v)
		} else {
			bySize(e, VPCMPEQD, VPCMPEQQ)(next, v, v)
		}
		bySize(e, VMOVMSKPS, VMOVMSKPD)(v, mask.As32())
		MOVQ(row(table, mask), mask)
		if to := (Mem{Base: flags, Index: index, Scale: 1}); e.lanes() == 8 {
			MOVQ(mask, to)
		} else {
			MOVL(mask.As32(), to)
		}
	})
	finish()
}

// streamCopy emits a copy of whole cache lines that bypasses the cache, and the fence that must follow it.
func streamCopy() {
	TEXT("streamLines", attr.NOSPLIT, "func(dst, src []byte)")
	Pragma("noescape")
	dst, src, index := base("dst"), base("src"), zero()
	loop("lines", index, length("src"), 2*vectorBytes, func() {
		for _, offset := range []int{0, vectorBytes} {
			VMOVNTDQ(load(Mem{Base: src, Index: index, Scale: 1, Disp: offset}), Mem{Base: dst, Index: index, Scale: 1, Disp: offset})
		}
	})
	finish()

	TEXT("fence", attr.NOSPLIT, "func()")
	SFENCE()
	RET()
}
