// Package emit holds what the generators of assembly share.
package emit

import (
	"encoding/binary"

	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var constants = map[string]Mem{}

// Bytes returns read-only data, declared on first use. Its length is a multiple of 8.
func Bytes(name string, data []byte) Mem {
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

// Dwords returns n constant 32-bit values.
func Dwords(name string, n int, value func(i int) int) Mem {
	var data []byte
	for i := range n {
		data = binary.LittleEndian.AppendUint32(data, uint32(value(i)))
	}
	return Bytes(name, data)
}

// Base loads the address of a slice parameter.
func Base(param string) reg.Register { return Load(Param(param).Base(), GP64()) }

// Length loads the length of a slice parameter.
func Length(param string) reg.Register { return Load(Param(param).Len(), GP64()) }

// Address returns where a parameter lies.
func Address(c gotypes.Component) Mem {
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

// Zero returns a new register that holds 0.
func Zero() reg.GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

// CopyOf returns a new register that holds what r does.
func CopyOf(r reg.Register) reg.GPVirtual {
	out := GP64()
	MOVQ(r, out)
	return out
}

// Loop runs body while index is below end, adding step each time.
func Loop(name string, index, end reg.Register, step int, body func()) {
	CMPQ(index, end)
	JGE(LabelRef(name + "_done"))
	Align()
	Label(name)
	body()
	ADDQ(I32(step), index)
	CMPQ(index, end)
	JL(LabelRef(name))
	Label(name + "_done")
}

// Align starts the next instruction on a 32-byte boundary, so that a loop's speed does not depend on the code before it.
func Align() { Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []Op{U8(32)}}) }

// Finish returns from a routine that has used vector registers.
func Finish() {
	VZEROUPPER()
	RET()
}
