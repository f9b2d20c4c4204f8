package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// mergeStep is how many words a merge takes at a time.
const mergeStep = 16

// merge emits a loop that holds the greatest words so far in registers, merges them with a
// step from the input whose next word is less, and stores the lower half (Inoue and others, 2007).
func merge(t target) {
	t.function("merge", "func(dst, a, b []%[1]s, flip %[1]s) (fromA, fromB int)")
	m, half := matrix{shuffler: newShuffler(t)}, mergeStep/t.lanes()
	flip := m.allocate()
	t.broadcast("flip", flip)
	wiresOf := func(i int) []int {
		wires := make([]int, t.lanes())
		for lane := range wires {
			wires[lane] = i*t.lanes() + lane
		}
		return wires
	}
	load := func(src reg.Register) {
		for i := range half {
			r := row{m.allocate(), wiresOf(len(m.rows))}
			t.xor(Mem{Base: src, Disp: i * t.vectorBytes}, flip, r.at)
			m.rows = append(m.rows, r)
		}
	}
	dst, a, b, i, j := emit.Base("dst"), emit.Base("a"), emit.Base("b"), emit.Zero(), emit.Zero()
	store := func(rows []row) {
		for k, r := range rows {
			t.xor(flip, r.at, r.at)
			t.move(r.at, Mem{Base: dst, Disp: k * t.vectorBytes})
		}
	}
	lastA, lastB := emit.Length("a"), emit.Length("b")
	SUBQ(I32(mergeStep), lastA)
	SUBQ(I32(mergeStep), lastB)
	load(a)
	ADDQ(I32(mergeStep), i)
	held := slices.Clone(m.rows)

	emit.Align()
	Label("step")
	load(t.advanceLesser(a, i, b, j))
	m.mergeRuns(mergeStep)
	m.gatherRows()
	var merged []row
	for k := range m.rows {
		merged = append(merged, m.arrange(m.rows[m.rowOf(k*t.lanes())], wiresOf(k)))
	}
	store(merged[:half])
	m.moveRows(held, merged[half:])
	ADDQ(I32(mergeStep*t.size), dst)
	CMPQ(i, lastA)
	JGT(LabelRef("done"))
	CMPQ(j, lastB)
	JLE(LabelRef("step"))

	Label("done")
	store(held)
	Store(i, Return("fromA"))
	Store(j, Return("fromB"))
	emit.Finish()
}

// advanceLesser moves i or j on by a step without a branch, and returns the address of that step.
func (t target) advanceLesser(a, i, b, j reg.Register) reg.Register {
	rank := func(word Mem) reg.Register {
		r := bySize[reg.Register](t, GP32(), GP64())
		bySize(t, MOVL, MOVQ)(word, r)
		bySize(t, XORL, XORQ)(emit.Address(Param("flip")), r)
		return r
	}
	lesser, other, nextI, nextJ := GP64(), GP64(), GP64(), GP64()
	LEAQ(t.at(a, i), lesser)
	LEAQ(t.at(b, j), other)
	LEAQ(Mem{Base: i, Disp: mergeStep}, nextI)
	LEAQ(Mem{Base: j, Disp: mergeStep}, nextJ)
	bySize(t, CMPL, CMPQ)(rank(t.at(a, i)), rank(t.at(b, j)))
	CMOVQGT(other, lesser)
	CMOVQGT(nextJ, j)
	CMOVQLE(nextI, i)
	PREFETCHT0(Mem{Base: lesser, Disp: prefetchBytes / 4})
	return lesser
}

// moveRows copies src to dst, which may share registers with it, by way of registers that neither uses.
func (s *shuffler) moveRows(dst, src []row) {
	var spare []Op
	for len(spare) < len(src) {
		if r := s.allocate(); !slices.ContainsFunc(dst, func(d row) bool { return d.at == r }) {
			s.move(src[len(spare)].at, r)
			spare = append(spare, r)
		}
	}
	for i, r := range spare {
		s.move(r, dst[i].at)
	}
}
