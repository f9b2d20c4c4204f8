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

// transpose emits the transposed copy of a block whose rows are a multiple of
// the lanes, and whose columns are a multiple of 4.
func transpose() {
	kernel("transpose", avx2, "rows, cols int, dst *byte, dstRow int, src *byte, srcRow int)", func(p precision) {
		dst, src := arg("dst"), arg("src")
		dstRow, srcRow := newStride(arg("dstRow"), 4), newStride(arg("srcRow"), 4)
		half := p.lanes() / 2
		countDown(arg("rows"), p.lanes(), func() {
			to, upper, lower := clone(dst), clone(src), build.GP64()
			build.LEAQ(operand.Mem{Base: src, Index: srcRow.one, Scale: uint8(half)}, lower)
			// pair loads 16 bytes of row i beside those of row half+i.
			pair := func(i, offset int) reg.VecVirtual {
				v := build.YMM()
				build.VMOVUPS(srcRow.row(upper, i).Offset(offset), v.AsX())
				build.VINSERTF128(operand.U8(1), srcRow.row(lower, i).Offset(offset), v, v)
				return v
			}
			countDown(arg("cols"), 4, func() {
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
					build.VMOVUPS(even, dstRow.row(to, 2*i))
					build.VMOVUPS(odd, dstRow.row(to, 2*i+1))
				}
				build.ADDQ(imm(4*p.size), upper)
				build.ADDQ(imm(4*p.size), lower)
				build.LEAQ(operand.Mem{Base: to, Index: dstRow.one, Scale: 4}, to)
			})
			build.LEAQ(operand.Mem{Base: src, Index: srcRow.one, Scale: uint8(p.lanes())}, src)
			build.ADDQ(imm(ymmBytes), dst)
		})
	})
}
