package cuda

import (
	"math/bits"
	"slices"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
)

// These are the reductions that put numbers in order: both extremes at once, and a histogram by edges.

func orderOf[U gokernel.Unit](e backend.Elem) (order gokernel.Order[U]) {
	if e.IsFloat() || e.IsSigned() {
		order.Sign = U(signBit(e.Size))
	}
	if e.IsFloat() {
		order.Infinity = U(infinityOf(e.Size))
	}
	return order
}

// extremes waits for the first least and the first greatest of some numbers on the card, in the order
// of cmp.Compare, or if byValue, as min and max would give them. Each Key then holds a number's bits.
func (c *call) extremes(src operand, byValue bool) [2]gokernel.Winner {
	if src.Len == 0 {
		return [2]gokernel.Winner{{At: gokernel.None}, {At: gokernel.None}}
	}
	return byWidth(src.Size, extremes[uint8], extremes[uint16], extremes[uint32], extremes[uint64])(c, src, byValue)
}

func extremes[U gokernel.Unit](c *call, src operand, byValue bool) [2]gokernel.Winner {
	order, winners := orderOf[U](src.Elem), scratchOf[[2]gokernel.Winner](c, min(foldingBlocks(src.Len, gokernel.Many), 16*c.properties.SMs))
	order.ZeroGap = U(flag(byValue))
	c.launchBlocks(len(winners), &gokernel.Extremes[U]{Winners: winners, Src: view[U](c, src), Order: order})
	both := resultsOf(c, 2, func(dst []gokernel.Winner) { c.launchBlocks(2, &gokernel.Final{Dst: dst, Winners: winners}) })
	least, greatest := U(both[0].Key), ^U(both[1].Key)
	if isNaN := src.IsFloat() && least == 0; isNaN && byValue {
		greatest = least
	}
	return [2]gokernel.Winner{{Key: uint64(order.Bits(least)), At: both[0].At}, {Key: uint64(order.Bits(greatest)), At: both[1].At}}
}

func (b session) ArgMinMax(src backend.Array) (least, greatest int, err error) {
	both, err := returning(b.do, b.fn, func(c *call) [2]gokernel.Winner { return c.extremes(c.reading(src), false) })
	if err != nil {
		return -1, -1, err
	}
	return int(both[0].At), int(both[1].At), nil
}

func (b session) MinMax(src backend.Array) (least, greatest uint64, err error) {
	both, err := returning(b.do, b.fn, func(c *call) [2]gokernel.Winner { return c.extremes(c.reading(src), true) })
	return both[0].Key, both[1].Key, err
}

func (b session) HistogramEdges(counts backend.Counts, src, edges backend.Array) error {
	return b.tally(counts, src.Len, func(c *call, bins operand) {
		in := c.reading(src)
		c.set(bins.ptr, 0, bins.bytes())
		byWidth(src.Size, countBetween[uint8], countBetween[uint16], countBetween[uint32], countBetween[uint64])(c, bins, in, edges.Bytes)
	})
}

func countBetween[U gokernel.Unit](c *call, counts, src operand, edgeBytes []byte) {
	order, edges := orderOf[U](src.Elem), raw.Slice[U](edgeBytes)
	keys := slices.Repeat([]U{^U(0)}, 1<<bits.Len(uint(counts.Len-1)))
	for i, edge := range edges[:counts.Len] {
		keys[i] = order.Key(edge)
	}
	c.launchBlocks(foldingBlocks(src.Len, gokernel.Many), &gokernel.Histogram[U]{
		Counts: view[uint64](c, counts), Src: view[U](c, src), Edges: tableOf(c, keys), End: order.Key(edges[counts.Len]), Order: order,
	})
}
