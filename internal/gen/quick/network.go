package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

const maxRows = 16

// A network emits the sort of a number of words that needs this many rows.
type network struct {
	matrix
	dst, src, count reg.Register
}

// networks emits a routine that picks the smallest network for its input.
func networks(t target) {
	t.function("network", "func(dst, src []%[1]s, flip, last %[1]s, float bool)")
	var frame Mem
	if !t.avx512() {
		frame = AllocLocal((maxRows - spillFrom) * t.vectorBytes)
	}
	dst, src, count := emit.Base("dst"), emit.Base("src"), emit.Length("src")
	for height := maxRows; height >= 2; height /= 2 {
		n := network{matrix{newShuffler(t), make([]row, height), frame}, dst, src, count}
		if height > 2 {
			CMPQ(count, I32(height/2*t.lanes()))
			JLE(LabelRef(n.label("smaller")))
		}
		n.load()
		n.rank()
		n.sort()
		n.unrank()
		n.store()
		if height > 2 {
			Label(n.label("smaller"))
		}
	}
}

func (n *network) label(name string) string { return fmt.Sprint(name, len(n.rows)) }

// isFull reports whether a row is sure to lie within the input.
func (n *network) isFull(i int) bool { return len(n.rows) > 2 && i < len(n.rows)/2 }

// broadcastCount returns a register with the input's length in each lane.
func (n *network) broadcastCount() Op {
	count := n.allocate()
	bySize(n.target, VPBROADCASTD, VPBROADCASTQ)(emit.Address(Param("src").Len()), count)
	return count
}

// within sets mask to the lanes of a row that lie within the input.
func (n *network) within(i int, count, mask Op) {
	places := n.words(fmt.Sprint("row", i), func(lane int) uint64 { return uint64(i*n.lanes() + lane) })
	bySize(n.target, VPCMPGTD, VPCMPGTQ)(places, count, mask)
}

// load fills the rows, and past the input's end takes the word that sorts last.
func (n *network) load() {
	count, last, mask := n.broadcastCount(), n.allocate(), n.allocate()
	n.broadcast("last", last)
	for i := range n.rows {
		r, from := row{at: n.allocate()}, Mem{Base: n.src, Disp: i * n.vectorBytes}
		for lane := range n.lanes() {
			r.wires = append(r.wires, lane*len(n.rows)+i)
		}
		switch {
		case n.isFull(i):
			n.move(from, r.at)
		case n.avx512():
			n.within(i, count, reg.K1)
			bySize(n.target, VPBLENDMD, VPBLENDMQ)(from, last, reg.K1, r.at)
		default:
			n.within(i, count, mask)
			VPMASKMOVD(from, mask, r.at)
			VBLENDVPS(mask, r.at, last, r.at)
		}
		n.put(i, r)
	}
	n.release(count, last, mask)
}

// each changes every row where it is, with a spare register.
func (n *network) each(spare Op, f func(v Op)) {
	for i := range n.rows {
		r := n.take(i)
		f(r.at)
		n.put(i, r)
	}
	n.release(spare)
}

func (n *network) flip() {
	flip := n.allocate()
	n.broadcast("flip", flip)
	n.each(flip, func(v Op) { n.xor(flip, v, v) })
}

func (n *network) ifFloat(label string, f func(v, spare Op)) {
	jumpUnlessFloat(n.label(label))
	spare := n.allocate()
	n.each(spare, func(v Op) { f(v, spare) })
	Label(n.label(label))
}

func (n *network) rank() {
	n.ifFloat("ranked", func(v, spare Op) { n.rankFloats(v, v, spare) })
	n.flip()
}

func (n *network) unrank() {
	n.flip()
	n.ifFloat("unranked", n.unrankFloats)
}

// store writes the rows in order. AVX2's masked store is slow on some processors, so it gets one row only.
func (n *network) store() {
	count, mask := n.broadcastCount(), n.allocate()
	for i := range n.rows {
		r := n.take(n.rowOf(i * n.lanes()))
		r = n.arrange(r, slices.Sorted(slices.Values(r.wires)))
		switch to := (Mem{Base: n.dst, Disp: i * n.vectorBytes}); {
		case n.isFull(i):
			n.move(r.at, to)
		case n.avx512():
			n.within(i, count, reg.K1)
			bySize(n.target, VMOVDQU32, VMOVDQU64)(r.at, reg.K1, to)
		default:
			full := n.label(fmt.Sprint("full", i, "of"))
			CMPQ(n.count, I32((i+1)*n.lanes()))
			JGE(LabelRef(full))
			n.within(i, count, mask)
			VPMASKMOVD(r.at, mask, to)
			emit.Finish()
			Label(full)
			n.move(r.at, to)
		}
		n.release(r.at)
	}
	emit.Finish()
}
