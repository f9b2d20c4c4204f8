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

// solveLanes emits Gaussian elimination with one system in each lane, so that
// every element of A and b is a vector.
func solveLanes() {
	kernel("solveLanesAVX2", "n int, a, b *byte, tolerance float64) int", func(p precision) {
		l := lanes{precision: p, magnitude: p.magnitudeMask(), diagonal: arg("a"), b: arg("b"), rowBytes: arg("n")}
		build.SHLQ(operand.U8(5), l.rowBytes)
		l.width = clone(l.rowBytes)
		countDown(l.width, vectorBytes, func() {
			l.pivot()
			l.eliminate()
			build.LEAQ(operand.Mem{Base: l.diagonal, Index: l.rowBytes, Scale: 1, Disp: vectorBytes}, l.diagonal)
			build.ADDQ(imm(vectorBytes), l.b)
		})
		l.substitute()
	})
}

// lanes is the state at one step of the elimination.
type lanes struct {
	precision
	magnitude   reg.VecVirtual
	diagonal, b reg.Register // the pivot row's elements
	rowBytes    reg.Register
	width       reg.Register // bytes from the diagonal to the end of its row
}

func (l lanes) load(from operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VMOVUPS(from, v)
	return v
}

func (l lanes) abs(v reg.VecVirtual) reg.VecVirtual {
	magnitude := build.YMM()
	build.VANDPS(l.magnitude, v, magnitude)
	return magnitude
}

// afterFirst repeats body for each vector's offset in width but the first.
func (l lanes) afterFirst(body func(offset reg.Register)) {
	offset, loop, done := clone(l.width), newLabel("loop"), newLabel("done")
	build.SUBQ(imm(vectorBytes), offset)
	build.JLE(done.ref())
	loop.here()
	body(offset)
	build.SUBQ(imm(vectorBytes), offset)
	build.JG(loop.ref())
	done.here()
}

func indexed(base, offset reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: offset, Scale: 1}
}

// eachLaterRow gives start the first element of each row below the pivot's. The
// function that start returns gets the other elements, b's too, beside the pivot row's.
func (l lanes) eachLaterRow(start func(head operand.Mem) func(top, own operand.Mem)) {
	row, b := clone(l.diagonal), clone(l.b)
	l.afterFirst(func(reg.Register) {
		build.ADDQ(l.rowBytes, row)
		build.ADDQ(imm(vectorBytes), b)
		combine := start(at(row, 0))
		l.afterFirst(func(offset reg.Register) { combine(indexed(l.diagonal, offset), indexed(row, offset)) })
		combine(at(l.b, 0), at(b, 0))
	})
}

// pivot exchanges the top row with each row that leads with a larger magnitude.
func (l lanes) pivot() {
	l.eachLaterRow(func(head operand.Mem) func(top, own operand.Mem) {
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

func (l lanes) eliminate() {
	l.eachLaterRow(func(head operand.Mem) func(top, own operand.Mem) {
		multiplier := l.load(head)
		l.packed(divide, at(l.diagonal, 0), multiplier, multiplier)
		return func(top, own operand.Mem) {
			v := l.load(own)
			l.packed(subtractProduct, top, multiplier, v)
			build.VMOVUPS(v, own)
		}
	})
}

// substitute solves upwards, and returns a bit for each lane that is sound.
func (l lanes) substitute() {
	largest, smallest, poison := zero(), l.splat("tolerance"), zero()
	l.packed(divide, largest, smallest, smallest) // infinity
	countDown(arg("n"), 1, func() {
		build.SUBQ(l.rowBytes, l.diagonal)
		build.SUBQ(imm(vectorBytes), l.diagonal)
		build.SUBQ(imm(vectorBytes), l.b)
		build.ADDQ(imm(vectorBytes), l.width)
		x, pivot := l.load(at(l.b, 0)), l.load(at(l.diagonal, 0))
		l.afterFirst(func(offset reg.Register) {
			u := l.load(indexed(l.diagonal, offset))
			l.packed(subtractProduct, indexed(l.b, offset), u, x)
			l.packed(maximum, l.abs(u), largest, largest)
		})
		l.packed(divide, pivot, x, x)
		build.VMOVUPS(x, at(l.b, 0))
		l.packed(addProduct, zero(), x, poison)
		pivot = l.abs(pivot)
		l.packed(maximum, pivot, largest, largest)
		l.packed(minimum, pivot, smallest, smallest)
	})
	l.packed(multiply, l.splat("tolerance"), largest, largest)
	l.packed(compare, isGreater, largest, smallest, smallest)
	l.packed(compare, isEqual, poison, poison, poison)
	build.VANDPS(poison, smallest, smallest)
	sound := build.GP64()
	l.packed(signs, smallest, sound.As32())
	build.Store(sound, build.ReturnIndex(0))
}
