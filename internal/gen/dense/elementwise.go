package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func elementwiseKernels(set instructionSet) {
	kernel("scale", set, "n int, alpha float64, x *byte)", byScalar(multiply))
	kernel("divide", set, "n int, alpha float64, x *byte)", byScalar(divide))
	kernel("shift", set, "n int, alpha float64, x *byte)", byScalar(add))
	kernel("scaleEach", set, "n int, x, y *byte)", byVector(multiply))
	kernel("divideEach", set, "n int, x, y *byte)", byVector(divide))
	kernel("poleSums", set, "n int, alpha float64, x, y, sums *byte)", poleSums)
	kernel("addPrecisely", set, "n int, alpha float64, sums, errs, x *byte)", addPrecisely)
	kernel("swap", set, "n int, x, y, next *byte)", swap)
	kernel("maxAbs", set, "n int, x *byte) float64", maxAbs)
	kernel("addAbs", set, "n int, x, y *byte) float64", addAbs)
}

const elementwiseUnroll = 4

// eachElement walks n elements from each pointer, and calls fold as finish does.
// chain tells apart the vectors of an unrolled step.
func eachElement(p precision, pointers []reg.Register, fold func(), body func(do emitter, chain int, elements []operand.Mem)) {
	n := arg("n")
	advance := func(do emitter, steps, bytes int) {
		countDown(n, steps*bytes/p.size, func() {
			for s := range steps {
				var elements []operand.Mem
				for _, pointer := range pointers {
					elements = append(elements, at(pointer, s*bytes))
				}
				body(do, s, elements)
			}
			for _, pointer := range pointers {
				build.ADDQ(imm(steps*bytes), pointer)
			}
		})
	}
	advance(p.packed, elementwiseUnroll, p.bytes)
	advance(p.packed, 1, p.bytes)
	p.finish(n, advance, fold)
}

func byScalar(op instruction) func(precision) {
	return func(p precision) {
		alpha := p.splat("alpha")
		eachElement(p, []reg.Register{arg("x")}, func() {}, func(do emitter, _ int, x []operand.Mem) {
			v := p.vector()
			do(move, x[0], v)
			do(op, alpha, v, v)
			do(move, v, x[0])
		})
	}
}

func byVector(op instruction) func(precision) {
	return func(p precision) {
		eachElement(p, []reg.Register{arg("x"), arg("y")}, func() {}, func(do emitter, _ int, xy []operand.Mem) {
			u, v := p.loadPair(do, xy)
			do(op, v, u, u)
			do(move, u, xy[0])
		})
	}
}

func (p precision) loadPair(do emitter, xy []operand.Mem) (u, v reg.VecVirtual) {
	u, v = p.vector(), p.vector()
	do(move, xy[0], u)
	do(move, xy[1], v)
	return u, v
}

// poleSums stores the sums of x²/(y - alpha) and of x²/(y - alpha)². Division is
// slow enough that one chain of additions keeps up with it.
func poleSums(p precision) {
	alpha, sums := p.splat("alpha"), []reg.VecVirtual{p.zero(), p.zero()}
	fold := func() {
		p.fold(add, sums[0])
		p.fold(add, sums[1])
	}
	eachElement(p, []reg.Register{arg("x"), arg("y")}, fold, func(do emitter, _ int, xy []operand.Mem) {
		u, v := p.loadPair(do, xy)
		do(subtract, alpha, v, v)
		do(divide, v, u, v)
		do(addProduct, u, v, sums[0])
		do(addProduct, v, v, sums[1])
	})
	out := arg("sums")
	for i, sum := range sums {
		p.scalar(move, sum, at(out, i*p.size))
	}
}

// addPrecisely adds alpha*x to sums, and the rounding errors of that to errs.
func addPrecisely(p precision) {
	alpha := p.splat("alpha")
	eachElement(p, []reg.Register{arg("sums"), arg("x"), arg("errs")}, func() {}, func(do emitter, _ int, at []operand.Mem) {
		old, lost := p.loadPair(do, at)
		product, sum, taken, v := p.vector(), p.vector(), p.vector(), p.vector()
		do(multiply, alpha, lost, product)
		do(productError, product, alpha, lost)
		do(add, product, old, sum)
		do(move, sum, at[0])
		do(subtract, old, sum, taken)
		do(subtract, taken, sum, v)
		do(subtract, v, old, old)
		do(subtract, taken, product, product)
		do(add, product, old, old)
		do(add, old, lost, lost)
		do(move, at[2], v)
		do(add, lost, v, v)
		do(move, v, at[2])
	})
}

func swap(p precision) {
	eachElement(p, []reg.Register{arg("x"), arg("y"), arg("next")}, func() {}, func(do emitter, _ int, xy []operand.Mem) {
		build.PREFETCHT0(xy[2])
		u, v := p.loadPair(do, xy)
		do(move, v, xy[0])
		do(move, u, xy[1])
	})
}

func maxAbs(p precision) {
	foldMagnitudes(p, maximum, []reg.Register{arg("x")}, func(emitter, reg.VecVirtual, []operand.Mem) {})
}

func addAbs(p precision) {
	foldMagnitudes(p, add, []reg.Register{arg("x"), arg("y")}, func(do emitter, magnitude reg.VecVirtual, xy []operand.Mem) {
		sum := p.vector()
		do(move, xy[1], sum)
		do(add, sum, magnitude, magnitude)
		do(move, magnitude, xy[1])
	})
}

// foldMagnitudes returns the combined magnitudes of the first operand, and shows each to visit.
func foldMagnitudes(p precision, combine instruction, pointers []reg.Register, visit func(emitter, reg.VecVirtual, []operand.Mem)) {
	mask := p.magnitudeMask()
	var totals [elementwiseUnroll]reg.VecVirtual
	for i := range totals {
		totals[i] = p.zero()
	}
	fold := func() {
		for _, other := range totals[1:] {
			p.packed(combine, other, totals[0], totals[0])
		}
		p.fold(combine, totals[0])
	}
	eachElement(p, pointers, fold, func(do emitter, chain int, elements []operand.Mem) {
		v := p.vector()
		do(move, elements[0], v)
		build.VANDPS(mask, v, v)
		do(combine, totals[chain], v, totals[chain]) // in this order, a maximum skips NaN
		visit(do, v, elements)
	})
	p.result(totals[0])
}
