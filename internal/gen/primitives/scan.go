package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

const scanSignature = "func(dst, src []%[1]s, heads []bool, acc, high, low, init %[1]s, exclusive, stream bool, ahead int) (accOut, highOut, lowOut %[1]s, suspect bool)"

// A scanner emits one scan loop. Its registers are kernel's cursor.
type scanner struct {
	operator
	segmented       bool
	dst, src, index reg.Register
	heads           flagPacker
	starts          reg.Register // table of each lane's latest head, or -1

	acc, high, low, init reg.VecVirtual
	previous             reg.VecVirtual // lane 0 is the last inclusive result
}

func scan(o operator, segmented bool) {
	name := "scan"
	if segmented {
		name = "scanSegments"
	}
	function(name+o.op, o.element, scanSignature)
	s := scanner{operator: o, segmented: segmented, dst: emit.Base("dst"), src: emit.Base("src"), index: emit.Zero(), acc: o.broadcast("acc")}
	end, ahead := emit.Length("src"), Load(Param("ahead"), GP64())
	LEAQ(o.at(s.src, ahead), ahead)
	if o.isFloatSum() {
		s.high, s.low = o.broadcast("high"), o.broadcast("low")
	}
	storeSuspect := watchOverflow(o.isFloatSum() && !segmented)
	s.previous = load(s.withCarry(s.acc))
	if segmented {
		s.init, s.heads = o.broadcast("init"), newFlagPacker(o.element, "heads")
		s.starts = maskTable("latestHead", o.element, func(mask int) (starts [8]byte) {
			for i := range starts {
				starts[i] = byte(bits.Len(uint(mask&(2<<s.laneOf(i)-1))) - 1)
			}
			return starts
		})
	}

	branch("exclusive", "", func(exclusive bool) {
		branch("stream", fmt.Sprint(exclusive), func(stream bool) {
			emit.Loop(fmt.Sprintf("exclusive_%t_stream_%t", exclusive, stream), s.index, end, o.lanes(), func() {
				store := VMOVDQU
				if stream {
					store = VMOVNTDQ
					PREFETCHT1(o.at(ahead, s.index))
				}
				store(s.step(exclusive), o.at(s.dst, s.index))
			})
			if stream {
				SFENCE()
			}
		})
	})

	high, low := s.acc, s.acc // unused but for a float sum
	if o.isFloatSum() {
		high, low = s.high, s.low
	}
	for i, v := range []reg.VecVirtual{s.acc, high, low} {
		o.storeFirstLane(v, emit.Address(ReturnIndex(i)))
	}
	storeSuspect()
	emit.Finish()
}

// watchOverflow clears the processor's sticky flag for float overflow, and returns the
// function that makes it the result named suspect. That costs nothing for each element.
func watchOverflow(floats bool) (storeSuspect func()) {
	if !floats {
		return func() { MOVB(U8(0), emit.Address(Return("suspect"))) }
	}
	const overflow = 1 << 3
	status := AllocLocal(8)
	VSTMXCSR(status)
	TESTL(U32(overflow), status)
	JEQ(LabelRef("watching"))
	XORL(U32(overflow), status)
	VLDMXCSR(status)
	Label("watching")
	return func() {
		VSTMXCSR(status)
		TESTL(U32(overflow), status)
		SETNE(emit.Address(Return("suspect")))
	}
}

// branch emits body twice, and picks one by a bool parameter.
func branch(param, unique string, body func(bool)) {
	label := param + unique
	CMPB(emit.Address(Param(param)), U8(0))
	JNE(LabelRef("if_" + label))
	body(false)
	JMP(LabelRef("end_" + label))
	Label("if_" + label)
	body(true)
	Label("end_" + label)
}

func (s scanner) laneOf(dword int) int { return dword * 4 / s.size }

func (s scanner) withCarry(local reg.VecVirtual) reg.VecVirtual {
	if !s.isFloatSum() {
		return local
	}
	return s.apply(s.high, s.apply(s.low, local))
}

