package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

const (
	compressSignature    = "func(dst, src []%[1]s, flags []bool, want bool, warm uintptr) int"
	filterSignature      = "func(dst, src []%[1]s, lo, hi %[1]s, want bool, warm uintptr) int"
	positionsSignature   = "func(dst []%[1]s, flags []bool, warm uintptr) int"
	markChangesSignature = "func(flags []bool, keys []%[1]s)"
	markRangeSignature   = "func(flags []bool, keys []%[1]s, lo, hi %[1]s, want bool)"

	// pageBytes is how far ahead to read: the processor's own prefetcher stops at the end of a page.
	pageBytes = 4096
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

// appendSelected emits a loop over vectors, whose lanes choose selects. For each it
// stores what pack makes of the list of selected parts, and advances by their number.
// The loop waits on no memory, so it prefetches as much again from the address warm.
func appendSelected(e element, end reg.Register, choose func(index reg.Register) reg.GPVirtual, pack func(list reg.VecVirtual, index reg.Register)) {
	dst, table := emit.Base("dst"), selectedDwords(e)
	index, kept, warm := emit.Zero(), emit.Zero(), Load(Param("warm"), GP64())
	emit.Loop("vectors", index, end, e.lanes(), func() {
		PREFETCHT1(e.at(warm, index))
		mask, list := choose(index), YMM()
		VPMOVZXBD(row(table, mask), list)
		pack(list, index)
		VMOVDQU(list, e.at(dst, kept))
		POPCNTQ(mask, mask)
		ADDQ(mask, kept)
	})
	Store(kept, ReturnIndex(0))
	emit.Finish()
}

// appendElements is appendSelected for the elements of src whose bit from choose is not that of invert.
func appendElements(e element, end, invert reg.Register, choose func(from Mem, index reg.Register) reg.GPVirtual) {
	src := emit.Base("src")
	appendSelected(e, end, func(index reg.Register) reg.GPVirtual {
		mask := choose(e.at(src, index), index)
		XORQ(invert, mask)
		return mask
	}, func(list reg.VecVirtual, index reg.Register) { VPERMD(e.at(src, index), list, list) })
}

func compress(e element) {
	function("compress", e, compressSignature)
	flags := newFlagPacker(e, "flags")
	appendElements(e, emit.Length("flags"), maskUnless(e, "want"), func(_ Mem, index reg.Register) reg.GPVirtual { return flags.mask(index) })
}

// filter emits markRange and compress in one.
func filter(e element) {
	function("filter", e, filterSignature)
	test, invert := rangeTest(e), maskUnless(e, "want")
	XORQ(I32(1<<e.lanes()-1), invert)
	appendElements(e, emit.Length("src"), invert, func(from Mem, _ reg.Register) reg.GPVirtual { return testLanes(e, from, test) })
}

func positions(e element) {
	function("positions", e, positionsSignature)
	first, step := load(splat(e, 0)), load(splat(e, 8))
	appendSelected(e, emit.Length("flags"), newFlagPacker(e, "flags").mask, func(list reg.VecVirtual, _ reg.Register) {
		VPADDD(first, list, list)
		VPADDD(step, first, first)
	})
}

// testLanes returns a bit for each lane that test leaves set.
func testLanes(e element, from Mem, test func(v reg.VecVirtual, from Mem)) reg.GPVirtual {
	v, mask := load(from), GP64()
	test(v, from)
	bySize(e, VMOVMSKPS, VMOVMSKPD)(v, mask.As32())
	return mask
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
		PREFETCHT0(e.at(keys, index).Offset(pageBytes))
		mask := testLanes(e, e.at(keys, index), test)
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
	function("markChanges", e, markChangesSignature)
	markLanes(e, nil, func(v reg.VecVirtual, from Mem) {
		if next := from.Offset(e.size); e.class == float {
			bySize(e, VCMPPS, VCMPPD)(U8(0), next, v, v)
		} else {
			bySize(e, VPCMPEQD, VPCMPEQQ)(next, v, v)
		}
	})
}

// markRange emits flags[i] = (lo <= keys[i] && keys[i] <= hi) == want.
func markRange(e element) {
	function("markRange", e, markRangeSignature)
	markLanes(e, maskUnless(e, "want"), rangeTest(e))
}

// rangeTest sets the lanes that are outside [lo, hi]. Integers of either sign
// are tested by their distance from lo, which must not exceed hi.
func rangeTest(e element) func(v reg.VecVirtual, _ Mem) {
	lo, hi, subtract := e.broadcast("lo"), e.broadcast("hi"), bySize(e, VPSUBD, VPSUBQ)
	if e.class != float {
		VPXOR(splat(e, e.signBit()), lo, lo)
		subtract(lo, hi, hi)
	}
	return func(v reg.VecVirtual, _ Mem) {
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
	}
}

// maskUnless returns a bit for each lane if the parameter is false, and otherwise 0.
func maskUnless(e element, param string) reg.Register {
	mask := GP64()
	MOVBQZX(emit.Address(Param(param)), mask)
	DECQ(mask)
	ANDQ(I32(1<<e.lanes()-1), mask)
	return mask
}
