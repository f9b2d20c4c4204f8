package cuda

import (
	"math"
	"reflect"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
)

// These are differences and sums, and arithmetic on the numbers that IsNumber leaves out.

// byOtherNumber picks among the forms of a function for integers of 8 and 16 bits, and for complex numbers.
func byOtherNumber[F any](e backend.Elem, of8, of16, ofComplex64, ofComplex128 F) F {
	if e.Kind == reflect.Complex128 {
		return ofComplex128
	}
	return byWidth(e.Size, of8, of16, ofComplex64, ofComplex64)
}

func narrowSequence[U gokernel.Unit](c *call, dst operand, first, step uint64) {
	c.reserve(&dst)
	c.launchGo(dst.Len, gokernel.Few, &gokernel.Sequence[U]{Dst: view[U](c, dst), First: U(first), Step: U(step)})
	c.download(&dst)
}

func otherAxpy[T gokernel.Number](c *call, y operand, a []byte, x operand) {
	c.fetch(&x)
	c.upload(&y)
	c.launchGo(y.Len, gokernel.Few, &gokernel.Axpy[T]{Y: view[T](c, y), X: view[T](c, x), A: backend.FromBytes[T](a)})
	c.download(&y)
}

func otherDot[T gokernel.Number](c *call, x, y operand) []byte {
	c.fetch(&x, &y)
	totals := scratchOf[T](c, foldingBlocks(x.Len, gokernel.Some))
	c.launchBlocks(len(totals), &gokernel.Dot[T]{Totals: totals, X: view[T](c, x), Y: view[T](c, y)})
	return c.resultOf(x.Elem, func(dst operand) { c.launchBlocks(1, &gokernel.Dot[T]{Totals: view[T](c, dst), X: totals}) })
}

func (b session) Differences(dst, src backend.Array) error {
	return b.run(func(c *call) {
		out, in := c.rewriting(dst, src)
		byNumber(parts(in).Elem, differences[uint8], differences[uint16], differences[uint32], differences[uint64], differences[float32], differences[float64])(c, out, in)
		c.download(&out)
	})
}

func differences[T gokernel.Real](c *call, dst, src operand) {
	k := &gokernel.Difference[T]{Dst: view[T](c, dst), Src: view[T](c, src), Lag: unitsIn[T](src), InPlace: overlap(dst, src)}
	if tile := gokernel.Threads * gokernel.Few / k.Lag; k.InPlace && src.Len > tile {
		edges := c.scratchFor(src.Elem, (src.Len-1)/tile)
		c.restride(edges, src.from(tile-1), strides{edges.Len, 1, 1, tile, 0})
		k.Edges = view[T](c, edges)
	}
	c.launchGo(len(k.Src), gokernel.Few, k)
}

// neutralSum returns the W that adding changes no other, which for a float is -0.
func neutralSum[W gokernel.Real]() W { return W(math.Copysign(0, -1)) }

func (b session) SumIntegers(src backend.Array) (uint64, error) {
	return returning(b.do, b.fn, func(c *call) uint64 {
		if src.IsSigned() {
			return byWidth(src.Size, sumAs[int8, uint64], sumAs[int16, uint64], sumAs[int32, uint64], sumAs[uint64, uint64])(c, c.reading(src))
		}
		return byWidth(src.Size, sumAs[uint8, uint64], sumAs[uint16, uint64], sumAs[uint32, uint64], sumAs[uint64, uint64])(c, c.reading(src))
	})
}

func (b session) SumAsFloats(src backend.Array) (float64, error) {
	return returning(b.do, b.fn, func(c *call) float64 {
		if src.IsSigned() {
			return byWidth(src.Size, sumAs[int8, float64], sumAs[int16, float64], sumAs[int32, float64], sumAs[int64, float64])(c, c.reading(src))
		}
		return byNumber(src.Elem, sumAs[uint8, float64], sumAs[uint16, float64], sumAs[uint32, float64], sumAs[uint64, float64],
			sumAs[float32, float64], sumAs[float64, float64])(c, c.reading(src))
	})
}

func sumAs[T, W gokernel.Real](c *call, src operand) W {
	if src.Len == 0 {
		return 0
	}
	totals := scratchOf[W](c, foldingBlocks(src.Len, gokernel.Many))
	c.launchBlocks(len(totals), &gokernel.Sum[T, W]{Totals: totals, Src: view[T](c, src), Zero: neutralSum[W]()})
	return resultsOf(c, 1, func(dst []W) { c.launchBlocks(1, &gokernel.Sum[W, W]{Totals: dst, Src: totals, Zero: neutralSum[W]()}) })[0]
}

func (b session) SummedArea(dst, src backend.Array, cols int) error {
	return b.run(func(c *call) {
		out, in := c.rewriting(dst, src)
		if src.Len == 0 {
			return
		}
		table := out
		table.onHost = false
		c.scan(table, in, c.marks(source{Source: backend.RowsOf(src.Len, cols)}), nil, sumOf(src.Elem), 0)
		c.sumColumns(table, cols)
		c.download(&out)
	})
}

// sumColumns replaces each column of a matrix on the card with its running sum.
func (c *call) sumColumns(table operand, cols int) {
	byNumber(table.Elem, sumColumns[uint8, uint8], sumColumns[uint16, uint16], sumColumns[uint32, uint32], sumColumns[uint64, uint64],
		sumColumns[float32, float64], sumColumns[float64, float64])(c, table, cols)
}

// sumColumns cuts the rows into enough bands to fill a card, but no more than a band has rows: one thread sums the totals of a column.
func sumColumns[T, W gokernel.Real](c *call, table operand, cols int) {
	const enoughThreads = 1 << 18
	rows := table.Len / cols
	k := gokernel.SumColumns[T, W]{Data: view[T](c, table), Cols: cols, Height: max(int(math.Sqrt(float64(rows))), ceilDiv(rows, ceilDiv(enoughThreads, cols))), Zero: neutralSum[W]()}
	bands := ceilDiv(rows, k.Height)
	if bands > 1 {
		k.Totals = scratchOf[W](c, bands*cols)
		c.launchGo(bands*cols, 1, &k)
		c.launchGo(cols, 1, &gokernel.SumColumns[W, W]{Data: k.Totals, Cols: cols, Height: bands, Zero: k.Zero, Write: true})
	}
	k.Write = true
	c.launchGo(bands*cols, 1, &k)
}
