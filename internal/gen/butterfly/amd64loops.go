package main

import (
	"fmt"
	"slices"
	"strings"
)

// field returns the operand for a field of the Loop at AX.
func field(name string) string {
	return fmt.Sprint(8*slices.Index(strings.Fields("Outer Inner DstRow DstOuter DstInner SrcRow SrcOuter SrcInner Ahead"), name), "(AX)")
}

func (x *x86) pass(radix int, f form) {
	x.do(`
		MOVQ {l}, AX
		IMUL3Q $SIZE, %s, R8
		LEAQ (R8)(R8*2), R9
		IMUL3Q $SIZE, %s, R10
		LEAQ (R10)(R10*2), R11
		MOVQ %s, BX
		MOVQ {twiddles_base}, DX
		XORQ R12, R12
	outer:`, field("SrcRow"), field("DstRow"), field("Ahead"))
	if f.stores {
		x.do("MOVQ {order_base}, SI\nMOVLQSX (SI)(R12*4), CX")
	} else {
		x.do("MOVQ R12, CX")
	}
	x.do(`
		IMULQ %s, CX
		MOVQ {src_base}, SI
		LEAQ (SI)(CX*SIZE), SI
		MOVQ R12, CX
		IMULQ %s, CX
		MOVQ {dst_base}, DI
		LEAQ (DI)(CX*SIZE), DI
		MOVQ %s, CX
		PCALIGN $32
	inner:`, field("SrcOuter"), field("DstOuter"), field("Inner"))
	if f.loads {
		x.prefetchRows(radix, "SI", "R8")
	} else if f.stores {
		x.prefetchRows(radix, "DI", "R10")
	}
	x.graph(x.newGraph().butterfly(radix, f))
	x.do(`
		MOVQ {l}, AX
		MOVQ %s, R13
		LEAQ (SI)(R13*SIZE), SI
		MOVQ %s, R13
		LEAQ (DI)(R13*SIZE), DI
		DECQ CX
		JNE inner
		ADDQ $%d, DX
		INCQ R12
		CMPQ R12, %s
		JLT outer`, field("SrcInner"), field("DstInner"), 2*(radix-1)*x.size, field("Outer"))
}

// prefetchRows prefetches BX floats past each interleaved row, unless BX is 0.
func (x *x86) prefetchRows(radix int, base, stride string) {
	x.do("TESTQ BX, BX\nJEQ butterfly\nLEAQ (%s)(BX*SIZE), AX", base)
	for range radix {
		for line := 0; line < 2*x.vectorBytes; line += 64 {
			x.do("PREFETCHT1 %d(AX)", line)
		}
		x.do("ADDQ %s, AX", stride)
	}
	x.do("butterfly:")
}

func (x *x86) turn() {
	x.do(`
		MOVQ {dst_base}, DI
		MOVQ {src_base}, SI
		MOVQ {twiddles_base}, DX
		MOVQ {fine_base}, R8
		MOVQ {order_base}, R9
		MOVQ {order_len}, CX
		MOVQ {dstStep}, R10
		PCALIGN $32
	block:`)
	x.graph(x.newGraph().turn())
	x.do(`
		LEAQ (DI)(R10*SIZE), DI
		ADDQ $ROW, DX
		ADDQ $(%[1]d*ROW), R8
		ADDQ $(%[1]d*4), R9
		SUBQ $%[1]d, CX
		JNE block`, x.lanes())
}

func (x *x86) multiply() {
	x.do(`
		MOVQ {dst_base}, DI
		MOVQ {src_base}, SI
		MOVQ {twiddles_base}, DX
		MOVQ {dst_len}, CX
		PCALIGN $32
	row:`)
	x.graph(x.newGraph().multiplication())
	x.do(`
		ADDQ $ROW, DI
		ADDQ $ROW, SI
		ADDQ $ROW, DX
		SUBQ $%d, CX
		JNE row`, 2*x.lanes())
}

// maxPrime is butterfly.MaxPrime.
const maxPrime = 61

// prime is oddTransform with loops. SI and DI close in on the middle row from both ends, first
// to fold the rows into the spill area, and then to write the results. V0 and V1 hold row 0.
func (x *x86) prime() {
	x.slots = maxPrime / 2 * 4
	const ends = `
		MOVQ {radix}, DI
		DECQ DI
		IMULQ R8, DI
		ADDQ BX, DI
		LEAQ (BX)(R8*1), SI
		`
	const closeIn = `
		ADDQ R8, SI
		SUBQ R8, DI
		CMPQ SI, DI
		`
	twiddle := func(row, twiddle string, re int) {
		x.do(`
			VBROADCASTSD (%[2]s), V8
			VBROADCASTSD SIZE(%[2]s), V9
			VMULPD (%[1]s), V8, V%[3]d
			VMULPD VECTOR(%[1]s), V8, V%[4]d
			VFNMADD231PD VECTOR(%[1]s), V9, V%[3]d
			VFMADD231PD (%[1]s), V9, V%[4]d`, row, twiddle, re, re+1)
	}
	x.do(`
		MOVQ {rows_base}, BX
		MOVQ {stride}, R8
		IMULQ $SIZE, R8
		MOVQ {twiddles_base}, DX
		MOVQ {twiddles_len}, AX
		LEAQ (-2*SIZE)(DX)(AX*SIZE), R9
		MOVQ R14, R10
		VMOVUPD (BX), V0
		VMOVUPD VECTOR(BX), V1
		VMOVAPD V0, V2
		VMOVAPD V1, V3` + ends + "fold:")
	twiddle("SI", "DX", 4)
	twiddle("DI", "R9", 6)
	x.do(`
		VADDPD V6, V4, V8
		VADDPD V7, V5, V9
		VSUBPD V6, V4, V4
		VSUBPD V7, V5, V5
		VADDPD V8, V2, V2
		VADDPD V9, V3, V3
		VMOVAPD V8, (R10)
		VMOVAPD V9, VECTOR(R10)
		VMOVAPD V4, ROW(R10)
		VMOVAPD V5, (3*VECTOR)(R10)
		ADDQ $(2*ROW), R10
		ADDQ $(2*SIZE), DX
		SUBQ $(2*SIZE), R9` + closeIn + `JCS fold
		VMOVUPD V2, (BX)
		VMOVUPD V3, VECTOR(BX)
		MOVQ {roots_base}, DX` + ends + `pair:
		VMOVAPD V0, V2
		VMOVAPD V1, V3
		VXORPD V4, V4, V4
		VXORPD V5, V5, V5
		MOVQ R14, AX
	term:
		VBROADCASTSD (DX), V8
		VBROADCASTSD SIZE(DX), V9
		VFMADD231PD (AX), V8, V2
		VFMADD231PD VECTOR(AX), V8, V3
		VFMADD231PD ROW(AX), V9, V4
		VFMADD231PD (3*VECTOR)(AX), V9, V5
		ADDQ $(2*SIZE), DX
		ADDQ $(2*ROW), AX
		CMPQ AX, R10
		JNE term
		VSUBPD V5, V2, V6
		VADDPD V4, V3, V7
		VADDPD V5, V2, V2
		VSUBPD V4, V3, V3
		VMOVUPD V6, (SI)
		VMOVUPD V7, VECTOR(SI)
		VMOVUPD V2, (DI)
		VMOVUPD V3, VECTOR(DI)` + closeIn + "JCS pair")
}
