package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// A wideScanner emits a running sum. For floats a vector is two of the AVX2
// routine's blocks, added in the same order. Integers make one block of it.
type wideScanner struct {
	wide
	levels                   []sklanskyLevel
	lastOfLower, last        reg.VecVirtual // lane pickers
	upper                    reg.OpmaskVirtual
	acc, high, low, previous reg.VecVirtual
}

// In a sklanskyLevel, each of the takers adds the lane that partners picks for it.
type sklanskyLevel struct {
	partners reg.VecVirtual
	takers   reg.OpmaskVirtual
}

func (w wide) scanSum() {
	w.function("scanSum", scanSignature)
	dst, src, end, index, ahead := emit.Base("dst"), emit.Base("src"), emit.Length("src"), emit.Zero(), Load(Param("ahead"), GP64())
	LEAQ(w.at(src, ahead), ahead)
	s := newWideScanner(w)
	storeSuspect := watchOverflow(w.class == float)
	branch("exclusive", "", func(exclusive bool) {
		branch("stream", fmt.Sprint(exclusive), func(stream bool) {
			w.loop(fmt.Sprintf("exclusive_%t_stream_%t", exclusive, stream), index, end, func(st step) {
				out, to := s.scan(st, st.load(w.at(src, index)), exclusive), w.at(dst, index)
				if !stream {
					st.store(out, to)
					return
				}
				PREFETCHT1(w.at(ahead, index))
				VMOVNTDQ(out.AsY(), to) // dst is aligned to a half
				if !st.half {
					VEXTRACTI64X4(U8(1), out, out.AsY())
					VMOVNTDQ(out.AsY(), to.Offset(vectorBytes))
				}
			})
			if stream {
				SFENCE()
			}
		})
	})
	for i, v := range []reg.VecVirtual{s.acc, s.high, s.low} {
		w.storeFirstLane(v, emit.Address(ReturnIndex(i)))
	}
	storeSuspect()
	emit.Finish()
}

func newWideScanner(w wide) wideScanner {
	half, block := w.lanes()/2, w.lanes()
	s := wideScanner{wide: w, acc: w.param("acc"), high: w.param("high"), low: w.param("low"), previous: ZMM()}
	s.last = w.lanePicker("last", func(int) int { return w.lanes() - 1 })
	if w.class == float {
		block, s.upper = half, laneMask(1<<w.lanes()-1<<half)
		s.lastOfLower = w.lanePicker("lastOfLower", func(int) int { return half - 1 })
	}
	for span := 1; span < block; span *= 2 {
		takers := 0
		for lane := range w.lanes() {
			takers |= lane & span / span << lane
		}
		partners := w.lanePicker(fmt.Sprint("partner", span), func(lane int) int { return lane&^span | (span - 1) })
		s.levels = append(s.levels, sklanskyLevel{partners, laneMask(takers)})
	}
	VMOVDQU64(s.acc, s.previous)
	s.addCarry(s.previous)
	return s
}

func (s wideScanner) add(operands ...Op) {
	if s.class == float {
		bySize(s.element, VADDPS, VADDPD)(operands...)
	} else {
		bySize(s.element, VPADDD, VPADDQ)(operands...)
	}
}

func (s wideScanner) addCarry(v reg.VecVirtual) {
	if s.class == float {
		s.add(s.low, v, v)
		s.add(s.high, v, v)
	}
}

func pick(picker, v reg.VecVirtual) reg.VecVirtual {
	out := ZMM()
	VPERMD(v, picker, out)
	return out
}

// scan returns the results for x, which it overwrites.
func (s wideScanner) scan(st step, x reg.VecVirtual, exclusive bool) reg.VecVirtual {
	for _, level := range s.levels {
		s.add(pick(level.partners, x), x, level.takers, x)
	}
	out := ZMM()
	s.add(s.acc, x, out)
	if s.class == float {
		s.add(pick(s.lastOfLower, x), s.acc, s.acc)
		s.add(s.acc, x, s.upper, out)
	}
	if s.class != float || !st.half {
		s.add(pick(s.last, x), s.acc, s.acc)
	}
	s.addCarry(out)
	if !exclusive {
		return out
	}
	shifted := ZMM()
	bySize(s.element, VALIGND, VALIGNQ)(U8(s.lanes()-1), s.previous, out, shifted)
	VMOVDQU64(out, s.previous)
	return shifted
}
