package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// A wide is an element in AVX-512's vectors. Its routines take as many whole
// AVX2 vectors as the others do, and mask the last step if it is half full.
type wide struct{ element }

func (w wide) lanes() int { return 2 * w.element.lanes() }

func (w wide) function(name, signature string) { function(name+"Wide", w.element, signature) }

func (w wide) broadcast(from Mem) reg.VecVirtual {
	v := ZMM()
	bySize(w.element, VBROADCASTSS, VBROADCASTSD)(from, v)
	return v
}

func (w wide) param(name string) reg.VecVirtual { return w.broadcast(emit.Address(Param(name))) }

func laneMask(bits int) reg.OpmaskVirtual {
	r, k := GP32(), K()
	MOVL(U32(bits), r)
	KMOVW(r, k)
	return k
}

// A step is one turn of a wide loop.
type step struct {
	wide
	half bool
}

func (w wide) loop(name string, index, end reg.Register, body func(step)) {
	limit := GP64()
	LEAQ(Mem{Base: end, Disp: -w.lanes() / 2}, limit)
	emit.Loop(name, index, limit, w.lanes(), func() { body(step{w, false}) })
	CMPQ(index, end)
	JGE(LabelRef(name + "_end"))
	body(step{w, true})
	Label(name + "_end")
}

// load leaves zeros in the lanes that a half step lacks.
func (s step) load(from Mem) reg.VecVirtual {
	v := ZMM()
	if s.half {
		VMOVDQU(from, v.AsY())
	} else {
		VMOVDQU64(from, v)
	}
	return v
}

func (s step) store(v reg.VecVirtual, to Mem) {
	if s.half {
		VMOVDQU(v.AsY(), to)
	} else {
		VMOVDQU64(v, to)
	}
}

// used returns the number of lanes in the step.
func (s step) used() int {
	if s.half {
		return s.lanes() / 2
	}
	return s.lanes()
}

// trim clears the bits of the lanes that the step does not use.
func (s step) trim(k reg.OpmaskVirtual) reg.OpmaskVirtual {
	if s.used() < 16 {
		KANDW(laneMask(1<<s.used()-1), k, k)
	}
	return k
}

// moveFlags moves one byte for each lane of the step.
func (s step) moveFlags(from, to Op) {
	switch s.used() {
	case 16:
		VMOVDQU(from, to)
	case 8:
		VMOVQ(from, to)
	default:
		VMOVD(from, to)
	}
}
