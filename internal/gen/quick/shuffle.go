package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// A row is a vector whose lanes are wires of a sorting network, in any order.
type row struct {
	at    Op
	wires []int
}

// A shuffler emits straight code on rows, and so can allocate their registers itself.
type shuffler struct {
	target
	free []Op
}

func newShuffler(t target) *shuffler {
	s := &shuffler{target: t}
	for i := range bySet(t, 16, 32) {
		s.release(reg.Vector.Lookup(reg.Index(i), bySet(t, reg.S256, reg.S512)))
	}
	return s
}

func (s *shuffler) allocate() Op {
	r := s.free[0]
	s.free = s.free[1:]
	return r
}

func (s *shuffler) release(registers ...Op) { s.free = append(s.free, registers...) }

// sources returns, for each 32-bit part of a vector of the wanted wires, where it is among those at hand.
func (s *shuffler) sources(want, have []int) []int {
	var parts []int
	for _, wire := range want {
		for part := range s.size / 4 {
			parts = append(parts, slices.Index(have, wire)*s.size/4+part)
		}
	}
	return parts
}

// indices loads the control vector of a permutation.
func (s *shuffler) indices(sources []int) Op {
	name, r := "from", s.allocate()
	for _, source := range sources {
		name += fmt.Sprintf("%02x", source)
	}
	s.move(emit.Dwords(name, len(sources), func(i int) int { return sources[i] }), r)
	return r
}

// arrange puts the lanes of r in the given order.
func (s *shuffler) arrange(r row, wires []int) row {
	from, repeats := s.sources(wires, r.wires), true
	for i, source := range from {
		repeats = repeats && source == i&^3+from[i&3]&3
	}
	switch {
	case slices.Equal(wires, r.wires):
	case repeats:
		VPSHUFD(U8(from[0]|from[1]<<2|from[2]<<4|from[3]<<6), r.at, r.at)
	case s.lanes() == 4:
		VPERMQ(U8(from[0]/2|from[2]/2<<2|from[4]/2<<4|from[6]/2<<6), r.at, r.at)
	default:
		control := s.indices(from)
		VPERMD(r.at, control, r.at)
		s.release(control)
	}
	return row{r.at, wires}
}

// deal makes two rows of the wanted wires out of a and b, in AVX-512.
func (s *shuffler) deal(a, b row, first, second []int) (x, y row) {
	both := slices.Concat(a.wires, b.wires)
	x, y = row{s.indices(s.sources(first, both)), first}, row{s.indices(s.sources(second, both)), second}
	VPERMI2D(b.at, a.at, x.at)
	VPERMI2D(b.at, a.at, y.at)
	s.release(a.at, b.at)
	return x, y
}

// An unzip is a pair of AVX2 instructions that deal the lanes of two vectors out to two others.
type unzip struct {
	from [2][]int // each result's 32-bit parts; the second vector's count from 8
	emit func(result int, a, b, to Op)
}

var unzips = []unzip{
	{[2][]int{{0, 1, 8, 9, 4, 5, 12, 13}, {2, 3, 10, 11, 6, 7, 14, 15}}, func(i int, a, b, to Op) {
		[]func(...Op){VPUNPCKLQDQ, VPUNPCKHQDQ}[i](b, a, to)
	}},
	{[2][]int{{0, 1, 2, 3, 8, 9, 10, 11}, {4, 5, 6, 7, 12, 13, 14, 15}}, func(i int, a, b, to Op) {
		VPERM2I128(U8(0x20+0x11*i), b, a, to)
	}},
	{[2][]int{{0, 2, 8, 10, 4, 6, 12, 14}, {1, 3, 9, 11, 5, 7, 13, 15}}, func(i int, a, b, to Op) {
		VSHUFPS(U8(0x88+0x55*i), b, a, to)
	}},
}

// unzip deals a and b out by the first unzip whose first result is good, in AVX2.
func (s *shuffler) unzip(a, b row, good func(wires []int) bool) (x, y row, ok bool) {
	both, parts := slices.Concat(a.wires, b.wires), s.size/4
	for _, u := range unzips[:bySize(s.target, 3, 2)] {
		var results [2]row
		for i, from := range u.from {
			for part := 0; part < len(from); part += parts {
				results[i].wires = append(results[i].wires, both[from[part]/parts])
			}
		}
		if good(results[0].wires) {
			results[0].at, results[1].at = s.allocate(), b.at
			u.emit(0, a.at, b.at, results[0].at)
			u.emit(1, a.at, b.at, results[1].at)
			s.release(a.at)
			return results[0], results[1], true
		}
	}
	return a, b, false
}

// exchange compares a and b lane by lane, and gives the lesser word to the lower wire.
func (s *shuffler) exchange(a, b row) (low, high row) {
	low, high = row{at: s.allocate()}, row{at: b.at}
	for i, wire := range a.wires {
		low.wires, high.wires = append(low.wires, min(wire, b.wires[i])), append(high.wires, max(wire, b.wires[i]))
	}
	if s.lanes() == 4 { // AVX2 has no 64-bit minimum
		greater := s.allocate()
		VPCMPGTQ(b.at, a.at, greater)
		VBLENDVPD(greater, b.at, a.at, low.at)
		VBLENDVPD(greater, a.at, b.at, high.at)
		s.release(greater)
	} else {
		bySize(s.target, VPMINSD, VPMINSQ)(a.at, b.at, low.at)
		if s.lanes() == 8 && s.avx512() { // more ports take this than a 64-bit maximum
			const xorOfAll = 0x96
			VPTERNLOGQ(U8(xorOfAll), a.at, low.at, high.at)
		} else {
			VPMAXSD(a.at, b.at, high.at)
		}
	}
	s.release(a.at)
	return low, high
}
