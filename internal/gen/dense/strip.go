package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile of six rows by two vectors fills 12 of the 16 registers.
const stripRows = 6

// strip emits C = alpha*A*B + beta*C for up to six rows of C.
func strip() {
	// A window on this table masks any number of leading lanes.
	masks := build.GLOBL("leadingLanes", build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(8*i, operand.U64(math.MaxUint64*uint64(1-i/4)))
	}
	kernel("stripAVX2", "rows, n, k int, alpha, beta float64, a *byte, aRow, aCol int, b *byte, bRow, bTile int, c *byte, cRow int)",
		func(p precision) {
			for rows := stripRows; rows > 0; rows-- {
				other := newLabel("fewer_rows")
				build.CMPQ(argAddress("rows"), imm(rows))
				build.JNE(other.ref())
				stripOfHeight(p, rows, masks)
				other.here()
			}
		})
}

func stripOfHeight(p precision, rows int, masks operand.Mem) {
	t := tile{precision: p, rows: rows, b: arg("b"), c: arg("c"), aRow: newStride(arg("aRow"), rows), ahead: arg("aRow")}
	build.IMUL3Q(imm(stripRows), t.ahead, t.ahead)
	build.ADDQ(argAddress("a"), t.ahead)
	n := arg("n")
	countDown(n, 2*p.lanes(), func() {
		t.emit(2, nil)
		build.ADDQ(argAddress("bTile"), t.b)
		build.ADDQ(imm(2*vectorBytes), t.c)
		build.ADDQ(t.aRow.one, t.ahead)
	})
	for vectors := 2; vectors > 0; vectors-- {
		narrower := newLabel("narrower")
		build.CMPQ(n, imm((vectors-1)*p.lanes()))
		build.JLE(narrower.ref())
		table, mask := build.GP64(), build.YMM()
		build.LEAQ(masks, table)
		build.NEGQ(n)
		build.VMOVUPS(operand.Mem{Base: table, Index: n, Scale: uint8(p), Disp: vectors * vectorBytes}, mask)
		t.emit(vectors, mask)
		leave()
		narrower.here()
	}
	leave()
}

// A tile is the part of a strip that is held in registers.
type tile struct {
	precision
	rows  int
	b, c  reg.Register
	aRow  stride
	ahead reg.Register // a row of A in a later strip, to prefetch
}

// emit computes one tile. A mask, if there is one, applies to its last vector.
func (t tile) emit(vectors int, mask reg.Register) {
	transfer := func(v int, from, to operand.Op) {
		if mask != nil && v == vectors-1 {
			t.packed(moveMasked, from, mask, to)
		} else {
			t.packed(move, from, to)
		}
	}
	eachRowOfC := func(f func(i int, row operand.Mem)) {
		row := clone(t.c)
		for i := range t.rows {
			f(i, at(row, 0))
			build.ADDQ(argAddress("cRow"), row)
		}
	}
	sums := make([][2]reg.VecVirtual, t.rows)
	eachRowOfC(func(i int, row operand.Mem) {
		build.PREFETCHT0(row.Offset(vectors*vectorBytes - 1))
		for v := range vectors {
			sums[i][v] = zero()
		}
	})

	a, aCol, b, bRow, k := arg("a"), arg("aCol"), clone(t.b), arg("bRow"), arg("k")
	step := func() {
		var bs [2]reg.VecVirtual
		for v := range vectors {
			bs[v] = build.YMM()
			transfer(v, at(b, v*vectorBytes), bs[v])
		}
		for i := range t.rows {
			x := build.YMM()
			t.packed(broadcast, t.aRow.row(a, i), x)
			for v := range vectors {
				t.packed(addProduct, bs[v], x, sums[i][v])
			}
		}
		build.ADDQ(aCol, a)
		build.ADDQ(bRow, b)
	}
	if mask == nil && t.rows == stripRows {
		const unroll = 4
		ahead := clone(t.ahead)
		countDown(k, unroll, func() {
			build.PREFETCHT1(at(ahead, 0))
			build.LEAQ(operand.Mem{Base: ahead, Index: aCol, Scale: unroll}, ahead)
			for range unroll {
				step()
			}
		})
	}
	countDown(k, 1, step)

	overwrite, done := newLabel("overwrite"), newLabel("stored")
	alpha, betaBits := t.splat("alpha"), build.GP64()
	build.MOVQ(argAddress("beta"), betaBits)
	build.ADDQ(betaBits, betaBits) // drops the sign
	build.JE(overwrite.ref())
	beta := t.splat("beta")
	eachRowOfC(func(i int, row operand.Mem) {
		for v := range vectors {
			x := build.YMM()
			transfer(v, row.Offset(v*vectorBytes), x)
			t.packed(multiply, beta, x, x)
			t.packed(addProduct, alpha, sums[i][v], x)
			transfer(v, x, row.Offset(v*vectorBytes))
		}
	})
	build.JMP(done.ref())
	overwrite.here()
	eachRowOfC(func(i int, row operand.Mem) {
		for v := range vectors {
			t.packed(multiply, alpha, sums[i][v], sums[i][v])
			transfer(v, sums[i][v], row.Offset(v*vectorBytes))
		}
	})
	done.here()
}
