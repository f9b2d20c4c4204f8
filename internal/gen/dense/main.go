// Command dense generates the AVX2 and AVX-512 kernels of solver/internal/dense/micro.
//
// Each kernel is one function with a float32 and a float64 body, chosen by its
// first argument. So pointers are *byte, strides count bytes, and scalars are
// float64.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	for _, set := range []instructionSet{avx2, avx512} {
		leadingLanes := set.maskMaker()
		strip(set, leadingLanes)
		rowKernels(set)
		elementwiseKernels(set)
		complexKernels(set, leadingLanes)
	}
	pack()
	transpose()
	mirrors()
	laneKernels()
	build.Generate()
}

// kernel emits a function whose body is generated once for each precision.
func kernel(name string, set instructionSet, signature string, body func(precision)) {
	build.TEXT(name+set.name, build.NOSPLIT, "func(wide bool, "+signature)
	build.Pragma("noescape")
	wide, isWide := build.GP8(), newLabel("float64")
	build.Load(build.Param("wide"), wide)
	build.TESTB(wide, wide)
	build.JNE(isWide.ref())
	body(precision{set, single})
	leave()
	isWide.here()
	body(precision{set, double})
	leave()
}

func leave() {
	build.VZEROUPPER()
	build.RET()
}

// arg loads an integer or pointer argument.
func arg(name string) reg.Register {
	return build.Load(build.Param(name), build.GP64())
}

// argAddress returns the place of an argument, for use without a register.
func argAddress(name string) operand.Mem {
	resolved, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

// times returns a register with 3 or 5 times r.
func times(r reg.Register, factor uint8) reg.Register {
	product := build.GP64()
	build.LEAQ(operand.Mem{Base: r, Index: r, Scale: factor - 1}, product)
	return product
}

func at(base reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: base, Disp: offset}
}

func imm(n int) operand.Op { return operand.U32(n) }

// A stride addresses up to six rows from one base register.
type stride struct{ one, three, five reg.Register }

func newStride(bytes reg.Register, rows int) stride {
	s := stride{one: bytes}
	if rows > 3 {
		s.three = times(bytes, 3)
	}
	if rows > 5 {
		s.five = times(bytes, 5)
	}
	return s
}

func (s stride) row(base reg.Register, i int) operand.Mem {
	switch i {
	case 0:
		return operand.Mem{Base: base}
	case 3:
		return operand.Mem{Base: base, Index: s.three, Scale: 1}
	case 5:
		return operand.Mem{Base: base, Index: s.five, Scale: 1}
	default:
		return operand.Mem{Base: base, Index: s.one, Scale: uint8(i)}
	}
}

type label string

var labels int

func newLabel(name string) label {
	labels++
	return label(fmt.Sprintf("%s_%d", name, labels))
}

func (l label) here()           { build.Label(string(l)) }
func (l label) ref() operand.Op { return operand.LabelRef(l) }

// countDown repeats body while count is at least step, and takes step off each time.
func countDown(count operand.Op, step int, body func()) {
	loop, done := newLabel("loop"), newLabel("done")
	build.CMPQ(count, imm(step))
	build.JL(done.ref())
	loop.here()
	body()
	build.SUBQ(imm(step), count)
	build.CMPQ(count, imm(step))
	build.JGE(loop.ref())
	done.here()
}
