// Command hashing writes the AVX2 routines of package hashing.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/godpp/godpp/internal/gen/emit"
)

const pageBytes = 4096

func main() {
	ConstraintExpr("amd64,!purego")
	for width := 4; width <= 64; width *= 2 {
		if hash(width); width >= 16 {
			encodeStrings(width)
		}
	}
	Generate()
}

// encodeStrings loads a code's width from each short string, and clears what lies past its end.
// That cannot fault within one page. It lists the strings that are too long, or too near a page's end.
func encodeStrings(width int) {
	TEXT(fmt.Sprint("encodeStrings", width), attr.NOSPLIT, "func(codes []byte, keys []string, left []int32) int")
	Pragma("noescape")
	var rows []byte // for each length, the bytes to keep and the bytes to set
	for length := range width {
		row := make([]byte, 2*width)
		for i := range length {
			row[i] = 0xFF
		}
		row[2*width-1] = byte(length)
		rows = append(rows, row...)
	}
	table := GP64()
	LEAQ(emit.Bytes(fmt.Sprint("byLength", width), rows), table)
	code, key, left, listed, index := emit.Base("codes"), emit.Base("keys"), emit.Base("left"), emit.Zero(), emit.Zero()
	emit.Loop("strings", index, emit.Length("keys"), 1, func() {
		data, length, inPage, v := GP64(), GP64(), GP32(), YMM().AsY()
		if width == 16 {
			v = XMM().AsX()
		}
		PREFETCHT0(Mem{Base: key, Disp: pageBytes})
		MOVQ(Mem{Base: key}, data)
		MOVQ(Mem{Base: key, Disp: 8}, length)
		TESTQ(length, length)
		CMOVQEQ(table, data) // an empty string may point anywhere
		CMPQ(length, I8(width))
		JAE(LabelRef("leave"))
		MOVL(data.As32(), inPage)
		ANDL(U32(pageBytes-1), inPage)
		CMPL(inPage, U32(pageBytes-width))
		JBE(LabelRef("load"))

		Label("leave")
		PREFETCHT0(Mem{Base: data})
		MOVL(index.As32(), Mem{Base: left, Index: listed, Scale: 4})
		INCQ(listed)
		JMP(LabelRef("next"))

		Label("load")
		IMUL3Q(I32(2*width), length, length)
		for at := 0; at < width; at += vectorBytes {
			row := Mem{Base: table, Index: length, Scale: 1, Disp: at}
			VMOVDQU(Mem{Base: data, Disp: at}, v)
			VPAND(row, v, v)
			VPOR(row.Offset(width), v, v)
			VMOVDQU(v, Mem{Base: code, Disp: at})
		}

		Label("next")
		ADDQ(I8(16), key)
		ADDQ(I8(width), code)
	})
	Store(listed, ReturnIndex(0))
	emit.Finish()
}
