package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// mergeBytes is how much a merge writes at a time.
const mergeBytes = 128

// merge emits a loop that lays the next step of a against that of b, reversed. The lesser of each
// pair are the next words of the output, in a bitonic order that half a merging network sorts
// (Batcher, 1968), and the count of those from b moves both inputs on. No step waits for a network.
func merge(t target) {
	t.function("merge", "func(dst, a, b []%[1]s, flip %[1]s, stream bool) (fromA, fromB int)")
	m, step := matrix{shuffler: newShuffler(t)}, mergeBytes/t.size
	flip := m.allocate()
	t.broadcast("flip", flip)
	dst, a, b, i, j := emit.Base("dst"), emit.Base("a"), emit.Base("b"), emit.Zero(), emit.Zero()
	lastA, lastB := emit.Length("a"), emit.Length("b")
	SUBQ(I32(step), lastA)
	SUBQ(I32(step), lastB)

	emit.Align()
	Label("step")
	fromB := emit.Zero()
	for at := 0; at < mergeBytes; at += t.vectorBytes {
		wires := t.wiresOf(len(m.rows))
		x, y := row{m.allocate(), wires}, row{m.allocate(), slices.Clone(wires)}
		slices.Reverse(y.wires)
		t.xor(t.at(a, i).Offset(at), flip, x.at)
		t.xor(t.at(b, j).Offset(mergeBytes-t.vectorBytes-at), flip, y.at)
		ADDQ(m.keepLesser(x.at, m.arrange(y, wires).at), fromB)
		m.rows = append(m.rows, x)
	}
	for at := 0; at < mergeBytes; at += 64 {
		PREFETCHT0(t.at(a, i).Offset(prefetchBytes/2 + at))
		PREFETCHT0(t.at(b, j).Offset(prefetchBytes/2 + at))
	}
	ADDQ(I32(step), i)
	SUBQ(fromB, i)
	ADDQ(fromB, j)

	for distance := step / 2; distance > 0; distance /= 2 {
		m.compare(distance, 2*distance)
	}
	m.gatherRows()
	var merged []Op
	for k := range m.rows {
		r := m.arrange(m.rows[m.rowOf(k*t.lanes())], t.wiresOf(k))
		t.xor(flip, r.at, r.at)
		merged = append(merged, r.at)
	}
	finish := func(store func(from, to Op)) {
		for k, r := range merged {
			store(r, Mem{Base: dst, Disp: k * t.vectorBytes})
		}
		ADDQ(I32(mergeBytes), dst)
		CMPQ(i, lastA)
		JGT(LabelRef("done"))
		CMPQ(j, lastB)
		JLE(LabelRef("step"))
	}
	CMPB(emit.Address(Param("stream")), U8(0))
	JNE(LabelRef("stream"))
	finish(t.move)
	JMP(LabelRef("done"))
	Label("stream")
	finish(func(from, to Op) { VMOVNTDQ(from, to) })

	Label("done")
	CMPB(emit.Address(Param("stream")), U8(0))
	JEQ(LabelRef("stored"))
	SFENCE()
	Label("stored")
	Store(i, Return("fromA"))
	Store(j, Return("fromB"))
	emit.Finish()
}

// wiresOf returns the wires of a row in their final order.
func (t target) wiresOf(row int) []int {
	wires := make([]int, t.lanes())
	for lane := range wires {
		wires[lane] = row*t.lanes() + lane
	}
	return wires
}

// keepLesser leaves the lesser of each lane in a, frees b, and returns how many lanes came from b.
func (s *shuffler) keepLesser(a, b Op) reg.Register {
	count, compare := GP64(), bySize(s.target, VPCMPGTD, VPCMPGTQ)
	if s.avx512() {
		compare(b, a, reg.K1)
		KMOVW(reg.K1, count.As32())
		bySize(s.target, VPMINSD, VPMINSQ)(b, a, a)
	} else {
		greater := s.allocate()
		compare(b, a, greater)
		bySize(s.target, VMOVMSKPS, VMOVMSKPD)(greater, count.As32())
		if s.size == 4 {
			VPMINSD(b, a, a)
		} else {
			VBLENDVPD(greater, b, a, a)
		}
		s.release(greater)
	}
	s.release(b)
	POPCNTQ(count, count)
	return count
}
