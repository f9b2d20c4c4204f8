package cuda

import (
	"math/bits"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

func (b session) ListRank(dst, next backend.Array, head int) (isList bool, err error) {
	return returning(b.do, b.fn, func(c *call) bool {
		out, links := c.writing(dst), c.reading(next)
		if next.Len > 0 && !byWidth(next.Size, rankList[uint8], rankList[uint16], rankList[uint32], rankList[uint64])(c, out, links, head) {
			return false
		}
		c.download(&out)
		return true
	})
}

// rankList reports whether next is one list, and writes dst only then.
func rankList[I gokernel.Unit](c *call, dst, next operand, head int) bool {
	n, list := next.Len, gokernel.List[I]{Next: view[I](c, next), Sign: I(next.flip(false)), Head: head}
	checked := &gokernel.CheckList[I]{First: c.newSearch(), Reached: zerosOf[uint32](c, ceilDiv(n, 32)), Tangled: zerosOf[uint32](c, 1), List: list}
	c.launchGo(n, 1, checked)
	if at := c.found(checked.First); at >= 0 {
		c.require(check.Invalid(c.fn, "next[%d] is %d, past the last node, %d", at, c.integerAt(next, at), n-1))
	}
	if c.read(operandOf(checked.Tangled).ptr, 4) != 0 {
		return false
	}
	count := ceilDiv(n, gokernel.Group)
	pieces, spare := scratchOf[gokernel.Piece](c, count), scratchOf[gokernel.Piece](c, count)
	c.launchGo(count, 1, &gokernel.WalkList[I]{Pieces: pieces, List: list})
	for range bits.Len(uint(count - 1)) {
		c.launchGo(count, 1, &gokernel.JoinPieces{Dst: spare, Src: pieces})
		pieces, spare = spare, pieces
	}
	if length := c.read(operandOf(pieces).at(head/gokernel.Group), 8); int(length) != n {
		return false
	}
	c.launchGo(count, 1, &gokernel.WalkList[I]{Ranks: view[I](c, dst), Pieces: pieces, List: list})
	return true
}
