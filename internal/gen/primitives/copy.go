package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/godpp/godpp/internal/gen/emit"
)

// streamCopy emits a copy of whole cache lines that bypasses the cache, and the fence that must follow it.
func streamCopy() {
	TEXT("streamLines", attr.NOSPLIT, "func(dst, src []byte)")
	Pragma("noescape")
	dst, src, index := emit.Base("dst"), emit.Base("src"), emit.Zero()
	emit.Loop("lines", index, emit.Length("src"), 2*vectorBytes, func() {
		for _, offset := range []int{0, vectorBytes} {
			VMOVNTDQ(load(Mem{Base: src, Index: index, Scale: 1, Disp: offset}), Mem{Base: dst, Index: index, Scale: 1, Disp: offset})
		}
	})
	emit.Finish()

	TEXT("fence", attr.NOSPLIT, "func()")
	SFENCE()
	RET()
}

// reverse emits a copy of src into dst in reverse order, and if name is "mirror" of dst into src too.
func reverse(name string, e element) {
	function(name, e, "func(dst, src []%[1]s)")
	dst, src, index, back := emit.Base("dst"), emit.Base("src"), emit.Zero(), emit.Length("src")
	perLane := e.size / 4
	order := load(emit.Dwords(fmt.Sprint("reversed", e.lanes()), 8, func(i int) int { return (e.lanes()-1-i/perLane)*perLane + i%perLane }))
	emit.Loop("vectors", index, emit.Length("src"), e.lanes(), func() {
		v := YMM()
		SUBQ(I32(e.lanes()), back)
		VPERMD(e.at(src, index), order, v)
		if name == "mirror" {
			other := YMM()
			VPERMD(e.at(dst, back), order, other)
			VMOVDQU(other, e.at(src, index))
		}
		VMOVDQU(v, e.at(dst, back))
	})
	emit.Finish()
}
