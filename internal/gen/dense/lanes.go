package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPS and VCMPPD, which are false for a NaN.
const (
	isEqual   = operand.U8(0x00)
	isGreater = operand.U8(0x1e)
)

// laneKernels emits solvers with one system in each lane, so that every element
// of A and b is a vector. They differ in how they clear a column.
func laneKernels() {
	laneKernel("luLanes", false, func(l lanes) { l.pivot(); l.eliminate() })
	laneKernel("choleskyLanes", true, lanes.eliminateSymmetric)
	laneKernel("qrLanes", false, lanes.rotate)
}

func laneKernel(name string, definite bool, clearColumn func(lanes)) {
	kernel(name, avx2, "m, n int, a, b *byte, tolerance float64) int", func(p precision) {
		l := lanes{
			precision: p, diagonal: arg("a"), b: arg("b"), rowBytes: arg("n"), height: arg("m"),
			magnitude: p.magnitudeMask(), tolerance: p.splat("tolerance"), largest: avx2.zero(), poison: avx2.zero(),
		}
		build.SHLQ(operand.U8(5), l.rowBytes)
		build.SHLQ(operand.U8(5), l.height)
		l.width = clone(l.rowBytes)
		countDown(l.width, ymmBytes, func() {
			clearColumn(l)
			build.LEAQ(operand.Mem{Base: l.diagonal, Index: l.rowBytes, Scale: 1, Disp: ymmBytes}, l.diagonal)
			build.ADDQ(imm(ymmBytes), l.b)
			build.SUBQ(imm(ymmBytes), l.height)
		})
		l.substitute(definite)
	})
}

// lanes is the state at one step of a solve.
type lanes struct {
	precision
	diagonal, b          reg.Register // the pivot row's elements
	rowBytes             reg.Register
	width, height        reg.Register // what remains from the pivot on, times ymmBytes
	magnitude, tolerance reg.VecVirtual
	largest              reg.VecVirtual // of the magnitudes that pivots are measured against
	poison               reg.VecVirtual // NaN where something was not finite
}

func (l lanes) load(from operand.Op) reg.VecVirtual {
	v := build.YMM()
	build.VMOVUPS(from, v)
	return v
}

// of returns x op y in a new register.
func (l lanes) of(x reg.VecVirtual, op instruction, y operand.Op) reg.VecVirtual {
	v := build.YMM()
	l.packed(op, y, x, v)
	return v
}

func (l lanes) abs(v reg.VecVirtual) reg.VecVirtual {
	magnitude := build.YMM()
	build.VANDPS(l.magnitude, v, magnitude)
	return magnitude
}

func (l lanes) requireFinite(v reg.VecVirtual) { l.packed(addProduct, avx2.zero(), v, l.poison) }

// afterFirst repeats body for each vector's offset in extent but the first, from the last.
func afterFirst(extent reg.Register, body func(offset reg.Register)) {
	offset, loop, done := clone(extent), newLabel("loop"), newLabel("done")
	build.SUBQ(imm(ymmBytes), offset)
	build.JLE(done.ref())
	loop.here()
	body(offset)
	build.SUBQ(imm(ymmBytes), offset)
	build.JG(loop.ref())
	done.here()
}

func indexed(base, offset reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: offset, Scale: 1}
}

// A rowOperation acts on an element of the pivot row and the one below it in another.
type rowOperation func(top, own operand.Mem)

// eachLaterRow gives start the first element of each row below the pivot's, and
// applies the operation that it returns to the other elements, b's too.
func (l lanes) eachLaterRow(start func(head operand.Mem) rowOperation) {
	row, b := clone(l.diagonal), clone(l.b)
	afterFirst(l.height, func(reg.Register) {
		build.ADDQ(l.rowBytes, row)
		build.ADDQ(imm(ymmBytes), b)
		combine := start(at(row, 0))
		afterFirst(l.width, func(offset reg.Register) { combine(indexed(l.diagonal, offset), indexed(row, offset)) })
		combine(at(l.b, 0), at(b, 0))
	})
}

// pivot exchanges the top row with each row that leads with a larger magnitude.
func (l lanes) pivot() {
	l.eachLaterRow(func(head operand.Mem) rowOperation {
		larger := build.YMM()
		l.packed(compare, isGreater, l.abs(l.load(at(l.diagonal, 0))), l.abs(l.load(head)), larger)
		exchange := func(top, own operand.Mem) {
			x, y, up := l.load(top), l.load(own), build.YMM()
			build.VBLENDVPS(larger, y, x, up)
			build.VBLENDVPS(larger, x, y, y)
			build.VMOVUPS(up, top)
			build.VMOVUPS(y, own)
		}
		exchange(at(l.diagonal, 0), head)
		return exchange
	})
}

