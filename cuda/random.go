package cuda

import (
	"math"
	"sync"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
)

func (b session) FillUniform(dst backend.Array, lo, hi, key uint64) error {
	return b.run(func(c *call) {
		out := c.writing(dst)
		byNumber(dst.Elem, uniformIntegers[uint8], uniformIntegers[uint16], uniformIntegers[uint32], uniformIntegers[uint64],
			uniformFloats[float32], uniformFloats[float64])(c, out, lo, hi, key)
		c.download(&out)
	})
}

func uniformIntegers[U gokernel.Unit](c *call, dst operand, lo, hi, key uint64) {
	c.launchGo(dst.Len, gokernel.Many, &gokernel.UniformIntegers[U]{Dst: view[U](c, dst), Lo: U(lo), Hi: U(hi), Key: key})
}

func uniformFloats[T gokernel.Float](c *call, dst operand, lo, hi, key uint64) {
	c.launchGo(dst.Len, gokernel.Many, &gokernel.UniformFloats[T]{Dst: view[T](c, dst), Lo: backend.FromBits[T](lo), Hi: backend.FromBits[T](hi), Key: key})
}

var ziggurat = sync.OnceValue(gokernel.Ziggurat)

func (b session) FillNormal(dst backend.Array, mean, deviation float64, key uint64) error {
	return b.run(func(c *call) {
		out := c.writing(dst)
		if dst.Size == 4 {
			fillNormal(c, out, float32(mean), float32(deviation), key)
		} else {
			fillNormal(c, out, mean, deviation, key)
		}
		c.download(&out)
	})
}

func fillNormal[T gokernel.Float](c *call, dst operand, mean, deviation T, key uint64) {
	c.launchGo(dst.Len, gokernel.Many, &gokernel.Normal[T]{Dst: view[T](c, dst), Ziggurat: tableOf(c, ziggurat()), Mean: mean, Deviation: deviation, Key: key})
}

func (b session) Shuffle(dst, src backend.Array, buckets int, key uint64) error {
	return b.run(func(c *call) {
		out, in := c.rewriting(dst, src)
		if src.Len == 0 {
			return
		}
		shuffled := shuffledRows[uint32]
		if uint64(src.Len) > math.MaxUint32 {
			shuffled = shuffledRows[uint64]
		}
		order, from := shuffled(c, src.Len, buckets, key), in
		if overlap(out, in) {
			from = c.clone(in)
		}
		c.permute(out, in, func() { c.gatherUnits(out, from, order, nil) })
	})
}

// shuffledRows returns the row that a CPU would put at each of n places.
func shuffledRows[I uint32 | uint64](c *call, n, buckets int, key uint64) operand {
	order := scratchOf[I](c, n)
	c.withScratch(func() {
		rows, ids := scratchOf[I](c, n), scratchOf[uint32](c, n)
		if c.launchGo(n, gokernel.Some, &gokernel.Deal[I]{Buckets: ids, Rows: rows, Count: uint64(buckets), Key: key}); buckets > 1 {
			c.withScratch(func() { c.sort(operandOf(ids), operandOf(rows), false) })
		}
		swaps := gokernel.Swaps[I]{Buckets: ids, Starts: scratchOf[int64](c, buckets), Heads: zerosOf[I](c, n), Links: scratchOf[I](c, n), Key: key}
		c.launchGo(n, gokernel.Few, &gokernel.FindBuckets{Starts: swaps.Starts, Buckets: ids})
		c.launchGo(n, 1, &gokernel.LinkSwaps[I]{Swaps: swaps})
		c.launchGo(n, 1, &gokernel.TraceSwaps[I]{Order: order, Rows: rows, Swaps: swaps})
	})
	return operandOf(order)
}
