package main

import (
	"encoding/binary"
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var constants = map[string]Mem{}

// constant returns read-only data, declared on first use. Its length is a multiple of 8.
func constant(name string, data []byte) Mem {
	if m, ok := constants[name]; ok {
		return m
	}
	m := GLOBL(name, attr.RODATA|attr.NOPTR)
	for i := 0; i < len(data); i += 8 {
		DATA(i, U64(binary.LittleEndian.Uint64(data[i:])))
	}
	constants[name] = m
	return m
}

// splat returns a constant vector with the same bits in every lane.
func splat(e element, bits uint64) Mem {
	var data []byte
	for range e.lanes() {
		data = append(data, binary.LittleEndian.AppendUint64(nil, bits)[:e.size]...)
	}
	return constant(fmt.Sprintf("splat%d_%x", 8*e.size, bits), data)
}

// dwords returns n constant 32-bit values.
func dwords(name string, n int, value func(i int) int) Mem {
	var data []byte
	for i := range n {
		data = binary.LittleEndian.AppendUint32(data, uint32(value(i)))
	}
	return constant(name, data)
}

// maskTable returns the address of a table with 8 bytes for each mask of e's lanes.
func maskTable(name string, e element, row func(mask int) [8]byte) reg.Register {
	var data []byte
	for mask := range 1 << e.lanes() {
		bytes := row(mask)
		data = append(data, bytes[:]...)
	}
	table := GP64()
	LEAQ(constant(fmt.Sprint(name, e.lanes()), data), table)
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
	p := flagPacker{e, base(param), GP64()}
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

func base(param string) reg.Register   { return Load(Param(param).Base(), GP64()) }
func length(param string) reg.Register { return Load(Param(param).Len(), GP64()) }

func address(c gotypes.Component) Mem {
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func zero() reg.GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

func copyOf(r reg.Register) reg.GPVirtual {
	out := GP64()
	MOVQ(r, out)
	return out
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

// loop runs body while index is below end, adding step each time.
func loop(name string, index, end reg.Register, step int, body func()) {
	CMPQ(index, end)
	JGE(LabelRef(name + "_done"))
	Label(name)
	body()
	ADDQ(I32(step), index)
	CMPQ(index, end)
	JL(LabelRef(name))
	Label(name + "_done")
}
