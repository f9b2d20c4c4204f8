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
// of A, b and the probe is a vector. They differ in how they clear a column.
func laneKernels() {
	laneKernel("luLanes", false, true, func(l lanes) { l.pivot(); l.eliminate() })
	laneKernel("choleskyLanes", true, false, lanes.eliminateSymmetric)
	laneKernel("qrLanes", false, false, lanes.rotate)
}

func laneKernel(name string, definite, grows bool, clearColumn func(lanes)) {
	kernel(name, avx2, "m, n int, a, b, probe, next *byte, tolerance float64) int", func(p precision) {
		l := lanes{
			precision: p, diagonal: arg("a"), b: arg("b"), probe: arg("probe"), rowBytes: arg("n"), height: arg("m"),
			magnitude: p.magnitudeMask(), tolerance: p.splat("tolerance"), largest: avx2.zero(), poison: avx2.zero(),
		}
		build.SHLQ(operand.U8(5), l.rowBytes)
		build.SHLQ(operand.U8(5), l.height)
		l.width = clone(l.rowBytes)
		var ceiling, asymmetry reg.VecVirtual
		if grows {
			ceiling = l.growthCeiling()
		}
		if definite {
			asymmetry = l.asymmetry()
		}
		next := arg("next")
		countDown(l.width, ymmBytes, func() {
			countDown(arg("m"), 2, func() { // two vectors to a line
				build.PREFETCHT1(at(next, 0))
				build.ADDQ(imm(lineBytes), next)
			})
			clearColumn(l)
			build.LEAQ(operand.Mem{Base: l.diagonal, Index: l.rowBytes, Scale: 1, Disp: ymmBytes}, l.diagonal)
			build.ADDQ(imm(ymmBytes), l.b)
			build.ADDQ(imm(ymmBytes), l.probe)
			build.SUBQ(imm(ymmBytes), l.height)
		})
		l.substitute(definite, ceiling, asymmetry)
	})
}

