package cuda

import (
	"fmt"
	"math/bits"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/kernel"
)

// These are the reductions with many results.

func (b session) ReduceByKey(dstKeys, dstVals backend.Output, heads backend.Source, vals backend.Array, o backend.Op) error {
	return b.run(func(c *call) {
		loaded, f := c.load([]backend.Source{heads}, []backend.Func{o.Func}, vals)
		outs := c.outputs(vals.Len, dstKeys, dstVals)
		c.deliver(c.reduceByKey(outs[0].operand, outs[1].operand, loaded[0], c.use(vals), newOperator(o, f[0], vals.Elem)), outs...)
	})
}

// reduceByKey takes the keys as the input of heads, and returns the number of runs.
func (c *call) reduceByKey(dstKeys, dstVals operand, heads source, vals operand, o operator) int {
	keys := heads.inputs[0]
	if c.err != nil || keys.Len == 0 {
		return 0
	}
	if heads.Kind == backend.EqualRuns && keys.IsNumber() && o.fitsStrips(dstVals, vals) {
		return c.reduceRuns(dstKeys, dstVals, *keys, vals, o)
	}
	// A run's total is the scan's result before the next head.
	flags, scanned := c.scratchFor(flagElem, keys.Len+1), c.scratchFor(vals.Elem, vals.Len)
	c.fetch(keys)
	c.store(flags.first(keys.Len), heads)
	c.set(flags.at(keys.Len), 1, 1)
	c.scan(scanned, vals, flags.first(keys.Len), nil, o, 0)
	c.filter(dstVals, stored(scanned), stored(flags.from(1)))
	return c.filter(dstKeys, stored(*keys), stored(flags.first(keys.Len)))
}

// reduceRuns is reduceByKey in one pass.
func (c *call) reduceRuns(dstKeys, dstVals, keys, vals operand, o operator) int {
	if overlap(dstKeys, keys) {
		keys = c.clone(keys) // a tile reads its keys again after it has published
	}
	chain := c.newChain(vals.tiles(vals.Len))
	c.reserve(&keys)
	c.reserve(&vals)
	var step func(lo, hi int)
	if o.isEmbedded() {
		f, neutral := c.embedded("runs", o)
		step = func(lo, hi int) {
			c.launch(f, vals.tiles(hi-lo), chain, dstKeys.ptr, dstVals.ptr, vals.ptr, word(vals.Len), neutral, c.resultPtr(),
				keys.ptr, word(keys.Size), flag(keys.IsFloat()))
		}
	} else {
		p, t := c.newProgram(), vals.wordType()
		p.include("scan.cuh")
		p.compile(customBounds, fmt.Sprintf("reduceRuns(%s, %s, %s, %s, hi, custom<%s>(%s), %s, %s);", p.pointer("Chain", chain), p.pointer("void", dstKeys.ptr),
			p.array(&dstVals), p.array(&vals), t, o.lambda(p, t), p.pointer("u64", c.resultPtr()), p.marks(keys)))
		step = func(lo, hi int) { p.launch(vals.tiles(hi-lo), 0, vals.Len) }
	}
	c.input(&keys, &vals)
	c.inPieces(vals.Len, step)
	return int(c.result())
}

func (b session) ReduceSegments(dst, src, offsets backend.Array, o backend.Op) error {
	return b.run(func(c *call) {
		_, f := c.load(nil, []backend.Func{o.Func}, dst, src, offsets)
		c.reduceSegments(c.use(dst), c.use(src), c.use(offsets), newOperator(o, f[0], src.Elem))
	})
}

func (c *call) reduceSegments(dst, src, offsets operand, o operator) {
	wide, facts := c.inspect(offsets)
	maxLen := -1
	if o.isEmbedded() && (o.opcode != kernel.ProdOp || !o.IsFloat()) && dst.Len > 0 {
		maxLen = c.foldSegments(&dst, &src, wide, facts, o)
	} else {
		c.read(facts, 24)
	}
	switch s := c.acceptOffsets(offsets, wide); {
	case !c.cover(s, &src):
	case s.start > 0:
		c.reduceSegments(dst, src, s.offsets, o)
	case s.longest <= maxLen:
		c.download(&dst)
	default:
		c.scanToEnds(dst, src, s, o)
	}
}

