package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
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
// The loop waits on no memory, so it prefetches as much again from the address warm.
func appendSelected(e element, invert reg.Register, pack func(list reg.VecVirtual, index reg.Register)) {
	dst, flags, table := emit.Base("dst"), newFlagPacker(e, "flags"), selectedDwords(e)
	index, kept, warm := emit.Zero(), emit.Zero(), Load(Param("warm"), GP64())
	emit.Loop("vectors", index, emit.Length("flags"), e.lanes(), func() {
		PREFETCHT1(e.at(warm, index))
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
	emit.Finish()
}

func compress(e element) {
	function("compress", e, "func(dst, src []%[1]s, flags []bool, want bool, warm uintptr) int")
	src, invert := emit.Base("src"), maskUnless(e, "want")
	appendSelected(e, invert, func(list reg.VecVirtual, index reg.Register) {
		VPERMD(e.at(src, index), list, list)
	})
}

func positions() {
	e := elements[1]
	function("positions", e, "func(dst []%[1]s, flags []bool, warm uintptr) int")
	first, step := load(splat(e, 0)), load(splat(e, 8))
	appendSelected(e, nil, func(list reg.VecVirtual, _ reg.Register) {
		VPADDD(first, list, list)
		VPADDD(step, first, first)
	})
}

// markLanes emits a loop that sets a flag for each lane of keys: to whether test
// leaves the lane clear, or set where the bit of invert, if not nil, is 1.
func markLanes(e element, invert reg.Register, test func(v reg.VecVirtual, from Mem)) {
	flags, keys, index := emit.Base("flags"), emit.Base("keys"), emit.Zero()
	table := maskTable("clearBits", e, func(mask int) (bools [8]byte) {
		for i := range bools {
			bools[i] = byte(^mask >> i & 1)
		}
		return bools
	})
	emit.Loop("vectors", index, emit.Length("flags"), e.lanes(), func() {
		v, mask := load(e.at(keys, index)), GP64()
		test(v, e.at(keys, index))
		bySize(e, VMOVMSKPS, VMOVMSKPD)(v, mask.As32())
		if invert != nil {
			XORQ(invert, mask)
		}
		MOVQ(row(table, mask), mask)
		if to := (Mem{Base: flags, Index: index, Scale: 1}); e.lanes() == 8 {
			MOVQ(mask, to)
		} else {
			MOVL(mask.As32(), to)
		}
	})
	emit.Finish()
}

// markChanges emits flags[i] = keys[i+1] != keys[i].
func markChanges(e element) {
	function("markChanges", e, "func(flags []bool, keys []%[1]s)")
	markLanes(e, nil, func(v reg.VecVirtual, from Mem) {
		if next := from.Offset(e.size); e.class == float {
			bySize(e, VCMPPS, VCMPPD)(U8(0), next, v, v)
		} else {
			bySize(e, VPCMPEQD, VPCMPEQQ)(next, v, v)
		}
	})
}

// markRange emits flags[i] = (lo <= keys[i] && keys[i] <= hi) == want. Integers
// of either sign are tested by their distance from lo, which must not exceed hi.
func markRange(e element) {
	function("markRange", e, "func(flags []bool, keys []%[1]s, lo, hi %[1]s, want bool)")
	lo, hi, subtract := e.broadcast("lo"), e.broadcast("hi"), bySize(e, VPSUBD, VPSUBQ)
	if e.class != float {
		VPXOR(splat(e, e.signBit()), lo, lo)
		subtract(lo, hi, hi)
	}
	markLanes(e, maskUnless(e, "want"), func(v reg.VecVirtual, _ Mem) {
		if e.class != float {
			subtract(lo, v, v)
			bySize(e, VPCMPGTD, VPCMPGTQ)(hi, v, v)
			return
		}
		const notGreaterOrEqual, notLessOrEqual = 0x19, 0x16
		below := YMM()
		bySize(e, VCMPPS, VCMPPD)(U8(notGreaterOrEqual), lo, v, below)
		bySize(e, VCMPPS, VCMPPD)(U8(notLessOrEqual), hi, v, v)
		VPOR(below, v, v)
	})
}

// maskUnless returns a bit for each lane if the parameter is false, and otherwise 0.
func maskUnless(e element, param string) reg.Register {
	mask := GP64()
	MOVBQZX(emit.Address(Param(param)), mask)
	DECQ(mask)
	ANDQ(I32(1<<e.lanes()-1), mask)
	return mask
}
