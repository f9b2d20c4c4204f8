package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// complexKernels emits the kernels on complex numbers, whose real and imaginary
// parts alternate in a vector. n counts parts.
func complexKernels(set instructionSet, leadingLanes maskMaker) {
	const matrix = "rows, n int, a *byte, aRow int, "
	for _, k := range []struct {
		name, signature string
		body            func(pairs)
	}{
		{"scaleComplex", "n int, re, im float64, x *byte)", pairs.scale},
		{"dotRowsComplex", matrix + "x, sums *byte)", pairs.dotRows},
		{"addRowsComplex", matrix + "weights, y *byte)", pairs.addRows},
	} {
		kernel(k.name, set, k.signature, func(p precision) { k.body(pairs{p, leadingLanes}) })
	}
}

// swapParts sets dst to src with the two parts of each number exchanged.
func (p precision) swapParts(src, dst reg.VecVirtual) {
	if p.size == single {
		build.VPERMILPS(operand.U8(0b10_11_00_01), src, dst)
	} else {
		build.VPERMILPD(operand.U8(0b01010101), src, dst)
	}
}

// timesI multiplies the complex numbers in v by i.
func (p precision) timesI(v, zero reg.VecVirtual) {
	p.swapParts(v, v)
	p.packed(alternateProduct, zero, zero, v)
}

// pairs is a precision for complex numbers.
type pairs struct {
	precision
	leadingLanes maskMaker
}

// walk calls body on each vector of n parts from the pointers, with a mask on the last.
// chain tells apart the vectors of an unrolled step.
func (p pairs) walk(unroll int, pointers []reg.Register, body func(do emitter, chain, offset int)) {
	n, done := arg("n"), newLabel("done")
	for steps := unroll; steps > 0; steps /= 2 {
		countDown(n, steps*p.lanes(), func() {
			for s := range steps {
				body(p.packed, s, s*p.bytes)
			}
			for _, pointer := range pointers {
				build.ADDQ(imm(steps*p.bytes), pointer)
			}
		})
	}
	build.TESTQ(n, n)
	build.JE(done.ref())
	body(p.masked(p.leadingLanes(p.precision, n)), 0, 0)
	done.here()
}

// eachGroup calls body on groups of four rows of A, and then on single rows.
func eachGroup(body func(height int, first reg.Register, aRow stride)) {
	rows, a, aRow := arg("rows"), arg("a"), newStride(arg("aRow"), 4)
	for _, height := range []int{4, 1} {
		countDown(rows, height, func() {
			body(height, clone(a), aRow)
			build.LEAQ(operand.Mem{Base: a, Index: aRow.one, Scale: uint8(height)}, a)
		})
	}
}

func (p pairs) scale() {
	re, im, x := p.splat("re"), p.splat("im"), arg("x")
	p.walk(2, []reg.Register{x}, func(do emitter, _, offset int) {
		v, product := p.vector(), p.vector()
		do(move, at(x, offset), v)
		p.swapParts(v, product)
		do(multiply, im, product, product)
		do(alternateProduct, re, v, product)
		do(move, product, at(x, offset))
	})
}

// dotRows stores four sums for each row: of re·re, im·im, re·im and im·re, with the part of A first.
func (p pairs) dotRows() {
	out := arg("sums")
	eachGroup(func(height int, a reg.Register, aRow stride) {
		x, chains := arg("x"), 4/height
		sums := make([][2]reg.VecVirtual, height*chains)
		for i := range sums {
			sums[i] = [2]reg.VecVirtual{p.zero(), p.zero()}
		}
		p.walk(chains, []reg.Register{a, x}, func(do emitter, chain, offset int) {
			straight, crossed := p.vector(), p.vector()
			do(move, at(x, offset), straight)
			p.swapParts(straight, crossed)
			for i := range height {
				v := p.vector()
				do(move, aRow.row(a, i).Offset(offset), v)
				do(addProduct, v, straight, sums[i*chains+chain][0])
				do(addProduct, v, crossed, sums[i*chains+chain][1])
			}
		})
		for k := range 2 * height {
			own := sums[k/2*chains:][:chains]
			sum, place := own[0][k%2], at(out, 2*k*p.size)
			for _, other := range own[1:] {
				p.packed(add, other[k%2], sum, sum)
			}
			if p.foldTo(2, add, sum); p.size == single {
				build.VMOVSD(sum.AsX(), place)
			} else {
				build.VMOVUPD(sum.AsX(), place)
			}
		}
		build.ADDQ(imm(4*height*p.size), out)
	})
}

// addRows emits y += Aᵀ*weights.
func (p pairs) addRows() {
	weights, zero := arg("weights"), p.zero()
	eachGroup(func(height int, a reg.Register, aRow stride) {
		y, parts := arg("y"), make([]reg.VecVirtual, 2*height)
		for k := range parts {
			parts[k] = p.vector()
			p.packed(broadcast, at(weights, k*p.size), parts[k])
		}
		build.ADDQ(imm(len(parts)*p.size), weights)
		p.walk(2, []reg.Register{a, y}, func(do emitter, _, offset int) {
			byReal, byImaginary := p.vector(), p.zero()
			do(move, at(y, offset), byReal)
			for i := range height {
				v := p.vector()
				do(move, aRow.row(a, i).Offset(offset), v)
				do(addProduct, v, parts[2*i], byReal)
				do(addProduct, v, parts[2*i+1], byImaginary)
			}
			p.timesI(byImaginary, zero)
			do(add, byImaginary, byReal, byReal)
			do(move, byReal, at(y, offset))
		})
	})
}