// scanToEnds reduces segments by a segmented scan, and picks its result at the end of each.
func (c *call) scanToEnds(dst, src operand, s segmentation, o operator) {
	// The identity comes before the scan's results, which stay aligned, so an end of 0 picks it.
	const lead = 16
	room, ends := c.scratchFor(src.Elem, lead+src.Len), c.scratchFor(intElem, dst.Len)
	c.fill(room.from(lead-1).first(1), o.identity)
	c.scan(room.from(lead), src, c.headsOf(s), nil, o, 0)
	c.launch(c.kernel("find_ends"), c.blocksFor(dst.Len), ends.ptr, s.offsets.ptr, word(dst.Len))
	c.reserve(&dst)
	c.pick(dst, room.from(lead-1), ends, 0, 0)
	c.download(&dst)
}

// foldSegments queues a reduction by a few threads for each segment, which reports the facts on the offsets. It writes
// nothing if they are bad, or if a segment has more than maxLen elements: that would hold up the rest, and a segmented scan is quicker.
func (c *call) foldSegments(dst, src *operand, offsets operand, facts word, o operator) (maxLen int) {
	const perLane, mostPerLane = 8, 512
	lanes := itemsIn(src.Len/dst.Len, perLane, 32)
	if src.Len/dst.Len >= perLane*kernels.Threads {
		lanes = kernels.Threads
	}
	f, neutral := c.embedded("fold", o)
	c.fetch(src)
	c.reserve(dst)
	c.launch(f, ceilDiv(dst.Len*lanes, kernels.Threads), dst.ptr, src.ptr, neutral, wordOf(o.identity),
		facts, c.resultPtr(), offsets.ptr, word(dst.Len), word(src.Len), word(bits.Len(uint(lanes-1))), word(mostPerLane*lanes))
	return mostPerLane * lanes
}

// GroupBy finds the first row of each row's key in a hash table, and sorts the rows by that.
func (b session) GroupBy(dstKeys, dstVals backend.Output, keys, vals backend.Array, o backend.Op) error {
	return b.run(func(c *call) {
		_, f := c.load(nil, []backend.Func{o.Func}, keys, vals)
		n, inKeys, inVals, outs := keys.Len, c.use(keys), c.use(vals), c.outputs(keys.Len, dstKeys, dstVals)
		if overlap(outs[0].operand, inKeys) {
			inKeys = c.clone(inKeys)
		}
		firsts, distinct := c.scratchFor(rowElem(n), n), c.scratchFor(rowElem(n), n)
		args := append([]word{firsts.ptr, word(firsts.Size), c.zeros(2 * n * 8), word(n)}, c.keys(&inKeys)...)
		for range 2 {
			c.launch(c.kernel("find_firsts"), c.blocksFor(n), args...)
		}
		sorted := c.scratchFor(vals.Elem, n)
		c.arrange(sorted, inVals, firsts)
		groups := c.reduceByKey(distinct, outs[1].operand, sourceOf(backend.EqualRuns, flagElem, &firsts), sorted, newOperator(o, f[0], vals.Elem))
		c.pick(outs[0].first(groups), inKeys, distinct, 0, 0)
		c.deliver(groups, outs...)
	})
}

// arrange stably sorts ranks, and sets dst to src in that order. dst and ranks are on the card.
func (c *call) arrange(dst, src, ranks operand) {
	rows := c.scratchFor(rowElem(src.Len), src.Len)
	c.fetch(&src)
	c.sequence(rows, 0, 1)
	c.sort(ranks, rows, false)
	c.pick(dst, src, rows, 0, 0)
}
