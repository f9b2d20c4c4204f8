package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

const vectorBytes = 32

// A precision is the size of an element in bytes.
type precision int

const (
	single precision = 4
	double precision = 8
)

func (p precision) size() int  { return int(p) }
func (p precision) lanes() int { return vectorBytes / p.size() }

// An instruction has four forms: packed single and double, then scalar single and double.
type instruction [4]func(...operand.Op) (*ir.Instruction, error)

type (
	form2 = func(a, b operand.Op) (*ir.Instruction, error)
	form3 = func(a, b, c operand.Op) (*ir.Instruction, error)
	formN = func(...operand.Op) (*ir.Instruction, error)
)

func two(f form2) formN {
	return func(ops ...operand.Op) (*ir.Instruction, error) { return f(ops[0], ops[1]) }
}

func three(f form3) formN {
	return func(ops ...operand.Op) (*ir.Instruction, error) { return f(ops[0], ops[1], ops[2]) }
}

var (
	move            = instruction{x86.VMOVUPS, x86.VMOVUPD, x86.VMOVSS, x86.VMOVSD}
	add             = instruction{x86.VADDPS, x86.VADDPD, x86.VADDSS, x86.VADDSD}
	multiply        = instruction{x86.VMULPS, x86.VMULPD, x86.VMULSS, x86.VMULSD}
	divide          = instruction{x86.VDIVPS, x86.VDIVPD, x86.VDIVSS, x86.VDIVSD}
	maximum         = instruction{x86.VMAXPS, x86.VMAXPD, x86.VMAXSS, x86.VMAXSD}
	addProduct      = instruction{x86.VFMADD231PS, x86.VFMADD231PD, x86.VFMADD231SS, x86.VFMADD231SD}
	subtractProduct = instruction{x86.VFNMADD231PS, x86.VFNMADD231PD}
	squareRoot      = instruction{x86.VSQRTPS, x86.VSQRTPD}
	minimum         = instruction{x86.VMINPS, x86.VMINPD}
	compare         = instruction{x86.VCMPPS, x86.VCMPPD}
	broadcast       = instruction{x86.VBROADCASTSS, x86.VBROADCASTSD}
	moveMasked      = instruction{three(x86.VMASKMOVPS), three(x86.VMASKMOVPD)}
	signs           = instruction{two(x86.VMOVMSKPS), two(x86.VMOVMSKPD)}
)

func emit(form formN, ops []operand.Op) {
	inst, err := form(ops...)
	if err != nil {
		panic(err)
	}
	build.Instruction(inst)
}

// packed emits an instruction on whole vectors.
func (p precision) packed(i instruction, ops ...operand.Op) { emit(i[p/double], ops) }

// scalar emits an instruction on the first lane of its vector operands.
func (p precision) scalar(i instruction, ops ...operand.Op) {
	for k, op := range ops {
		if v, ok := op.(reg.VecVirtual); ok {
			ops[k] = v.AsX()
		}
	}
	emit(i[2+p/double], ops)
}

// An emitter is precision.packed or precision.scalar.
type emitter func(instruction, ...operand.Op)

func zero() reg.VecVirtual {
	v := build.YMM()
	build.VXORPS(v, v, v)
	return v
}

// splat fills a vector with a float64 argument.
func (p precision) splat(name string) reg.VecVirtual {
	v := build.YMM()
	build.VMOVSD(argAddress(name), v.AsX())
	if p == single {
		build.VCVTSD2SS(v.AsX(), v.AsX(), v.AsX())
	}
	p.packed(broadcast, v.AsX(), v)
	return v
}

// magnitudeMask returns a vector with every bit set but the signs.
func (p precision) magnitudeMask() reg.VecVirtual {
	v := zero()
	build.VPCMPEQD(v, v, v)
	if p == single {
		build.VPSRLD(operand.U8(1), v, v)
	} else {
		build.VPSRLQ(operand.U8(1), v, v)
	}
	return v
}

// fold combines the lanes of v into its first.
func (p precision) fold(combine instruction, v reg.VecVirtual) {
	x, other := v.AsX(), build.XMM()
	build.VEXTRACTF128(operand.U8(1), v, other)
	p.packed(combine, other, x, x)
	build.VUNPCKHPD(x, x, other)
	p.packed(combine, other, x, x)
	if p == single {
		build.VMOVSHDUP(x, other)
		p.packed(combine, other, x, x)
	}
}

// result returns the first lane of v as a float64.
func (p precision) result(v reg.VecVirtual) {
	if p == single {
		build.VCVTSS2SD(v.AsX(), v.AsX(), v.AsX())
	}
	resolved, err := build.ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	build.VMOVSD(v.AsX(), resolved.Addr)
}