// step scans one vector and returns the results. The dependency from vector to
// vector is one operation on acc; the shuffles are all off that path.
func (s scanner) step(exclusive bool) reg.VecVirtual {
	x := load(s.at(s.src, s.index))
	var start, isHead reg.VecVirtual
	var entry Mem
	if s.segmented {
		start, entry = YMM(), row(s.starts, s.heads.mask(s.index))
		VPMOVSXBD(entry, start)
		if exclusive {
			isHead = YMM()
			VPCMPEQD(emit.Dwords(fmt.Sprint("lane", s.lanes()), 8, s.laneOf), start, isHead)
			VBLENDVPS(isHead, s.apply(s.init, x), x, x)
		}
	}
	for span := 1; span < s.lanes(); span *= 2 {
		s.sklanskyLevel(x, start, span)
	}
	out := s.withCarry(s.apply(s.acc, x))
	total := s.broadcastLast(x)
	s.applyTo(s.acc, total, s.acc)
	if s.segmented {
		noHead := YMM()
		VPBROADCASTB(entry.Offset(7), noHead)
		VBLENDVPS(start, out, x, out)
		VBLENDVPS(noHead, s.acc, total, s.acc)
		if s.isFloatSum() {
			neutral := load(s.neutral())
			VBLENDVPS(noHead, s.high, neutral, s.high)
			VBLENDVPS(noHead, s.low, neutral, s.low)
		}
	}
	if exclusive {
		rotate := load(emit.Dwords(fmt.Sprint("rotate", s.lanes()), 8, func(i int) int { return (i + 8 - s.size/4) % 8 }))
		rotated := YMM()
		VPERMD(out, rotate, rotated)
		VPBLENDD(bySize[U8](s.element, 1, 3), s.previous, rotated, out)
		VMOVDQU(rotated, s.previous)
		if s.segmented {
			VBLENDVPS(isHead, s.init, out, out)
		}
	}
	return out
}

// sklanskyLevel joins neighbouring groups of span lanes: each lane of the right
// group takes in the last lane of the left one, unless a head lies between.
func (s scanner) sklanskyLevel(x, start reg.VecVirtual, span int) {
	partner := YMM()
	bytes := span * s.size
	if s.op == "Sum" && s.class != float && !s.segmented {
		// An exact sum may take any grouping, and shifting in zeros saves the blend.
		if bytes < 16 {
			VPSLLDQ(U8(bytes), x, partner)
		} else {
			last := s.lastOfHalves(x)
			VPERM2I128(U8(0x08), last, last, partner)
		}
		s.applyTo(x, partner, x)
		return
	}
	switch bytes {
	case 4:
		VPSHUFD(U8(0xA0), x, partner)
	case 8:
		VPSHUFD(bySize[U8](s.element, 0x55, 0x44), x, partner)
	default:
		last := s.lastOfHalves(x)
		VINSERTI128(U8(1), last.AsX(), last, partner)
	}
	joined := s.apply(partner, x)
	if !s.segmented {
		VPBLENDD(map[int]U8{4: 0xAA, 8: 0xCC, 16: 0xF0}[bytes], joined, x, x)
		return
	}
	cut := YMM()
	VPCMPGTD(emit.Dwords(fmt.Sprintf("partner%d_%d", s.lanes(), span), 8, func(i int) int {
		if lane := s.laneOf(i); lane&span != 0 {
			return lane&^(span-1) - 1
		}
		return -2 // below every start, so the lane keeps its value
	}), start, cut)
	VBLENDVPS(cut, x, joined, x)
}

// scanTotal emits the acc that a float scan would end with, without the scan.
func scanTotal(o operator) {
	function("scanTotal", o.element, "func(src []%[1]s, acc %[1]s) %[1]s")
	src, acc, index := emit.Base("src"), o.broadcast("acc"), emit.Zero()
	emit.Loop("vectors", index, emit.Length("src"), o.lanes(), func() {
		x, partner := load(o.at(src, index)), YMM()
		for bytes := o.size; bytes < 16; bytes *= 2 {
			VPSRLDQ(U8(bytes), x, partner)
			o.applyTo(x, partner, x)
		}
		VEXTRACTI128(U8(1), x, partner.AsX())
		o.applyTo(acc, o.apply(x, partner), acc)
	})
	o.storeFirstLane(acc, emit.Address(ReturnIndex(0)))
	emit.Finish()
}
