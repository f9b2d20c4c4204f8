package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pack emits the copy of a row-major block into tiles two vectors wide. It is
// the same for both precisions.
func pack() {
	build.TEXT("packAVX2", build.NOSPLIT, "func(rows, tiles int, dst *byte, dstTile int, src *byte, srcRow int)")
	build.Pragma("noescape")
	rows, dst, dstTile, src, srcRow := arg("rows"), arg("dst"), arg("dstTile"), arg("src"), arg("srcRow")
	for _, height := range []int{4, 1} {
		s := newStride(srcRow, height)
		countDown(rows, height, func() {
			from, to, ahead := clone(src), clone(dst), build.GP64()
			build.LEAQ(operand.Mem{Base: src, Index: srcRow, Scale: 8}, ahead)
			countDown(arg("tiles"), 1, func() {
				for i := range height {
					build.PREFETCHT0(s.row(ahead, i))
					for v := range 2 {
						x := build.YMM()
						build.VMOVUPS(s.row(from, i).Offset(v*ymmBytes), x)
						build.VMOVUPS(x, at(to, (2*i+v)*ymmBytes))
					}
				}
				build.ADDQ(imm(2*ymmBytes), from)
				build.ADDQ(imm(2*ymmBytes), ahead)
				build.ADDQ(dstTile, to)
			})
			build.LEAQ(operand.Mem{Base: src, Index: srcRow, Scale: uint8(height)}, src)
			build.ADDQ(imm(2*height*ymmBytes), dst)
		})
	}
	leave()
}

// loadTransposed loads a block of as many rows as there are lanes, and four columns.
// It passes each column to use. upper and lower point to the two halves of the block.
func (p precision) loadTransposed(row stride, upper, lower reg.Register, use func(column int, v reg.VecVirtual)) {
	// pair loads 16 bytes of row i of each half.
	pair := func(i, offset int) reg.VecVirtual {
		v := build.YMM()
		build.VMOVUPS(row.row(upper, i).Offset(offset), v.AsX())
		build.VINSERTF128(operand.U8(1), row.row(lower, i).Offset(offset), v, v)
		return v
	}
	var halves [2][2]reg.VecVirtual
	if p.size == double {
		halves = [2][2]reg.VecVirtual{{pair(0, 0), pair(1, 0)}, {pair(0, 16), pair(1, 16)}}
	} else {
		for i := range 2 {
			x, y := pair(2*i, 0), pair(2*i+1, 0)
			halves[0][i], halves[1][i] = build.YMM(), build.YMM()
			build.VUNPCKLPS(y, x, halves[0][i])
			build.VUNPCKHPS(y, x, halves[1][i])
		}
	}
	for i, h := range halves {
		even, odd := build.YMM(), build.YMM()
		build.VUNPCKLPD(h[1], h[0], even)
		build.VUNPCKHPD(h[1], h[0], odd)
		use(2*i, even)
		use(2*i+1, odd)
	}
}

// below returns a register that points 2, 4 or 8 rows below base.
func (s stride) below(base reg.Register, rows int) reg.Register {
	r := build.GP64()
	build.LEAQ(operand.Mem{Base: base, Index: s.one, Scale: uint8(rows)}, r)
	return r
}

// transpose emits the transposed copy of a block whose rows are a multiple of
// the lanes, and whose columns are a multiple of 4.
func transpose() {
	kernel("transpose", avx2, "rows, cols int, dst *byte, dstRow int, src *byte, srcRow int)", func(p precision) {
		dst, src := arg("dst"), arg("src")
		dstRow, srcRow := newStride(arg("dstRow"), 4), newStride(arg("srcRow"), 4)
		countDown(arg("rows"), p.lanes(), func() {
			to, upper, lower := clone(dst), clone(src), srcRow.below(src, p.lanes()/2)
			countDown(arg("cols"), 4, func() {
				p.loadTransposed(srcRow, upper, lower, func(column int, v reg.VecVirtual) { build.VMOVUPS(v, dstRow.row(to, column)) })
				build.ADDQ(imm(4*p.size), upper)
				build.ADDQ(imm(4*p.size), lower)
				build.LEAQ(operand.Mem{Base: to, Index: dstRow.one, Scale: 4}, to)
			})
			build.LEAQ(operand.Mem{Base: src, Index: srcRow.one, Scale: uint8(p.lanes())}, src)
			build.ADDQ(imm(ymmBytes), dst)
		})
	})
}

// mirrors emits the test of whether b has the bits of the transpose of a. The rows of a are
// a multiple of two vectors, so that each line of b is read once, and its columns a multiple of 4.
func mirrors() {
	kernel("mirrors", avx2, "rows, cols int, a, b *byte, stride int) bool", func(p precision) {
		a, b, row, differences := arg("a"), arg("b"), newStride(arg("stride"), 4), p.zero()
		ahead := build.GP64()
		build.IMUL3Q(imm(2*p.lanes()), row.one, ahead)
		countDown(argAddress("rows"), 2*p.lanes(), func() {
			to, quarters := clone(b), []reg.Register{clone(a)}
			for i := range 3 {
				quarters = append(quarters, row.below(quarters[i], p.lanes()/2))
			}
			countDown(arg("cols"), 4, func() {
				for half := range 2 {
					p.loadTransposed(row, quarters[2*half], quarters[2*half+1], func(column int, v reg.VecVirtual) {
						build.VXORPS(row.row(to, column).Offset(half*ymmBytes), v, v)
						build.VORPS(v, differences, differences)
					})
				}
				next := build.GP64()
				for _, quarter := range quarters {
					build.LEAQ(operand.Mem{Base: quarter, Index: ahead, Scale: 1}, next)
					for i := range p.lanes() / 2 {
						build.PREFETCHT1(row.row(next, i))
					}
					build.ADDQ(imm(4*p.size), quarter)
				}
				build.LEAQ(operand.Mem{Base: to, Index: row.one, Scale: 4}, to)
			})
			build.ADDQ(ahead, a)
			build.ADDQ(imm(2*ymmBytes), b)
		})
		same := build.GP8()
		build.VPTEST(differences, differences)
		build.SETEQ(same)
		build.Store(same, build.ReturnIndex(0))
	})
}
