package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile of six rows by two vectors fills 12 of AVX2's 16 registers, and by four, 24 of AVX-512's 32.
const stripRows = 6

func (s instructionSet) tileVectors() int { return s.bytes / 16 }

// strip emits C = alpha*A*B + beta*C for up to six rows of C. With timesI, the
// columns of A*B are taken in pairs as complex numbers, and multiplied by i.
func strip(set instructionSet, leadingLanes maskMaker) {
	kernel("strip", set, "timesI bool, rows, n, k int, alpha, beta float64, a *byte, aRow, aCol int, b *byte, bRow, bTile int, c *byte, cRow int)",
		func(p precision) {
			for rows := stripRows; rows > 0; rows-- {
				other := newLabel("fewer_rows")
				build.CMPQ(argAddress("rows"), imm(rows))
				build.JNE(other.ref())
				stripOfHeight(p, rows, leadingLanes)
				other.here()
			}
		})
}

// A maskMaker returns a mask of the first n lanes, and may change n.
type maskMaker func(p precision, n reg.Register) reg.Register

// maskMaker emits, for AVX2, a table on which a window is a mask.
func (s instructionSet) maskMaker() maskMaker {
	if s == avx512 {
		return func(_ precision, n reg.Register) reg.Register { return leadingBits(n) }
	}
	masks := build.GLOBL("leadingLanes", build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(8*i, operand.U64(math.MaxUint64*uint64(1-i/4)))
	}
	return func(p precision, n reg.Register) reg.Register {
		table, mask := build.GP64(), build.YMM()
		build.LEAQ(masks, table)
		build.NEGQ(n)
		build.VMOVUPS(operand.Mem{Base: table, Index: n, Scale: uint8(p.size), Disp: ymmBytes}, mask)
		return mask
	}
}

func stripOfHeight(p precision, rows int, leadingLanes maskMaker) {
	// The tiles' places in B and C stay in the arguments, for want of registers.
	t := tile{precision: p, rows: rows, aRow: newStride(arg("aRow"), rows), ahead: arg("aRow")}
	build.IMUL3Q(imm(stripRows), t.ahead, t.ahead)
	build.ADDQ(argAddress("a"), t.ahead)
	n, tileBytes := argAddress("n"), p.tileVectors()*p.bytes
	countDown(n, tileBytes/p.size, func() {
		t.emit(p.tileVectors(), nil)
		lines := arg("bTile")
		build.IMUL3Q(imm(tileBytes/lineBytes), lines, lines)
		build.ADDQ(lines, argAddress("b"))
		build.ADDQ(imm(tileBytes), argAddress("c"))
		build.LEAQ(operand.Mem{Base: t.ahead, Index: t.aRow.one, Scale: uint8(t.rowsAhead())}, t.ahead)
	})
	for vectors := p.tileVectors(); vectors > 0; vectors-- {
		narrower, last := newLabel("narrower"), arg("n")
		build.SUBQ(imm((vectors-1)*p.lanes()), last)
		build.JLE(narrower.ref())
		t.emit(vectors, leadingLanes(p, last))
		leave()
		narrower.here()
	}
	leave()
}

// A tile is the part of a strip that is held in registers.
type tile struct {
	precision
	rows  int
	aRow  stride
	ahead reg.Register // a row of A in a later strip, to prefetch
}

// rowsAhead is how many rows of A each tile prefetches, so that a few tiles cover the next strip.
func (t tile) rowsAhead() int { return t.bytes / ymmBytes }

// emit computes one tile. A mask, if there is one, applies to its last vector.
func (t tile) emit(vectors int, mask reg.Register) {
	transfer := func(v int, from, to operand.Op) {
		if mask != nil && v == vectors-1 {
			t.masked(mask)(move, from, to)
		} else {
			t.packed(move, from, to)
		}
	}
	eachRowOfC := func(f func(i int, row operand.Mem)) {
		row := arg("c")
		for i := range t.rows {
			f(i, at(row, 0))
			build.ADDQ(argAddress("cRow"), row)
		}
	}
	sums := make([][4]reg.VecVirtual, t.rows)
	eachRowOfC(func(i int, row operand.Mem) {
		for end := vectors * t.bytes; end > 0; end -= lineBytes {
			build.PREFETCHT0(row.Offset(end - 1))
		}
		for v := range vectors {
			sums[i][v] = t.zero()
		}
	})

	a, aCol, b, bRow, k := arg("a"), arg("aCol"), arg("b"), arg("bRow"), arg("k")
	inB := func(v int) operand.Mem { return at(b, v*t.bytes) }
	if t.bytes == lineBytes {
		bTile := newStride(arg("bTile"), vectors)
		inB = func(v int) operand.Mem { return bTile.row(b, v) }
	}
	step := func() {
		var bs [4]reg.VecVirtual
		for v := range vectors {
			bs[v] = t.vector()
			transfer(v, inB(v), bs[v])
		}
		for i := range t.rows {
			x := t.vector()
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
			for i := range t.rowsAhead() {
				build.PREFETCHT1(t.aRow.row(ahead, i))
			}
			build.LEAQ(operand.Mem{Base: ahead, Index: aCol, Scale: unroll}, ahead)
			for range unroll {
				step()
			}
		})
	}
	countDown(k, 1, step)

	summed := newLabel("summed")
	build.CMPB(argAddress("timesI"), operand.U8(0))
	build.JE(summed.ref())
	zero := t.zero()
	for i := range t.rows * vectors {
		t.timesI(sums[i/vectors][i%vectors], zero)
	}
	summed.here()

	// All of C is loaded before any is stored. Where rows lie whole pages apart, a
	// load would wait for the store to the row above it.
	overwrite, scaled := newLabel("overwrite"), newLabel("scaled")
	alpha, betaBits := t.splat("alpha"), build.GP64()
	build.MOVQ(argAddress("beta"), betaBits)
	build.ADDQ(betaBits, betaBits) // drops the sign
	build.JE(overwrite.ref())
	beta := t.splat("beta")
	eachRowOfC(func(i int, row operand.Mem) {
		for v := range vectors {
			x := t.vector()
			transfer(v, row.Offset(v*t.bytes), x)
			t.packed(multiply, beta, x, x)
			t.packed(multiplyAdd, x, alpha, sums[i][v])
		}
	})
	build.JMP(scaled.ref())
	overwrite.here()
	for i := range t.rows * vectors {
		t.packed(multiply, alpha, sums[i/vectors][i%vectors], sums[i/vectors][i%vectors])
	}
	scaled.here()
	eachRowOfC(func(i int, row operand.Mem) {
		for v := range vectors {
			transfer(v, sums[i][v], row.Offset(v*t.bytes))
		}
	})
}
