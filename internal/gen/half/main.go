// Command half generates the F16C conversions of device/half.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

const (
	lanes        = 8
	unroll       = 2
	roundToEven  = 0
	halfBytes    = 2
	float32Bytes = 4
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	convert("narrowF16C", "func(dst []uint16, src []float32)", halfBytes, float32Bytes, func(dst, src operand.Mem) {
		wide := build.YMM()
		build.VMOVUPS(src, wide)
		build.VCVTPS2PH(operand.U8(roundToEven), wide, dst)
	})
	convert("widenF16C", "func(dst []float32, src []uint16)", float32Bytes, halfBytes, func(dst, src operand.Mem) {
		wide := build.YMM()
		build.VCVTPH2PS(src, wide)
		build.VMOVUPS(wide, dst)
	})
	build.Generate()
}

// convert emits a loop around step, which converts one vector.
func convert(name, signature string, dstSize, srcSize int, step func(dst, src operand.Mem)) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Doc(name + " converts len(src) elements, a positive multiple of 16.")
	build.Pragma("noescape")
	dst := build.Load(build.Param("dst").Base(), build.GP64())
	src := build.Load(build.Param("src").Base(), build.GP64())
	n := build.Load(build.Param("src").Len(), build.GP64())
	i := build.GP64()
	build.XORQ(i, i)
	build.Label("loop")
	for k := range unroll {
		step(operand.Mem{Base: dst, Index: i, Scale: uint8(dstSize), Disp: k * lanes * dstSize},
			operand.Mem{Base: src, Index: i, Scale: uint8(srcSize), Disp: k * lanes * srcSize})
	}
	build.ADDQ(operand.U8(unroll*lanes), i)
	build.CMPQ(i, n)
	build.JB(operand.LabelRef("loop"))
	build.VZEROUPPER()
	build.RET()
}
