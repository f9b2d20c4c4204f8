package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// An instructionSet has a name, which ends those of its kernels, and a size of vector.
type instructionSet struct {
	name  string
	bytes int
}

const ymmBytes, lineBytes = 32, 64

var avx2, avx512 = instructionSet{"AVX2", ymmBytes}, instructionSet{"AVX512", lineBytes}

func (s instructionSet) vector() reg.VecVirtual {
	if s == avx512 {
		return build.ZMM()
	}
	return build.YMM()
}

func (s instructionSet) zero() reg.VecVirtual {
	v := s.vector()
	build.VXORPS(v, v, v)
	return v
}

// The sizes of an element in bytes.
const single, double = 4, 8

// A precision is a size of element in an instruction set.
type precision struct {
	instructionSet
	size int
}

func (p precision) lanes() int { return p.bytes / p.size }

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
	subtract        = instruction{x86.VSUBPS, x86.VSUBPD, x86.VSUBSS, x86.VSUBSD}
	multiply        = instruction{x86.VMULPS, x86.VMULPD, x86.VMULSS, x86.VMULSD}
	divide          = instruction{x86.VDIVPS, x86.VDIVPD, x86.VDIVSS, x86.VDIVSD}
	maximum         = instruction{x86.VMAXPS, x86.VMAXPD, x86.VMAXSS, x86.VMAXSD}
	addProduct      = instruction{x86.VFMADD231PS, x86.VFMADD231PD, x86.VFMADD231SS, x86.VFMADD231SD}
	productError    = instruction{x86.VFMSUB213PS, x86.VFMSUB213PD, x86.VFMSUB213SS, x86.VFMSUB213SD}
	multiplyAdd     = instruction{x86.VFMADD213PS, x86.VFMADD213PD}
	subtractProduct = instruction{x86.VFNMADD231PS, x86.VFNMADD231PD}
	// alternateProduct sets its last operand to a product minus it in even lanes, and plus it in odd ones.
	alternateProduct = instruction{x86.VFMADDSUB231PS, x86.VFMADDSUB231PD}
	squareRoot       = instruction{x86.VSQRTPS, x86.VSQRTPD}
	minimum          = instruction{x86.VMINPS, x86.VMINPD}
	compare          = instruction{x86.VCMPPS, x86.VCMPPD}
	broadcast        = instruction{x86.VBROADCASTSS, x86.VBROADCASTSD}
	moveMasked       = instruction{three(x86.VMASKMOVPS), three(x86.VMASKMOVPD)}
	moveZeroing      = instruction{three(x86.VMOVUPS_Z), three(x86.VMOVUPD_Z)}
	signs            = instruction{two(x86.VMOVMSKPS), two(x86.VMOVMSKPD)}
)

func emit(form formN, ops []operand.Op) {
	inst, err := form(ops...)
	if err != nil {
		panic(err)
	}
	build.Instruction(inst)
}

// packed emits an instruction on whole vectors.
func (p precision) packed(i instruction, ops ...operand.Op) { emit(i[p.size/double], ops) }

// scalar emits an instruction on the first lane of its vector operands.
func (p precision) scalar(i instruction, ops ...operand.Op) {
	for k, op := range ops {
		if v, ok := op.(reg.VecVirtual); ok {
			ops[k] = v.AsX()
		}
	}
	emit(i[2+p.size/double], ops)
}

// An emitter is precision.packed or precision.scalar, or comes from precision.masked.
type emitter func(instruction, ...operand.Op)

// masked is packed, but loads and stores only the lanes in a mask, and loads zeros
// into the others. Only a move may have an operand in memory.
func (p precision) masked(mask reg.Register) emitter {
	return func(i instruction, ops ...operand.Op) {
		load, store := operand.IsMem(ops[0]), operand.IsMem(ops[len(ops)-1])
		switch {
		case !load && !store:
			p.packed(i, ops...)
		case p.instructionSet == avx2:
			p.packed(moveMasked, ops[0], mask, ops[1])
		case load:
			p.packed(moveZeroing, ops[0], mask, ops[1])
		default:
			p.packed(move, ops[0], mask, ops[1])
		}
	}
}

// leadingBits returns an AVX-512 mask of the first n lanes.
func leadingBits(n reg.Register) reg.Register {
	bits, mask := build.GP64(), build.K()
	build.MOVQ(operand.I32(-1), bits)
	build.BZHIQ(n, bits, bits)
	build.KMOVW(bits.As32(), mask)
	return mask
}

// A walk moves on by steps times bytes for as long as that many elements remain.
type walk func(do emitter, steps, bytes int)

// finish walks over the n elements, fewer than a vector's, that end a row. fold
// comes after the last instruction on whole vectors.
func (p precision) finish(n reg.Register, advance walk, fold func()) {
	if p.instructionSet == avx2 {
		fold()
		advance(p.scalar, 1, p.size)
		return
	}
	mask := leadingBits(n)
	build.ADDQ(imm(p.lanes()-1), n)
	advance(p.masked(mask), 1, p.bytes)
	fold()
}

// splat fills a vector with a float64 argument.
func (p precision) splat(name string) reg.VecVirtual {
	v := p.vector()
	build.VMOVSD(argAddress(name), v.AsX())
	if p.size == single {
		build.VCVTSD2SS(v.AsX(), v.AsX(), v.AsX())
	}
	p.packed(broadcast, v.AsX(), v)
	return v
}

// magnitudeMask returns a vector with every bit set but the signs.
func (p precision) magnitudeMask() reg.VecVirtual {
	v := p.zero()
	if p.instructionSet == avx2 {
		build.VPCMPEQD(v, v, v)
	} else {
		build.VPTERNLOGD(operand.U8(0xff), v, v, v)
	}
	if p.size == single {
		build.VPSRLD(operand.U8(1), v, v)
	} else {
		build.VPSRLQ(operand.U8(1), v, v)
	}
	return v
}

// fold combines the lanes of v into its first.
func (p precision) fold(combine instruction, v reg.VecVirtual) { p.foldTo(1, combine, v) }

// foldTo combines the lanes of v into its first one or two.
func (p precision) foldTo(lanes int, combine instruction, v reg.VecVirtual) {
	x, other := v.AsX(), build.XMM()
	if p.instructionSet == avx2 {
		build.VEXTRACTF128(operand.U8(1), v, other)
	} else {
		upper := build.YMM()
		build.VEXTRACTF64X4(operand.U8(1), v, upper)
		p.packed(combine, upper, v.AsY(), v.AsY())
		build.VEXTRACTF32X4(operand.U8(1), v.AsY(), other)
	}
	p.packed(combine, other, x, x)
	if lanes*p.size <= double {
		build.VUNPCKHPD(x, x, other)
		p.packed(combine, other, x, x)
	}
	if lanes*p.size == single {
		build.VMOVSHDUP(x, other)
		p.packed(combine, other, x, x)
	}
}

// result returns the first lane of v as a float64.
func (p precision) result(v reg.VecVirtual) {
	if p.size == single {
		build.VCVTSS2SD(v.AsX(), v.AsX(), v.AsX())
	}
	resolved, err := build.ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	build.VMOVSD(v.AsX(), resolved.Addr)
}