func (l lanes) subtract(multiplier reg.VecVirtual) rowOperation {
	return func(top, own operand.Mem) {
		v := l.load(own)
		l.packed(subtractProduct, top, multiplier, v)
		build.VMOVUPS(v, own)
	}
}

func (l lanes) eliminate() {
	l.eachLaterRow(func(head operand.Mem) rowOperation {
		return l.subtract(l.of(l.load(head), divide, at(l.diagonal, 0)))
	})
}

// eliminateSymmetric works on the upper triangle alone.
func (l lanes) eliminateSymmetric() {
	top, row, b := clone(l.diagonal), clone(l.diagonal), clone(l.b)
	afterFirst(l.width, func(rest reg.Register) {
		build.ADDQ(imm(ymmBytes), top)
		build.LEAQ(operand.Mem{Base: row, Index: l.rowBytes, Scale: 1, Disp: ymmBytes}, row)
		build.ADDQ(imm(ymmBytes), b)
		multiplier := l.of(l.load(at(top, 0)), divide, at(l.diagonal, 0))
		l.packed(maximum, l.of(multiplier, multiply, at(top, 0)), l.largest, l.largest)
		subtract := l.subtract(multiplier)
		subtract(at(top, 0), at(row, 0))
		afterFirst(rest, func(offset reg.Register) { subtract(indexed(top, offset), indexed(row, offset)) })
		subtract(at(l.b, 0), at(b, 0))
	})
}

// rotate clears the column by Givens rotations.
func (l lanes) rotate() {
	l.eachLaterRow(func(head operand.Mem) rowOperation {
		x, y, length := l.load(at(l.diagonal, 0)), l.load(head), build.YMM()
		square := l.of(x, multiply, x)
		l.packed(addProduct, y, y, square)
		l.packed(squareRoot, square, length)
		build.VMOVUPS(length, at(l.diagonal, 0))
		cos, sin := l.of(x, divide, length), l.of(y, divide, length)
		// This overflows just where the square has lost digits to underflow.
		l.requireFinite(l.of(l.of(l.tolerance, divide, square), divide, l.of(l.tolerance, multiply, l.tolerance)))
		return func(top, own operand.Mem) {
			x, y := l.load(top), l.load(own)
			up, down := l.of(cos, multiply, x), l.of(cos, multiply, y)
			l.packed(addProduct, sin, y, up)
			l.packed(subtractProduct, sin, x, down)
			build.VMOVUPS(up, top)
			build.VMOVUPS(down, own)
		}
	})
}

// substitute solves upwards, and returns a bit for each lane that is sound.
func (l lanes) substitute(definite bool) {
	smallest := l.of(l.tolerance, divide, avx2.zero())
	countDown(arg("n"), 1, func() {
		build.SUBQ(l.rowBytes, l.diagonal)
		build.SUBQ(imm(ymmBytes), l.diagonal)
		build.SUBQ(imm(ymmBytes), l.b)
		build.ADDQ(imm(ymmBytes), l.width)
		x, pivot := l.load(at(l.b, 0)), l.load(at(l.diagonal, 0))
		afterFirst(l.width, func(offset reg.Register) {
			u := l.load(indexed(l.diagonal, offset))
			l.packed(subtractProduct, indexed(l.b, offset), u, x)
			l.packed(maximum, l.abs(u), l.largest, l.largest)
		})
		l.packed(divide, pivot, x, x)
		build.VMOVUPS(x, at(l.b, 0))
		l.requireFinite(x)
		if !definite {
			pivot = l.abs(pivot)
		}
		l.packed(maximum, pivot, l.largest, l.largest)
		l.packed(minimum, pivot, smallest, smallest)
	})
	l.packed(compare, isGreater, l.of(l.largest, multiply, l.tolerance), smallest, smallest)
	l.packed(compare, isEqual, l.poison, l.poison, l.poison)
	build.VANDPS(l.poison, smallest, smallest)
	sound := build.GP64()
	l.packed(signs, smallest, sound.As32())
	build.Store(sound, build.ReturnIndex(0))
}
