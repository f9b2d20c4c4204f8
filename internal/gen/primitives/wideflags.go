package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// A laneTest returns the mask of the lanes that pass, of those in v, which came from memory.
type laneTest func(s step, v reg.VecVirtual, from Mem) reg.OpmaskVirtual

// appendSelected emits a loop that packs the chosen lanes of each step into dst,
// and writes nothing past them. It prefetches as much again from the address warm.
func (w wide) appendSelected(end reg.Register, choose func(s step, index reg.Register) (reg.VecVirtual, reg.OpmaskVirtual)) {
	dst, index, kept, warm, ones := emit.Base("dst"), emit.Zero(), emit.Zero(), Load(Param("warm"), GP64()), GP64()
	MOVQ(I32(-1), ones)
	w.loop("vectors", index, end, func(s step) {
		PREFETCHT1(w.at(warm, index))
		v, chosen := choose(s, index)
		count, front, filled := GP64(), GP64(), K()
		bySize(w.element, VPCOMPRESSD, VPCOMPRESSQ)(v, chosen, v) // to memory would be slow on Zen 4
		KMOVW(chosen, count.As32())
		POPCNTQ(count, count)
		BZHIQ(count, ones, front)
		KMOVW(front.As32(), filled)
		bySize(w.element, VMOVDQU32, VMOVDQU64)(v, filled, w.at(dst, kept))
		ADDQ(count, kept)
	})
	Store(kept, ReturnIndex(0))
	emit.Finish()
}

// flagsEqual returns the mask of the step's flags that equal want's bytes.
func (s step) flagsEqual(flags, index reg.Register, want reg.VecVirtual) reg.OpmaskVirtual {
	v, k := XMM(), K()
	s.moveFlags(Mem{Base: flags, Index: index, Scale: 1}, v)
	VPCMPEQB(want, v, k)
	return s.trim(k)
}

func trueBytes() reg.VecVirtual {
	v := XMM()
	VMOVDQU(emit.Dwords("trueBytes", 4, func(int) int { return 0x01010101 }), v)
	return v
}

func (w wide) compress() {
	w.function("compress", compressSignature)
	src, flags, want := emit.Base("src"), emit.Base("flags"), XMM()
	VPBROADCASTB(emit.Address(Param("want")), want)
	w.appendSelected(emit.Length("flags"), func(s step, index reg.Register) (reg.VecVirtual, reg.OpmaskVirtual) {
		return s.load(w.at(src, index)), s.flagsEqual(flags, index, want)
	})
}

func (w wide) positions() {
	w.function("positions", positionsSignature)
	flags, want, places, stride := emit.Base("flags"), trueBytes(), ZMM(), w.broadcast(splat(w.element, 16))
	VMOVDQU64(emit.Dwords("places", 16, func(i int) int { return i }), places)
	w.appendSelected(emit.Length("flags"), func(s step, index reg.Register) (reg.VecVirtual, reg.OpmaskVirtual) {
		v := ZMM()
		VMOVDQU64(places, v)
		VPADDD(stride, places, places)
		return v, s.flagsEqual(flags, index, want)
	})
}

func (w wide) filter() {
	w.function("filter", filterSignature)
	src, test := emit.Base("src"), w.rangeTest()
	w.appendSelected(emit.Length("src"), func(s step, index reg.Register) (reg.VecVirtual, reg.OpmaskVirtual) {
		v := s.load(w.at(src, index))
		return v, s.trim(test(s, v, w.at(src, index)))
	})
}

// rangeTest is the AVX2 rangeTest, with the parameter want applied.
func (w wide) rangeTest() laneTest {
	lo, hi, invert, bits := w.param("lo"), w.param("hi"), K(), GP64()
	MOVBQZX(emit.Address(Param("want")), bits)
	DECQ(bits)
	KMOVW(bits.As32(), invert)
	subtract := bySize(w.element, VPSUBD, VPSUBQ)
	if w.class != float {
		subtract(lo, hi, hi)
	}
	return func(_ step, v reg.VecVirtual, _ Mem) reg.OpmaskVirtual {
		const unsignedLessOrEqual, greaterOrEqual, lessOrEqual = 2, 0x1d, 0x12
		k := K()
		if compare := bySize(w.element, VCMPPS, VCMPPD); w.class == float {
			compare(U8(greaterOrEqual), lo, v, k)
			compare(U8(lessOrEqual), hi, v, k, k)
		} else {
			distance := ZMM()
			subtract(lo, v, distance)
			bySize(w.element, VPCMPUD, VPCMPUQ)(U8(unsignedLessOrEqual), hi, distance, k)
		}
		KXORW(invert, k, k)
		return k
	}
}

// mark emits a loop that sets a flag for each lane of keys.
func (w wide) mark(test laneTest) {
	flags, keys, index, ones := emit.Base("flags"), emit.Base("keys"), emit.Zero(), trueBytes()
	w.loop("vectors", index, emit.Length("flags"), func(s step) {
		PREFETCHT0(w.at(keys, index).Offset(pageBytes))
		bools := XMM()
		VMOVDQU8_Z(ones, test(s, s.load(w.at(keys, index)), w.at(keys, index)), bools)
		s.moveFlags(bools, Mem{Base: flags, Index: index, Scale: 1})
	})
	emit.Finish()
}

func (w wide) markRange() {
	w.function("markRange", markRangeSignature)
	w.mark(w.rangeTest())
}

func (w wide) markChanges() {
	w.function("markChanges", markChangesSignature)
	w.mark(func(s step, v reg.VecVirtual, from Mem) reg.OpmaskVirtual {
		const notEqual = 4
		k, compare := K(), bySize(w.element, VPCMPD, VPCMPQ)
		if w.class == float {
			compare = bySize(w.element, VCMPPS, VCMPPD)
		}
		compare(U8(notEqual), s.load(from.Offset(w.size)), v, k)
		return k
	})
}

// lanePicker returns the control of a VPERMD that gives each lane the one that from names.
func (w wide) lanePicker(name string, from func(lane int) int) reg.VecVirtual {
	v, parts := ZMM(), w.size/4
	VMOVDQU64(emit.Dwords(fmt.Sprint(name, "Of", w.lanes()), 16, func(i int) int { return from(i/parts)*parts + i%parts }), v)
	return v
}
