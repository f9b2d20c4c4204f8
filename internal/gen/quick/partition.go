package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// A partitioner emits the steps of partition. It arranges each vector with its
// low words first and its high words last, and stores that at both ends of the gap.
type partitioner struct {
	target
	low, high   reg.Register // less highs, the addresses of the two stores
	highs       reg.Register // the negative of their number so far
	pivot, flip reg.VecVirtual
	table       reg.Register   // of arrangements, for up to 8 lanes
	reversal    reg.VecVirtual // for 16 lanes
}

// prefetchBytes reaches into the next page, where the processor's own prefetcher does not look.
const prefetchBytes = 4096

func partition(t target) {
	t.function("partition", "func(gap, src []%[1]s, backward bool, pivot, flip %[1]s, float bool) int")
	p := partitioner{target: t, low: emit.Base("gap"), high: emit.Length("gap"), highs: emit.Zero(), pivot: t.vector(), flip: t.vector()}
	LEAQ(p.at(p.low, p.high).Offset(-t.vectorBytes), p.high)
	t.broadcast("pivot", p.pivot)
	t.broadcast("flip", p.flip)
	if t.lanes() == 16 {
		p.reversal = t.vector()
		t.move(t.words("reversal", func(lane int) uint64 { return uint64(15 - lane) }), p.reversal)
	} else {
		p.table = GP64()
		LEAQ(t.arrangements(), p.table)
	}

	src, count, step := emit.Base("src"), emit.Length("src"), GP64()
	MOVQ(I32(t.vectorBytes), step)
	CMPB(emit.Address(Param("backward")), U8(0))
	JEQ(LabelRef("start"))
	LEAQ(p.at(src, count).Offset(-t.vectorBytes), src)
	NEGQ(step)
	Label("start")
	jumpUnlessFloat("integers")
	p.walk("floats", src, count, step, true)
	Label("integers")
	p.walk("words", src, count, step, false)
}

func (t target) at(base, index reg.Register) Mem {
	return Mem{Base: base, Index: index, Scale: uint8(t.size)}
}

// walk takes the words that do not fill a vector first, while the gap is wide.
func (p partitioner) walk(name string, src, count, step reg.Register, float bool) {
	odd, ahead := emit.CopyOf(count), GP64()
	IMUL3Q(I32(prefetchBytes/p.vectorBytes), step, ahead)
	ANDQ(I32(p.lanes()-1), odd)
	JEQ(LabelRef(name))
	p.place(src, odd, float)
	LEAQ(p.at(p.low, odd), p.low)
	LEAQ(p.at(src, odd), src)
	SUBQ(odd, count)

	emit.Align()
	Label(name)
	PREFETCHT0(Mem{Base: src, Index: ahead, Scale: 1})
	p.place(src, nil, float)
	ADDQ(I32(p.vectorBytes), p.low)
	ADDQ(step, src)
	SUBQ(I32(p.lanes()), count)
	JNE(LabelRef(name))
	NEGQ(p.highs)
	Store(p.highs, ReturnIndex(0))
	emit.Finish()
}

// place partitions the vector at src, or only so many of its lanes if used is not nil.
func (p partitioner) place(src, used reg.Register, float bool) {
	v := p.vector()
	p.move(Mem{Base: src}, v)
	mask, isHigh := p.greater(p.ranks(v, p.flip, float), p.pivot)
	if used != nil {
		BZHIQ(used, mask, mask)
	}

	arranged := p.vector()
	switch {
	case p.lanes() == 16:
		if used != nil {
			KMOVW(mask.As32(), isHigh)
		}
		p.move(v, arranged) // Zen 4 and 5 wait for the old value even of a register that is to be zeroed
		VPCOMPRESSD(v, isHigh, arranged)
		VPERMD(arranged, p.reversal, arranged)
		KNOTW(isHigh, isHigh)
		VPCOMPRESSD(v, isHigh, arranged)
	case p.avx512():
		VPMOVZXBQ(Mem{Base: p.table, Index: mask, Scale: 8}, arranged)
		VPERMQ(v, arranged, arranged)
	default:
		VPMOVZXBD(Mem{Base: p.table, Index: mask, Scale: 8}, arranged)
		VPERMD(v, arranged, arranged)
	}
	p.move(arranged, p.at(p.low, p.highs))
	p.move(arranged, p.at(p.high, p.highs))
	POPCNTQ(mask, mask)
	SUBQ(mask, p.highs)
}

// arrangements returns the table that lists, for each mask, the eighths of a
// vector whose lanes have their bits clear, and then the others.
func (t target) arrangements() Mem {
	var data []byte
	for mask := range 1 << t.lanes() {
		for bit := range 2 {
			for eighth := range 8 {
				if mask>>(eighth*t.lanes()/8)&1 == bit {
					data = append(data, byte(eighth))
				}
			}
		}
	}
	return emit.Bytes(fmt.Sprint("arrangements", t.lanes()), data)
}
