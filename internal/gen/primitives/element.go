package main

import (
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

const vectorBytes = 32

type class int

const (
	unsigned class = iota
	signed
	float
)

// An element is the type of a vector's lanes.
type element struct {
	name  string
	size  int
	class class
}

var elements = []element{
	{"uint32", 4, unsigned}, {"int32", 4, signed}, {"float32", 4, float},
	{"uint64", 8, unsigned}, {"int64", 8, signed}, {"float64", 8, float},
}

func (e element) suffix() string { return strings.ToUpper(e.name[:1]) + e.name[1:] }

func (e element) lanes() int { return vectorBytes / e.size }

// bySize picks the 32-bit or the 64-bit form of an instruction or value.
func bySize[T any](e element, narrow, wide T) T {
	if e.size == 4 {
		return narrow
	}
	return wide
}

func (e element) signBit() uint64 { return 1 << (8*e.size - 1) }

func (e element) at(base, index reg.Register) Mem {
	return Mem{Base: base, Index: index, Scale: uint8(e.size)}
}

// broadcast returns the scalar parameter of the given name in every lane.
func (e element) broadcast(param string) reg.VecVirtual {
	v := YMM()
	bySize(e, VBROADCASTSS, VBROADCASTSD)(emit.Address(Param(param)), v)
	return v
}

func (e element) storeFirstLane(v reg.VecVirtual, to Mem) {
	bySize(e, VMOVSS, VMOVSD)(v.AsX(), to)
}

// lastOfHalves fills each half of a vector with that half's last lane.
func (e element) lastOfHalves(v reg.VecVirtual) reg.VecVirtual {
	out := YMM()
	VPSHUFD(bySize[U8](e, 0xFF, 0xEE), v, out)
	return out
}

func (e element) broadcastLast(v reg.VecVirtual) reg.VecVirtual {
	out := e.lastOfHalves(v)
	VPERM2I128(U8(0x11), out, out, out)
	return out
}

// multiply sets v to v*x, rounded or wrapped.
func (e element) multiply(x, v reg.VecVirtual) {
	switch {
	case e.class == float:
		bySize(e, VMULPS, VMULPD)(x, v, v)
	case e.size == 4:
		VPMULLD(x, v, v)
	default: // from three products of 32-bit halves
		a, b := YMM(), YMM()
		VPSRLQ(U8(32), x, a)
		VPSRLQ(U8(32), v, b)
		VPMULUDQ(v, a, a)
		VPMULUDQ(x, b, b)
		VPADDQ(a, b, a)
		VPSLLQ(U8(32), a, a)
		VPMULUDQ(x, v, v)
		VPADDQ(a, v, v)
	}
}

// An operator is Sum, Min or Max on one element type.
type operator struct {
	element
	op string
}

func (o operator) isFloatSum() bool { return o.class == float && o.op == "Sum" }

// neutral returns the vector that changes no operand. For a float sum that is -0.
func (o operator) neutral() Mem {
	sign := o.signBit()
	infinity := bySize(o.element, uint64(math.Float32bits(float32(math.Inf(1)))), math.Float64bits(math.Inf(1)))
	bits := map[string][3]uint64{
		"Sum": {unsigned: 0, signed: 0, float: sign},
		"Min": {unsigned: sign | (sign - 1), signed: sign - 1, float: infinity},
		"Max": {unsigned: 0, signed: sign, float: sign | infinity},
	}
	return splat(o.element, bits[o.op][o.class])
}

// apply returns a new register that holds a op b.
func (o operator) apply(a reg.VecVirtual, b Op) reg.VecVirtual {
	out := YMM()
	o.applyTo(a, b, out)
	return out
}

// applyTo sets out, which may be a or b, to a op b.
func (o operator) applyTo(a reg.VecVirtual, b Op, out reg.VecVirtual) {
	e := o.element
	switch {
	case o.isFloatSum():
		bySize(e, VADDPS, VADDPD)(b, a, out)
	case o.op == "Sum":
		bySize(e, VPADDD, VPADDQ)(b, a, out)
	case o.class == float:
		o.floatExtreme(a, inRegister(b), out)
	case o.size == 8:
		o.wideExtreme(a, inRegister(b), out)
	case o.op == "Min":
		[]func(...Op){unsigned: VPMINUD, signed: VPMINSD}[o.class](b, a, out)
	default:
		[]func(...Op){unsigned: VPMAXUD, signed: VPMAXSD}[o.class](b, a, out)
	}
}

// floatExtreme follows Go's min and max. The instructions return their second
// operand for a NaN or two zeros, so they are run both ways round and merged.
func (o operator) floatExtreme(a, b, out reg.VecVirtual) {
	e := o.element
	extreme := bySize(e, VMINPS, VMINPD)
	if o.op == "Max" {
		extreme = bySize(e, VMAXPS, VMAXPD)
	}
	x, y := YMM(), YMM()
	extreme(a, b, x)
	extreme(b, a, y)
	VORPS(x, y, out)
	if o.op == "Max" { // -0 minus -0 is +0, and any other number is less +0
		VXORPS(x, y, x)
		bySize(e, VSUBPS, VSUBPD)(x, out, out)
	}
}

func (o operator) wideExtreme(a, b, out reg.VecVirtual) {
	greater := YMM()
	if o.class == unsigned {
		flipped := YMM()
		VPXOR(splat(o.element, o.signBit()), a, greater)
		VPXOR(splat(o.element, o.signBit()), b, flipped)
		VPCMPGTQ(flipped, greater, greater)
	} else {
		VPCMPGTQ(b, a, greater)
	}
	if o.op == "Min" {
		VBLENDVPD(greater, b, a, out)
	} else {
		VBLENDVPD(greater, a, b, out)
	}
}
