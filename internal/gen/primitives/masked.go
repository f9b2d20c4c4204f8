package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// maskedRoutines emits the routines of package masks.
func maskedRoutines() {
	for _, e := range elements {
		for _, name := range []string{"Sum", "Min", "Max"} {
			if name != "Sum" || e.class != signed {
				foldMasked(operator{e, name})
			}
		}
	}
	widen(element{"uint8", 1, unsigned}, VPMOVZXBD)
	widen(element{"uint16", 2, unsigned}, VPMOVZXWD)
	widen(element{"uint32", 4, unsigned}, VMOVUPS)
}

// widen emits masks.Widen for eight ids to each byte of the bitmap. It returns the greatest that has a one.
func widen(e element, extend func(...Op)) {
	function("widen", e, "func(dst []int32, ids []%[1]s, aligned []byte, spare, pitch int32) uint32")
	o := operator{elements[0], "Max"}
	dst, ids, aligned, index := emit.Base("dst"), emit.Base("ids"), emit.Base("aligned"), emit.Zero()
	spare, greatest, bits := o.broadcast("spare"), load(o.neutral()), load(emit.Dwords("laneBits", 8, func(lane int) int { return 1 << lane }))
	starts := o.broadcast("pitch")
	VPMULLD(emit.Dwords("lanesOf4", 8, func(lane int) int { return lane % 4 }), starts, starts)
	emit.Loop("vectors", index, emit.Length("aligned"), 1, func() {
		v, keep, rest := YMM(), YMM(), YMM()
		PREFETCHT0(Mem{Base: ids, Disp: 512 * e.size})
		VPBROADCASTB(Mem{Base: aligned, Index: index, Scale: 1}, keep)
		VPAND(bits, keep, keep)
		VPCMPEQD(bits, keep, keep)
		extend(Mem{Base: ids}, v)
		VPAND(keep, v, v)
		o.applyTo(greatest, v, greatest)
		VPANDN(spare, keep, rest)
		VPOR(rest, v, v)
		VPADDD(starts, v, v)
		VMOVDQU(v, Mem{Base: dst})
		ADDQ(I8(8*e.size), ids)
		ADDQ(I8(vectorBytes), dst)
	})
	foldLanes(o, greatest)
	o.storeFirstLane(greatest, emit.Address(ReturnIndex(0)))
	emit.Finish()
}

// foldMasked is fold with the neutral element wherever the bitmap has a zero, for a length that the streams share exactly.
func foldMasked(o operator) {
	function("fold"+o.op, o.element, "func(src []%[1]s, aligned []byte) %[1]s")
	quarter, neutral, step := emit.Length("src"), load(o.neutral()), accumulators*o.lanes()
	SHRQ(U8(5), quarter) // in bytes of the bitmap
	values, bits := []reg.Register{emit.Base("src")}, []reg.Register{emit.Base("aligned")}
	span := GP64()
	IMUL3Q(I8(8*o.size), quarter, span)
	for k := range streams - 1 {
		nextValues, nextBits := emit.CopyOf(values[k]), emit.CopyOf(bits[k])
		ADDQ(span, nextValues)
		ADDQ(quarter, nextBits)
		values, bits = append(values, nextValues), append(bits, nextBits)
	}
	var sums []reg.VecVirtual
	for range accumulators {
		sums = append(sums, load(neutral))
	}
	index := emit.Zero()
	emit.Loop("streams", index, quarter, step/8, func() {
		var words []reg.VecVirtual
		for k := range streams {
			words = append(words, YMM())
			bySize(o.element, VPBROADCASTD, VPBROADCASTW)(Mem{Base: bits[k], Index: index, Scale: 1}, words[k])
		}
		for i, sum := range sums {
			toSign := emit.Dwords(fmt.Sprint("toSign", o.size, "_", i), 8, func(part int) int { return 31 - i*o.lanes() - part*4/o.size })
			vector := func(k int) reg.VecVirtual {
				v, from := YMM(), Mem{Base: values[k], Disp: i * vectorBytes}
				if i%2 == 0 {
					PREFETCHT0(from.Offset(pageBytes / 4))
				}
				VPSLLVD(toSign, words[k], v)
				VBLENDVPS(v, from, neutral, v)
				return v
			}
			pair := func(k int) reg.VecVirtual { return o.apply(vector(k), vector(k+1)) }
			o.applyTo(sum, o.apply(pair(0), pair(2)), sum)
		}
		for _, cursor := range values {
			ADDQ(I32(accumulators*vectorBytes), cursor)
		}
	})
	acc := o.apply(o.apply(sums[0], sums[1]), o.apply(sums[2], sums[3]))
	foldLanes(o, acc)
	o.storeFirstLane(acc, emit.Address(ReturnIndex(0)))
	emit.Finish()
}