// lanes is the state at one step of a solve.
type lanes struct {
	precision
	diagonal, b, probe   reg.Register // the pivot row's elements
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

func zeroOffset() reg.Register {
	offset := build.GP64()
	build.XORQ(offset, offset)
	return offset
}

// onRightSides applies op to b and to the probe, in the pivot's row and the one at an offset from it.
func (l lanes) onRightSides(op rowOperation, offset reg.Register) {
	op(at(l.b, 0), indexed(l.b, offset))
	op(at(l.probe, 0), indexed(l.probe, offset))
}

// eachLaterRow gives start the first element of each row below the pivot's, and
// applies the operation that it returns to the other elements, and to those of b and the probe.
func (l lanes) eachLaterRow(start func(head operand.Mem) rowOperation) {
	row, down := clone(l.diagonal), zeroOffset()
	afterFirst(l.height, func(reg.Register) {
		build.ADDQ(l.rowBytes, row)
		build.ADDQ(imm(ymmBytes), down)
		combine := start(at(row, 0))
		afterFirst(l.width, func(offset reg.Register) { combine(indexed(l.diagonal, offset), indexed(row, offset)) })
		l.onRightSides(combine, down)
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
	top, row, down := clone(l.diagonal), clone(l.diagonal), zeroOffset()
	afterFirst(l.width, func(rest reg.Register) {
		build.ADDQ(imm(ymmBytes), top)
		build.LEAQ(operand.Mem{Base: row, Index: l.rowBytes, Scale: 1, Disp: ymmBytes}, row)
		build.ADDQ(imm(ymmBytes), down)
		multiplier := l.of(l.load(at(top, 0)), divide, at(l.diagonal, 0))
		l.packed(maximum, l.of(multiplier, multiply, at(top, 0)), l.largest, l.largest)
		subtract := l.subtract(multiplier)
		subtract(at(top, 0), at(row, 0))
		afterFirst(rest, func(offset reg.Register) { subtract(indexed(top, offset), indexed(row, offset)) })
		l.onRightSides(subtract, down)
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

// growthCeiling returns 2^growthBits times the largest magnitude in the square A.
func (l lanes) growthCeiling() reg.VecVirtual {
	const growthBits = 5 // as micro.MaxGrowth
	ceiling, row := avx2.zero(), clone(l.diagonal)
	countDown(arg("n"), 1, func() {
		largest := l.abs(l.load(at(row, 0)))
		afterFirst(l.width, func(offset reg.Register) { l.packed(maximum, l.abs(l.load(indexed(row, offset))), largest, largest) })
		l.packed(maximum, largest, ceiling, ceiling)
		build.ADDQ(l.rowBytes, row)
	})
	for range growthBits {
		l.packed(add, ceiling, ceiling, ceiling)
	}
	return ceiling
}

// asymmetry returns how far the lower triangle of A is from zero or from the mirror
// of the upper, whichever is nearer.
func (l lanes) asymmetry() reg.VecVirtual {
	fromZero, fromMirror, diagonal, width := avx2.zero(), avx2.zero(), clone(l.diagonal), clone(l.width)
	countDown(width, ymmBytes, func() {
		upper, lower := clone(diagonal), clone(diagonal)
		afterFirst(width, func(reg.Register) {
			build.ADDQ(imm(ymmBytes), upper)
			build.ADDQ(l.rowBytes, lower)
			v := l.load(at(lower, 0))
			l.packed(add, l.abs(v), fromZero, fromZero)
			l.packed(add, l.abs(l.of(v, subtract, at(upper, 0))), fromMirror, fromMirror)
		})
		build.LEAQ(operand.Mem{Base: diagonal, Index: l.rowBytes, Scale: 1, Disp: ymmBytes}, diagonal)
	})
	return l.of(fromZero, minimum, fromMirror)
}

// substitute solves upwards, and returns a bit for each lane that is sound. Unless
// they are nil, the elements of U must stay under ceiling, and asymmetry must be
// negligible beside the pivots.
func (l lanes) substitute(definite bool, ceiling, asymmetry reg.VecVirtual) {
	smallest, inverse := l.of(l.tolerance, divide, avx2.zero()), avx2.zero()
	countDown(arg("n"), 1, func() {
		build.SUBQ(l.rowBytes, l.diagonal)
		build.SUBQ(imm(ymmBytes), l.diagonal)
		build.SUBQ(imm(ymmBytes), l.b)
		build.SUBQ(imm(ymmBytes), l.probe)
		build.ADDQ(imm(ymmBytes), l.width)
		x, y, pivot := l.load(at(l.b, 0)), l.load(at(l.probe, 0)), l.load(at(l.diagonal, 0))
		afterFirst(l.width, func(offset reg.Register) {
			u := l.load(indexed(l.diagonal, offset))
			l.packed(subtractProduct, indexed(l.b, offset), u, x)
			l.packed(subtractProduct, indexed(l.probe, offset), u, y)
			l.packed(maximum, l.abs(u), l.largest, l.largest)
		})
		l.packed(divide, pivot, x, x)
		build.VMOVUPS(x, at(l.b, 0))
		l.requireFinite(x)
		l.packed(divide, pivot, y, y)
		build.VMOVUPS(y, at(l.probe, 0))
		l.requireFinite(y)
		l.packed(maximum, l.abs(y), inverse, inverse)
		if !definite {
			pivot = l.abs(pivot)
		}
		l.packed(maximum, pivot, l.largest, l.largest)
		l.packed(minimum, pivot, smallest, smallest)
	})
	if asymmetry != nil {
		l.packed(compare, isGreater, asymmetry, l.of(smallest, multiply, l.tolerance), asymmetry)
		build.VANDPS(asymmetry, smallest, smallest)
	}
	one := l.of(l.tolerance, divide, l.tolerance)
	l.packed(minimum, l.of(one, divide, inverse), smallest, smallest)
	l.packed(compare, isGreater, l.of(l.largest, multiply, l.tolerance), smallest, smallest)
	if ceiling != nil {
		l.packed(compare, isGreater, l.largest, ceiling, ceiling)
		build.VANDPS(ceiling, smallest, smallest)
	}
	l.packed(compare, isEqual, l.poison, l.poison, l.poison)
	build.VANDPS(l.poison, smallest, smallest)
	sound := build.GP64()
	l.packed(signs, smallest, sound.As32())
	build.Store(sound, build.ReturnIndex(0))
}
