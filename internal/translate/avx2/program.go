package avx2

import (
	"fmt"
	"slices"
	"strings"
)

const vectorBytes = 32

// A vector is 256 bits that are computed once and never change.
type vector struct {
	id        int
	invariant bool   // it is the same in every iteration
	address   string // where an invariant lies in memory while the loop runs
}

// An instruction is a line of assembly, with these in place of its vectors:
//
//	%y, %x  an operand in a register, or its low half
//	%m      an operand in a register or in memory
//	%Y, %X  the result
//	%T      an operand that is overwritten with the result
type instruction struct {
	text     string
	operands []*vector
	result   *vector
	note     string
}

// A program is the instructions of a routine, before they have registers.
type program struct {
	setup, body []instruction
	note        string // for the next instructions

	constants *constants
	known     map[string]*vector
}

// vector returns the one vector for a text and its operands.
func (p *program) vector(key string, operands ...*vector) (v *vector, isNew bool) {
	for _, operand := range operands {
		key = fmt.Sprint(key, " ", operand.id)
	}
	if p.known[key] == nil {
		p.known[key], isNew = &vector{id: len(p.known)}, true
	}
	return p.known[key], isNew
}

// compute returns the result of an instruction that depends on its text and operands alone.
// It is emitted only once, and before the loop if its operands are invariant.
func (p *program) compute(text string, operands ...*vector) *vector {
	invariant := !slices.ContainsFunc(operands, func(v *vector) bool { return !v.invariant })
	v, isNew := p.vector(text, operands...)
	if in := (instruction{text, operands, v, p.note}); isNew && invariant {
		v.invariant, p.setup = true, append(p.setup, in)
	} else if isNew {
		p.body = append(p.body, in)
	}
	return v
}

// read is compute for an instruction that reads what changes between iterations, such as the memory at a
// pointer. prepare, if not empty, is a line that goes just before it.
func (p *program) read(prepare, text string, operands ...*vector) *vector {
	v, isNew := p.vector(prepare+text, operands...)
	if isNew {
		p.do(prepare)
		p.body = append(p.body, instruction{text, operands, v, p.note})
	}
	return v
}

// do adds an instruction without a result to the loop, unless it is empty.
func (p *program) do(text string, operands ...*vector) {
	if text != "" {
		p.body = append(p.body, instruction{text, operands, nil, p.note})
	}
}

// binary returns x op y. Go's assembler lists operands from last to first.
func (p *program) binary(op string, x, y *vector) *vector { return p.compute(op+" %m, %y, %Y", y, x) }

// immediate returns op of x and a number.
func (p *program) immediate(op string, x *vector, n uint64) *vector {
	return p.compute(fmt.Sprintf("%s $%d, %%y, %%Y", op, n), x)
}

// table returns a constant whose lanes have the given size.
func (p *program) table(size int, lane func(i int) uint64) *vector {
	var data [vectorBytes]byte
	for i := range data {
		data[i] = byte(lane(i/size) >> (i % size * 8))
	}
	address := p.constants.symbol(data) + "<>(SB)"
	v, _ := p.vector(address)
	v.invariant, v.address = true, address
	return v
}

func (p *program) splat(size int, bits uint64) *vector {
	return p.table(size, func(int) uint64 { return bits })
}

// sized returns the name of an integer instruction for lanes of a size.
func sized(op string, size int) string { return op + string(" BW D   Q"[size]) }

// constants are the read-only data of a file.
type constants struct {
	symbols map[[vectorBytes]byte]string
	text    strings.Builder
}

// symbol returns the name of some data. If that is a repeated number, the name shows it.
func (c *constants) symbol(data [vectorBytes]byte) string {
	if name, ok := c.symbols[data]; ok {
		return name
	}
	hex := func(bytes []byte) (text string) {
		for _, b := range bytes {
			text = fmt.Sprintf("%02x", b) + text
		}
		return text
	}
	name := fmt.Sprint("table", len(c.symbols))
	for size := 8; size > 0 && string(data[size:]) == string(data[:vectorBytes-size]); size /= 2 {
		name = "all_" + hex(data[:size])
	}
	if c.symbols == nil {
		c.symbols = map[[vectorBytes]byte]string{}
	}
	c.symbols[data] = name
	c.text.WriteString("\n")
	for i := 0; i < vectorBytes; i += 8 {
		fmt.Fprintf(&c.text, "DATA %s<>+%d(SB)/8, $0x%s\n", name, i, hex(data[i:i+8]))
	}
	fmt.Fprintf(&c.text, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", name, vectorBytes)
	return name
}
