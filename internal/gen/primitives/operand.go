package main

import (
	"encoding/binary"
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

// splat returns a constant vector with the same bits in every lane.
func splat(e element, bits uint64) Mem {
	var data []byte
	for range e.lanes() {
		data = append(data, binary.LittleEndian.AppendUint64(nil, bits)[:e.size]...)
	}
	return emit.Bytes(fmt.Sprintf("splat%d_%x", 8*e.size, bits), data)
}

// maskTable returns the address of a table with 8 bytes for each mask of e's lanes.
func maskTable(name string, e element, row func(mask int) [8]byte) reg.Register {
	var data []byte
	for mask := range 1 << e.lanes() {
		bytes := row(mask)
		data = append(data, bytes[:]...)
	}
	table := GP64()
	LEAQ(emit.Bytes(fmt.Sprint(name, e.lanes()), data), table)
	return table
}

func row(table, mask reg.Register) Mem { return Mem{Base: table, Index: mask, Scale: 8} }

// A flagPacker turns one vector's worth of bools into a bit mask, by a
// multiplication that moves each byte's low bit into the top byte.
type flagPacker struct {
	element
	flags, factor reg.Register
}

func newFlagPacker(e element, param string) flagPacker {
	p := flagPacker{e, emit.Base(param), GP64()}
	MOVQ(U64(0x0102040810204080), p.factor)
	return p
}

func (p flagPacker) mask(index reg.Register) reg.GPVirtual {
	mask, from := GP64(), Mem{Base: p.flags, Index: index, Scale: 1}
	if p.lanes() == 8 {
		MOVQ(from, mask)
	} else {
		MOVL(from, mask.As32())
	}
	IMULQ(p.factor, mask)
	SHRQ(U8(56), mask)
	return mask
}

func load(from Op) reg.VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

func inRegister(x Op) reg.VecVirtual {
	if v, ok := x.(reg.VecVirtual); ok {
		return v
	}
	return load(x)
}
